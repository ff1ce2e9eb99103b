//! Questions on a terminal.

use std::process::Command;

use tempfile::TempDir;

use crate::harness::quoted;
use crate::notes::{notebook, notes};
use crate::screen::Screen;
use crate::support::{assert_contains, program};

/// `script` in a shell that has `notes` and `wsp` on its path.
fn shell(folder: &TempDir, script: &str) -> Command {
    let folders = ["notes", "wsp"].map(|name| quoted(program(name).parent().unwrap())).join(":");
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("PATH={folders}:$PATH; {script}")).current_dir(folder);
    shell
}

#[test]
fn on_a_terminal_only_a_yes_confirms() {
    for tool in ["notes --dir .", "wsp --tool 'notes --dir . serve'"] {
        for (keys, status, text) in [("\n", 3, "old"), ("\x04", 3, "old"), ("YES\n", 0, "new\n")] {
            let (folder, line) =
                (notebook(), format!("echo new | {tool} note write todo; echo =$?"));
            let mut screen = Screen::start(&shell(&folder, &line));
            screen.shows("Replace it? [y/N]");
            screen.press(keys);
            screen.shows(&format!("={status}"));
            assert_eq!(notes(&folder, "note read todo").json(), text);
        }
    }
}

#[test]
fn a_script_that_runs_on_a_terminal_is_not_asked() {
    let folder = notebook();
    let screen = Screen::start(&shell(&folder, "echo y | notes --dir . note delete todo"));
    assert_contains(screen.finished().text(), "give --yes");
}

#[test]
fn a_form_asks_again_for_a_field_that_breaks_a_rule() {
    let folder = notebook();
    let mut screen = Screen::start(&shell(&folder, "notes --dir . note new plan"));
    screen.press("\nPlan\n99\n1\n");
    let screen = screen.finished();
    assert_contains(screen.text(), "missing required title");
    assert_contains(screen.text(), "tasks must be at least 0 and at most 20");
    assert_eq!(notes(&folder, "note read plan").json(), "# Plan\n- [ ]\n");
}
