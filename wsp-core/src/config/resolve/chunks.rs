//! Loads a long TOML file a few entries at a time, on two threads.
//!
//! A file's tree and tables are many times its size, and getting that memory from the system takes
//! longer than filling it. This way it is reused.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::Contents;
use super::entry::Entry;
use crate::config::parse::document::toml_from;
use crate::config::parse::format::{DefaultsTable, FileTable};
use crate::config::parse::read::FromNode;
use crate::config::parse::source::Report;

const CHUNK_BYTES: usize = 4096;
const HEADER: &str = "\n[handlers.";
/// Fewer are done before a thread has started.
const CHUNKS_FOR_A_THREAD: usize = 8;

/// Gives `None` if the file is short or has any mistake, or unless each chunk is valid alone and
/// only the first has more than entries. A cut inside a string or an array leaves one that is not.
/// The caller must see that no name comes twice.
pub(super) fn load(text: &str, folder: &str) -> Option<Contents> {
    let cuts = cuts(text);
    let count = Some(cuts.len() - 1).filter(|&count| count > 1)?;
    let read = |index: usize, report: &mut Report| {
        FileTable::read(toml_from(&text[..cuts[index + 1]], cuts[index]).ok()?, report)
    };
    let mut report = Report::default();
    let (mut contents, defaults) = Contents::new(read(0, &mut report)?, folder, &mut report);
    report.is_empty().then_some(())?;

    let next = AtomicUsize::new(1);
    let work = |defaults: &DefaultsTable| {
        let (mut done, mut report) = (Vec::new(), Report::default());
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            if index >= count {
                return Some(done);
            }
            let file = read(index, &mut report).filter(|file| file.keys.has_only("handlers"))?;
            let entries = Entry::all(file.handlers, defaults, folder, &mut report);
            done.push((index, report.is_empty().then_some(entries)?));
        }
    };
    let mut chunks = thread::scope(|scope| {
        let spawn = || thread::Builder::new().spawn_scoped(scope, || work(&defaults)).ok();
        let helper = (count >= CHUNKS_FOR_A_THREAD).then(spawn).flatten();
        let mut chunks = work(&defaults)?;
        if let Some(helper) = helper {
            chunks.extend(helper.join().ok()??);
        }
        Some(chunks)
    })?;
    chunks.sort_by_key(|(index, _)| *index);
    contents.entries.extend(chunks.into_iter().flat_map(|(_, entries)| entries));
    Some(contents)
}

/// Where each chunk begins, which after the first is at the header of an entry, and then the end.
fn cuts(text: &str) -> Vec<usize> {
    let begins_entry = |at: &usize| {
        let key = text[at + HEADER.len()..].split([']', '\n']).next().unwrap_or_default();
        !key.rsplit(['"', '\'']).next().unwrap_or_default().contains('.')
    };
    let after = |&start: &usize| {
        let from = start + CHUNK_BYTES;
        let found = memchr::memmem::find_iter(text.as_bytes().get(from..)?, HEADER);
        found.map(|at| from + at).find(begins_entry)
    };
    std::iter::successors(Some(0), after).chain([text.len()]).collect()
}
