//! Holds an entry's result to its `output_schema` and its `max_output`.

use std::borrow::Cow;

use super::link::LinkedEntry;
use super::scope::{Scope, as_text, to_json};
use crate::error::{Error, Subject};
use crate::process::{TextCap, cut};
use crate::schema::Checker;

impl<'a> LinkedEntry<'a> {
    /// Its `output_schema`, compiled when first needed.
    pub(super) fn output_checker(self) -> Option<&'a Result<Checker, String>> {
        let schema = self.entry.output_schema.as_ref()?;
        Some(self.state.output_checker.get_or_init(|| Checker::new(&schema.value.0).into()))
    }
}

impl Scope<'_> {
    /// A default is for the caller's sake, and must not cut what another method goes on to read.
    fn is_outermost(&self) -> bool {
        self.context.depth <= 1
    }

    /// The cap that the file sets for this call. The inner `None` is `"none"`.
    fn configured_cap(&self) -> Option<Option<usize>> {
        let default = self.linked.file.resolved.max_output.filter(|_| self.is_outermost());
        self.entry.max_output.or(default).map(|size| size.0)
    }

    /// The most bytes of text that the result may hold.
    pub(super) fn text_cap(&self) -> Option<usize> {
        let callers = || self.context.extensions.get().map(|TextCap(bytes)| *bytes);
        self.configured_cap().unwrap_or_else(|| callers().filter(|_| self.is_outermost()))
    }

    /// Cuts a string. Any other result is refused if it is too long, as a part would look whole.
    pub(super) fn cap(&self, json: String) -> Result<String, Error> {
        let Some(cap) = self.text_cap().filter(|&cap| json.len() > cap) else { return Ok(json) };
        match as_text(&json).filter(|_| json.starts_with('"')) {
            Some(text) => match cut(&text, cap, 0) {
                Cow::Owned(shorter) => Ok(to_json(&shorter)),
                Cow::Borrowed(_) => Ok(json),
            },
            None if self.configured_cap().is_some() => Err(self.too_large(json.len(), cap)),
            None => Ok(json),
        }
    }

    pub(super) fn too_large(&self, bytes: usize, cap: usize) -> Error {
        let message = format!(
            "{} ran, but its result of {bytes} bytes is over the cap of {cap}, and is not text that \
             can be cut; narrow the call, or raise max_output",
            self.entry.name.value
        );
        Error::failed("output-too-large", message)
    }

    pub(super) fn check_output_schema(&self, json: &str) -> Result<(), Error> {
        let Some(Ok(checker)) = self.linked.output_checker() else { return Ok(()) };
        let violations = checker.violations_within(json, self.context.limits());
        let faults: Vec<_> =
            violations.iter().take(5).map(|one| one.describe(Subject::Field)).collect();
        if faults.is_empty() {
            return Ok(());
        }
        let (name, faults) = (&self.entry.name.value, faults.join("; "));
        let message = format!("{name}: the result does not fit its output_schema: {faults}");
        Err(Error::failed("invalid-result", message))
    }
}
