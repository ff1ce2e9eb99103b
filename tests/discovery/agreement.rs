//! Each real tool makes environments, and says which it uses.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, text};
use crate::tools::{PYTHON, Python};

const PREFIX: &str = "import sys; print(sys.prefix)";
const PROJECT: &str = "[project]\nname = 'My_Demo.app'\nversion = '1'\nrequires-python = '>=3.9'\n";

/// Checks that `resolve` gives what Python has as its prefix when `run` starts it, without the tool.
#[track_caller]
fn agrees(sandbox: &Sandbox, run: &[&str]) -> Value {
    let printed = sandbox.run(&[run, &["python", "-c", PREFIX]].concat());
    let mut found = Value::Null;
    assert_eq!(sandbox.tool_starts(|| found = sandbox.resolve("src/app/new.py")), 0);
    assert_eq!(found["prefix"], printed.lines().last().unwrap(), "{found}");
    assert_eq!((&found["default"], &found["project"]), (&json!(true), &json!(sandbox.project)));
    assert_eq!(found["manager"], sandbox.source[1]);
    let got = sandbox.get(text(&found["id"])).unwrap();
    for key in ["id", "name", "interpreter_path", "python_version"] {
        assert_eq!(found[key], got[key], "{key}");
    }
    found
}

/// Checks that the ids of `discover` are those of `list`, and returns how many it has found.
#[track_caller]
fn ids_agree(sandbox: &Sandbox) -> usize {
    let found = sandbox.discover(json!({}));
    let mut ids: Vec<_> = found.iter().filter_map(|entry| entry["id"].as_str()).collect();
    ids.sort_unstable();
    assert_eq!(ids, sandbox.ids());
    found.len()
}

fn project(tool: &str, settings: &str) -> Sandbox {
    let sandbox = Sandbox::adapter(tool);
    sandbox.write("pyproject.toml", &format!("{PROJECT}{settings}"));
    sandbox
}

#[test]
#[ignore = "needs uv"]
fn uv_agrees_throughout_a_workspace() {
    let mut sandbox =
        project("uv", "[tool.uv.workspace]\nmembers = ['libs/*']\nexclude = ['libs/apart']");
    for name in ["member", "stray", "apart"] {
        sandbox
            .write(&format!("libs/{name}/pyproject.toml"), &PROJECT.replace("My_Demo.app", name));
    }
    sandbox.quick_venv("libs/stray/.venv");
    agrees(&sandbox, &["uv", "run"]);
    assert_eq!(sandbox.resolved("libs/apart"), None);
    for member in ["libs/member", "libs/stray", "libs/apart"] {
        let used = sandbox.run(&["uv", "--directory", member, "run", "python", "-c", PREFIX]);
        assert_eq!(sandbox.resolved(member), Some(used.into()), "{member}");
    }
    sandbox.set("UV_PROJECT_ENVIRONMENT", "envs/chosen");
    agrees(&sandbox, &["uv", "run"]);
}

#[test]
#[ignore = "needs Poetry, and conda-forge for a second Python"]
fn poetry_agrees_as_its_settings_change() {
    let mut sandbox = project("poetry", "[tool.poetry]\npackage-mode = false");
    sandbox.set("VIRTUALENV_NO_PIP", "1");
    assert_eq!(sandbox.resolved("."), None);
    let run = ["poetry", "run"];
    agrees(&sandbox, &run);
    let other = Python::other();
    sandbox.run(&["poetry", "env", "use", other.path.to_str().unwrap()]);
    assert_eq!(agrees(&sandbox, &run)["python_version"], other.version);
    sandbox.quick_venv(".venv");
    assert_eq!(agrees(&sandbox, &run)["id"], ".venv");
    assert_eq!(ids_agree(&sandbox), 3);

    sandbox.write("poetry.toml", "[virtualenvs]\nin-project = false");
    sandbox.run(&["poetry", "config", "virtualenvs.path", "{cache-dir}/elsewhere"]);
    sandbox.set("POETRY_CACHE_DIR", sandbox.root.join("poetry cache"));
    assert!(text(&agrees(&sandbox, &run)["prefix"]).contains("poetry cache/elsewhere/"));
}

