//! The keys that entries and params share with `#[register]` and `#[param]`.

use std::fs::File;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use wsp_core::{Answer, Progress, code};

use crate::{Folder, answer, assert_contains, field, registry};

const TOKEN: &str = "qzjx-kvwq-zjxk";

#[test]
fn params_are_positional_in_the_files_order_or_short_or_from_stdin() {
    let folder = Folder::new();
    folder.load(
        "[handlers.say]
         aliases = 'tell'
         params.zeroth.positional = true
         params.first.positional = true
         params.loud = { type = 'int', count = true, short = 'v' }
         params.text.stdin = true
         params.others = { type = 'list', rest = true }
         command = ['echo', '{zeroth}', '{first}', '{loud}', '{text}', '{others}']
         result = 'text'",
    );
    let stdin = File::open(folder.write("input", "piped")).unwrap();
    let line = ["--config=wsp.toml", "tell", "-vv", "a", "b", "c", "d"];
    assert_eq!(answer(folder.wsp().args(line).stdin(stdin)).unwrap(), "a b 2 piped c d");
}

#[test]
fn a_variable_gives_a_param_and_one_that_no_placeholder_names_reaches_the_program_by_it() {
    let folder = Folder::new();
    folder.load(
        "[handlers.it]
         params = { n = { type = 'int', env = 'IT_N' }, word.env = 'IT_WORD' }
         command = [SCRIPT, 'print(args[0], *filter(None, [os.getenv(args[1])]))', '{n}', 'IT_WORD']
         result = 'text'",
    );
    let run = |args: &[&str]| {
        answer(folder.wsp().args(["--config=wsp.toml", "it"]).args(args).env("IT_N", "4"))
    };
    assert_eq!(run(&["--word=hi"]).unwrap(), "4 hi");
    assert_eq!(run(&["--n=5"]).unwrap(), "5");
}

#[test]
fn a_step_need_not_give_what_a_variable_does() {
    let folder = Folder::new();
    folder.load(
        "[handlers]
         inner = { params.n = { type = 'int', env = 'IT_N' }, command = ['echo', '{n}'] }
         outer.steps = [{ call = 'inner' }]",
    );
    assert_eq!(
        answer(folder.wsp().args(["--config=wsp.toml", "outer"]).env("IT_N", "4")).unwrap(),
        4
    );
}

#[test]
fn a_secret_is_in_no_help_log_or_error() {
    let folder = Folder::new();
    folder.load(
        "[handlers.it]
         params.token = { env = 'IT_TOKEN', secret = true }
         command = [SCRIPT, 'out(args[0], chr(10)); err(args[0], chr(10)); sys.exit(1)', '{token}']
         errors = [{ exit_code = 1, message = 'refused {token}' }]",
    );
    for (args, part) in [(&["it"][..], "refused ***"), (&["help", "it"], "IT_TOKEN")] {
        let mut wsp = folder.wsp();
        wsp.arg("--config=wsp.toml").args(args).envs([("IT_TOKEN", TOKEN), ("WSP_LOG", "trace")]);
        let output = wsp.output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_contains(&printed, part);
        assert!(!printed.contains(TOKEN), "{printed}");
    }
}

#[test]
fn no_cut_leaves_part_of_a_secret_in_an_error_or_in_progress() {
    for keys in ["max_output = 'none'", "max_output = 101", "max_output = 9001"] {
        let registry = registry(&format!(
            "[handlers.it]\nparams.token.secret = true\nresult = 'text'\n{keys}
             command = [SCRIPT, 'out(args[0] * 9000); err(args[0] * 9000); sys.exit(1)', '{{token}}']"
        ));
        let heard = Arc::new(Mutex::new(Vec::new()));
        let ear = heard.clone();
        let context = registry.context().with_progress(move |progress| {
            if let Progress::Output { bytes, .. } = progress {
                ear.lock().unwrap().extend_from_slice(bytes);
            }
        });
        let error = context.call::<Value>("it", json!({ "token": TOKEN })).unwrap_err();
        let heard = String::from_utf8(heard.lock().unwrap().clone()).unwrap();
        let [stdout, stderr] = ["stdout", "stderr"].map(|key| field(&error, key).as_str().unwrap());
        for text in [stdout, stderr, &heard] {
            assert!(text.contains("***") && !text.contains(['q', 'z', 'j', 'k']), "{keys}: {text}");
        }
    }
}

#[test]
fn nothing_runs_without_a_yes_and_bad_params_are_not_asked_about() {
    let folder = Folder::new();
    let file = folder.write("a", "");
    let registry = folder.load(
        "[handlers.delete]
         params.file = { type = 'path', root = '{config_dir}' }
         params.flag = {}
         confirm = 'Delete {file}?'
         command = ['rm', ['{flag}'], '{file}']
         result = 'none'",
    );
    let delete = |is_yes, params| {
        let question = format!("Delete {}?", file.display());
        let context = registry.context().with_answerer(move |asked, _| {
            assert_eq!(asked.message, question);
            Ok(Answer::confirm(is_yes))
        });
        context.call::<Value>("delete", params)
    };
    let params = json!({ "file": "a" });
    let unasked = registry.dispatch("delete", params.clone()).unwrap_err();
    assert_eq!(field(&unasked, "reason"), "cannot-ask");
    assert_eq!(field(&delete(false, params.clone()).unwrap_err(), "reason"), "declined");
    let bad = delete(false, json!({ "file": "a", "flag": "-r" })).unwrap_err();
    assert_eq!(bad.code(), code::INVALID_PARAMS);
    assert!(file.exists());
    delete(true, params).unwrap();
    assert!(!file.exists());
}

#[test]
fn an_entrys_metadata_is_its_methods() {
    let registry = registry(
        "[handlers]
         a = { command = ['cat', '{name}'], title = 'A', idempotent = true, resource = 'a://{name}', mime = 'text/csv' }
         b = { command = ['date'], prompt = true }",
    );
    let [a, b] = ["a", "b"].map(|name| registry.find(name).unwrap());
    assert_eq!([a.title(), a.resource(), a.mime()], ["A", "a://{name}", "text/csv"].map(Some));
    assert!(a.is_idempotent() && b.is_prompt() && !a.is_prompt());
}

#[test]
fn options_that_cannot_hold_together_are_reported_with_their_lines() {
    let folder = Folder::new();
    folder.write(
        "wsp.toml",
        "[handlers.a]\ncommand = ['ls', '{x}', '{y}']\nparams.x.short = 'x'\nparams.y.short = 'x'\n\
         [handlers.b]\ncommand = ['ls']\nresource = 'b://{nmae}'\n\
         [handlers.c]\ncommand = ['ls']\ntitel = 'C'\nparams.spare = {}\n",
    );
    let output = folder.wsp().args(["--config=wsp.toml", "serve", "--check"]).output().unwrap();
    let report = String::from_utf8(output.stderr).unwrap();
    for part in [
        "'y' and 'x' both have the flag -x\n --> wsp.toml:4:",
        "has {nmae} in its URI, but no such param\n --> wsp.toml:5:",
        "did you mean 'title'?",
        "wsp.toml:11: nothing in 'c' uses the param 'spare'",
    ] {
        assert_contains(&report, part);
    }
}
