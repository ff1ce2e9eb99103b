//! Stands in for a filter in a build without the feature `filters`, where each is a mistake.

use std::borrow::Cow;
use std::ops::Range;
use std::time::Duration;

use super::Diagnostic;
use crate::error::Error;
use crate::method::context::Context;

pub(crate) struct Filter([Diagnostic; 1]);

impl Filter {
    pub(crate) fn new(code: String) -> Self {
        Self([Diagnostic {
            range: 0..code.len(),
            message: "this program was built without jq filters".into(),
            help: Some("turn on the Cargo feature 'filters' of wsp-core".into()),
        }])
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = &str> {
        std::iter::empty()
    }

    pub(crate) fn params(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        std::iter::empty()
    }

    pub(crate) fn bind(&mut self, _: impl Fn(&str) -> bool) {}

    pub(in crate::config) fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }

    pub(crate) fn apply<'a>(
        &self,
        _: &str,
        _: impl Fn(&str) -> Cow<'a, str>,
        _: Option<Duration>,
        _: &Context,
    ) -> Result<String, Error> {
        Err(Error::failed("invalid-config", &self.0[0].message))
    }
}
