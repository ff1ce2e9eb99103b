//! One set of promises, held against every back end.

mod standard;
mod workspace;

use self::workspace::Traits;
use crate::sandbox::Sandbox;
use crate::tools::PYTHON;

pub use crate::sandbox::PYPROJECT;

/// Goes after [`PYPROJECT`]. Every back end's project has these three dependencies.
const DEPENDENCIES: &str = "dependencies = ['iniconfig']
optional-dependencies.more = ['mdurl']
[dependency-groups]
checks = ['six']
";

/// `variables` are those that the tool would set in the environment called `one`.
fn conform(
    sandbox: &Sandbox,
    variables: &[(&str, &str)],
    traits: Traits,
    project: &[(&str, &str)],
) {
    standard::conform(sandbox, variables);
    for (file, text) in project {
        sandbox.write(file, text);
    }
    workspace::conform(sandbox, &traits);
}

fn pyproject(settings: &str) -> String {
    format!("{PYPROJECT}{DEPENDENCIES}{settings}")
}

#[test]
fn the_built_in_store_conforms() {
    let traits = Traits { default: None, ..Traits::of("wsp", "") };
    conform(&Sandbox::new(), &[], traits, &[("pyproject.toml", &pyproject(""))]);
}

#[test]
fn a_users_own_back_end_conforms() {
    let traits = Traits { default: None, ..Traits::of("venv", "") };
    let sandbox = Sandbox::config(crate::custom::PLAIN_VENV);
    conform(&sandbox, &[], traits, &[("pyproject.toml", &pyproject(""))]);
}

#[test]
fn plain_venv_conforms() {
    let sandbox = Sandbox::adapter("venv");
    sandbox.write("requirements.txt", "\u{feff}iniconfig\r\n");
    let pyproject = format!("{PYPROJECT}optional-dependencies.more = ['mdurl']");
    let project = [("pyproject.toml", &*pyproject), ("requirements/checks.txt", "six")];
    conform(&sandbox, &[], Traits::of("venv", ".venv"), &project);
}

#[test]
fn hatch_conforms() {
    let sandbox = Sandbox::adapter("hatch");
    sandbox.write("pyproject.toml", PYPROJECT);
    let settings = "[envs.one]
         [envs.two]
         [envs.default]
         skip-install = true
         python-sources = ['external']
         env-vars.GREETING = 'from {env_name}'
         scripts.python = 'echo shadowed'";
    sandbox.write("hatch.toml", settings);
    let variables = [("HATCH_ENV_ACTIVE", "one"), ("GREETING", "from one")];
    let traits = Traits { has_groups: false, ..Traits::of("hatch", "default") };
    let settings = format!("{settings}\ndependencies = ['iniconfig']");
    conform(&sandbox, &variables, traits, &[("hatch.toml", &settings)]);
}

#[test]
#[ignore = "installs uv"]
fn uv_conforms() {
    let mut sandbox = Sandbox::adapter("uv");
    sandbox.write("pyproject.toml", PYPROJECT);
    sandbox.set("UV_VENV_CLEAR", "1");
    let traits = Traits { lock_file: Some("uv.lock"), ..Traits::of("uv", ".venv") };
    let uv = sandbox.root.join("bin/uv");
    conform(
        &sandbox,
        &[("UV", uv.to_str().unwrap())],
        traits,
        &[("pyproject.toml", &pyproject(""))],
    );
}

#[test]
#[ignore = "installs Poetry"]
fn poetry_conforms() {
    let sandbox = Sandbox::adapter("poetry");
    sandbox.write("pyproject.toml", PYPROJECT);
    let traits = Traits {
        lock_file: Some("poetry.lock"),
        has_one: true,
        ..Traits::of("poetry", "my-demo-")
    };
    let settings = "[tool.poetry]\npackage-mode = false\ngroup.checks.optional = true";
    conform(&sandbox, &[], traits, &[("pyproject.toml", &pyproject(settings))]);
}

#[test]
#[ignore = "installs PDM"]
fn pdm_conforms() {
    let sandbox = Sandbox::adapter("pdm");
    let settings = "[tool.pdm.scripts]\npython = 'echo shadowed'";
    sandbox.write("pyproject.toml", &format!("{PYPROJECT}{settings}"));
    let variables = [("PDM_PROJECT_ROOT", sandbox.project.to_str().unwrap())];
    let traits = Traits {
        lock_file: Some("pdm.lock"),
        installs_groups: true,
        ..Traits::of("pdm", "in-project")
    };
    conform(
        &sandbox,
        &variables,
        traits,
        &[("pyproject.toml", &pyproject("[tool.pdm]\ndistribution = false"))],
    );
}

#[test]
#[ignore = "installs Pipenv"]
fn pipenv_conforms() {
    let sandbox = Sandbox::adapter("pipenv");
    sandbox
        .write("Pipfile", "[packages]\niniconfig = '*'\n[checks]\nsix = '*'\n[more]\nmdurl = '*'");
    sandbox.write(".env", "GREETING='from a file'");
    let traits = Traits {
        lock_file: Some("Pipfile.lock"),
        has_one: true,
        ..Traits::of("pipenv", "my_project-")
    };
    conform(&sandbox, &[("GREETING", "from a file"), ("PIPENV_ACTIVE", "1")], traits, &[]);
}

#[test]
#[ignore = "installs tox"]
fn tox_conforms() {
    let sandbox = Sandbox::adapter("tox");
    let settings = "[tox]\nenv_list = two, one\n[testenv]\nskip_install = true\nset_env = GREETING = from {env_name}";
    sandbox.write("tox.ini", settings);
    let traits = Traits { has_groups: false, ..Traits::of("tox", "two") };
    let settings = format!("{settings}\ndeps = iniconfig");
    conform(
        &sandbox,
        &[("TOX_ENV_NAME", "one"), ("GREETING", "from one")],
        traits,
        &[("tox.ini", &settings)],
    );
}

#[test]
#[ignore = "needs micromamba and conda-forge"]
fn conda_conforms() {
    let traits = Traits { has_groups: false, is_conda: true, ..Traits::of("conda", "demo") };
    let file = format!("name: demo\ndependencies:\n  - python={}\n  - iniconfig\n", PYTHON.minor);
    conform(
        &Sandbox::adapter("conda"),
        &[("CONDA_DEFAULT_ENV", "one")],
        traits,
        &[("environment.yml", &file)],
    );
}

#[test]
#[ignore = "needs micromamba and conda-forge"]
fn pixi_conforms() {
    let sandbox = Sandbox::adapter("pixi");
    let platform = match (std::env::consts::OS, std::env::consts::ARCH) {
        ("macos", "aarch64") => "osx-arm64",
        ("macos", _) => "osx-64",
        (_, "aarch64") => "linux-aarch64",
        _ => "linux-64",
    };
    let manifest = format!(
        "[workspace]\nchannels = ['conda-forge']\nplatforms = ['{platform}']
         [environments]\none = []\ntwo = []
         [activation.env]\nGREETING = 'from $PIXI_ENVIRONMENT_NAME'
         [dependencies]\npython = '{}.*'\n",
        PYTHON.minor
    );
    sandbox.write("pixi.toml", &manifest);
    let traits = Traits {
        has_groups: false,
        is_conda: true,
        lock_file: Some("pixi.lock"),
        ..Traits::of("pixi", "default")
    };
    let variables = [("PIXI_ENVIRONMENT_NAME", "one"), ("GREETING", "from one")];
    conform(&sandbox, &variables, traits, &[("pixi.toml", &(manifest + "iniconfig = '*'"))]);
}
