//! The Hatch example, against real Hatch.

use std::process::Command;

use serde_json::json;
use wsp_core::code;

use crate::support::{install, program};
use crate::{Folder, answer, assert_contains};

#[test]
fn the_tour_shows_help_and_every_method() {
    let output = Command::new(program("hatch")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let shown = String::from_utf8(output.stdout).unwrap();
    for command in wsp_core::environment::NAMES.into_iter().chain(["help"]) {
        assert_contains(&shown, &format!("$ hatch-wsp {command}"));
    }
}

#[test]
fn the_example_steps_round_hatchs_traps() {
    let folder = Folder::new();
    folder.write("settings.toml", "");
    folder.write(
        "pyproject.toml",
        r#"
        [project]
        name = "sample"
        version = "0"
        [tool.hatch.envs.default]
        skip-install = true
        python-sources = ["external"]
        scripts.echo = "false"
        [tool.hatch.envs.hatch-mine]
        [tool.hatch.envs.hatch-mine-build]
        [tool.hatch.envs.misplaced]
        path = "src"
    "#,
    );
    let inherited = std::env::var_os("PATH").unwrap();
    let folders = [install::python_tool(install::HATCH).unwrap()]
        .into_iter()
        .chain(std::env::split_paths(&inherited));
    let path = std::env::join_paths(folders).unwrap();
    let call = |args: &[&str]| {
        let mut command = Command::new(program("hatch"));
        for (name, file) in [
            ("HATCH_CONFIG", "settings.toml"),
            ("HATCH_DATA_DIR", "data"),
            ("HATCH_CACHE_DIR", "cache"),
        ] {
            command.env(name, folder.path(file));
        }
        answer(
            command
                .args(args)
                .current_dir(folder.path(""))
                .env("PATH", &path)
                .env("FORCE_COLOR", "1"),
        )
    };
    let code_of = |args: &[&str]| call(args).unwrap_err().code();

    assert_eq!(
        code_of(&["environment/create", "--name", "hatch-mine", "--python-version", "3.1"]),
        code::PYTHON_UNAVAILABLE
    );
    assert_contains(
        call(&["environment/create", "--name", "new"]).unwrap_err().message(),
        "[tool.hatch.envs.new]",
    );
    let created = call(&["environment/create", "--name", "hatch-mine"]).unwrap();
    assert!(
        created["installed_packages"]
            .as_array()
            .unwrap()
            .iter()
            .any(|package| package["name"] == "pip")
    );
    assert_eq!(code_of(&["environment/create", "--name", "hatch-mine"]), code::NAME_IN_USE);

    folder.write("src/code.py", "");
    assert_eq!(code_of(&["environment/create", "--name", "misplaced"]), code::NAME_IN_USE);

    let ran = call(&[
        "environment/execute",
        "--id",
        "hatch-mine",
        "--",
        "echo",
        "{root}",
        "$HOME",
        "a  b",
    ])
    .unwrap();
    assert_eq!(ran, json!({ "exit_code": 0, "stdout": "{root} $HOME a  b\n", "stderr": "" }));
    for id in ["default", "system", "hatch-build", "--help"] {
        assert_eq!(
            code_of(&["environment/execute", &format!("--id={id}"), "--", "true"]),
            code::ENVIRONMENT_NOT_FOUND
        );
    }
    assert_eq!(code_of(&["environment/delete", "--id", "default"]), code::ENVIRONMENT_NOT_FOUND);
    let listed = json!([{ "id": "hatch-mine", "name": "hatch-mine", "python_version": created["python_version"] }]);
    assert_eq!(call(&["environment/list"]).unwrap(), listed);

    let neighbour = call(&["environment/create", "--name", "hatch-mine-build"]).unwrap();
    call(&["environment/delete", "--id", "hatch-mine"]).unwrap();
    assert_eq!(call(&["environment/get", "--id", "hatch-mine-build"]), Ok(neighbour));
}
