//! A list of names that can be searched: a struct's fields, an enum's variants, a registry's methods.

use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// Its contents are the author's, so callers cannot flood it and a quick hash will do.
#[derive(Clone)]
pub(crate) struct Names {
    all: Vec<Arc<str>>,
    positions: FxHashMap<Arc<str>, usize>,
}

impl Names {
    pub(crate) const NONE: Self =
        Self { all: Vec::new(), positions: FxHashMap::with_hasher(FxBuildHasher) };

    pub(crate) fn new(names: impl Iterator<Item: Into<Arc<str>>>) -> Self {
        Self::of(names.map(Into::into).collect())
    }

    fn of(all: Vec<Arc<str>>) -> Self {
        Self { positions: all.iter().cloned().zip(0..all.len()).rev().collect(), all }
    }

    /// The first position that `name` has.
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub(crate) fn get(&self, position: usize) -> &str {
        &self.all[position]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|name| &**name)
    }
}
