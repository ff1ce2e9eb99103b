//! Paths that stay inside their root.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use wsp_core::{Error, Registry, code};

use crate::{Folder, answer, assert_contains, report};

const CONFIG: &str = r#"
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

fn tree() -> (Folder, Registry) {
    let folder = Folder::new();
    for file in ["data/sub/a.txt", "data-private/key", "outside/key"] {
        folder.write(file, "");
    }
    for (link, target) in [
        ("data/out", "../outside"),
        ("data/key", "../outside/key"),
        ("data/dangling", "../outside/new"),
        ("data/chain", "dangling"),
        ("data/loop", "loop"),
        ("data/near", "sub"),
        ("data/a-link", "sub/a.txt"),
        ("data/planned", "sub/new"),
        ("way-in", "data"),
    ] {
        symlink(target, folder.path(link)).unwrap();
    }
    symlink(folder.path("outside"), folder.path("data/absolute")).unwrap();
    let registry = folder.load(CONFIG);
    (folder, registry)
}

fn show(registry: &Registry, file: impl serde::Serialize) -> Result<Value, Error> {
    registry.dispatch("show", json!({ "file": file }))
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
        ("near/a.txt", "data/sub/a.txt"),
        ("out/../data/sub", "data/sub"),
        ("-rf", "data/-rf"),
        ("@list", "data/@list"),
        ("~/x", "data/~/x"),
        ("sub/[id].tsx", "data/sub/[id].tsx"),
        ("..x", "data/..x"),
        // The link itself, so that `rm` does not remove what it leads to.
        ("a-link", "data/a-link"),
        ("planned", "data/planned"),
    ] {
        assert_eq!(show(&registry, given).unwrap(), json!(folder.path(passed)), "{given}");
    }
    for given in ["data/sub", "way-in/sub"] {
        assert_eq!(show(&registry, folder.path(given)).unwrap(), json!(folder.path("data/sub")));
    }
    assert_eq!(show(&registry, folder.path("way-in")).unwrap(), json!(folder.path("data")));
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
        "missing/../out/key",
        "sub/a.txt/../../out",
        "out",
        "out/",
        "out/new",
        "out/..",
        "absolute/key",
        "key",
        "dangling",
        "dangling/deeper",
        "chain",
        "key[0]",
        "k*",
        "loop",
        "a\0b",
        "",
        &long,
    ] {
        let error = show(&registry, given).unwrap_err();
        assert_eq!(error.code(), code::INVALID_PARAMS, "{given}");
        assert_eq!(error.violations()[0].pointer(), "/file");
    }
}

#[test]
fn one_bad_item_of_a_list_stops_the_call_before_it_runs() {
    let (folder, registry) = tree();
    let error = registry.dispatch("touch", json!({ "files": ["b", "dangling"] })).unwrap_err();
    assert_eq!(error.violations()[0].pointer(), "/files/1");
    assert!(!folder.path("data/b").exists() && !folder.path("outside/new").exists());
    registry.dispatch("touch", json!({ "files": ["b", "planned"] })).unwrap();
    assert!(folder.path("data/b").exists() && folder.path("data/sub/new").exists());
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
        defaults.cwd = "{config_dir}/way-in"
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
    let error = registry.dispatch("both", json!({ "file": "key" })).unwrap_err();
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
