//! conda, mamba and micromamba: named environments, of which `environment.yml` names one.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use yaml_rust2::parser::{Event, Parser};

use super::{Candidate, Files, Layout, Manager, settings};
use crate::system::folders;
use crate::system::platform::{self, RealPath};
use crate::system::state::path_variable;

pub(super) const SETTINGS: [&str; 2] = ["environment.yml", "environment.yaml"];
pub(crate) const PROGRAMS: [&str; 3] = ["micromamba", "mamba", "conda"];

pub(super) fn layout(start: &Path, files: &Files) -> Result<Layout> {
    let (root, file) = files.nearest(start, &SETTINGS);
    let mut layout = Layout::new(root, file.clone());
    let folders = named_folders(files)?;
    layout.set_stem(&folders[0], "");
    let Some(file) = file else { return Ok(layout) };
    // The root is nobody's to create or delete, and a name with a separator is a path.
    let is_name = |name: &String| {
        !["", ".", "..", "base", "root", "null"].contains(&name.as_str())
            && !name.contains(['/', '\\'])
    };
    if let Some(name) = yaml_setting(&file, "name", files)?.pop().filter(is_name) {
        let mut prefixes = folders.iter().map(|folder| folder.join(&name));
        let made = prefixes.find(|prefix| files.is_environment(prefix));
        layout.prefer(&name, made.unwrap_or_else(|| folders[0].join(&name)));
    } else if let Some(prefix) = yaml_setting(&file, "prefix", files)?.pop() {
        layout.interpreter = Some(platform::interpreter(&settings::expanded_path(root, &prefix)));
    }
    Ok(layout)
}

/// Lists every named environment with the project's own, in conda's order.
pub(super) fn add_named(layout: &mut Layout, files: &Files) -> Result<()> {
    let mut own = layout.environments.pop();
    for folder in named_folders(files)? {
        for (id, prefix) in files.environments(folder, "")? {
            let named = own.take_if(|own| own.prefix.as_ref() == Some(&prefix));
            let manager = Some(Manager::Conda.name().into());
            layout
                .environments
                .push(named.unwrap_or(Candidate { manager, ..Candidate::at(id, prefix) }));
        }
    }
    layout.environments.extend(own);
    Ok(())
}

/// The folders of named environments, for the first program on PATH. There is at least one.
pub(crate) fn named_folders(files: &Files) -> Result<&[PathBuf]> {
    let read = || read_folders(files).map_err(|error| format!("{error:#}"));
    files.conda_folders.get_or_init(read).as_deref().map_err(|text| anyhow!("{text}"))
}

/// Every file and folder that could hold a setting for activating `prefix`.
pub(crate) fn settings_paths(prefix: &Path) -> Vec<PathBuf> {
    let files = Files::default();
    let (root, is_conda) = root(&files);
    let mut paths = settings_files(&root, is_conda, &files);
    let parts = paths.iter().filter(|file| file.ends_with("condarc") || file.ends_with("mambarc"));
    let parts: Vec<_> = parts.map(|file| file.with_extension("d")).collect();
    paths.extend(parts);
    paths.extend([".condarc", "condarc", "condarc.d", ".mambarc"].map(|name| prefix.join(name)));
    // An update of the tool is recorded here.
    paths.push(root.join("conda-meta/history"));
    paths
}

/// The root of the first program on PATH, and whether that is conda rather than mamba.
fn root(files: &Files) -> (PathBuf, bool) {
    let home = settings::home();
    let program = PROGRAMS.iter().find_map(|name| which::which(name).ok());
    let installed = program.as_ref().and_then(|program| installation(program, files));
    // Before version 2, mamba was a front for conda.
    let is_conda = program.as_ref().and_then(|program| program.file_stem()).is_some_and(|name| {
        let records =
            installed.as_ref().and_then(|root| files.entries(&root.join("conda-meta")).ok());
        let is_old =
            || records.iter().flat_map(|all| all.iter()).any(|(n, _)| n.starts_with("mamba-1."));
        name == "conda" || name == "mamba" && is_old()
    });
    let root = if is_conda {
        let named = || installation(&path_variable("CONDA_EXE")?, files);
        path_variable("CONDA_ROOT_PREFIX")
            .or(installed)
            .or_else(named)
            .unwrap_or(home.join(".conda"))
    } else {
        path_variable("MAMBA_ROOT_PREFIX")
            .or_else(|| path_variable("MAMBA_DEFAULT_ROOT_PREFIX"))
            .or(installed)
            .or_else(|| Some(home.join("micromamba")).filter(|old| old.join("envs").is_dir()))
            .unwrap_or_else(|| folders::xdg_data().join("mamba"))
    };
    (root, is_conda)
}