#[test]
#[ignore = "needs PDM"]
fn pdm_agrees_on_the_environment_that_was_chosen() {
    let sandbox = project("pdm", "[tool.pdm]\ndistribution = false");
    sandbox.run(&["pdm", "config", "check_update", "false"]);
    sandbox.run(&["pdm", "config", "venv.location", "~/pdm envs"]);
    sandbox.run(&["pdm", "venv", "create", "--name", "named", PYTHON.path.to_str().unwrap()]);
    sandbox.quick_venv("venv");
    assert_eq!(sandbox.resolve(".")["id"], "in-project:venv");
    assert_eq!(agrees(&sandbox, &["pdm", "run"])["id"], "in-project:venv");
    sandbox.run(&["pdm", "use", "--venv", "named"]);
    assert_eq!(agrees(&sandbox, &["pdm", "run"])["id"], "named");
    assert_eq!(ids_agree(&sandbox), 2);

    let outside = sandbox.quick_venv("../outside");
    sandbox.run(&["pdm", "use", "--first", outside.to_str().unwrap()]);
    let found = sandbox.resolve(".");
    assert_eq!((&found["prefix"], &found["id"]), (&json!(outside), &Value::Null));
}

#[test]
#[ignore = "needs Hatch"]
fn hatch_agrees_on_its_default_and_on_each_declared_folder() {
    let mut sandbox = project(
        "hatch",
        &format!(
            "[tool.hatch.envs]\n\
             default = {{ skip-install = true, python-sources = ['external'] }}\n\
             placed.path = 'envs/here'\n\
             heir.template = 'placed'\n\
             [tool.hatch.envs.test]\nmatrix-name-format = '{{variable}}_{{value}}'\n\
             matrix = [{{ z = ['1', '2'], python = ['{}'], a = ['x'] }}]",
            PYTHON.minor
        ),
    );
    let make_all = |sandbox: &Sandbox| {
        for prefix in ["placed", "test"].map(|name| sandbox.run(&["hatch", "env", "find", name])) {
            prefix
                .lines()
                .filter(|it| !Path::new(it).exists())
                .for_each(|it| drop(sandbox.quick_venv(it)));
        }
    };
    agrees(&sandbox, &["hatch", "run"]);
    make_all(&sandbox);
    assert_eq!(ids_agree(&sandbox), 4);
    sandbox.set("HATCH_ENV", "placed");
    assert_eq!(sandbox.resolved("."), Some(sandbox.project.join("envs/here")));
    sandbox.set("HATCH_ENV", "default");

    sandbox.set("HATCH_DATA_DIR", "~/hatch data");
    agrees(&sandbox, &["hatch", "run"]);
    sandbox.run(&["hatch", "config", "set", "dirs.env.virtual", ".hatch"]);
    assert!(text(&agrees(&sandbox, &["hatch", "run"])["prefix"]).ends_with("/.hatch/my-demo-app"));
}

#[test]
#[ignore = "needs tox"]
fn tox_agrees_on_each_declared_folder() {
    let ini = "[tox]\r\nenvlist = # those to run\r\n  a{1-2}-{x,y}, lint\r\n  docs\r\ntoxworkdir = {toxinidir}/work\r\n\
               [testenv]\r\nskip_install = true\r\ncommands =\r\n  python -c 'x = [1]'\r\n  [ -f x ]\r\n\
               [testenv:{dev,repl}]\r\nenvdir = {toxworkdir}/{env:NOT_SET:my}-{envname}\r\n";
    let toml = "env_list = [{ product = [['a1', 'a2'], ['x', 'y']] }, 'lint', 'docs', 'repl']\n\
                env_run_base.skip_install = true\nenv.dev.env_dir = '{work_dir}/own'";
    for (file, settings) in [("tox.ini", ini), ("tox.toml", toml)] {
        let sandbox = Sandbox::adapter("tox");
        sandbox.write(file, settings);
        let shown = sandbox.run(&["tox", "config", "-e", "ALL", "-k", "env_dir"]);
        let folders: Vec<_> =
            shown.lines().filter_map(|line| line.strip_prefix("env_dir = ")).collect();
        let made: Vec<_> = folders.iter().map(|folder| sandbox.quick_venv(folder)).collect();
        assert_eq!((ids_agree(&sandbox), made.len()), (8, 8), "{file}");
        assert_eq!(sandbox.resolve(".")["id"], "dev");
        let own = sandbox.quick_venv(".venv");
        assert_eq!(sandbox.resolved("."), Some(own));
    }
}

