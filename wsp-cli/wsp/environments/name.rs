//! What a new environment may be called.

use crate::system::platform;

const MAX_ID_CHARACTERS: usize = 128;
const MAX_FOLDER_BYTES: usize = 255;

/// The rule that `name` breaks as an id or as one folder's name, and a sentence that says how.
pub(crate) fn violation(name: &str) -> Option<(&'static str, &'static str)> {
    if name.chars().count() > MAX_ID_CHARACTERS || name.len() > MAX_FOLDER_BYTES {
        Some(("length", "must be at most 128 characters and 255 bytes, to serve as an id"))
    } else if name == "." || name == ".." {
        Some(("format", "must not be '.' or '..'"))
    } else if name.starts_with('-') {
        Some(("format", "must not begin with '-'"))
    } else if name.contains(['/', '\\', ':']) || name.contains(char::is_control) {
        // A colon would split the environment's entry in PATH.
        Some(("format", "must not contain '/', '\\', ':' or a control character"))
    } else {
        platform::name_fault(name).map(|fault| ("format", fault))
    }
}
