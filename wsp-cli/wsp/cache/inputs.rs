//! The files that an answer depends on, and whether they have changed.

use std::env;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::system::{platform, state};

/// The files by which a version manager's shim chooses the program that it stands for.
const SHIM_SETTINGS: [&str; 4] = [".python-version", ".tool-versions", "mise.toml", ".mise.toml"];

/// How coarse the dates are on a file system that records whole seconds, such as FAT.
const COARSEST_DATE: Duration = Duration::from_secs(2);

/// Absolute paths, at which nothing need be.
#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Inputs {
    /// The project's and the user's files that were read.
    pub(crate) settings: Vec<PathBuf>,
    /// The tool's own files, and the folders that were listed.
    pub(crate) contents: Vec<PathBuf>,
    /// Of these, only whether they are there and what kind of thing they are matters.
    pub(crate) probed: Vec<PathBuf>,
}

pub(super) struct Stamp<'a> {
    /// Changes whenever an input does.
    pub(super) digest: String,
    /// The input that changed last, and the time after which another change would get a new date.
    pub(super) settled: Option<(SystemTime, &'a Path)>,
}

impl Inputs {
    /// Adds the tool's program, whatever decides what it runs, and wsp itself.
    pub(super) fn add_program(&mut self, program: &Path, here: &Path) {
        self.contents.extend(env::current_exe().into_iter().chain([program.into()]));
        if program.parent().is_some_and(|folder| folder.ends_with("shims")) {
            let home = env::home_dir().unwrap_or_default();
            let folders = here.ancestors().chain([&*home]);
            self.contents.extend(folders.flat_map(|it| SHIM_SETTINGS.map(|name| it.join(name))));
            self.contents.extend(program.ancestors().nth(2).map(|root| root.join("version")));
            self.contents.push(home.join(".config/mise/config.toml"));
        }
    }

    pub(super) fn stamp(&self) -> Stamp<'_> {
        let (mut facts, mut settled) = (Vec::new(), None);
        let read = self.settings.iter().chain(&self.contents).map(|path| (path, true));
        for (path, was_read) in read.chain(self.probed.iter().map(|path| (path, false))) {
            let Ok(metadata) = path.metadata() else {
                facts.push(0);
                continue;
            };
            facts.push(1 + u8::from(metadata.is_dir()));
            if !was_read {
                // A tool resolves paths, so it matters where a link leads.
                let target = path.read_link().unwrap_or_default();
                facts.extend(target.as_os_str().as_encoded_bytes().iter().chain(&[0]));
                continue;
            }
            let changed = platform::changed(path, &metadata);
            let age = changed.duration_since(UNIX_EPOCH).unwrap_or_default();
            let modified =
                metadata.modified().ok().and_then(|it| it.duration_since(UNIX_EPOCH).ok());
            facts.extend(metadata.len().to_le_bytes());
            facts.extend(
                [age, modified.unwrap_or_default()]
                    .iter()
                    .flat_map(|it| it.as_nanos().to_le_bytes()),
            );
            let margin = if age.subsec_nanos() == 0 { COARSEST_DATE } else { Duration::ZERO };
            settled = settled.max(Some((changed + margin, path.as_path())));
        }
        Stamp { digest: state::hashed_name(&facts), settled }
    }
}
