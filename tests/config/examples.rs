//! The git and cargo configs, against the real programs.

use std::process::Command;

use serde_json::{Value, json};
use wsp_core::{Error, code};

use crate::support::ROOT;
use crate::{Folder, answer, assert_contains};

pub(crate) fn isolate<'a>(command: &'a mut Command, folder: &Folder) -> &'a mut Command {
    for name in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_AUTHOR_NAME", "RUSTFLAGS"] {
        command.env_remove(name);
    }
    command
        .current_dir(folder.path(""))
        .envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")])
        .env("CARGO_TARGET_DIR", folder.path("target"))
}

#[track_caller]
fn call(folder: &Folder, args: &[&str]) -> Result<Value, Error> {
    let example = args[0].split('/').next().unwrap();
    answer(
        isolate(&mut folder.wsp(), folder)
            .arg(format!("--config={ROOT}/examples/{example}/wsp.toml"))
            .args(args),
    )
}

pub(crate) fn git(folder: &Folder, args: &[&str]) -> String {
    let output = isolate(&mut Command::new("git"), folder).args(args).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().into()
}

pub(crate) fn repository() -> Folder {
    let folder = Folder::new();
    git(&folder, &["init", "--initial-branch=trunk"]);
    git(&folder, &["config", "user.name", "Test Author"]);
    git(&folder, &["config", "user.email", "test@example.invalid"]);
    folder
}

#[test]
#[ignore = "needs git"]
fn git_commits_and_reports_awkward_names_exactly() {
    let (folder, name) = (repository(), "-a \"é\"\n*.txt");
    assert_eq!(call(&folder, &["git/status"]).unwrap(), json!([]));
    folder.write(name, "one\n--Two: {x}\n");
    folder.write("other.txt", "");
    let commit =
        call(&folder, &["git/commit", "--message=--amend {x}", &format!("--paths={name}")])
            .unwrap();
    let head = git(&folder, &["rev-parse", "HEAD"]);
    assert_eq!(
        [&commit["commit"], &commit["subject"], &commit["author"]],
        [&head, "--amend {x}", "Test Author"]
    );

    let found = call(&folder, &["git/grep", "--text=--two", "--ignore-case"]).unwrap();
    assert_eq!(found, json!([{ "path": name, "line": 2, "text": "--Two: {x}" }]));
    assert_eq!(call(&folder, &["git/grep", "--text=--two"]).unwrap(), json!([]));

    folder.write(name, "changed");
    let status = json!([
        { "path": name, "staged": null, "unstaged": "modified" },
        { "path": "other.txt", "staged": null, "unstaged": "untracked" },
    ]);
    assert_eq!(call(&folder, &["git/status"]).unwrap(), status);

    git(&folder, &["branch", "side/one"]);
    let branches = json!([{ "name": "side/one", "commit": head, "current": false }, { "name": "trunk", "commit": head, "current": true }]);
    assert_eq!(call(&folder, &["git/branches"]).unwrap(), branches);
}

#[test]
#[ignore = "needs git"]
fn git_log_takes_its_optional_flags_and_refuses_an_option_as_a_revision() {
    let folder = repository();
    for name in ["a", "b", "c"] {
        folder.write(name, "");
        call(&folder, &["git/commit", "--message", name, "--paths", name]).unwrap();
    }
    let subjects = |args: &[&str]| -> String {
        let commits = call(&folder, &[&["git/log"], args].concat()).unwrap();
        commits
            .as_array()
            .unwrap()
            .iter()
            .map(|commit| commit["subject"].as_str().unwrap())
            .collect()
    };
    assert_eq!(subjects(&[]), "cba");
    assert_eq!(subjects(&["--limit", "1", "--revision", "HEAD~", "--first-parent"]), "b");
    assert_eq!(subjects(&["--paths", "a", "--paths", "c"]), "ca");
    assert_eq!(subjects(&["--author", "Nobody"]), "");
    assert_eq!(call(&folder, &["git/log", "--revision", "nope"]).unwrap_err().code(), 404);
    assert_eq!(
        call(&folder, &["git/log", "--revision=--output=x"]).unwrap_err().code(),
        code::INVALID_PARAMS
    );
    assert!(!folder.path("x").exists());
}

pub(crate) fn package(code: &str) -> Folder {
    let folder = Folder::new();
    folder.write("Cargo.toml", "[package]\nname = 'sample'\nversion = '1.2.3'\nedition = '2021'\n[features]\nbroken = []\n[workspace]");
    folder.write("src/lib.rs", code);
    folder
}

#[test]
fn cargo_lists_packages_and_diagnostics() {
    let folder = package("#[cfg(feature = \"broken\")]\npub const N: u8 = \"one\";\n");
    let targets = json!([{ "name": "sample", "kind": "lib" }]);
    let packages = json!([{ "name": "sample", "version": "1.2.3", "features": ["broken"], "dependencies": [], "targets": targets }]);
    assert_eq!(call(&folder, &["cargo/packages"]).unwrap(), packages);
    assert_eq!(
        call(&folder, &["cargo/check"]).unwrap(),
        json!({ "success": true, "diagnostics": [] })
    );
    let error = json!({ "level": "error", "code": "E0308", "message": "mismatched types", "file": "src/lib.rs", "line": 2 });
    let checked = call(&folder, &["cargo/check", "--features", "broken", "--all-targets"]).unwrap();
    assert_eq!(checked, json!({ "success": false, "diagnostics": [error] }));
    assert_contains(
        call(&folder, &["cargo/check", "--package", "absent"]).unwrap_err().message(),
        "absent",
    );
}

#[test]
#[ignore = "needs rustfmt"]
fn cargo_report_combines_three_methods() {
    let folder = package("pub fn f( ) {}\n");
    let report = json!({ "packages": ["sample"], "diagnostics": [], "unformatted": [folder.path("src/lib.rs")], "ready": false });
    assert_eq!(call(&folder, &["cargo/report"]).unwrap(), report);
    folder.write("src/lib.rs", "pub fn f() {}\n");
    assert_eq!(call(&folder, &["cargo/report"]).unwrap()["ready"], true);
    folder.write("src/lib.rs", "pub fn f( {\n");
    assert!(call(&folder, &["cargo/unformatted"]).is_err());
}
