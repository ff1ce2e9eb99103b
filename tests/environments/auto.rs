//! `--adapter auto`.

use crate::sandbox::Sandbox;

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
        .args(["--adapter", "auto", "help"])
        .current_dir(below.parent().unwrap())
        .output()
        .unwrap();
    (output.status.success(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn the_projects_files_choose_the_adapter_and_wsp_says_which() {
    let cases: [(Files, &str, &str); 10] = [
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
        (&[("environment.yml", "")], "conda", "environment.yml"),
    ];
    for (files, adapter, evidence) in cases {
        let (success, said) = verdict(files);
        assert!(
            success && said.contains(&format!("the {adapter} adapter")) && said.contains(evidence),
            "{files:?}: {said}"
        );
    }
}

#[test]
fn a_project_that_names_no_tool_is_an_error() {
    let (success, said) = verdict(&[("pyproject.toml", "[project]\nname = 'a'")]);
    assert!(!success && said.contains("give --adapter its name"), "{said}");
}

#[test]
fn a_pyproject_that_does_not_parse_is_named() {
    let (success, said) = verdict(&[("pyproject.toml", "[tool")]);
    assert!(!success && said.contains("pyproject.toml") && said.contains("line 1"), "{said}");
}
