//! Entries that import a Python callable.

use std::fs;

use serde_json::json;
use wsp_core::{Cancel, Error, Limits, Registry, code};

use crate::support::{eventually, is_running};
use crate::{Folder, answer, assert_contains, field};

const MODULE: &str = r#"
import os, sys, time

print("loading")

class Missing(Exception):
    code = -31001

def echo(params):
    print("chatter")
    os.system("echo from a child")
    return {"params": params, "stdin": sys.stdin.read()}

async def later(params):
    return "done"

def fail(params):
    raise {"plain": ValueError("bad é"), "coded": Missing("gone"), "exit": SystemExit(3)}[params["how"]]

def odd(params):
    return {"nan": float("nan"), "set": {1}}[params["how"]]

def vanish(params):
    os._exit(0)

def hang(params):
    with open(params["file"] + ".new", "w") as file:
        file.write(str(os.getpid()))
    os.rename(params["file"] + ".new", params["file"])
    time.sleep(600)

class Shelf:
    def to_jsonable(self):
        return {"books": 3}

class Full(Exception):
    code = 1001
    data = {"shelf": Shelf()}

def shelves(params):
    if params.full:
        raise Full("no room")
    return [Shelf()]

def attributes(params):
    pairs = dict(params.items())
    return [params.id, params["id"], params.name, params.items, params.keys, params.python_version,
            params.get("other", 1), hasattr(params, "other"), pairs == params, params]

def power(params):
    return params.n ** 2

def large(params):
    return "x" * params.size

LIMIT = 3
"#;

fn importing(function: &str, keys: &str) -> (Folder, Registry) {
    let folder = Folder::new();
    folder.write("kit/calls.py", MODULE);
    let registry = folder.load(&format!("[handlers.it]\nimport = 'kit.calls.{function}'\n{keys}"));
    (folder, registry)
}

#[test]
fn a_callable_gets_the_params_as_one_dict() {
    let params = json!({ "text": "é 🦀\n", "deep": [{ "n": u64::MAX }] });
    assert_eq!(
        importing("echo", "").1.dispatch("it", params.clone()).unwrap(),
        json!({ "params": params, "stdin": "" })
    );
    assert_eq!(importing("later", "").1.dispatch("it", json!({})).unwrap(), "done");
}

#[test]
fn declared_params_are_checked_and_defaulted() {
    let (_folder, registry) =
        importing("echo", "params.n = { type = 'int', default = 2 }\ntransform = '.params'");
    assert_eq!(registry.dispatch("it", json!({ "other": 1 })).unwrap(), json!({ "n": 2 }));
    assert_eq!(
        registry.dispatch("it", json!({ "n": true })).unwrap_err().code(),
        code::INVALID_PARAMS
    );
}

#[test]
fn params_are_attributes_too_whatever_their_names() {
    let params = json!({ "id": "a", "name": "b", "items": [1], "keys": "k" });
    assert_eq!(
        importing("attributes", "").1.dispatch("it", params.clone()).unwrap(),
        json!(["a", "a", "b", [1], "k", null, 1, false, true, params])
    );
}

#[test]
fn results_and_errors_may_hold_objects_with_to_jsonable() {
    let (_folder, registry) = importing("shelves", "");
    assert_eq!(registry.dispatch("it", json!({ "full": false })).unwrap(), json!([{ "books": 3 }]));
    assert_eq!(
        registry.dispatch("it", json!({ "full": true })).unwrap_err(),
        Error::new(1001, "no room").with_data(json!({ "shelf": { "books": 3 } }))
    );
}

