//! One Python process serves a config's imports, call after call.

use std::fs;
use std::thread;

use serde_json::{Value, json};
use wsp_core::{Cancel, Registry, code};

use crate::support::{eventually, is_running};
use crate::{Folder, answer, field};

const SHARED: &str = r#"
import atexit, os
folder = os.path.dirname(__file__)

def note(name):
    with open(os.path.join(folder, name), "a") as file:
        file.write("x")

note("loads")
atexit.register(note, "exits")
calls = []
"#;

const FIRST: &str = r#"
import os, time, shared

def count(params):
    shared.calls.append(1)
    return len(shared.calls)

def pid(params):
    return os.getpid()

def crash(params):
    os._exit(3)

def block(params):
    shared.note("blocking")
    while not os.path.exists(os.path.join(shared.folder, "go")):
        time.sleep(0.005)
    return count(params)
"#;

const SECOND: &str = r#"
import asyncio, shared

async def count(params):
    shared.calls.append(asyncio.get_running_loop())
    assert shared.calls[-1] is next(loop for loop in shared.calls if loop != 1)
    return len(shared.calls)
"#;

fn load() -> (Folder, Registry) {
    let folder = Folder::new();
    for (name, code) in [("shared.py", SHARED), ("first.py", FIRST), ("second.py", SECOND)] {
        folder.write(name, code);
    }
    let registry = folder.load(
        "[handlers]
        count.import = 'first.count'
        count_async.import = 'second.count'
        count_soon = { import = 'first.count', timeout = 0.5 }
        pid.import = 'first.pid'
        crash.import = 'first.crash'
        block.import = 'first.block'
        block_briefly = { import = 'first.block', timeout = 0.5 }",
    );
    (folder, registry)
}

#[track_caller]
fn get(registry: &Registry, method: &str) -> Value {
    registry.dispatch(method, json!({})).unwrap()
}

#[test]
fn a_module_is_loaded_once_for_the_check_and_all_entries_and_threads() {
    let (folder, registry) = load();
    thread::scope(|scope| drop(scope.spawn(|| registry.check().unwrap())));
    let counts = ["count", "count_async", "count", "count_async"].map(|name| get(&registry, name));
    assert_eq!(counts, [1, 2, 3, 4]);
    assert_eq!(fs::read(folder.path("loads")).unwrap(), b"x");
}

#[test]
fn a_crash_costs_that_call_and_the_state() {
    let (_folder, registry) = load();
    assert_eq!([get(&registry, "count"), get(&registry, "count")], [1, 2]);
    assert_eq!(field(&registry.dispatch("crash", json!({})).unwrap_err(), "returncode"), 3);
    assert_eq!(get(&registry, "count"), 1);
}

#[test]
fn the_calls_behind_one_that_times_out_get_a_new_worker() {
    let (folder, registry) = load();
    assert_eq!(get(&registry, "count"), 1);
    thread::scope(|scope| {
        let hung = scope.spawn(|| registry.dispatch("block_briefly", json!({})));
        eventually("the call is running", || folder.path("blocking").exists());
        assert_eq!(get(&registry, "count"), 1);
        assert_eq!(field(&hung.join().unwrap().unwrap_err(), "reason"), "timeout");
    });
}

#[test]
fn a_call_that_gives_up_waiting_costs_the_running_one_nothing() {
    let (folder, registry) = load();
    assert_eq!(get(&registry, "count"), 1);
    thread::scope(|scope| {
        let running = scope.spawn(|| get(&registry, "block"));
        eventually("the call is running", || folder.path("blocking").exists());
        let cancel = Cancel::new();
        let context = registry.context().with_cancel(cancel.clone());
        let cancelled = scope.spawn(move || context.call::<()>("count", ()));
        let late = registry.dispatch("count_soon", json!({})).unwrap_err();
        assert_eq!(field(&late, "reason"), "timeout");
        cancel.cancel();
        assert_eq!(cancelled.join().unwrap().unwrap_err().code(), code::CANCELLED);
        folder.write("go", "");
        assert_eq!(running.join().unwrap(), 2);
    });
}

#[test]
fn python_ends_with_the_registry_and_runs_its_exit_handlers() {
    let (folder, registry) = load();
    let pid = serde_json::from_value(get(&registry, "pid")).unwrap();
    drop(registry);
    assert!(!is_running(pid) && folder.path("exits").exists());
}

#[test]
fn python_ends_with_a_one_shot_call_and_runs_its_exit_handlers() {
    let (folder, _) = load();
    let pid = answer(folder.wsp().args(["--config", "wsp.toml", "pid"])).unwrap();
    assert!(!is_running(serde_json::from_value(pid).unwrap()) && folder.path("exits").exists());
}
