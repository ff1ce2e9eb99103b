//! Holds an entry's result to its `output_schema`, its `max_output` and its `mime`.

use std::borrow::Cow;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::link::LinkedEntry;
use super::scope::{Scope, as_text, to_json};
use crate::error::secrets::Secrets;
use crate::error::{Error, Subject};
use crate::method::content::Content;
use crate::process::{TextCap, cut};
use crate::schema::Checker;

fn top_level_type(mime: &str) -> String {
    mime.split('/').next().unwrap_or_default().to_ascii_lowercase()
}

/// Whether output of this media type is given as text.
pub(super) fn is_text(mime: &str) -> bool {
    top_level_type(mime) == "text"
}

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
        let default = self.linked.file.resolved.defaults.max_output.filter(|_| self.is_outermost());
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
            Some(text) => match cut(&text, cap, 0, &Secrets::default()) {
                Cow::Owned(shorter) => Ok(to_json(&shorter)),
                Cow::Borrowed(_) => Ok(json),
            },
            None if self.configured_cap().is_some() => Err(self.too_large(json.len(), cap)),
            None => Ok(json),
        }
    }

    /// A command's output as content. It cannot be cut, so only the entry's own cap applies.
    pub(super) fn media(
        &self,
        bytes: Vec<u8>,
        mime: &str,
        is_result: bool,
    ) -> Result<String, Error> {
        let cap = self.entry.max_output.and_then(|size| size.0).filter(|_| is_result);
        if let Some(cap) = cap.filter(|&cap| bytes.len() > cap) {
            return Err(self.too_large(bytes.len(), cap));
        }
        let name = utf8_percent_encode(&self.entry.name.value, NON_ALPHANUMERIC);
        Ok(to_json(&match top_level_type(mime).as_str() {
            "image" => Content::image(bytes, mime),
            "audio" => Content::audio(bytes, mime),
            _ => Content::blob(format!("wsp:{name}"), bytes, mime),
        }))
    }

    fn too_large(&self, bytes: usize, cap: usize) -> Error {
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