fn read_folders(files: &Files) -> Result<Vec<PathBuf>> {
    let (home, (root, is_conda)) = (settings::home(), root(files));
    let mut found = Vec::new();
    for list in ["CONDA_ENVS_DIRS", "CONDA_ENVS_PATH"].iter().filter_map(env::var_os) {
        found.extend(env::split_paths(&list).map(|path| path.to_string_lossy().into_owned()));
    }
    if !is_conda {
        // mamba puts each in front of the one before.
        found.reverse();
    }
    for file in settings_files(&root, is_conda, files) {
        found.extend(yaml_setting(&file, "envs_dirs", files)?);
    }
    let found = found.iter().filter(|text| !text.is_empty());
    let mut found: Vec<_> = found.map(|text| settings::expanded_path(&home, text)).collect();
    let mut fixed = vec![root.join("envs")];
    if is_conda {
        fixed.push(home.join(".conda").join("envs"));
        // conda tests this file to tell whether the root is the user's to change.
        if std::fs::File::options().append(true).open(root.join("conda-meta/history")).is_err() {
            fixed.reverse();
        }
    }
    found.extend(fixed);
    let mut unique = Vec::new();
    for folder in found.into_iter().map(|folder| folder.real_path().unwrap_or(folder)) {
        if !unique.contains(&folder) {
            unique.push(folder);
        }
    }
    Ok(unique)
}

/// The conda installation that a program is part of.
pub(crate) fn installation(program: &Path, files: &Files) -> Option<PathBuf> {
    let real = program.real_path().ok()?;
    real.ancestors().skip(2).take(2).find(|up| files.has_folder(up, "conda-meta")).map(Into::into)
}

/// The settings files that exist, the one that counts most first.
fn settings_files(root: &Path, is_conda: bool, files: &Files) -> Vec<PathBuf> {
    let home = settings::home();
    let config = path_variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
    let within = |folder: &Path, stem: &str| {
        let parts = folder.join(format!("{stem}.d"));
        let entries = files.entries(&parts).unwrap_or_default();
        let is_yaml = |name: &&String| name.ends_with(".yml") || name.ends_with(".yaml");
        let parts =
            entries.iter().map(|(name, _)| name).filter(is_yaml).map(|name| parts.join(name));
        [folder.join(format!(".{stem}")), folder.join(stem)]
            .into_iter()
            .chain(parts)
            .collect::<Vec<_>>()
    };
    let mut all = Vec::new();
    for folder in [&folders::system_config("conda"), Path::new("/var/lib/conda"), root] {
        all.extend(within(folder, "condarc"));
        all.extend((!is_conda).then(|| folder.join(".mambarc")));
    }
    all.extend(
        [config.join("conda"), home.join(".conda")].iter().flat_map(|up| within(up, "condarc")),
    );
    all.push(home.join(".condarc"));
    all.extend(path_variable("CONDARC"));
    if !is_conda {
        all.extend(
            [config.join("mamba"), home.join(".mamba")].iter().flat_map(|up| within(up, "mambarc")),
        );
        all.push(home.join(".mambarc"));
        all.extend(path_variable("MAMBARC"));
    }
    all.reverse();
    all
}

/// The text, or the list of texts, under a top-level key. Aliases are not followed, since a
/// few of them can stand for more than fits in memory.
fn yaml_setting(file: &Path, key: &str, files: &Files) -> Result<Vec<String>> {
    let Some(text) = files.text(file)? else { return Ok(Vec::new()) };
    let mut parser = Parser::new_from_str(&text);
    let (mut depth, mut is_key, mut is_wanted, mut found) = (0, true, false, Vec::new());
    loop {
        let (event, _) =
            parser.next_token().with_context(|| format!("could not read {}", file.display()))?;
        match event {
            Event::StreamEnd | Event::DocumentEnd => return Ok(found),
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                depth += 1;
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => depth -= 1,
            Event::Scalar(text, ..) if depth == 1 && is_key => is_wanted = text == key,
            Event::Scalar(text, ..) if is_wanted && text != "~" => found.push(text),
            _ => {}
        }
        is_key ^= depth == 1;
    }
}
