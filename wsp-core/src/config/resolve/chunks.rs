//! Loads a long TOML file a few entries at a time, on two threads.
//!
//! A file's tree, tables and entries are many times its size, and getting that memory from the
//! system takes longer than filling it. So a plain entry is checked and let go, and its chunk is read
//! again when it is first used.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::Contents;
use super::entry::Entry;
use super::listing::Listing;
use crate::config::parse::document::toml_from;
use crate::config::parse::format::FileTable;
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
    let mut report = Report::default();
    let mut contents = Contents::new(read(text, 0..cuts[1], &mut report)?, folder, &mut report);
    report.is_empty().then_some(())?;

    let (next, defaults) = (AtomicUsize::new(1), &contents.defaults);
    let work = || {
        let (mut listings, mut report) = (Vec::new(), Report::default());
        while let Some(&[start, end, ..]) = cuts.get(next.fetch_add(1, Ordering::Relaxed)..) {
            let file = read(text, start..end, &mut report)?;
            let entries = Entry::all(file.handlers, defaults, folder, &mut report);
            listings.extend(entries.map(|entry| Listing::new(entry, Some(start..end))));
            (report.is_empty() && file.keys.has_only("handlers")).then_some(())?;
        }
        Some(listings)
    };
    let (own, helped) = thread::scope(|scope| {
        let spawn = || thread::Builder::new().spawn_scoped(scope, work).ok();
        let helper = (count >= CHUNKS_FOR_A_THREAD).then(spawn).flatten();
        (work(), helper.map_or(Some(Vec::new()), |helper| helper.join().ok()?))
    });
    contents.listings.extend(own?.into_iter().chain(helped?));
    contents.listings.sort_unstable_by_key(|listing| listing.name.span);
    Some(contents)
}

pub(super) fn read(text: &str, chunk: Range<usize>, report: &mut Report) -> Option<FileTable> {
    FileTable::read(toml_from(&text[..chunk.end], chunk.start).ok()?, report)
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
