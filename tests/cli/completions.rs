//! The `completions` command. `tab.rs` tries its scripts in the shells.

use crate::harness::{command, run, tool, write};
use crate::support::{assert_contains, real};

#[test]
fn a_script_keeps_the_config_that_it_was_made_from() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "a.toml", "handlers.say.command = ['echo']");
    let script = run(command("wsp", "--config a.toml completions bash").current_dir(&folder));
    let config = real(&folder).join("a.toml");
    assert_contains(script.text(), &format!("'--config' '{}' completions", config.display()));
    let offers =
        run(command("wsp", "completions fish --config a.toml -- =sa").current_dir(&folder));
    assert_eq!(offers.text(), "words\nsay\t\n");
}

#[test]
fn tab_does_not_run_a_tool_that_is_only_typed() {
    let folder = tempfile::tempdir().unwrap();
    for typed in ["--tool 'touch ran' =", "help --tool 'touch ran' ="] {
        run(command("wsp", &format!("completions zsh -- {typed}")).current_dir(&folder)).text();
    }
    assert!(!folder.path().join("ran").exists());
}

#[test]
fn an_unknown_shell_is_refused() {
    tool("completions csh").fails(1, "one of bash, zsh, fish, powershell, not 'csh'");
    tool("completions").fails(1, "one of bash, zsh, fish");
}
