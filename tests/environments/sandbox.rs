//! A throwaway home folder and project, in which to run `wsp`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support;
use crate::tools::{self, PYTHON};

pub const PYPROJECT: &str =
    "[project]\nname = 'My_Demo'\nversion = '1'\nrequires-python = '>=3.8'\n";

/// A result, or a JSON-RPC error object.
pub type Outcome = Result<Value, Value>;

pub struct Sandbox {
    _temporary: TempDir,
    pub root: PathBuf,
    pub project: PathBuf,
    /// The flags that choose the back end.
    pub source: Vec<String>,
    variables: BTreeMap<OsString, OsString>,
}

impl Sandbox {
    /// For the built-in store.
    pub fn new() -> Sandbox {
        let temporary = tempfile::tempdir().unwrap();
        let root = temporary.path().canonicalize().unwrap();
        let project = root.join("my project");
        for folder in [&project, &root.join("home"), &root.join("bin")] {
            fs::create_dir(folder).unwrap();
        }
        symlink(&PYTHON.path, root.join("bin/python3")).unwrap();

        // What it takes to reach a package index, and nothing that points at the real home.
        let is_kept = |name: &str| {
            ["PIP_", "UV_INDEX", "UV_DEFAULT_INDEX"].iter().any(|start| name.starts_with(start))
                || ["SSL", "CA_BUNDLE", "PROXY"]
                    .iter()
                    .any(|part| name.to_uppercase().contains(part))
        };
        let variables =
            env::vars_os().filter(|(name, _)| is_kept(&name.to_string_lossy())).collect();
        let mut sandbox =
            Sandbox { _temporary: temporary, root, project, source: Vec::new(), variables };
        sandbox.set("HOME", sandbox.root.join("home"));
        sandbox.set("PATH", format!("{}/bin:/usr/bin:/bin", sandbox.root.display()));
        sandbox.set("WSP_STATE_DIR", sandbox.state());
        sandbox.set("WSP_CACHE_DIR", sandbox.root.join("cache"));
        sandbox
    }

    /// For an adapter, with its tool on PATH and an empty project.
    pub fn adapter(name: &str) -> Sandbox {
        if name == "venv" {
            return Sandbox { source: vec!["--adapter".into(), name.into()], ..Sandbox::new() };
        }
        Sandbox::with_tool(name, tools::program(name))
    }

    /// For an adapter, with a project that has these settings.
    pub fn project(adapter: &str, settings: &str) -> Sandbox {
        let mut sandbox = Sandbox::adapter(adapter);
        sandbox.write("pyproject.toml", &format!("{PYPROJECT}{settings}"));
        sandbox.set("FORCE_COLOR", "1");
        sandbox.set("COLUMNS", "20");
        sandbox
    }

    /// For Hatch, with these environments beside one that is quick to make.
    pub fn hatch(environments: &str) -> Sandbox {
        let default = "default = { skip-install = true, python-sources = ['external'] }";
        Sandbox::project("hatch", &format!("[tool.hatch.envs]\n{default}\n{environments}"))
    }

    pub fn with_tool(name: &str, program: PathBuf) -> Sandbox {
        let mut sandbox = Sandbox::new();
        sandbox.source = vec!["--adapter".into(), name.into()];
        // Every start of the tool is logged.
        let log = sandbox.root.join("tool.log");
        let script = format!("echo \"$*\" >> {log:?}\nexec {program:?} \"$@\"");
        write_script(&sandbox.root.join("bin").join(program.file_name().unwrap()), &script);
        sandbox.set("UV_PYTHON_DOWNLOADS", "never");
        sandbox.set("VIRTUALENV_NO_PERIODIC_UPDATE", "1");
        sandbox.set("VIRTUALENV_OVERRIDE_APP_DATA", tools::cache(name));
        if name == "pixi" {
            sandbox.set("PIXI_CACHE_DIR", tools::cache(name));
            fs::create_dir(sandbox.root.join("home/.pixi")).unwrap();
            // Tests break environments, which must not reach the shared downloads.
            fs::write(sandbox.root.join("home/.pixi/config.toml"), "allow-hard-links = false")
                .unwrap();
        }
        if name == "conda" {
            sandbox.set("MAMBA_ROOT_PREFIX", sandbox.root.join("conda"));
            sandbox.set("CONDA_PKGS_DIRS", tools::cache(name));
            sandbox.set("CONDA_CHANNELS", "conda-forge");
            // Tests break environments, which must not reach the shared downloads.
            sandbox.set("MAMBA_ALWAYS_COPY", "true");
            sandbox.set("MAMBA_PYC", "false");
        }
        sandbox
    }

    /// For a back end of the user's own.
    pub fn config(text: &str) -> Sandbox {
        let mut sandbox = Sandbox::new();
        let file = sandbox.write("backend.toml", text);
        sandbox.source = vec!["--config".into(), file.display().to_string()];
        sandbox
    }

