//! Each tool's own traps.

use std::fs;

use serde_json::json;

use crate::sandbox::{Sandbox, break_interpreter, names_in, outcome, prefix, refused, text};
use crate::support::install;
use crate::tools::PYTHON;

#[test]
fn a_missing_tool_is_named() {
    for adapter in ["conda", "hatch", "pdm", "pipenv", "pixi", "poetry", "tox", "uv"] {
        let mut sandbox = Sandbox::new();
        sandbox.set("PATH", sandbox.root.join("bin"));
        sandbox.source = vec!["--adapter".into(), adapter.into()];
        let output = sandbox.start("list", json!({})).wait_with_output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(
            !output.status.success() && said.contains(adapter) && said.contains("PATH"),
            "{said}"
        );
    }
}

#[test]
fn hatch_reaches_only_single_declared_environments() {
    let sandbox =
        Sandbox::hatch("hatch-mine = {}\ntest.matrix = [{ x = ['a', 'b'] }]\nhost.type = 'system'");
    for name in ["undeclared", "test", "hatch-build", "host"] {
        assert_eq!(
            refused(sandbox.create(name), -31004)["data"]["reason"],
            "undeclared-environment"
        );
    }
    for name in ["hatch-mine", "test.a"] {
        sandbox.create(name).unwrap();
    }
    refused(sandbox.delete("test"), -31001);
    assert_eq!(sandbox.ids(), ["hatch-mine", "test.a"]);
    assert_eq!(sandbox.tool_starts(|| drop(sandbox.get("test.a").unwrap())), 0);
}

#[test]
fn hatch_deletes_no_namesake_and_not_a_source_folder() {
    let sandbox = Sandbox::hatch("docs = {}\ndocs-build = {}\nclash.path = 'src'");
    let source = sandbox.write("src/app.py", "");
    refused(sandbox.create("clash"), -31002);
    refused(sandbox.delete("clash"), -31001);
    let [_, namesake] = ["docs", "docs-build"].map(|name| prefix(&sandbox.create(name).unwrap()));
    sandbox.delete("docs").unwrap();
    assert!(namesake.exists() && source.exists());
}

#[test]
fn hatch_leaves_nothing_after_a_pinned_version_wins_or_an_install_fails() {
    let sandbox = Sandbox::hatch(&format!(
        "pinned.python = '{}'\nfailing.post-install-commands = ['false']\n",
        PYTHON.minor
    ));
    refused(sandbox.create_with("pinned", "3.99"), -31003);
    sandbox.write(
        "hatch.toml",
        "[envs.failing]\nskip-install = true\ndependencies = ['x @ file:///missing']",
    );
    refused(sandbox.create("failing"), -31004);
    fs::remove_file(sandbox.project.join("hatch.toml")).unwrap();
    assert_eq!(sandbox.ids(), [""; 0]);
}

#[test]
#[ignore = "installs uv"]
fn uv_uses_the_workspaces_root_from_any_folder() {
    let sandbox = Sandbox::project("uv", "[tool.uv.workspace]\nmembers = ['member']");
    let member =
        sandbox.write("member/pyproject.toml", "[project]\nname = 'member'\nversion = '1'");
    let mut create = sandbox.wsp();
    create.args(["environment/create", "--name", ".venv"]).current_dir(member.parent().unwrap());
    let details = outcome(create.spawn().unwrap()).unwrap();
    assert_eq!(prefix(&details), sandbox.project.join(".venv"));
    assert_eq!(
        sandbox.run(&["uv", "run", "printenv", "VIRTUAL_ENV"]),
        prefix(&details).to_str().unwrap()
    );
    assert_eq!(sandbox.tool_starts(|| assert_eq!(sandbox.ids(), [".venv"])), 0);
}

#[test]
#[ignore = "installs uv"]
fn uv_leaves_sources_and_links_alone() {
    let sandbox = Sandbox::project("uv", "");
    let elsewhere = sandbox.root.join("elsewhere");
    sandbox.venv(&elsewhere);
    sandbox.write("src/app.py", "");
    std::os::unix::fs::symlink(&elsewhere, sandbox.project.join("link")).unwrap();
    for (name, on_delete) in [("src", -31001), ("link", -31004)] {
        refused(sandbox.create(name), -31002);
        refused(sandbox.delete(name), on_delete);
    }
    assert_eq!(names_in(&sandbox.project), ["link", "pyproject.toml", "src"]);
    assert_eq!(sandbox.ids(), ["link"]);
}

