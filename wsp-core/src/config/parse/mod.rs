//! From a file's text to its tables. Every value keeps its place, and a mistake stops nothing.

pub(crate) mod document;
pub(crate) mod format;
mod plain_toml;
pub(crate) mod read;
pub(crate) mod source;
pub(crate) mod values;
