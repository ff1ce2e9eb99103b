//! A throwaway home folder, store and project, in which to run `wsp`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{self, assert_contains, real};

/// The installed Python's path and version.
pub static PYTHON: LazyLock<(PathBuf, String)> = LazyLock::new(|| {
    let [program, arguments @ ..] =
        support::python("out(sys._base_executable, '|%d.%d.%d' % sys.version_info[:3])");
    let answer = stdout(Command::new(program).args(arguments));
    let (path, version) = answer.split_once('|').unwrap();
    (real(path), version.into())
});

pub struct Machine {
    _temporary: TempDir,
    pub root: PathBuf,
    pub project: PathBuf,
    /// The folders on PATH, apart from the system's.
    pub path: Vec<PathBuf>,
    adapter: Option<&'static str>,
}

impl Machine {
    pub fn new() -> Self {
        let temporary = tempfile::tempdir().unwrap();
        let root = real(&temporary);
        let project = root.join("my project");
        fs::create_dir(&project).unwrap();
        let path = vec![PYTHON.0.parent().unwrap().into()];
        Self { _temporary: temporary, root, project, path, adapter: None }
    }

    pub fn with_adapter(name: &'static str) -> Self {
        Self { adapter: Some(name), ..Self::new() }
    }

    pub fn state(&self) -> PathBuf {
        self.root.join("état")
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let system = Path::new(&env::var_os("SystemRoot").unwrap()).join("System32");
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.project).env_remove("VIRTUAL_ENV").env_remove("WINEPATH");
        command.env("Path", env::join_paths(self.path.iter().chain([&system])).unwrap());
        command.env("USERPROFILE", &self.root).env("LOCALAPPDATA", self.root.join("Local"));
        command.env("WSP_STATE_DIR", self.state()).env("WSP_CACHE_DIR", self.root.join("cache"));
        command.env("PIP_NO_INDEX", "1").env("PIP_NO_CACHE_DIR", "1").env("PYTHONUTF8", "1");
        command
    }

    pub fn wsp(&self, method: &str, params: Value) -> Command {
        let mut command = self.command(support::program("wsp"));
        command.args(self.adapter.iter().flat_map(|name| ["--adapter", name]));
        command.args([method, "--params-json", &params.to_string()]);
        command
    }

    /// The result of an `environment/` method, or its error.
    pub fn call(&self, method: &str, params: Value) -> Result<Value, Value> {
        let output = self.wsp(&format!("environment/{method}"), params).output().unwrap();
        let parse = |bytes: &[u8]| {
            let text = String::from_utf8_lossy(bytes);
            assert!(!text.contains(r"\\\\?\\"), "a verbatim path in {text}");
            serde_json::from_str(&text).expect(&text)
        };
        if output.status.success() { Ok(parse(&output.stdout)) } else { Err(parse(&output.stderr)) }
    }

    #[track_caller]
    pub fn fails(&self, method: &str, params: Value, part_of_message: &str) -> Value {
        let error = self.call(method, params).unwrap_err();
        assert_contains(text(&error["message"]), part_of_message);
        error
    }

    /// Gives the new environment's folder.
    #[track_caller]
    pub fn create(&self, name: &str) -> PathBuf {
        text(&self.call("create", json!({ "name": name })).unwrap()["prefix"]).into()
    }

    /// What a command prints in an environment.
    #[track_caller]
    pub fn execute(&self, id: &str, argv: &[&str]) -> String {
        let output = self.call("execute", json!({ "id": id, "argv": argv })).unwrap();
        assert_eq!(output["exit_code"], 0, "{output}");
        text(&output["stdout"]).trim_end().into()
    }

    /// Makes a virtual environment without pip, which takes far less time.
    pub fn bare_venv(&self, prefix: PathBuf) -> PathBuf {
        stdout(self.command(&PYTHON.0).args(["-m", "venv", "--without-pip"]).arg(&prefix));
        prefix
    }

    pub fn bare_in_store(&self, name: &str) -> PathBuf {
        self.bare_venv(self.state().join("envs").join(name))
    }
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

#[track_caller]
pub fn stdout(command: &mut Command) -> String {
    let output = command.stdin(Stdio::piped()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

pub fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}
