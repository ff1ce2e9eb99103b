//! A map that keeps its keys in the order they came, and is small when it has few.

use std::collections::HashMap;

use ecow::EcoString;

use super::Value;

/// Up to this many keys are searched one by one.
const UNINDEXED_KEYS: usize = 16;

#[derive(Clone, Default)]
pub(crate) struct Object {
    entries: Vec<(EcoString, Value)>,
    #[expect(clippy::box_collection, reason = "most objects have none, and stay smaller")]
    positions: Option<Box<HashMap<EcoString, usize>>>,
}

impl Object {
    pub(super) fn entries(&self) -> &[(EcoString, Value)] {
        &self.entries
    }

    pub(super) fn sorted_entries(&self) -> Vec<&(EcoString, Value)> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_unstable_by_key(|(key, _)| key);
        entries
    }

    pub(super) fn get(&self, key: &str) -> Option<&Value> {
        self.position(key).map(|position| &self.entries[position].1)
    }

    pub(super) fn insert(&mut self, key: EcoString, value: Value) {
        if let Some(position) = self.position(&key) {
            self.entries[position].1 = value;
            return;
        }
        if let Some(positions) = &mut self.positions {
            positions.insert(key.clone(), self.entries.len());
        }
        self.entries.push((key, value));
        if self.positions.is_none() && self.entries.len() > UNINDEXED_KEYS {
            let keys = self.entries.iter().map(|(key, _)| key.clone());
            self.positions = Some(Box::new(keys.zip(0..).collect()));
        }
    }

    fn position(&self, key: &str) -> Option<usize> {
        match &self.positions {
            Some(positions) => positions.get(key).copied(),
            None => self.entries.iter().position(|(other, _)| other == key),
        }
    }
}

impl<K: Into<EcoString>> FromIterator<(K, Value)> for Object {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Self {
        let entries = entries.into_iter();
        let mut object =
            Self { entries: Vec::with_capacity(entries.size_hint().0), positions: None };
        entries.for_each(|(key, value)| object.insert(key.into(), value));
        object
    }
}
