//! Paths that stay inside their root once links are followed.

use serde_json::json;
use wsp_core::Registry;

use crate::Folder;
use crate::paths::{self, assert_refused, show};
use crate::support::symlink;

fn tree() -> (Folder, Registry) {
    let (folder, registry) = paths::tree();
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
    (folder, registry)
}

#[test]
fn a_link_that_stays_inside_is_admitted() {
    let (folder, registry) = tree();
    for (given, passed) in [
        ("near/a.txt", "data/sub/a.txt"),
        ("out/../data/sub", "data/sub"),
        // The link itself, so that `rm` does not remove what it leads to.
        ("a-link", "data/a-link"),
        ("planned", "data/planned"),
    ] {
        assert_eq!(show(&registry, given).unwrap(), json!(folder.path(passed)), "{given}");
    }
    for (given, passed) in [("way-in/sub", "data/sub"), ("way-in", "data")] {
        assert_eq!(show(&registry, folder.path(given)).unwrap(), json!(folder.path(passed)));
    }
}

#[test]
fn a_root_may_be_named_through_a_link() {
    let (folder, _) = tree();
    let registry = folder.load(&paths::CONFIG.replace("/data", "/way-in"));
    assert_eq!(show(&registry, "sub").unwrap(), json!(folder.path("data/sub")));
}

#[test]
fn a_link_that_leads_outside_is_refused() {
    let (_folder, registry) = tree();
    for given in [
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
    ] {
        assert_refused(&registry, given);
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
#[cfg(windows)]
fn a_junction_is_a_link() {
    let (folder, registry) = paths::tree();
    let mut make = std::process::Command::new("cmd");
    make.args(["/c", "mklink", "/j"]).args([folder.path("data/out"), folder.path("outside")]);
    assert!(make.output().unwrap().status.success());
    assert_refused(&registry, "out/key");
}
