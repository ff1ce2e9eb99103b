//! What is known of an entry before it is first used.

use std::ops::Range;
use std::sync::OnceLock;

use super::entry::Entry;
use crate::config::parse::format::ResultMode;
use crate::config::parse::read::Spanned;

pub(crate) struct Listing {
    pub(crate) name: Spanned<String>,
    pub(crate) description: Option<String>,
    pub(crate) read_only: Option<bool>,
    pub(crate) is_internal: bool,
    pub(crate) final_mode: Option<ResultMode>,
    /// The part of the file that the entry is read from again, if it was let go.
    pub(super) chunk: Range<usize>,
    pub(super) entry: OnceLock<Box<Entry>>,
}

impl Listing {
    /// With a `chunk`, an entry is let go if the listing says all that its method needs to.
    pub(super) fn new(mut entry: Entry, chunk: Option<Range<usize>>) -> Self {
        let is_plain = entry.keys.has("command")
            && !entry.preset.is_standard()
            && entry.metadata.is_none()
            && entry.output_schema.is_none();
        let chunk = chunk.filter(|_| is_plain);
        Self {
            name: entry.name.clone(),
            description: entry.description.take(),
            read_only: entry.read_only,
            is_internal: entry.is_internal,
            final_mode: entry.final_mode(),
            entry: if chunk.is_some() { OnceLock::new() } else { Box::new(entry).into() },
            chunk: chunk.unwrap_or_default(),
        }
    }

    /// The entry, unless it is a plain command that was let go.
    pub(crate) fn kept(&self) -> Option<&Entry> {
        self.entry.get().map(|entry| &**entry)
    }
}