#[test]
#[ignore = "needs Pipenv"]
fn pipenv_agrees_wherever_it_is_told_to_put_its_environment() {
    let mut sandbox = Sandbox::adapter("pipenv");
    sandbox.set("VIRTUALENV_NO_SEED", "1");
    sandbox.write("Pipfile", "[packages]\n");
    let run = ["pipenv", "run"];
    let central = agrees(&sandbox, &run);
    let everywhere = sandbox.discover(json!({ "paths": [], "global": true }));
    assert_eq!(everywhere, [central]);
    assert!(text(&everywhere[0]["id"]).starts_with("my_project-"));
    fs::remove_file(sandbox.project.join(".venv")).unwrap();
    assert_eq!(sandbox.resolve("."), everywhere[0]);
    sandbox.set("WORKON_HOME", "~/work on");
    sandbox.set("PIPENV_CUSTOM_VENV_NAME", "custom");
    assert_eq!(agrees(&sandbox, &run)["id"], "custom");
    let file = sandbox.write(".venv", "by-name\n");
    assert!(text(&agrees(&sandbox, &run)["prefix"]).ends_with("work on/by-name"));
    fs::remove_file(file).unwrap();
    sandbox.set("PIPENV_VENV_IN_PROJECT", "1");
    assert_eq!(agrees(&sandbox, &run)["id"], ".venv");
}

#[test]
#[ignore = "needs pixi and conda-forge"]
fn pixi_agrees_with_and_without_detached_environments() {
    let sandbox = Sandbox::adapter("pixi");
    let about: Value = serde_json::from_str(&sandbox.run(&["pixi", "info", "--json"])).unwrap();
    let manifest = format!(
        "[workspace]\nname = 'demo'\nchannels = ['conda-forge']\nplatforms = [{}]\n\
         [dependencies]\npython = '3.12.*'\n[environments]\nother = []",
        about["platform"]
    );
    sandbox.write("pixi.toml", &manifest);
    let inside = agrees(&sandbox, &["pixi", "run"]);
    sandbox.write("package/pixi.toml", "[package]\nname = 'a'");
    assert_eq!(sandbox.resolve("package"), inside);
    assert_eq!(ids_agree(&sandbox), 1);

    let detached = sandbox.root.join("detached");
    fs::remove_dir_all(sandbox.project.join(".pixi")).unwrap();
    sandbox.write(".pixi/config.toml", &format!("detached-environments = {detached:?}"));
    assert!(Path::new(text(&agrees(&sandbox, &["pixi", "run"])["prefix"])).starts_with(detached));
}

#[test]
#[ignore = "needs micromamba and conda-forge"]
fn conda_agrees_on_the_environment_that_the_file_names() {
    let sandbox = Sandbox::adapter("conda");
    let settings = "\u{feff}dependencies:\r\n  - python=3.12\r\nname: 'my-env' # ours\r\nprefix: /elsewhere\r\n";
    sandbox.write("environment.yml", settings);
    sandbox.write("../home/.condarc", "envs_dirs:\n  - $HOME/named\n");
    assert_eq!(sandbox.resolved("."), None);
    sandbox.run(&["micromamba", "create", "--yes", "--name", "my-env", "python=3.12"]);
    let found = agrees(&sandbox, &["micromamba", "run", "--name", "my-env"]);
    assert_eq!(PathBuf::from(text(&found["prefix"])), sandbox.root.join("home/named/my-env"));
    let everywhere = sandbox.discover(json!({ "paths": [], "global": true }));
    assert_eq!((&everywhere[0]["id"], everywhere.len()), (&json!("my-env"), 1));
}

#[test]
#[ignore = "needs Poetry and Hatch"]
fn a_project_that_shows_no_tool_gets_the_environment_that_a_tool_has_made_for_it() {
    for tool in ["poetry", "hatch"] {
        let mut sandbox = project(tool, "");
        sandbox.set("VIRTUALENV_NO_PIP", "1");
        let made = match tool {
            "hatch" => sandbox.quick_venv(&sandbox.run(&["hatch", "env", "find"])),
            _ => sandbox.run(&["poetry", "run", "python", "-c", PREFIX]).into(),
        };
        let found = sandbox.resolve(".");
        assert_eq!((&found["prefix"], text(&found["manager"])), (&json!(made), tool));
        let own = sandbox.quick_venv("venv");
        assert_eq!(sandbox.resolved("."), Some(own));
    }
}
