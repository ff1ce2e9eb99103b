//! The cache of what Hatch, tox and conda said.

use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::{Sandbox, names_in, prefix, refused, text, write_script};
use crate::tools;

fn folder(sandbox: &Sandbox) -> PathBuf {
    sandbox.root.join("cache/answers")
}

/// A variable's value in the environment `id`, and how often the tool was started to learn it.
fn value(sandbox: &Sandbox, id: &str, name: &str) -> (String, usize) {
    let mut value = String::new();
    let starts = sandbox.tool_starts(|| value = sandbox.output(id, &["printenv", name]));
    (value, starts)
}

/// The value is right in the very next call, and from then on the tool is not needed.
#[track_caller]
fn changes_to(sandbox: &Sandbox, id: &str, name: &str, expected: &str) {
    assert_eq!(value(sandbox, id, name), (expected.into(), 1));
    assert_eq!(value(sandbox, id, name), (expected.into(), 0));
}

#[track_caller]
fn holds_none_of(sandbox: &Sandbox, secrets: &[&str]) {
    for name in names_in(&folder(sandbox)) {
        let entry = fs::read_to_string(folder(sandbox).join(name)).unwrap();
        assert!(!secrets.iter().any(|secret| entry.contains(secret)), "{entry}");
    }
}

/// Rewrites a file so that neither its size nor its date shows the change.
fn edit_slyly(file: &Path, from: &str, to: &str) {
    let date = file.metadata().unwrap().modified().unwrap();
    fs::write(file, fs::read_to_string(file).unwrap().replace(from, to)).unwrap();
    fs::File::options().write(true).open(file).unwrap().set_modified(date).unwrap();
}

/// A Hatch project with the environment `one`, which has these variables.
fn hatch(variables: &str) -> Sandbox {
    let sandbox =
        Sandbox::hatch(&format!("one = {{ path = 'one', env-vars = {{ {variables} }} }}"));
    sandbox.venv(&sandbox.project.join("one"));
    // Hatch writes its settings file when it first runs.
    sandbox.run(&["hatch", "config", "find"]);
    sandbox
}

#[test]
fn an_edit_a_new_file_and_a_variable_each_show_in_the_very_next_call() {
    let mut sandbox = hatch("A = 'first-{env:OUTER:none}'");
    changes_to(&sandbox, "one", "A", "first-none");
    assert_eq!(sandbox.tool_starts(|| assert_eq!(sandbox.ids(), ["one"])), 0);
    edit_slyly(&sandbox.project.join("pyproject.toml"), "first", "other");
    assert_eq!(value(&sandbox, "one", "A"), ("other-none".into(), 1));
    sandbox.set("OUTER", "given");
    changes_to(&sandbox, "one", "A", "other-given");
    sandbox.write("hatch.toml", "[envs.one]\npath = 'one'\nenv-vars.A = '{root}/src'");
    changes_to(&sandbox, "one", "A", sandbox.project.join("src").to_str().unwrap());
}

#[test]
fn the_tools_settings_and_the_tool_itself_are_inputs_too() {
    let sandbox = Sandbox::hatch("");
    sandbox.create("default").unwrap();
    assert_eq!(sandbox.ids(), ["default"]);
    assert_eq!(sandbox.tool_starts(|| drop(sandbox.get("default").unwrap())), 0);
    sandbox.run(&["hatch", "config", "set", "dirs.env.virtual", "moved"]);
    assert_eq!(sandbox.ids(), [""; 0]);
    write_script(&sandbox.root.join("bin/hatch"), "echo replaced >&2; exit 1");
    assert!(text(&refused(sandbox.get("default"), -31004)["message"]).contains("replaced"));
}

#[test]
fn no_value_is_kept_and_one_that_cannot_be_found_again_is_asked_for() {
    let mut sandbox = hatch("A = 'Bearer {env:TOKEN}', B = 'written-secret'");
    sandbox.set("TOKEN", "inherited-secret");
    changes_to(&sandbox, "one", "A", "Bearer inherited-secret");
    assert_eq!(value(&sandbox, "one", "B"), ("written-secret".into(), 0));

    edit_slyly(
        &sandbox.project.join("pyproject.toml"),
        "'written-secret'",
        r#""\u0051\u005a-secret""#,
    );
    for _ in 0..2 {
        assert_eq!(value(&sandbox, "one", "B"), ("QZ-secret".into(), 1));
    }
    assert_eq!(sandbox.tool_starts(|| assert_eq!(sandbox.ids(), ["one"])), 0);
    holds_none_of(&sandbox, &["secret"]);
}