#[test]
#[ignore = "installs Poetry"]
fn poetry_in_project_has_one_environment_that_is_never_rebuilt() {
    let sandbox = Sandbox::project("poetry", "");
    sandbox.write("poetry.toml", "virtualenvs.in-project = true");
    let details = sandbox.create("wish").unwrap();
    assert_eq!(details["id"], ".venv");
    assert_eq!(
        sandbox.run(&["poetry", "env", "info", "--path"]),
        prefix(&details).to_str().unwrap()
    );
    break_interpreter(&prefix(&details));
    refused(sandbox.create("another"), -31002);
    sandbox.delete(".venv").unwrap();
    assert_eq!(sandbox.tool_starts(|| assert_eq!(sandbox.ids(), [""; 0])), 0);
}

#[test]
#[ignore = "installs Poetry"]
fn poetry_refuses_a_python_that_the_project_excludes() {
    let mut sandbox = Sandbox::project("poetry", "");
    sandbox.set("POETRY_VIRTUALENVS_PATH", sandbox.root.join("custom place"));
    let nameless = "[tool.poetry]\npackage-mode = false\ndependencies.python";
    sandbox.write("pyproject.toml", &format!("{nameless} = '>=3.99'"));
    refused(sandbox.create("wish"), -31003);
    sandbox.write("pyproject.toml", &format!("{nameless} = '>=3.8'"));
    let details = sandbox.create("wish").unwrap();
    assert_eq!(sandbox.ids(), [text(&details["id"])]);
}

#[test]
#[ignore = "installs PDM"]
fn pdm_and_wsp_agree_on_keys_and_folders() {
    let sandbox = Sandbox::project("pdm", "");
    install::run(
        sandbox
            .command("pdm")
            .args(["venv", "create", "--name=theirs"])
            .env("PDM_CHECK_UPDATE", "0"),
    )
    .unwrap();
    for key in ["in-project", "ours"] {
        let prefix = prefix(&sandbox.create(key).unwrap());
        let mut locate = sandbox.command("pdm");
        locate.args(["venv", "--path", key]).env("PDM_CHECK_UPDATE", "0").env_remove("FORCE_COLOR");
        assert_eq!(
            locate.output().unwrap().stdout.trim_ascii(),
            prefix.to_str().unwrap().as_bytes()
        );
    }
    assert_eq!(
        sandbox.tool_starts(|| assert_eq!(sandbox.ids(), ["in-project", "ours", "theirs"])),
        0
    );
}

#[test]
#[ignore = "installs tox"]
fn tox_builds_only_single_declared_environments_and_cleans_up() {
    let sandbox = Sandbox::project("tox", "");
    sandbox.write(
        "tox.ini",
        "[tox]\nenv_list = a, b, py27\n[testenv]\nskip_install = true\ndeps = b: ./missing",
    );
    for name in ["undeclared", "ALL", "a,b"] {
        assert_eq!(
            refused(sandbox.create(name), -31004)["data"]["reason"],
            "undeclared-environment"
        );
    }
    refused(sandbox.create_with("py27", &PYTHON.minor), -31003);
    refused(sandbox.create("b"), -31004);
    assert!(!sandbox.project.join(".tox/b").exists());
    sandbox.create("a").unwrap();
    assert_eq!(sandbox.ids(), ["a"]);
    assert_eq!(sandbox.tool_starts(|| assert_eq!(sandbox.ids(), ["a"])), 0);
}

#[test]
#[ignore = "installs tox"]
fn tox_stops_only_the_environment_whose_variables_it_cannot_read() {
    let sandbox = Sandbox::project("tox", "");
    sandbox.write("tox.ini", "[testenv:good]\n[testenv:bad]\nset_env = file|missing.env");
    for id in ["bad", "good"] {
        sandbox.venv(&sandbox.project.join(".tox").join(id));
    }
    assert_eq!(sandbox.ids(), ["bad", "good"]);
    assert_eq!(sandbox.output("good", &["printenv", "TOX_ENV_NAME"]), "good");
    let error = refused(sandbox.execute("bad", &["true"]), -31004);
    assert!(text(&error["message"]).contains("missing.env"), "{error}");
}

