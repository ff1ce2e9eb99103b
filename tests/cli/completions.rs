//! Completion scripts, tried with the Tab key in the real shells.

use std::process::Command;

use crate::harness::{quoted, tool, write};
use crate::screen::Screen;

/// What is typed before Tab, and the words that the line then has, as the program would get them.
const CASES: [(&str, &str); 13] = [
    ("gre", "<greet>"),
    ("--config a.toml --raw rep", "<--config><a.toml><--raw><report>"),
    ("--config=a.toml ech", "<--config=a.toml><echo>"),
    ("db:c", "<db:clash>"),
    ("db:clash --ca", "<db:clash><--cache>"),
    ("greet --name echo --ti", "<greet><--name><echo><--times>"),
    ("echo --no-d", "<echo><--no-dry-run>"),
    ("echo --colour g", "<echo><--colour><green>"),
    ("echo --colour it", "<echo><--colour><it's $(touch hacked):blue>"),
    ("help --format mar", "<help><--format><markdown>"),
    ("help fai", "<help><fail>"),
    ("serve --mc", "<serve><--mcp>"),
    ("--config sam", "<--config><sample.toml>"),
];

/// `setup` loads the file `script`, and makes `cli_tool` print its arguments.
fn completes(shell: &str, flags: &[&str], setup: &str) {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "script", &tool(&format!("completions {shell}")).text());
    write(folder.path(), "sample.toml", "");
    let mut command = Command::new(shell);
    command.args(flags).env("HISTFILE", "/dev/null").env("XDG_DATA_HOME", folder.path());
    let mut screen = Screen::start(&command);
    screen.press(&format!("cd {}; {setup}; printf '<%s>' ready\n", quoted(folder.path())));
    screen.shows("<ready>");
    for (typed, words) in CASES {
        screen.press(&format!("cli_tool {typed}\t\n"));
        screen.shows(words);
    }
    assert!(!folder.path().join("hacked").exists());
}

const PRINT_ARGUMENTS: &str = r#"cli_tool() { printf '<%s>' "$@"; echo; }"#;

#[test]
#[ignore = "needs bash"]
fn bash_completes_methods_flags_and_values() {
    completes("bash", &["--norc"], &format!("source ./script; {PRINT_ARGUMENTS}"));
}

#[test]
#[ignore = "needs zsh"]
fn zsh_completes_methods_flags_and_values() {
    let compinit = "autoload compinit; compinit -D -u";
    completes("zsh", &["-f"], &format!("{compinit}; source ./script; {PRINT_ARGUMENTS}"));
    let on_fpath = "mv script _cli_tool; fpath+=$PWD";
    completes("zsh", &["-f"], &format!("{on_fpath}; {compinit}; {PRINT_ARGUMENTS}"));
}

#[test]
#[ignore = "needs fish"]
fn fish_completes_methods_flags_and_values() {
    let setup = "source ./script; function cli_tool; printf '<%s>' $argv; echo; end";
    completes("fish", &["--no-config", "--private"], setup);
}

#[test]
fn an_unknown_shell_is_refused() {
    tool("completions csh").fails(1, "one of bash, zsh, fish, powershell, not 'csh'");
    tool("completions").fails(1, "one of bash, zsh, fish");
}
