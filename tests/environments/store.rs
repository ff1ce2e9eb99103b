//! What is particular to the built-in store.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::json;

use crate::sandbox::{Sandbox, names_in, outcome, prefix, refused, text};
use crate::support::{self, eventually};
use crate::tools::PYTHON;

const AWKWARD: &str = r#"it's "$(touch x)" `é` & !!"#;

#[test]
fn pip_works_and_upgrading_it_changes_no_other_environment() {
    let sandbox = Sandbox::new();
    let [upgraded, edited, _] =
        ["upgraded", "edited", "bystander"].map(|name| sandbox.create(name).unwrap());
    let original = text(&upgraded["installed_packages"][0]["version"]);
    let newer = if original == "25.2" { "25.3" } else { "25.2" };
    sandbox.output("upgraded", &["pip", "install", "--no-compile", &format!("pip=={newer}")]);
    let site = prefix(&edited).join(format!("lib/python{}/site-packages", PYTHON.minor));
    fs::write(site.join("pip/__init__.py"), "raise SystemExit(1)").unwrap();
    sandbox.create("later").unwrap();

    for (id, version) in [("upgraded", newer), ("bystander", original), ("later", original)] {
        let details = sandbox.get(id).unwrap();
        assert_eq!(details["installed_packages"], json!([{ "name": "pip", "version": version }]));
        let expected = format!("pip {version} from {}/", prefix(&details).display());
        assert!(sandbox.output(id, &["pip", "--version"]).starts_with(&expected));
    }
}

#[test]
fn system_packages_are_left_out() {
    let sandbox = Sandbox::new();
    sandbox.create("one").unwrap();
    let foreign = "import sys; print([p for p in sys.path if p.endswith('-packages') and not p.startswith(sys.prefix)])";
    assert_eq!(sandbox.output("one", &["python", "-c", foreign]), "[]");
}

/// Activates and deactivates an environment whose name and path are full of shell syntax.
fn activate(shell: &str, source: &str) {
    let mut sandbox = Sandbox::new();
    sandbox.set("WSP_STATE_DIR", sandbox.root.join(r"back\slash @PROMPT@"));
    let prefix = prefix(&sandbox.create(AWKWARD).unwrap());
    symlink(prefix.join("bin"), sandbox.project.join("scripts")).unwrap();
    let show = "python3 -c 'import os, sys; print(os.getenv(\"VIRTUAL_ENV\") == sys.prefix)'";
    sandbox.write(
        "script",
        &format!("{source}\n{source}\n{show}\npip --version\ndeactivate\n{show}\nprintenv PATH\n"),
    );

    let output = sandbox.command(shell).arg("script").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let stdout = String::from_utf8(output.stdout).unwrap();
    let [inside, pip, outside, path] = stdout.lines().collect::<Vec<_>>()[..] else {
        panic!("{stdout}")
    };
    assert_eq!((inside, outside), ("True", "False"));
    assert!(pip.contains(prefix.to_str().unwrap()), "{pip}");
    assert_eq!(path, format!("{}/bin:/usr/bin:/bin", sandbox.root.display()));
    assert!(!sandbox.project.join("x").exists());
}

#[test]
fn sh_and_bash_can_activate_any_name() {
    activate("sh", ". scripts/activate");
    activate("bash", ". scripts/activate");
}

#[test]
#[ignore = "needs zsh, fish and tcsh"]
fn other_shells_can_activate_any_name() {
    activate("zsh", ". scripts/activate");
    activate("fish", "source scripts/activate.fish");
    activate("tcsh", "source scripts/activate.csh");
}

#[test]
fn a_name_that_cannot_be_an_id_or_a_folder_is_refused() {
    let sandbox = Sandbox::new();
    for name in ["", ".", "a\\b", "a:b", "a\nb", "a\0b", "/tmp", &"a".repeat(129), &"界".repeat(86)]
    {
        refused(sandbox.create(name), -32602);
    }
    assert!(!sandbox.state().exists());
    let longest = "a".repeat(128);
    sandbox.create(&longest).unwrap();
    assert_eq!(sandbox.ids(), [longest]);
}

