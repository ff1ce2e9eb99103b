//! `--adapter auto`.

use serde_json::{Value, json};
use wsp_core::Client;

use crate::sandbox::{Sandbox, text};

/// Paths and their contents.
type Files = &'static [(&'static str, &'static str)];

/// What `wsp` says on stderr, from a sub-folder of a project with these files.
fn verdict(files: Files) -> (bool, String) {
    let sandbox = Sandbox::new();
    for (path, text) in files {
        sandbox.write(path, text);
    }
    let below = sandbox.write("member/src/app.py", "");
    let mut wsp = sandbox.wsp();
    let output = wsp
        .args(["--adapter", "auto", "environment/list"])
        .current_dir(below.parent().unwrap())
        .output()
        .unwrap();
    (output.status.success(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn the_projects_files_choose_the_adapter_and_wsp_says_which() {
    let cases: [(Files, &str, &str); 13] = [
        (&[("uv.lock", ""), ("tox.ini", "")], "uv", "uv.lock"),
        (&[("uv.lock", ""), ("member/pyproject.toml", "")], "uv", "uv.lock"),
        (&[("uv.lock", ""), ("member/poetry.lock", "")], "poetry", "member/poetry.lock"),
        (
            &[("pyproject.toml", "\u{feff}[tool.poetry]\r\nname = 'a'\r\n")],
            "poetry",
            "[tool.poetry]",
        ),
        (&[("pdm.lock", "")], "pdm", "pdm.lock"),
        (&[("hatch.toml", "")], "hatch", "hatch.toml"),
        (&[("pyproject.toml", "[tool.hatch.envs.docs]")], "hatch", "[tool.hatch.envs]"),
        (&[("pyproject.toml", "[tool.hatch.build]\n[tool.uv]")], "uv", "[tool.uv]"),
        (&[("pyproject.toml", "# [tool.poetry]"), ("tox.ini", "")], "tox", "tox.ini"),
        (&[("pixi.toml", "[workspace]")], "pixi", "pixi.toml"),
        (&[("Pipfile", "")], "pipenv", "Pipfile"),
        (&[("requirements.txt", "")], "venv", "requirements.txt"),
        (&[("environment.yml", "")], "conda", "environment.yml"),
    ];
    for (files, adapter, evidence) in cases {
        let (_, said) = verdict(files);
        assert!(
            said.contains(&format!("the {adapter} adapter")) && said.contains(evidence),
            "{files:?}: {said}"
        );
    }
}

#[test]
fn a_project_that_shows_no_tool_gets_plain_virtual_environments() {
    let (success, said) = verdict(&[("pyproject.toml", "[project]\nname = 'a'")]);
    assert!(success && said.contains("the venv adapter"), "{said}");
}

#[test]
fn one_server_holds_many_projects_and_a_fault_stays_in_its_own() {
    let mut sandbox = Sandbox::hatch("one.path = 'one'");
    sandbox.source = vec!["--adapter".into(), "auto".into()];
    sandbox.venv(&sandbox.project.join("one"));
    sandbox.write("plain/requirements.txt", "");
    sandbox.write("broken/pyproject.toml", "[tool");
    sandbox.write("toolless/pdm.lock", "");
    let mut server = sandbox.wsp();
    server.arg("serve").current_dir(&sandbox.root);
    let client = Client::spawn(server).unwrap();
    let call = |method: &str, folder: &str| {
        client.call::<Value>(
            &format!("environment/{method}"),
            json!({ "project": sandbox.project.join(folder) }),
        )
    };

    for (folder, cause) in [("broken", "broken/pyproject.toml"), ("toolless", "could not find pdm")]
    {
        let error = call("list", folder).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
    let made = call("create", "plain").unwrap();
    assert_eq!((text(&made["id"]), text(&made["manager"])), (".venv", "venv"));
    let listed = call("list", ".").unwrap();
    assert_eq!((text(&listed[0]["id"]), text(&listed[0]["manager"])), ("one", "hatch"));
    // A project may change its tool while the server runs.
    sandbox.write("plain/pyproject.toml", "[tool.hatch.envs.mine]\npath = '.venv'");
    assert_eq!(call("list", "plain").unwrap()[0]["id"], "mine");
}

#[test]
fn a_pyproject_that_does_not_parse_is_named() {
    let (success, said) = verdict(&[("pyproject.toml", "[tool")]);
    assert!(!success && said.contains("pyproject.toml") && said.contains("line 1"), "{said}");
}
