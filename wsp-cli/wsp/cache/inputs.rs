//! The files that an answer depends on, and whether they have changed.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{env, fs};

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

/// Whether this is a shell script that decides what to run from things that cannot be noted.
pub(super) fn is_opaque(program: &Path) -> bool {
    const DECISIONS: [&str; 10] =
        ["source", ".", "read", "eval", "if", "case", "for", "while", "&&", "||"];
    let is_small = program.metadata().is_ok_and(|about| about.len() < 1 << 20);
    let text = is_small.then(|| fs::read_to_string(program).ok()).flatten().unwrap_or_default();
    // An installer's own launcher begins as a shell script where the path to Python is awkward.
    let is_python = text.lines().take(2).any(|line| {
        line.starts_with("#!") && line.contains("python") || line.starts_with("'''exec'")
    });
    let mut code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let decides = |line: &str| {
        line.contains("$(")
            || line.contains('`')
            || line.split_whitespace().any(|word| DECISIONS.contains(&word))
    };
    !is_python && !is_shim(program) && code.any(decides)
}

fn is_shim(program: &Path) -> bool {
    program.parent().is_some_and(|folder| folder.ends_with("shims"))
}

impl Inputs {
    /// Adds the tool's program, whatever decides what it runs, and wsp itself.
    pub(super) fn add_program(&mut self, program: &Path, here: &Path) {
        self.contents.extend(env::current_exe().into_iter().chain([program.into()]));
        if is_shim(program) {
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
