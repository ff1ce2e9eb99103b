//! Results as text, on a terminal.

use serde_json::json;

use crate::harness::{command, quoted, write};
use crate::output::piped;
use crate::screen::Screen;

fn shown(json: &str) -> String {
    Screen::start(command("one_command", "show").arg(json)).finished().text()
}

#[test]
fn a_table_is_cut_to_the_terminal_but_not_in_a_pipe() {
    let json = json!([{"a": "語".repeat(60), "b": "short", "c": u64::MAX}]).to_string();
    let row = format!("{}…  short  {}", "語".repeat(25), u64::MAX);
    assert_eq!(shown(&json).lines().nth(1).unwrap(), row);
    assert!(piped(&json).contains(&"語".repeat(60)));
}

#[test]
fn objects_with_too_many_fields_for_a_table_are_listed() {
    let wide: serde_json::Map<_, _> = (10..30).map(|n| (format!("field{n}"), n.into())).collect();
    assert!(shown(&json!([wide]).to_string()).starts_with("field10: 10\nfield11: 11\n"));
}

#[test]
fn bytes_do_not_go_to_a_terminal() {
    let screen = Screen::start(&command("one_command", "cat --data /wAb")).finished();
    assert!(screen.text().starts_with("image/png, 3 bytes"));
}

#[test]
fn progress_gives_way_to_a_printed_line_and_to_a_question() {
    let folder = tempfile::tempdir().unwrap();
    let line = format!("slow {}", quoted(folder.path().join("go")));
    let mut screen = Screen::start(&command("one_command", &line));
    screen.shows("would not cover");
    write(folder.path(), "go", "");
    screen.shows("Go on?");
    screen.press("maybe\n");
    screen.shows("Answer y or n.\nGo on?");
    screen.press("y\n");
    assert_eq!(
        screen.finished().text(),
        "short\nGo on? [y/N] maybe\nAnswer y or n.\nGo on? [y/N] y\ntrue"
    );
}

#[test]
fn a_strings_control_characters_are_shown_and_not_obeyed() {
    assert_eq!(shown(r#""a\r\n\u001b[2J""#), "a\n\\u001b[2J");
}
