//! The plugin in `examples/neovim`, in real Neovim with a real language server.
//!
//! Each test lays out some projects, and a Lua script beside this file plays the user.

#[expect(dead_code, reason = "the environments suite uses the rest")]
#[path = "../environments/sandbox.rs"]
mod sandbox;
#[path = "../support/mod.rs"]
mod support;
#[expect(dead_code, reason = "the environments suite uses the rest")]
#[path = "../environments/tools.rs"]
mod tools;
#[path = "../environments/wheels.rs"]
mod wheels;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::json;

use sandbox::{PYPROJECT, Sandbox, write_script};
use support::{ROOT, eventually, is_running};
use wheels::{endless_build, wheel};

/// The language server says which of the two it cannot find.
const SOURCE: &str = "import alpha\nimport beta\n";

/// A repository in which `alpha` and `beta` can be installed, with `wsp` and Pyright on PATH.
fn repository(adapter: &str) -> Sandbox {
    let mut sandbox = Sandbox::adapter(adapter);
    let pyright = support::npm_packages(&["pyright@1.1.414"]).join("node_modules/.bin");
    for (name, program) in [
        ("wsp", support::program("wsp")),
        ("node", which::which("node").unwrap()),
        ("pyright-langserver", pyright.join("pyright-langserver")),
    ] {
        symlink(program, sandbox.root.join("bin").join(name)).unwrap();
    }
    let wheels = sandbox.root.join("wheels");
    wheel(&sandbox, "alpha");
    wheel(&sandbox, "beta");
    sandbox.set("PIP_NO_INDEX", "1");
    sandbox.set("PIP_FIND_LINKS", &wheels);
    sandbox.set("UV_OFFLINE", "1");
    sandbox.set("UV_FIND_LINKS", &wheels);
    sandbox.set("SHELL", "/bin/sh");
    sandbox.set("LANG", "C.UTF-8");
    sandbox.write(".git/HEAD", "");
    sandbox
}

/// Runs one session of Neovim in the repository.
#[track_caller]
fn edit(sandbox: &Sandbox, script: &str, arguments: &[&Path]) {
    let mut nvim = sandbox.command(support::conda_forge("nvim=0.12.2").join("nvim"));
    nvim.env("LUA_PATH", format!("{ROOT}/tests/editor/?.lua;;"));
    nvim.env("PLUGIN", format!("{ROOT}/examples/neovim"));
    nvim.args(["--clean", "--headless", "-l", &format!("{ROOT}/tests/editor/{script}.lua")]);
    let output = nvim.args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs npm, micromamba, conda-forge and PyPI"]
fn each_project_of_a_monorepo_gets_its_own_environment() {
    let sandbox = repository("uv");
    sandbox.write("api/requirements.txt", "alpha\n");
    sandbox.write("web/pyproject.toml", &format!("{PYPROJECT}dependencies = ['beta']\n[tool.uv]"));
    sandbox.write("api/src/app.py", SOURCE);
    sandbox.write("web/app.py", SOURCE);
    edit(&sandbox, "monorepo", &[]);
}

#[test]
#[ignore = "needs npm, micromamba, conda-forge and PyPI"]
fn the_user_can_pick_a_declared_environment_or_one_on_the_machine() {
    let sandbox = repository("hatch");
    let environments = "[tool.hatch.envs.default]\nskip-install = true\ninstaller = 'uv'\n\
                        [tool.hatch.envs.lint]\ndependencies = ['alpha']\n\
                        env-vars.NOTE = '$(touch hacked) | !touch hacked'";
    sandbox.write("pyproject.toml", &format!("{PYPROJECT}{environments}"));
    sandbox.write("app.py", SOURCE);
    let shared = sandbox.root.join("home/.venvs/shared");
    sandbox.venv(&shared);
    let site = format!("lib/python{}/site-packages", tools::PYTHON.minor);
    fs::write(shared.join(site).join("beta.py"), "").unwrap();
    edit(&sandbox, "pick", &[&shared]);
    edit(&sandbox, "remembered", &[&shared]);
}

#[test]
#[ignore = "needs npm, micromamba, conda-forge and PyPI"]
fn a_sync_ends_when_it_is_cancelled_or_neovim_quits() {
    let sandbox = repository("uv");
    let (endless, started) = endless_build(&sandbox);
    let dependencies = json!([format!("endless @ file://{}", endless.display())]);
    sandbox
        .write("pyproject.toml", &format!("{PYPROJECT}dependencies = {dependencies}\n[tool.uv]"));
    edit(&sandbox, "cancel", &[&started]);
    for file in [started, sandbox.project.join("server.pid")] {
        let pid = fs::read_to_string(file).unwrap().trim().parse().unwrap();
        eventually("the build and the server have ended", || !is_running(pid));
    }
}

#[test]
#[ignore = "needs npm, micromamba and conda-forge"]
fn nothing_of_a_project_runs_until_the_user_agrees_and_its_name_never_does() {
    let sandbox = repository("venv");
    let name = "it's \"$(touch hacked)\" `touch hacked` |!touch hacked| ]] %s %{x} #\né";
    let (project, ran) = (sandbox.project.join(name), sandbox.root.join("ran"));
    sandbox.write(&format!("{name}/app.py"), SOURCE);
    sandbox.venv(&project.join(".venv"));
    let python = project.join(".venv/bin/python");
    fs::remove_file(&python).unwrap();
    write_script(&python, &format!("touch {ran:?}\nexec \"${{0}}3\" \"$@\""));
    edit(&sandbox, "untrusted", &[&project, &ran]);
    assert!(!project.join("hacked").exists() && !sandbox.project.join("hacked").exists());
}

#[test]
#[ignore = "needs npm, micromamba and conda-forge"]
fn a_broken_project_or_server_is_reported_and_recovered_from() {
    let sandbox = repository("venv");
    sandbox.write("broken/pyproject.toml", "[project");
    sandbox.venv(&sandbox.project.join("broken/.venv"));
    edit(&sandbox, "faults", &[]);
}
