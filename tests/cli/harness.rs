//! Runs the programs under test.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{self, ROOT, assert_contains, eventually};

/// Python that writes the id of a sleeping grandchild to the file in its argument.
pub const SLEEPER: &str = r"open(args[0], 'wb', 0).write(b'%d\n' % sleeper()); hang()";

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// `program` with the words of `line`, which may be quoted as in a shell.
pub fn command(program: &str, line: &str) -> Command {
    let mut command = Command::new(support::program(program));
    command.args(shlex::split(line).unwrap());
    command.env_remove("WSP_LOG").env_remove("CLICOLOR_FORCE");
    for variable in ["NOTES_DIR", "NOTES_KEY", "FIND_DEPTH", "FIND_TOKEN"] {
        command.env_remove(variable);
    }
    command
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    Ran {
        status: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

pub fn tool(line: &str) -> Ran {
    run(&mut command("cli_tool", line))
}

pub fn tool_with_stdin(line: &str, stdin: impl AsRef<[u8]>) -> Ran {
    run(command("cli_tool", line).stdin(file_of(stdin)))
}

pub fn file_of(content: impl AsRef<[u8]>) -> File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(content.as_ref()).unwrap();
    file.rewind().unwrap();
    file
}

/// The words that start a server which has only what the protocol requires, and the given fault.
pub fn bare_server(fault: &str) -> [String; 3] {
    [support::PYTHON.into(), format!("{ROOT}/tests/cli/bare_server.py"), fault.into()]
}

/// The flag that makes `wsp` call the test tool's methods.
pub fn tool_flag() -> String {
    format!("--tool {}", quoted(tool_word(support::program("cli_tool")) + " serve"))
}

/// A word inside the value of `--tool`, where on Windows a backslash escapes nothing.
pub fn tool_word(word: impl AsRef<OsStr>) -> String {
    format!("'{}'", word.as_ref().to_str().unwrap().replace('\'', r#"'"'"'"#))
}

/// The two ways to reach the test tool's methods: a program, and its first words.
pub fn local_and_remote() -> [(&'static str, String); 2] {
    [("cli_tool", String::new()), ("wsp", tool_flag())]
}

pub fn quoted(word: impl AsRef<OsStr>) -> String {
    shlex::try_quote(word.as_ref().to_str().unwrap()).unwrap().into()
}

/// The words that run a line of Python, quoted for [`command`].
pub fn python(script: &str) -> String {
    support::python(script).map(quoted).join(" ")
}

pub fn write(folder: &Path, name: &str, content: &str) -> PathBuf {
    fs::write(folder.join(name), content).unwrap();
    folder.join(name)
}

/// Waits for [`SLEEPER`] to start.
pub fn pid_in(file: &Path) -> u32 {
    let read = || fs::read_to_string(file).ok()?.strip_suffix('\n')?.parse().ok();
    eventually("the child has started", || read().is_some());
    read().unwrap()
}

impl Ran {
    #[track_caller]
    pub fn text(self) -> String {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    /// The error object, which must be all that was written.
    #[track_caller]
    pub fn error(self, status: i32) -> Value {
        assert_eq!((self.status, self.stdout.as_str()), (status, ""), "{}", self.stderr);
        serde_json::from_str(&self.stderr).expect(&self.stderr)
    }

    #[track_caller]
    pub fn fails(self, status: i32, part_of_message: &str) {
        assert_contains(self.error(status)["message"].as_str().unwrap(), part_of_message);
    }
}