#[test]
fn a_big_integer_in_the_result_keeps_its_digits() {
    let result = importing("power", "").1.context().call_json("it", r#"{"n":1000000000000001}"#);
    assert_eq!(result.unwrap(), "1000000000000002000000000000001");
}

#[test]
fn a_result_past_the_output_limit_fails_that_call() {
    let ((_folder, registry), mut limits) = (importing("large", ""), Limits::default());
    limits.output_bytes = 1000;
    let registry = registry.with_limits(limits);
    let error = registry.dispatch("it", json!({ "size": 999 })).unwrap_err();
    assert_eq!(field(&error, "reason"), "output-too-large");
    assert_eq!(registry.dispatch("it", json!({ "size": 998 })).unwrap(), "x".repeat(998));
}

#[test]
fn what_it_prints_goes_to_stderr() {
    let (folder, _) = importing("echo", "");
    let output = folder.wsp().args(["--config", "wsp.toml", "it"]).output().unwrap();
    assert_eq!(output.stdout, b"{\"params\":{},\"stdin\":\"\"}\n");
    assert!(str::from_utf8(&output.stderr).unwrap().lines().eq([
        "loading",
        "chatter",
        "from a child"
    ]));
}

#[test]
fn an_exception_gives_its_message_and_its_own_code() {
    let (_folder, registry) = importing("fail", "");
    for (how, code, message) in
        [("plain", -31004, "bad é"), ("coded", -31001, "gone"), ("exit", -31004, "3")]
    {
        let error = registry.dispatch("it", json!({ "how": how })).unwrap_err();
        assert_eq!((error.code(), error.message()), (code, message));
    }
}

#[test]
fn a_result_that_json_cannot_hold_or_none_at_all_is_an_error() {
    for how in ["nan", "set"] {
        assert_eq!(
            importing("odd", "").1.dispatch("it", json!({ "how": how })).unwrap_err().code(),
            code::INTERNAL_ERROR
        );
    }
    assert_contains(
        importing("vanish", "").1.dispatch("it", json!({})).unwrap_err().message(),
        "without answering",
    );
}

#[test]
fn the_check_finds_a_missing_module_or_attribute_and_calls_nothing() {
    assert_contains(
        importing("ecko", "").1.check().unwrap_err().message(),
        "did you mean 'kit.calls.echo'?",
    );
    assert_contains(importing("LIMIT", "").1.check().unwrap_err().message(), "is not callable");
    importing("vanish", "").1.check().unwrap();
    let (folder, registry) = importing("echo", "");
    folder.write("kit/calls.py", "import wsp_test_no_such_module");
    assert_contains(
        registry.check().unwrap_err().message(),
        "No module named 'wsp_test_no_such_module'",
    );
}

#[test]
fn timeout_and_cancel_stop_the_interpreter() {
    let (folder, registry) = importing("hang", "timeout = 0.2");
    let error = registry.dispatch("it", json!({ "file": folder.path("pid") })).unwrap_err();
    assert_eq!(field(&error, "reason"), "timeout");

    let (folder, registry) = importing("hang", "timeout = 'none'");
    let (file, cancel) = (folder.path("pid"), Cancel::new());
    let (context, params) =
        (registry.context().with_cancel(cancel.clone()), json!({ "file": file }));
    let call = std::thread::spawn(move || context.call::<()>("it", params));
    eventually("the callable is running", || file.exists());
    cancel.cancel();
    assert_eq!(call.join().unwrap().unwrap_err().code(), code::CANCELLED);
    assert!(!is_running(fs::read_to_string(file).unwrap().parse().unwrap()));
}

#[test]
fn the_files_folder_comes_first_and_the_working_directory_last() {
    let folder = Folder::new();
    folder.write(
        "conf/wsp.toml",
        "handlers = { both.import = 'both.where', here.import = 'here.where' }",
    );
    folder.write("conf/both.py", "def where(_): return 'beside the file'");
    folder.write("both.py", "def where(_): return 'working directory'");
    folder.write("here.py", "import csv\ndef where(_): return csv.QUOTE_ALL");
    for shadow in ["json.py", "csv.py"] {
        folder.write(shadow, "raise SystemExit('shadowed')");
    }
    let call = |method| answer(folder.wsp().args(["--config", "conf/wsp.toml", method])).unwrap();
    assert_eq!((call("both"), call("here")), (json!("beside the file"), json!(1)));
}

#[test]
fn wsp_python_chooses_the_interpreter() {
    let (folder, _) = importing("echo", "");
    let error = answer(
        folder.wsp().args(["--config", "wsp.toml", "it"]).env("WSP_PYTHON", "wsp-test-no-python"),
    );
    assert_contains(error.unwrap_err().message(), "wsp-test-no-python");
}

#[test]
#[cfg(unix)]
fn a_signal_stops_an_import_that_is_being_checked() {
    for arguments in [&["serve", "--check"][..], &["serve"], &["it"]] {
        let folder = Folder::new();
        folder.write("wsp.toml", "handlers.it.import = 'slow.function'");
        let note_pid = "open('draft', 'w').write(str(os.getpid()))\nos.rename('draft', 'pid')";
        folder.write("slow.py", format!("import os, time\n{note_pid}\ntime.sleep(100)"));
        let mut wsp = folder.wsp().args(["--config", "wsp.toml"]).args(arguments).spawn().unwrap();
        eventually("the import has begun", || folder.path("pid").exists());
        std::process::Command::new("kill").arg(wsp.id().to_string()).status().unwrap();
        assert_eq!(wsp.wait().unwrap().code(), None);
        let python = fs::read_to_string(folder.path("pid")).unwrap().parse().unwrap();
        assert!(!is_running(python), "{arguments:?}");
    }
}
