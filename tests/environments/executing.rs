//! A command acts on the environment that it runs in, and on no other Python.

use serde_json::json;

use crate::custom::PLAIN_VENV;
use crate::sandbox::{Sandbox, prefix, refused, text, write_script};
use crate::support::install;
use crate::tools::{PYTHON, Python};

fn without_pip() -> Sandbox {
    let sandbox = Sandbox::config(PLAIN_VENV);
    sandbox.create("one").unwrap();
    sandbox
}

#[test]
fn a_bare_name_never_runs_under_another_python() {
    let mut sandbox = without_pip();
    // With a space in its path, pip's launchers begin as shell scripts.
    for other in ["other", "an other"] {
        let other = sandbox.root.join(other);
        sandbox.run(&["python3", "-m", "venv", other.to_str().unwrap()]);
        let bin = other.join("bin");
        std::fs::copy(bin.join("pip"), bin.join("tool")).unwrap();
        write_script(&bin.join("wrapper"), &format!("exec {:?} \"$@\"", bin.join("tool")));
        write_script(
            &bin.join("pyenv-shim"),
            r#"exec "/opt/pyenv/libexec/pyenv" exec "$program" "$@""#,
        );
        write_script(&bin.join("asdf-shim"), "# asdf-plugin: python 3.12.1\nexec asdf exec tool");
        write_script(&bin.join("python2"), "true");
        sandbox.set("PATH", format!("{}:/usr/bin:/bin", bin.display()));
        for name in ["pip", "tool", "wrapper", "pyenv-shim", "asdf-shim", "python2"] {
            let error = refused(sandbox.execute("one", &[name, "--version"]), -31004);
            assert!(text(&error["message"]).contains("environment/install"), "{error}");
        }
        sandbox.output("one", &[bin.join("tool").to_str().unwrap(), "--version"]);
        sandbox.output("one", &["git", "--version"]);
    }
}

#[test]
fn a_script_that_takes_python_from_path_runs_in_the_environment() {
    let sandbox = without_pip();
    let script = sandbox.root.join("bin/where");
    write_script(&script, "exec python3 -c 'import sys; print(sys.prefix)'");
    assert!(sandbox.output("one", &["where"]).ends_with("envs/one"));
}

#[test]
fn a_nested_pip_does_not_fill_the_system() {
    let sandbox = without_pip();
    let script = format!("{:?} -m pip install --dry-run --no-index six", PYTHON.path);
    let result = sandbox.execute("one", &["sh", "-c", &script]).unwrap();
    assert!(text(&result["stderr"]).contains("activated virtualenv"), "{result}");
}

#[test]
fn the_environment_stays_ahead_of_a_requested_path() {
    let sandbox = without_pip();
    let tools = sandbox.root.join("tools");
    write_script(&tools.join("nested"), "python3 -c 'import sys; print(sys.prefix)'");
    let env = json!({ "PATH": format!("{}:/usr/bin:/bin", tools.display()) });
    let result = sandbox.call("execute", json!({ "id": "one", "argv": ["nested"], "env": env }));
    assert!(text(&result.unwrap()["stdout"]).ends_with("envs/one\n"));
}

#[test]
fn inherited_settings_do_not_send_an_install_elsewhere() {
    let mut sandbox = Sandbox::new();
    let prefix = prefix(&sandbox.create("one").unwrap());
    sandbox.set("PIP_PYTHON", &PYTHON.path);
    sandbox.set("PIP_TARGET", sandbox.root.join("target"));
    sandbox.output("one", &["pip", "install", "--no-compile", "six"]);
    assert!(sandbox.output("one", &["pip", "show", "six"]).contains(prefix.to_str().unwrap()));
}

#[test]
#[ignore = "needs uv, Poetry, PDM and conda-forge"]
fn the_projects_tool_fills_this_environment_and_not_its_active_one() {
    let other = Python::other();
    for (tool, sync) in [("uv", "sync"), ("poetry", "install"), ("pdm", "install")] {
        let settings = "dependencies = ['six']\n[tool.poetry]\npackage-mode = false";
        let sandbox = Sandbox::project(tool, settings);
        let link = sandbox.root.join("bin").join(format!("python{}", other.minor));
        std::os::unix::fs::symlink(&other.path, link).unwrap();
        let this = sandbox.create_with("dev", &PYTHON.minor).unwrap();
        let name = if tool == "pdm" { "in-project" } else { ".venv" };
        let active = sandbox.create_with(name, &other.minor).unwrap();
        sandbox.write(".pdm-python", text(&active["interpreter_path"]));

        sandbox.output(text(&this["id"]), &[tool, sync]);
        let has_six = |details: &serde_json::Value| {
            sandbox.get(text(&details["id"])).unwrap()["installed_packages"]
                .to_string()
                .contains("six")
        };
        assert_eq!((has_six(&this), has_six(&active)), (true, false), "{tool}");
    }
}

const SHOW: &str = r#"echo "${KEEP-},${SECRET-},${API_KEY-},${PWD##*/}""#;

fn with_secrets(mut sandbox: Sandbox) -> Sandbox {
    sandbox.set("KEEP", "kept");
    sandbox.set("SECRET", "leaked");
    sandbox
}

#[test]
fn hatch_keeps_excluded_variables_from_a_command() {
    let sandbox =
        with_secrets(Sandbox::hatch("a.env-exclude = ['SEC*']\nb.env-include = ['K?EP', 'PATH']"));
    // Without the sandbox's wrapper, Hatch is asked in the other of the two ways.
    let hatch = sandbox.root.join("bin/hatch");
    for (id, is_direct) in [("a", false), ("b", true)] {
        if is_direct {
            std::fs::remove_file(&hatch).unwrap();
            std::os::unix::fs::symlink(crate::tools::release(install::HATCH), &hatch).unwrap();
        }
        sandbox.create(id).unwrap();
        assert_eq!(sandbox.output(id, &["sh", "-c", SHOW]), "kept,,,my project");
    }
}

#[test]
#[ignore = "installs tox"]
fn tox_gives_a_command_the_variables_and_folder_that_tox_exec_does() {
    let sandbox = with_secrets(Sandbox::adapter("tox"));
    let settings = "[testenv:one]\nskip_install = true\npass_env = ke*\nchange_dir = sub\n\
                    set_env = API_KEY = real\nallowlist_externals = sh";
    sandbox.write("tox.ini", settings);
    sandbox.create("one").unwrap();
    let ours = sandbox.output("one", &["sh", "-c", SHOW]);
    assert_eq!(ours, "kept,,real,sub");
    assert!(sandbox.run(&["tox", "exec", "-e", "one", "--", "sh", "-c", SHOW]).contains(&ours));
}