#[test]
#[ignore = "needs micromamba and conda-forge"]
fn conda_runs_activation_scripts_and_keeps_its_root_out_of_reach() {
    let sandbox = Sandbox::adapter("conda");
    let scripts = prefix(&sandbox.create("one").unwrap()).join("etc/conda/activate.d");
    fs::create_dir_all(&scripts).unwrap();
    fs::write(scripts.join("data.sh"), "printf noise; export DATA=\"$CONDA_PREFIX/share\"")
        .unwrap();
    assert!(sandbox.output("one", &["printenv", "DATA"]).ends_with("/envs/one/share"));

    let error = refused(sandbox.delete("one"), -31004);
    assert!(text(&error["data"]["paths"][0]).starts_with("etc"), "{error}");
    refused(sandbox.create("base"), -31002);
    refused(sandbox.delete("conda"), -31001);
    assert_eq!(sandbox.tool_starts(|| assert_eq!(sandbox.ids(), ["one"])), 0);
}

#[test]
fn hatch_stops_only_the_environments_that_have_a_mistake() {
    let sandbox = Sandbox::hatch(
        "unset.env-vars.T = '{env:UNSET}'\nscript.scripts.a = '{nope}'\nalien.type = 'unknown'",
    );
    sandbox.create("default").unwrap();
    let unset = sandbox.run(&["hatch", "env", "find", "unset"]);
    sandbox.venv(unset.as_ref());
    assert_eq!(sandbox.ids(), ["default", "unset"]);
    assert_eq!(sandbox.output("default", &["printenv", "HATCH_ENV_ACTIVE"]), "default");
    let error = refused(sandbox.execute("unset", &["true"]), -31004);
    assert!(text(&error["message"]).contains("UNSET"), "{error}");
    refused(sandbox.create("alien"), -31004);
    sandbox.delete("unset").unwrap();
}

#[test]
#[ignore = "installs uv"]
fn uv_follows_its_variables_and_a_redirect_file() {
    let mut sandbox = Sandbox::project("uv", "");
    let file = sandbox.write(".venv", "\u{feff}../env\r\n");
    assert_eq!(prefix(&sandbox.create(".venv").unwrap()), sandbox.root.join("env"));
    assert_eq!(sandbox.ids(), [".venv"]);
    sandbox.delete(".venv").unwrap();
    assert!(!file.exists() && !sandbox.root.join("env").exists());

    sandbox.set("UV_PROJECT_ENVIRONMENT", "chosen");
    let project = sandbox.project.clone();
    sandbox.set("UV_PROJECT", &project);
    sandbox.project = sandbox.root.join("home");
    let chosen = prefix(&sandbox.create(".venv").unwrap());
    assert_eq!(chosen, project.join("chosen"));
    assert_eq!(sandbox.run(&["uv", "run", "printenv", "VIRTUAL_ENV"]), chosen.to_str().unwrap());
    assert_eq!(sandbox.ids(), [".venv"]);
}

#[test]
#[ignore = "installs PDM"]
fn pdm_follows_its_project_variable() {
    let mut sandbox = Sandbox::project("pdm", "");
    let project = sandbox.project.clone();
    sandbox.set("PDM_PROJECT", "../my project");
    sandbox.project = sandbox.root.join("home");
    assert_eq!(prefix(&sandbox.create("in-project").unwrap()), project.join(".venv"));
    assert_eq!(sandbox.ids(), ["in-project"]);
}

#[test]
#[ignore = "installs each tool as it was in January 2025"]
fn old_releases_of_the_tools_work() {
    let old = [
        "hatch==1.14.0 virtualenv==20.28.1 click==8.1.8",
        "pdm==2.22.2",
        "poetry==2.0.0",
        "tox==4.23.2",
        "uv==0.5.14",
    ];
    for requirement in old {
        let (name, _) = requirement.split_once("==").unwrap();
        let mut sandbox = Sandbox::with_tool(name, crate::tools::release(requirement));
        let settings = "[tool.hatch.envs.one]\nskip-install = true\n\
                        [tool.tox.env.one]\nskip_install = true\n\
                        [tool.uv.workspace]\nmembers = ['./members/*']";
        sandbox.write("pyproject.toml", &format!("{}{settings}", crate::conformance::PYPROJECT));
        let root = sandbox.project.clone();
        if name == "uv" {
            sandbox.write("members/a/pyproject.toml", "[project]\nname = 'a'\nversion = '1'");
            sandbox.project.push("members/a");
        }
        let details = sandbox.create("one").unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(name != "uv" || prefix(&details) == root.join("one"), "{details}");
        let id = text(&details["id"]);
        assert_eq!(sandbox.ids(), [id]);
        assert_eq!(sandbox.output(id, &["python", "-c", "print(1)"]), "1");
        sandbox.delete(id).unwrap();
    }
}

