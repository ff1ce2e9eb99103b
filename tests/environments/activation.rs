//! The scripts of `environment/activation`, in the real shells.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, break_interpreter, refused, text};
use crate::support;

const AWKWARD: &str =
    "it's \"$(touch hacked)\" `touch hacked` \\ !! %PATH% ’;touch hacked;’ é\nnext\\";

/// A back end whose environment has an awkward folder, an awkward value and a name that is code.
fn sandbox() -> Sandbox {
    let folder = "it's $(touch hacked) `touch hacked` !";
    let candidate = json!([{
        "id": "one",
        "prefix": folder,
        "env": { "VALUE": AWKWARD, "A;touch hacked;B": "x" },
        "env_remove": ["DROPPED", "PWD", "$(touch hacked)"],
    }]);
    let mut sandbox = Sandbox::config("[handlers.'backend/list']\ncommand = ['cat', 'list.json']");
    sandbox.write("list.json", &candidate.to_string());
    sandbox.venv(&sandbox.project.join(folder));
    sandbox.set("DROPPED", "1");
    sandbox.set("LANG", "C.UTF-8");
    sandbox
}

/// `run` is the shell's command line for a script, whose file has this extension.
fn activates(shell: &str, run: &[&str], extension: &str) {
    let sandbox = sandbox();
    let activation = sandbox.call("activation", json!({ "id": "one", "shell": shell })).unwrap();
    sandbox.write(
        "show.py",
        "import json, os, sys; print(json.dumps([sys.prefix, dict(os.environ)]))",
    );
    let script = format!("{}python show.py\n", text(&activation["script"]));
    let file = sandbox.write(&format!("script.{extension}"), &script);
    let shown = sandbox.run(&[run, &[file.to_str().unwrap()]].concat());
    let [prefix, seen]: [Value; 2] = serde_json::from_str(&shown).unwrap();
    assert_eq!(prefix, activation["set"]["VIRTUAL_ENV"], "{shell}");
    assert_eq!((&seen["VALUE"], &seen["DROPPED"]), (&json!(AWKWARD), &json!(null)), "{shell}");
    let path = format!("{}/bin:", text(&prefix));
    assert!(
        text(&seen["PATH"]).starts_with(&path) && text(&seen["PATH"]).ends_with(":/bin"),
        "{seen}"
    );
    assert!(!fs::exists(sandbox.project.join("hacked")).unwrap(), "{shell}");
}

#[test]
fn a_script_for_sh_or_bash_keeps_text_as_text() {
    activates("sh", &["sh"], "sh");
    activates("bash", &["bash"], "sh");
}

#[test]
#[ignore = "needs zsh, fish, tcsh, micromamba and conda-forge"]
fn so_does_one_for_any_other_shell() {
    activates("zsh", &["zsh", "-f"], "zsh");
    activates("fish", &["fish", "--no-config"], "fish");
    activates("tcsh", &["tcsh", "-f"], "csh");
    let pwsh = support::conda_forge("powershell=7").join("pwsh");
    activates("powershell", &[pwsh.to_str().unwrap(), "-NoProfile", "-File"], "ps1");
}

#[test]
fn a_batch_file_cannot_hold_a_line_break_and_says_so() {
    let error =
        refused(sandbox().call("activation", json!({ "id": "one", "shell": "cmd" })), -31004);
    assert!(text(&error["message"]).contains("VALUE"), "{error}");
}

#[test]
fn an_environment_that_has_no_id_is_activated_by_its_folder() {
    let sandbox = Sandbox::adapter("venv");
    let prefix = sandbox.root.join("elsewhere");
    sandbox.venv(&prefix);
    let activate = |params| sandbox.call("activation", params);
    let activation = activate(json!({ "prefix": "../elsewhere", "shell": "sh" })).unwrap();
    let script =
        format!("{}python -c 'import sys; print(sys.prefix)'", text(&activation["script"]));
    assert_eq!(sandbox.run(&["sh", "-c", &script]), prefix.to_str().unwrap());
    assert_eq!(activation["set"]["VIRTUAL_ENV"], json!(prefix));
    assert_eq!(activation["set"]["UV_PROJECT_ENVIRONMENT"], Value::Null);

    break_interpreter(&prefix);
    for (params, fault) in [
        (json!({}), "'id' or 'prefix' is needed"),
        (json!({ "id": ".venv", "prefix": prefix }), "cannot go with 'id'"),
        (json!({ "prefix": "." }), "must be an environment's folder"),
        (json!({ "prefix": prefix }), "whose interpreter has gone"),
    ] {
        support::assert_contains(text(&refused(activate(params), -32602)["message"]), fault);
    }
}