#[test]
fn an_answer_that_the_projects_code_had_a_part_in_is_never_kept() {
    let sandbox = hatch("");
    sandbox.write("hatch.toml", "[env.collectors.custom]");
    sandbox.write(
        "hatch_plugins.py",
        "import os
from hatch.env.collectors.plugin.interface import EnvironmentCollectorInterface
class Collector(EnvironmentCollectorInterface):
    def finalize_environments(self, config):
        config['one']['env-vars'] = {'A': str(os.getpid())}",
    );
    let [first, second] = [(); 2].map(|()| value(&sandbox, "one", "A"));
    assert!(first != second && second.1 == 1, "{first:?} {second:?}");
}

#[test]
fn a_wrapper_that_reads_a_file_is_run_every_time() {
    let sandbox = hatch("A = '{env:MODE}'");
    let (mode, real) = (sandbox.root.join("mode"), tools::program("hatch"));
    write_script(
        &sandbox.root.join("bin/hatch"),
        &format!("MODE=$(cat {mode:?}) exec {real:?} \"$@\""),
    );
    for expected in ["one", "two"] {
        fs::write(&mode, expected).unwrap();
        assert_eq!(sandbox.output("one", &["printenv", "A"]), expected);
    }
    assert_eq!(names_in(&folder(&sandbox)), [""; 0]);
}

#[test]
fn a_cache_that_is_damaged_gone_or_unwritable_loses_nothing() {
    let sandbox = hatch("A = 'value'");
    changes_to(&sandbox, "one", "A", "value");
    for name in names_in(&folder(&sandbox)) {
        fs::write(folder(&sandbox).join(name), "{").unwrap();
    }
    changes_to(&sandbox, "one", "A", "value");
    fs::remove_dir_all(folder(&sandbox)).unwrap();
    fs::write(folder(&sandbox), "").unwrap();
    assert_eq!(value(&sandbox, "one", "A"), ("value".into(), 1));
}

#[test]
#[ignore = "installs tox"]
fn tox_is_asked_again_after_a_change_to_any_file_that_it_read() {
    let sandbox = Sandbox::adapter("tox");
    sandbox.write("tox.ini", "[testenv:one]\nset_env = file|values.env");
    let values = sandbox.write("values.env", "A = first-secret");
    sandbox.venv(&sandbox.project.join(".tox/one"));
    changes_to(&sandbox, "one", "A", "first-secret");
    assert_eq!(value(&sandbox, "one", "PYTHONHASHSEED"), ("random".into(), 0));
    edit_slyly(&values, "first", "other");
    changes_to(&sandbox, "one", "A", "other-secret");
    holds_none_of(&sandbox, &["secret"]);
    sandbox.write("toxfile.py", "");
    for _ in 0..2 {
        assert_eq!(value(&sandbox, "one", "A").1, 1);
    }
}

#[test]
#[ignore = "installs tox"]
fn an_edit_inside_the_tool_shows_in_the_very_next_call() {
    let mut sandbox = Sandbox::adapter("tox");
    let own = sandbox.root.join("own");
    let installed = tools::program("tox").ancestors().nth(2).unwrap().to_owned();
    sandbox.run(&["cp", "-a", &format!("{}/.", installed.display()), own.to_str().unwrap()]);
    sandbox.set("PATH", format!("{}/bin:/usr/bin:/bin", own.display()));
    sandbox.write("tox.ini", "[testenv:one]");
    sandbox.venv(&sandbox.project.join(".tox/one"));
    assert_eq!(sandbox.output("one", &["printenv", "PYTHONIOENCODING"]), "utf-8");
    assert_eq!(names_in(&folder(&sandbox)).len(), 1);
    let source = format!("lib/python{}/site-packages/tox/config/sets.py", tools::PYTHON.minor);
    fs::write(
        own.join(&source),
        fs::read_to_string(own.join(&source)).unwrap().replace("\"utf-8\"", "\"latin-1\""),
    )
    .unwrap();
    assert_eq!(sandbox.output("one", &["printenv", "PYTHONIOENCODING"]), "latin-1");
}

#[test]
#[ignore = "needs micromamba and conda-forge"]
fn conda_is_asked_once_unless_a_script_takes_part() {
    let sandbox = Sandbox::adapter("conda");
    let prefix = prefix(&sandbox.create("one").unwrap());
    changes_to(&sandbox, "one", "CONDA_DEFAULT_ENV", "one");
    fs::write(prefix.join("conda-meta/state"), r#"{"env_vars": {"A": "saved-secret"}}"#).unwrap();
    changes_to(&sandbox, "one", "A", "saved-secret");
    holds_none_of(&sandbox, &["secret"]);
    let scripts = prefix.join("etc/conda/activate.d");
    fs::create_dir_all(&scripts).unwrap();
    fs::write(scripts.join("b.sh"), "export B=$$").unwrap();
    assert_ne!(value(&sandbox, "one", "B"), value(&sandbox, "one", "B"));
}