#[test]
fn reading_an_empty_store_makes_nothing() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.ids(), [""; 0]);
    refused(sandbox.get("one"), -31001);
    refused(sandbox.delete("one"), -31001);
    refused(sandbox.execute("one", &["true"]), -31001);
    assert!(!sandbox.state().exists());
}

#[test]
#[cfg(target_os = "linux")]
fn the_store_is_in_the_platforms_state_folder_by_default() {
    let mut sandbox = Sandbox::new();
    sandbox.set("WSP_STATE_DIR", "");
    let store = sandbox.root.join("home/.local/state/wsp");
    assert_eq!(prefix(&sandbox.create("one").unwrap()), store.join("envs/one"));
    assert_eq!(fs::read_to_string(store.join("format")).unwrap(), "1\n");
}

#[test]
fn a_store_of_another_format_is_left_alone() {
    let sandbox = Sandbox::new();
    let prefix = prefix(&sandbox.create("one").unwrap());
    fs::write(sandbox.state().join("format"), "2\n").unwrap();
    for outcome in [sandbox.call("list", json!({})), sandbox.create("two"), sandbox.delete("one")] {
        assert_eq!(refused(outcome, -31004)["data"]["reason"], "store-format");
    }
    assert_eq!(names_in(prefix.parent().unwrap()), ["one"]);
}

#[test]
fn an_interpreter_that_has_been_replaced_is_asked_for_its_version() {
    let sandbox = Sandbox::new();
    let interpreter = prefix(&sandbox.create("one").unwrap()).join("bin/python");
    let upgraded = format!("{}.999", PYTHON.minor);
    fs::remove_file(&interpreter).unwrap();
    let installed = sandbox.root.join("upgraded/python3");
    crate::sandbox::write_script(&installed, &format!("echo Python {upgraded}"));
    symlink(installed, &interpreter).unwrap();
    assert_eq!(
        sandbox.summaries(),
        [json!({ "id": "one", "name": "one", "python_version": upgraded })]
    );
}

#[test]
fn a_link_in_the_store_reaches_nothing() {
    let sandbox = Sandbox::new();
    let elsewhere = sandbox.root.join("elsewhere");
    sandbox.venv(&elsewhere);
    fs::create_dir_all(sandbox.state().join("envs")).unwrap();
    symlink(&elsewhere, sandbox.state().join("envs/link")).unwrap();
    refused(sandbox.delete("link"), -31001);
    refused(sandbox.create("link"), -31002);
    assert!(elsewhere.join("pyvenv.cfg").exists());
}

#[test]
fn many_processes_can_fill_a_new_store_at_once() {
    let sandbox = Sandbox::new();
    let names = ["a", "b", "c", "a", "b", "c", "a", "b"];
    let creates = names.map(|name| sandbox.start("create", json!({ "name": name })));
    let losers: Vec<_> = creates.map(outcome).into_iter().filter_map(Result::err).collect();
    assert_eq!(losers.iter().map(|error| &error["code"]).collect::<Vec<_>>(), [-31002; 5]);
    assert_eq!(sandbox.ids(), ["a", "b", "c"]);
    assert_eq!(names_in(&sandbox.state().join("templates")).len(), 1);
    assert_eq!(names_in(&sandbox.state().join("locks")), [""; 0]);
}

