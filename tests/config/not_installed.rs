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

#[test]
fn serve_warns_and_serves_the_other_entries() {
    let folder = Folder::new();
    folder.write(
        "wsp.toml",
        "handlers.fine.command = ['echo', '1']
        handlers.program.command = ['wsp-test-no-such-program']
        handlers.python.import = 'json.dumps'",
    );
    let requests =
        ["initialize", "fine", "program", "python"].into_iter().zip(0..).map(|(method, id)| {
            let params = json!({ "client_name": "test", "client_protocol_version": "0.1.0" });
            format!(
                "{}\n",
                json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
            )
        });
    let requests = folder.write("requests", requests.collect::<String>());
    let serve = |flags: &[&str]| {
        let mut wsp = folder.wsp();
        wsp.args(["--config", "wsp.toml", "serve"])
            .args(flags)
            .env("WSP_PYTHON", "wsp-test-no-python");
        wsp.stdin(std::fs::File::open(&requests).unwrap()).output().unwrap()
    };
    let output = serve(&["--lines"]);
    assert_contains(String::from_utf8(output.stderr).unwrap(), "wsp-test-no-such-program");
    let stdout = String::from_utf8(output.stdout).unwrap();
    let mut replies: Vec<serde_json::Value> =
        stdout.lines().map(|line| line.parse().unwrap()).collect();
    replies.sort_by_key(|reply| reply["id"].as_u64());
    assert_eq!(replies[1]["result"], 1);
    assert_eq!([2, 3].map(|id| &replies[id]["error"]["data"]["reason"]), ["spawn-failed"; 2]);

    assert_eq!(serve(&["--check"]).status.code(), Some(1));
    let only = serve(&["--lines", "--only", "fine"]);
    assert_contains(String::from_utf8(only.stdout).unwrap(), r#""result":1"#);
    assert!(!String::from_utf8(only.stderr).unwrap().contains("wsp-test-no"));
}
