//! Repairs the environments that a power cut caught before their files had reached the disk.
//!
//! Flushing each new environment would take several times as long as making it. Instead a create
//! leaves a pointer to its template in `unflushed/BOOT/NAME`, and the first call after a restart
//! compares the two. File systems keep names and links in order, so only contents can be missing.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use anyhow::Result;
use wsp_core::Context;

use super::activation;
use super::layout::Store;
use crate::system::lock::PathLock;
use crate::system::{platform, shortage, state};

/// Where restarts cannot be told, this stands for an earlier one, so the next call checks.
const UNKNOWN_BOOT: &str = "unknown";

fn notes(store: &Store) -> PathBuf {
    store.unflushed().join(platform::boot_id().as_deref().unwrap_or(UNKNOWN_BOOT))
}

/// Records that this environment is a copy of `template` which may not be on the disk yet.
pub(super) fn note(store: &Store, id: &str, template: &Path) -> Result<()> {
    forget(store, id);
    let notes = notes(store);
    fs::create_dir_all(&notes)?;
    Ok(platform::write_pointer(template, &notes.join(id))?)
}

pub(super) fn forget(store: &Store, id: &str) {
    let _ = fs::remove_dir_all(notes(store).join(id));
}

/// Checks the environments that were made before the machine last started.
pub(super) fn repair(store: &Store, ctx: &Context) -> Result<()> {
    for boot in state::entries(&store.unflushed())? {
        if platform::boot_id().is_some_and(|current| boot.file_name() == *current) {
            continue;
        }
        let _repairing = PathLock::wait(&boot.path(), ctx)?;
        for note in state::entries(&boot.path())? {
            let name = note.file_name().to_string_lossy().into_owned();
            let prefix = store.environments().join(&name);
            let template = platform::read_pointer(&note.path());
            let scripts = activation::scripts(&prefix);
            let dates = scripts.iter().filter_map(|script| script.metadata().ok()?.modified().ok());
            let mut repaired = false;
            if let Some(created) = dates.min() {
                repaired = restore(&store.templates().join(template?), &prefix, created)?;
                if scripts.iter().any(|script| fs::read(script).is_ok_and(|text| is_blank(&text))) {
                    activation::write(&prefix, &prefix, &name)?;
                    scripts.iter().try_for_each(|script| flush(script))?;
                }
            }
            if repaired {
                log::info!("repaired '{name}', which a power cut had left incomplete");
            }
            fs::remove_dir_all(note.path())?;
        }
        let _ = fs::remove_dir(boot.path());
    }
    Ok(())
}

/// Copies again each file that has lost contents and has not been written since `created`.
fn restore(template: &Path, copy: &Path, created: SystemTime) -> Result<bool> {
    let mut repaired = false;
    for entry in state::entries(template)? {
        let (from, to) = (entry.path(), copy.join(entry.file_name()));
        let Some(found) = shortage::readable(to.symlink_metadata())? else { continue };
        if found.is_dir() {
            repaired |= restore(&from, &to, created)?;
        } else if found.is_file() && entry.file_type()?.is_file() && found.modified()? <= created {
            let (whole, left) = (fs::read(&from)?, fs::read(&to)?);
            let kept = left.iter().zip(&whole).take_while(|(a, b)| a == b).count();
            if left != whole && is_blank(&left[kept..]) {
                fs::write(&to, whole)?;
                flush(&to)?;
                repaired = true;
            }
        }
    }
    Ok(repaired)
}

fn flush(file: &Path) -> io::Result<()> {
    // Windows flushes only a file that is open for writing.
    fs::File::options().write(true).open(file)?.sync_all()
}

/// What is read where data never reached the disk: nothing, or zeros.
fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}
