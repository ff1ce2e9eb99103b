//! Paths that stay inside their root.

use std::fs;

use serde_json::{Value, json};
use wsp_core::{Error, Registry, code};

use crate::{Folder, answer, assert_contains, report};

pub const CONFIG: &str = r#"
[handlers.show]
params.file = { type = "path", root = "{config_dir}/data" }
command = ["printf", "%s", "{file}"]
result = "text"

[handlers.touch]
params.files = { type = "list", items = "path" }
cwd = "{config_dir}/data"
command = ["touch", "{files}"]
result = "none"
"#;

pub fn tree() -> (Folder, Registry) {
    let folder = Folder::new();
    for file in ["data/sub/a.txt", "data-private/key", "outside/key"] {
        folder.write(file, "");
    }
    let registry = folder.load(CONFIG);
    (folder, registry)
}

pub fn show(registry: &Registry, file: impl serde::Serialize) -> Result<Value, Error> {
    registry.dispatch("show", json!({ "file": file }))
}

#[track_caller]
pub fn assert_refused(registry: &Registry, given: &str) -> Error {
    let error = show(registry, given).unwrap_err();
    assert_eq!(error.code(), code::INVALID_PARAMS, "{given}");
    assert_eq!(error.violations()[0].pointer(), "/file");
    error
}

#[test]
fn a_path_inside_is_passed_absolute_whether_or_not_it_exists() {
    let (folder, registry) = tree();
    for (given, passed) in [
        ("sub/a.txt", "data/sub/a.txt"),
        ("./sub//../sub/./a.txt", "data/sub/a.txt"),
        ("new/deeper/../b", "data/new/b"),
        (".", "data"),
        ("sub/..", "data"),
        ("sub/", "data/sub/"),
        ("-rf", "data/-rf"),
        ("@list", "data/@list"),
        ("~/x", "data/~/x"),
        ("sub/[id].tsx", "data/sub/[id].tsx"),
        ("..x", "data/..x"),
    ] {
        assert_eq!(show(&registry, given).unwrap(), json!(folder.path(passed)), "{given}");
    }
    assert_eq!(show(&registry, folder.path("data/sub")).unwrap(), json!(folder.path("data/sub")));
}

#[test]
fn whatever_leads_outside_is_refused() {
    let (folder, registry) = tree();
    let sibling = folder.path("data-private/key");
    let long = "a/".repeat(100_000);
    for given in [
        "..",
        "/",
        "../outside/key",
        "../data-private/key",
        sibling.to_str().unwrap(),
        "sub/../../outside",
        "missing/../../outside",
        "a\0b",
        "",
        &long,
    ] {
        assert_refused(&registry, given);
    }
}

#[test]
fn a_relative_path_starts_at_the_root_on_the_command_line_too() {
    let (folder, _) = tree();
    let shown = answer(folder.wsp().args(["--config=wsp.toml", "show", "--file=sub"]));
    assert_eq!(shown.unwrap(), json!(folder.path("data/sub")));
}

#[test]
fn the_default_root_is_the_working_folder_even_where_a_path_chooses_it() {
    let (folder, _) = tree();
    let registry = folder.load(
        r#"
        defaults.cwd = "{config_dir}/data"
        [handlers.show]
        params = { dir.type = "path", file = { type = "path", default = "a.txt" } }
        cwd = "{dir}"
        steps = [{ transform = "$params.file" }, { command = ["echo", "{file}"], result = "text" }]
        "#,
    );
    let show = |params| registry.dispatch("show", params);
    assert_eq!(show(json!({ "dir": "sub" })).unwrap(), json!(folder.path("data/sub/a.txt")));
    for params in [json!({ "dir": ".." }), json!({ "dir": "sub", "file": "../b" })] {
        assert_eq!(show(params).unwrap_err().code(), code::INVALID_PARAMS);
    }
}

#[test]
fn a_later_steps_path_is_refused_before_the_first_step_runs() {
    let (folder, _) = tree();
    let workflow = r#"
        [handlers.both]
        steps = [{ command = ["touch", "{config_dir}/ran"] }, { call = "show", with = { file = "{file}" } }]"#;
    let registry = folder.load(&format!("{CONFIG}{workflow}"));
    let error = registry.dispatch("both", json!({ "file": "../outside/key" })).unwrap_err();
    assert_eq!(error.code(), code::INVALID_PARAMS);
    assert!(!fs::exists(folder.path("ran")).unwrap());
}

#[test]
fn a_root_that_the_caller_could_move_is_a_mistake() {
    let entry = |keys| report(&format!("[handlers.it]\ncommand = ['ls', '{{file}}']\n{keys}"));
    let free = entry("params = { dir = {}, file.type = 'path' }\ncwd = '{dir}'");
    assert_contains(free, "the root of 'file' would be wherever {dir} says");
    let named = entry("params = { dir = {}, file = { type = 'path', root = '{dir}' } }");
    assert_contains(named, "a root can hold no placeholder but {config_dir}");
    assert_contains(entry("params.file.root = '/'"), "'root' goes only with type = \"path\"");
}

#[test]
#[cfg(any(windows, target_os = "macos"))]
fn another_letter_case_is_the_same_folder() {
    let (folder, registry) = tree();
    let inside = json!(folder.path("data/sub/a.txt"));
    assert_eq!(show(&registry, folder.path("DATA/SUB/a.txt")).unwrap(), inside);
    assert_refused(&registry, "../OUTSIDE/key");
}

#[test]
#[cfg(windows)]
fn each_spelling_of_a_drive_is_the_same_drive() {
    let (folder, registry) = tree();
    let inside = folder.path("data/sub").display().to_string();
    let lower = inside[..1].to_lowercase() + &inside[1..];
    for given in [&lower, &inside[2..], &inside.replace('\\', "/"), &format!(r"\\?\{inside}")] {
        assert_eq!(show(&registry, given).unwrap(), inside, "{given}");
    }
}

#[test]
#[cfg(windows)]
fn what_windows_would_read_as_something_else_is_refused() {
    let (_folder, registry) = tree();
    for (why, paths) in [
        ("must be inside", &[r"Q:\x", r"\x", r"..\outside", r"\\localhost\none\x"][..]),
        ("after the drive", &["C:", "C:x"]),
        ("names a device", &["CON", "sub/nul.txt", "Com1 .x", "LPT¹", "aux/x", r"\\.\NUL"]),
        ("a dot or a space", &["a.", "a ", ".. /outside", "..."]),
        ("forbids", &["sub/a.txt:stream", "sub::$INDEX_ALLOCATION/a", "s*/a.txt", "a<"]),
    ] {
        for given in paths {
            assert_contains(assert_refused(&registry, given).message(), why);
        }
    }
}
