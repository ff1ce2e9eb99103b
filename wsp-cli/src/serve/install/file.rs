//! Changes one entry of a client's config, and no other byte.

use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use wsp_core::Error;

use super::{Client, Entry};
use crate::failure::{Failure, Result};

const BOM: &str = "\u{feff}";

/// JSON with comments and trailing commas. No client reads more.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Returns whether the file had an entry of that name.
pub(super) fn edit(path: &Path, client: &Client, entry: &Entry) -> Result<bool> {
    let broken = |why: &dyn Display| {
        Error::failed("invalid-config", format!("{} was left as it is: {why}", path.display()))
    };
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.map_err(|error| Failure::io(&format!("read {}", path.display()), error))?,
    };
    let text = String::from_utf8(bytes).map_err(|_| broken(&"it is not in UTF-8"))?;
    let (bom, json) = text.strip_prefix(BOM).map_or(("", &*text), |json| (BOM, json));
    let root = CstRootNode::parse(json, &SYNTAX).map_err(|error| broken(&error))?;
    let top = root.object_value_or_create().ok_or_else(|| broken(&"it is not a JSON object"))?;
    let object = |parent: &CstObject, key: &str| {
        let empty = || parent.append(key, CstInputValue::Object(Vec::new()));
        let object = member(parent, key).unwrap_or_else(empty).object_value();
        object.ok_or_else(|| broken(&format_args!("'{key}' is not an object")))
    };
    let servers = object(&top, client.servers)?;
    let was_there = member(&servers, &entry.name).is_some();
    fill(&object(&servers, &entry.name)?, client, entry);
    replace(path, &format!("{bom}{root}"))
        .map_err(|error| Failure::io(&format!("write {}", path.display()), error))?;
    Ok(was_there)
}

/// Of two members with one name, clients read the last.
fn member(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|one| one.decoded_name().as_deref() == Some(key))
}

/// What the user has added to the entry, such as `env`, stays.
fn fill(server: &CstObject, client: &Client, entry: &Entry) {
    let set = |key: &str, value: CstInputValue| match member(server, key) {
        Some(member) => member.set_value(value),
        None => drop(server.append(key, value)),
    };
    if client.has_type || member(server, "type").is_some() {
        set("type", CstInputValue::String("stdio".into()));
    }
    let mut words = entry.words.iter().cloned().map(CstInputValue::String);
    set("command", words.next().unwrap_or(CstInputValue::Null));
    set("args", CstInputValue::Array(words.collect()));
    // With these, a client would take it for a remote server.
    ["url", "headers"].iter().filter_map(|key| member(server, key)).for_each(CstObjectProp::remove);
}

/// A write that fails leaves the old file whole. A new file is for its owner alone.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = behind_links(path);
    let folder = path.parent().ok_or(ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    if let Ok(old) = fs::metadata(&path) {
        if old.permissions().readonly() {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// Unlike `canonicalize`, it also follows a link to a file that is yet to be made.
fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(64).last().unwrap_or_default()
}