#[test]
fn a_kill_at_any_moment_leaves_only_whole_environments() {
    let sandbox = Sandbox::new();
    let files = |id: &str| {
        let find = sandbox
            .command("find")
            .current_dir(sandbox.state().join("envs").join(id))
            .arg(".")
            .output();
        String::from_utf8(find.unwrap().stdout).unwrap().lines().count()
    };
    // Spreads the kills over the time that the job takes on this machine.
    let timed = |name| {
        let start = Instant::now();
        sandbox.create(name).unwrap();
        start.elapsed()
    };
    let (cold, warm) = (timed("bystander"), timed("victim"));
    let whole = files("bystander");

    let mut random = fastrand::Rng::with_seed(5);
    let mut ids = sandbox.ids();
    for round in 0..40 {
        let is_cold = round >= 34;
        if is_cold {
            fs::remove_dir_all(sandbox.state().join("templates")).unwrap();
        }
        let method = if ids.len() == 2 { "delete" } else { "create" };
        let span = if method == "delete" {
            warm / 2
        } else if is_cold {
            cold
        } else {
            warm * 3 / 2
        };
        let mut doomed = sandbox.start(method, json!({ "id": "victim", "name": "victim" }));
        thread::sleep(span.mul_f64(random.f64()));
        doomed.kill().unwrap();
        doomed.wait().unwrap();
        fs::create_dir_all(sandbox.state().join("templates")).unwrap();

        ids.clear();
        for summary in sandbox.list() {
            assert_eq!(summary.get("broken"), None, "round {round}");
            assert_eq!(files(text(&summary["id"])), whole, "round {round}");
            ids.push(text(&summary["id"]).into());
        }
        assert_eq!(ids, names_in(&sandbox.state().join("envs")));
        assert_eq!(ids[0], "bystander");
    }
    eventually("the leftovers are swept", || {
        sandbox.create("sweeper").and_then(|_| sandbox.delete("sweeper")).unwrap();
        names_in(&sandbox.state().join("scratch")).is_empty()
    });
}

#[test]
fn delete_waits_for_a_running_command_and_can_be_cancelled() {
    let sandbox = Sandbox::new();
    let prefix = prefix(&sandbox.create("one").unwrap());
    let script = "touch started; until test -e go; do sleep 0.01; done; python -c 'import pip'";
    let command = sandbox.start("execute", json!({ "id": "one", "argv": ["sh", "-c", script] }));
    eventually("the command runs", || sandbox.project.join("started").exists());

    let mut server =
        sandbox.wsp().args(["serve", "--lines", "--jobs=2"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut requests = server.stdin.take().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let delete = json!({ "jsonrpc": "2.0", "id": 1, "method": "environment/delete", "params": { "id": "one" } });
    let cancel = json!({ "jsonrpc": "2.0", "method": "$/cancelRequest", "params": { "id": 1 } });
    let waiting = sandbox.start("delete", json!({ "id": "one" }));
    writeln!(requests, "{delete}").unwrap();
    // Long enough for a delete that did not wait to do its harm.
    thread::sleep(Duration::from_millis(300));
    writeln!(requests, "{cancel}").unwrap();
    assert!(replies.next().unwrap().unwrap().contains("-32800"));
    drop(requests);
    server.wait().unwrap();

    sandbox.write("go", "");
    assert_eq!(outcome(command).unwrap()["exit_code"], 0);
    outcome(waiting).unwrap();
    assert!(!prefix.exists());
}

#[test]
fn a_command_may_delete_an_idle_environment() {
    let sandbox = Sandbox::new();
    for name in ["host", "idle"] {
        sandbox.create(name).unwrap();
    }
    let wsp = support::program("wsp");
    sandbox.output("host", &[wsp.to_str().unwrap(), "environment/delete", "--id", "idle"]);
    assert_eq!(sandbox.ids(), ["host"]);
}

#[test]
fn a_relative_program_is_found_from_the_requests_folder() {
    let sandbox = Sandbox::new();
    sandbox.create("one").unwrap();
    crate::sandbox::write_script(&sandbox.project.join("sub/tool"), "echo found");
    let result = sandbox.call("execute", json!({ "id": "one", "argv": ["./tool"], "cwd": "sub" }));
    assert_eq!(result.unwrap()["stdout"], "found\n");
}

#[test]
#[ignore = "takes longer than a command's default time limit"]
fn a_command_has_no_time_limit_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.create("one").unwrap();
    assert_eq!(sandbox.execute("one", &["sleep", "31"]).unwrap()["exit_code"], 0);
}