#[test]
#[ignore = "installs tox 3"]
fn a_release_that_is_too_old_is_told_which_is_needed() {
    let sandbox = Sandbox::with_tool("tox", crate::tools::release("tox==3.28.0"));
    let error = refused(sandbox.call("list", json!({})), -31004);
    assert!(text(&error["message"]).contains("4.23 or later"), "{error}");
}

#[test]
#[ignore = "needs micromamba and conda-forge"]
fn conda_makes_the_projects_environment_from_its_file() {
    let sandbox = Sandbox::adapter("conda");
    let file =
        format!("name: demo\ndependencies: [python={}]\nvariables: {{ A: b }}", PYTHON.minor);
    sandbox.write("environment.yml", &file);
    let details = sandbox.call("create", json!({})).unwrap();
    assert!(text(&details["python_version"]).starts_with(&PYTHON.minor), "{details}");
    assert_eq!(sandbox.output("demo", &["printenv", "A"]), "b");
    // What pip installed for an earlier Python cannot be imported.
    let stranded = prefix(&details).join("lib/python3.6/site-packages/old-1.dist-info");
    fs::create_dir_all(&stranded).unwrap();
    fs::write(stranded.join("METADATA"), "Name: old\nVersion: 1\n").unwrap();
    assert_eq!(sandbox.get("demo").unwrap(), details);
}

#[test]
#[ignore = "installs Poetry"]
fn poetry_keeps_its_cached_environment_after_in_project_is_set() {
    let sandbox = Sandbox::project("poetry", "");
    let details = sandbox.call("create", json!({})).unwrap();
    sandbox.write("poetry.toml", "virtualenvs.in-project = true");
    assert_eq!(sandbox.run(&["poetry", "env", "info", "--path"]), details["prefix"]);
    assert_eq!(sandbox.call("resolve", json!({})).unwrap()["prefix"], details["prefix"]);
    assert!(text(&refused(sandbox.create("new"), -31004)["message"]).contains("delete it"));
    sandbox.delete(text(&details["id"])).unwrap();
    assert_eq!(sandbox.call("create", json!({})).unwrap()["id"], ".venv");
}

#[test]
#[ignore = "installs tox"]
fn tox_restores_a_packages_dependency_follows_the_users_settings_and_passes_the_terminal() {
    let mut sandbox =
        Sandbox::project("tox", "dependencies = ['six']\n[tool.setuptools]\npackages = []");
    sandbox.write("tox.ini", "[tox]\nenv_list = one");
    let work = sandbox.root.join("work");
    let settings = sandbox.write("user.ini", &format!("[tox]\nwork_dir = {}", work.display()));
    sandbox.set("TOX_USER_CONFIG_FILE", settings);
    sandbox.set("TERM", "xterm");
    assert_eq!(prefix(&sandbox.create("one").unwrap()), work.join("one"));
    assert_eq!(sandbox.call("resolve", json!({})).unwrap()["prefix"], json!(work.join("one")));
    assert_eq!(sandbox.output("one", &["printenv", "TERM"]), "xterm");
    sandbox.call("uninstall", json!({ "id": "one", "packages": ["six"] })).unwrap();
    let details = sandbox.call("sync", json!({ "id": "one" })).unwrap();
    assert!(crate::sandbox::packages(&details).contains(&"six".into()), "{details}");
}

#[test]
fn the_venv_adapter_takes_the_python_that_the_project_pins() {
    let sandbox = Sandbox::adapter("venv");
    sandbox.write(".python-version", "\u{feff}# ours\r\n3.99\r\n");
    assert!(text(&refused(sandbox.create(".venv"), -31003)["message"]).contains("3.99"));
}

#[test]
fn an_environment_in_another_projects_folder_is_deleted_only_by_force() {
    let sandbox = Sandbox::adapter("venv");
    let theirs = sandbox.write("other/requirements.txt", "").with_file_name(".venv");
    sandbox.venv(&theirs);
    sandbox.write(".venv", "other/.venv");
    assert_eq!(refused(sandbox.delete(".venv"), -31004)["data"]["reason"], "unsafe-to-delete");
    sandbox.force_delete(".venv").unwrap();
    assert!(!theirs.exists());
}
