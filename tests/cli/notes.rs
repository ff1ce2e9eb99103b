//! `examples/notes`: groups, questions and man pages.

use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::harness::{Ran, command, file_of, quoted, run, tool_word, write};
use crate::support::{assert_contains, program};

/// A notebook with the note `todo`.
pub fn notebook() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "todo.md", "old");
    folder
}

pub fn notes(folder: &TempDir, line: &str) -> Ran {
    run(command("notes", line).env("NOTES_DIR", folder.path()))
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
    let remote = format!("--tool {}", quoted(tool_word(program("notes")) + " --dir . serve"));
    for (name, source) in [("notes", "--dir ."), ("wsp", &remote)] {
        let folder = notebook();
        let ran = |line: &str| {
            let mut call = command(name, &format!("{source} {line}"));
            run(call.current_dir(&folder).stdin(file_of("y\n")))
        };
        assert_eq!(ran("note delete todo").error(1)["data"]["reason"], "cannot-ask");
        assert_eq!(ran("note new plan --yes").error(1)["data"]["reason"], "cannot-ask");
        assert!(folder.path().join("todo.md").exists());
        ran("note delete todo -y").text();
        assert!(!folder.path().join("todo.md").exists());
    }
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