    pub fn state(&self) -> PathBuf {
        self.root.join("state")
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    /// Writes a file of the project's.
    pub fn write(&self, path: &str, text: &str) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// How often the adapter's tool is started while `job` runs.
    pub fn tool_starts(&self, job: impl FnOnce()) -> usize {
        let log = self.root.join("tool.log");
        fs::write(&log, "").unwrap();
        job();
        fs::read_to_string(log).unwrap().lines().count()
    }

    /// Any program, in the project's folder.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().envs(&self.variables).current_dir(&self.project);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The stdout of a program that must succeed, run without `wsp`.
    #[track_caller]
    pub fn run(&self, argv: &[&str]) -> String {
        let output =
            self.command(argv[0]).args(&argv[1..]).env_remove("FORCE_COLOR").output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim_end().into()
    }

    pub fn wsp(&self) -> Command {
        let mut command = self.command(support::program("wsp"));
        command.args(&self.source);
        command
    }

    /// Starts `environment/METHOD`.
    pub fn start(&self, method: &str, params: Value) -> Child {
        let arguments = [&format!("environment/{method}"), "--params-json", &params.to_string()];
        self.wsp().args(arguments).spawn().unwrap()
    }

    pub fn call(&self, method: &str, params: Value) -> Outcome {
        outcome(self.start(method, params))
    }

    pub fn create(&self, name: &str) -> Outcome {
        self.call("create", json!({ "name": name }))
    }

    pub fn create_with(&self, name: &str, version: &str) -> Outcome {
        self.call("create", json!({ "name": name, "python_version": version }))
    }

    pub fn get(&self, id: &str) -> Outcome {
        self.call("get", json!({ "id": id }))
    }

    pub fn delete(&self, id: &str) -> Outcome {
        self.call("delete", json!({ "id": id }))
    }

    pub fn force_delete(&self, id: &str) -> Outcome {
        self.call("delete", json!({ "id": id, "force": true }))
    }

    pub fn execute(&self, id: &str, argv: &[&str]) -> Outcome {
        self.call("execute", json!({ "id": id, "argv": argv }))
    }

    /// The stdout of a command that must succeed.
    #[track_caller]
    pub fn output(&self, id: &str, argv: &[&str]) -> String {
        let result = self.execute(id, argv).unwrap();
        assert_eq!(result["exit_code"], 0, "{result}");
        text(&result["stdout"]).trim_end().into()
    }

    #[track_caller]
    pub fn list(&self) -> Vec<Value> {
        self.call("list", json!({})).unwrap().as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn ids(&self) -> Vec<String> {
        self.list().iter().map(|summary| text(&summary["id"]).into()).collect()
    }

    /// The list, with only the fields that WSP defines.
    #[track_caller]
    pub fn summaries(&self) -> Vec<Value> {
        let standard =
            |one| json!(serde_json::from_value::<wsp_core::environment::Summary>(one).unwrap());
        self.list().into_iter().map(standard).collect()
    }

    /// A virtual environment that `wsp` did not make.
    pub fn venv(&self, prefix: &Path) {
        let mut command = self.command(&PYTHON.path);
        support::install::run(command.args(["-m", "venv", "--without-pip"]).arg(prefix)).unwrap();
    }
}

pub fn outcome(child: Child) -> Outcome {
    let output = child.wait_with_output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    if output.status.success() {
        return Ok(serde_json::from_slice(&output.stdout).unwrap());
    }
    let error = serde_json::from_str(stderr.lines().last().unwrap_or_default());
    Err(error.unwrap_or_else(|_| panic!("{}: {stderr}", output.status)))
}

/// Checks an error's code, and returns the error.
#[track_caller]
pub fn refused(outcome: Outcome, code: i32) -> Value {
    let error = outcome.unwrap_err();
    assert_eq!(error["code"], code, "{error}");
    error
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

/// The folder of the environment with these details.
pub fn prefix(details: &Value) -> PathBuf {
    Path::new(text(&details["interpreter_path"])).ancestors().nth(2).unwrap().into()
}

/// The names of the packages in these details, in lower case.
pub fn packages(details: &Value) -> Vec<String> {
    let packages = details["installed_packages"].as_array().unwrap().iter();
    packages.map(|package| text(&package["name"]).to_lowercase()).collect()
}

/// The sorted names in a folder, or none if it is missing.
pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    let mut names: Vec<_> =
        entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Leaves an environment as it would be if its Python had been uninstalled.
pub fn break_interpreter(prefix: &Path) {
    let bin = prefix.join("bin");
    for name in names_in(&bin).iter().filter(|name| name.starts_with("python")) {
        fs::remove_file(bin.join(name)).unwrap();
        symlink("/uninstalled/bin/python3", bin.join(name)).unwrap();
    }
}

pub fn write_script(path: &Path, body: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    // Written by a child: a file that one of our threads has open cannot be run by another's.
    let script = format!("#!/bin/sh\n{body}\n");
    let mut write = Command::new("sh");
    support::install::run(write.args(["-c", r#"printf %s "$1" > "$0""#]).arg(path).arg(script))
        .unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Sends SIGTERM, which cancels the call.
pub fn terminate(child: &Child) {
    let mut kill = Command::new("sh");
    support::install::run(kill.args(["-c", &format!("kill {}", child.id())])).unwrap();
}
