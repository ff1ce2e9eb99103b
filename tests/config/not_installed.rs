//! Entries that need something which is not installed.

use serde_json::json;

use crate::{Folder, assert_contains, field, registry};

#[test]
fn the_check_tells_what_is_not_installed_from_a_mistake() {
    for (keys, reason) in [
        ("command = ['wsp-test-no-such-program']", "spawn-failed"),
        ("import = 'wsp_test_no_such_module.f'", "spawn-failed"),
        ("import = 'json.lods'", "invalid-config"),
        ("command = ['wsp-test-no-such-program']\nerrors = [{ match = '(' }]", "invalid-config"),
    ] {
        let registry = registry(&format!("[handlers.it]\n{keys}"));
        assert_eq!(field(&registry.check_method("it").unwrap_err(), "reason"), reason, "{keys}");
        assert_eq!(field(&registry.dispatch("it", json!({})).unwrap_err(), "reason"), reason);
    }
}

#[test]
fn an_entry_works_once_its_module_is_there() {
    let folder = Folder::new();
    let registry = folder.load("handlers.it.import = 'late.one'");
    assert!(registry.check_method("it").is_err());
    folder.write("late.py", "def one(params):\n    return 1\n");
    assert_eq!(registry.dispatch("it", json!({})).unwrap(), 1);
}

#[test]
fn a_caller_is_told_the_line_and_not_shown_it() {
    let registry = registry(
        "handlers.it.steps = [{ command = ['wsp-test-no-such-program', '--token=hunter2'] }]",
    );
    let error = registry.dispatch("it", json!({})).unwrap_err();
    assert_contains(error.message(), "test.toml:1: cannot find the program");
    assert!(!format!("{error:?}").contains("hunter2"));
}
