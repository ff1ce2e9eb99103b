//! The source keeps to the layers that `docs/architecture.md` lists.

use std::fs;
use std::path::{Path, PathBuf};

use crate::between;
use crate::support::ROOT;

/// The first column of the page's table of layers, from the lowest up.
fn layers() -> Vec<String> {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let table = between(&page, "## Layers\n", "\n## ").next().unwrap();
    between(table, "\n| `", "`").map(String::from).collect()
}

/// Each Rust file below a folder of the checkout, without its comments.
fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let (mut folders, mut files) = (vec![Path::new(ROOT).join(folder)], Vec::new());
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let text = fs::read_to_string(&path).unwrap();
                let code =
                    text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//"));
                files.push((path, code.collect()));
            }
        }
    }
    assert!(!files.is_empty(), "{folder}");
    files
}

/// The paths by which `code`, which is `depth` modules below the crate's root, reaches that root
/// and goes on to anything but an `allowed` module.
fn forbidden_paths(code: &str, depth: usize, allowed: &[String]) -> Vec<String> {
    let mut found = Vec::new();
    for root in ["crate::".into(), "super::".repeat(depth)] {
        for rest in code.split(&root).skip(1) {
            let paths = match rest.strip_prefix('{') {
                Some(group) => group.split(';').next().unwrap().split(',').collect(),
                None => vec![rest],
            };
            for path in paths {
                let is_name = |c: &char| c.is_alphanumeric() || *c == '_';
                let name: String = path.trim().chars().take_while(is_name).collect();
                found.extend((!allowed.contains(&name)).then(|| format!("{root}{name}")));
            }
        }
    }
    found
}

#[test]
fn the_page_lists_every_folder_of_the_core() {
    let entries = fs::read_dir(Path::new(ROOT).join("wsp-core/src")).unwrap();
    let mut folders: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    folders.retain(|name| name != "lib.rs" && name != "front.md");
    let mut layers = layers();
    layers.sort();
    folders.sort();
    assert_eq!(layers, folders);
}

#[test]
fn no_layer_imports_one_above_it() {
    let layers = layers();
    for (index, layer) in layers.iter().enumerate() {
        for (path, code) in sources(&format!("wsp-core/src/{layer}")) {
            let inside = path.strip_prefix(Path::new(ROOT).join("wsp-core/src")).unwrap();
            let depth = inside.components().count() - usize::from(path.ends_with("mod.rs"));
            assert_eq!(forbidden_paths(&code, depth, &layers[..=index]), [""; 0], "in {inside:?}");
        }
    }
}

#[test]
fn every_way_of_importing_a_higher_layer_is_seen() {
    let allowed = ["sys".to_owned()];
    for code in [
        "use crate::rpc::x;",
        "use crate::{sys, rpc};",
        "crate::Server::new()",
        "use super::super::rpc;",
    ] {
        assert_eq!(forbidden_paths(code, 2, &allowed).len(), 1, "{code}");
    }
    assert!(forbidden_paths("use crate::sys::x; use super::y;", 2, &allowed).is_empty());
}

#[test]
fn platforms_differ_only_in_the_places_made_for_that() {
    let places = ["wsp-core/src/sys", "wsp-cli/src/sys.rs", "wsp-cli/wsp/system"];
    let crates = ["std::os::", "libc::", "rustix::", "windows_sys::", "signal_hook::"];
    let conditions =
        ["unix", "windows", "target_os", "target_family", "target_vendor", "target_env"];
    for folder in ["wsp-macros/src", "wsp-core/src", "wsp-cli/src", "wsp-cli/wsp"] {
        for (path, code) in sources(folder) {
            if places.iter().any(|place| path.starts_with(Path::new(ROOT).join(place))) {
                continue;
            }
            assert_eq!(crates.iter().find(|name| code.contains(*name)), None, "in {path:?}");
            for line in code.lines().filter(|line| line.contains("cfg")) {
                let mut words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
                assert!(!words.any(|word| conditions.contains(&word)), "{line} in {path:?}");
            }
        }
    }
}

#[test]
fn each_part_keeps_clear_of_what_it_must_not_know() {
    let rules: [(&str, &[&str]); 5] = [
        ("wsp-core/src/config", &["environment/", "backend/"]),
        ("wsp-core/src/rpc", &["Mcp", "Wsp", "_meta", "$/", "tools/"]),
        ("wsp-core/src/protocol", &["std::thread", "std::io"]),
        ("wsp-cli/src", &["__private", "wsp_core::sys"]),
        ("wsp-cli/wsp", &["__private", "wsp_core::sys"]),
    ];
    for (folder, words) in rules {
        for (path, code) in sources(folder)
            .iter()
            .filter(|(path, _)| !path.starts_with(Path::new(ROOT).join("wsp-core/src/sys")))
        {
            assert_eq!(words.iter().find(|word| code.contains(*word)), None, "in {path:?}");
        }
    }
}
