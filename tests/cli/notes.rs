//! `examples/notes`: groups, questions and man pages.

use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::harness::{Ran, command, file_of, quoted, run, write};
use crate::screen::Screen;
use crate::support::{assert_contains, program};

/// A notebook with the note `todo`.
fn notebook() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "todo.md", "old");
    folder
}

fn notes(folder: &TempDir, line: &str) -> Ran {
    run(command("notes", line).env("NOTES_DIR", folder.path()))
}

/// `script` in a shell that has `notes` and `wsp` on its path.
fn shell(folder: &TempDir, script: &str) -> Command {
    let folders = ["notes", "wsp"].map(|name| quoted(program(name).parent().unwrap())).join(":");
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("PATH={folders}:$PATH; {script}")).current_dir(folder);
    shell
}

#[test]
fn a_method_is_reached_by_words_a_slash_or_an_alias() {
    let folder = notebook();
    for line in ["note list", "note/list", "note ls", "note -v list --json"] {
        assert_eq!(
            notes(&folder, line).json(),
            json!([{"name": "todo", "words": 1, "title": "old"}])
        );
    }
    assert_eq!(notes(&folder, "note lst").error(2)["data"]["suggestion"], "note/list");
    assert_eq!(notes(&folder, "nte list").error(2)["data"]["suggestion"], "note");
    notes(&folder, "note").fails(2, "follow it with one of append, delete, link");
    assert_eq!(notes(&folder, "note -h").text(), notes(&folder, "help note").text());
    assert_eq!(notes(&folder, "note ls -h").text(), notes(&folder, "help note list").text());
}

#[test]
fn the_tools_options_reach_a_server() {
    let folder = notebook();
    let request =
        json!({"jsonrpc": "2.0", "id": 1, "method": "note/read", "params": {"name": "todo"}});
    let mut serve = command("notes", &format!("serve --lines --dir {}", quoted(folder.path())));
    assert_eq!(run(serve.stdin(file_of(format!("{request}\n")))).json()["result"], "old");
}

#[test]
fn with_nobody_to_answer_a_question_is_an_error_unless_yes_confirms_it() {
    for tool in ["notes --dir .", "wsp --tool 'notes --dir . serve'"] {
        let folder = notebook();
        let ran = |line: &str| run(&mut shell(&folder, &format!("echo y | {tool} {line}")));
        assert_eq!(ran("note delete todo").error(1)["data"]["reason"], "cannot-ask");
        assert_eq!(ran("note new plan --yes").error(1)["data"]["reason"], "cannot-ask");
        assert!(folder.path().join("todo.md").exists());
        ran("note delete todo -y").text();
        assert!(!folder.path().join("todo.md").exists());
    }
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

#[test]
#[ignore = "needs man"]
fn man_renders_every_page_without_warnings() {
    for (name, topic, part) in [
        ("notes", "", "notes note write [OPTIONS] <NAME>"),
        ("notes", "note write", "--force"),
        ("one_command", "", r"such as {n} or .TH \fB é."),
        ("cli_tool", "", "$(touch hacked)"),
        ("wsp", "", "environment create"),
    ] {
        let page = run(&mut command(name, &format!("help {topic} --format man"))).text();
        for width in ["60", "120"] {
            let mut man = Command::new("man");
            man.args(["--warnings=w", "-l", "-"]).env("MANWIDTH", width).env("LC_ALL", "C.UTF-8");
            let ran = run(man.stdin(file_of(&page)));
            assert_eq!(ran.stderr, "", "{name} {topic}");
            assert_contains(ran.text().split_whitespace().collect::<Vec<_>>().join(" "), part);
        }
    }
}
