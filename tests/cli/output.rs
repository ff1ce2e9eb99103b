//! Results as text.

use serde_json::json;

use crate::harness::{command, file_of, quoted, run, write};
use crate::screen::Screen;

fn piped(json: &str) -> String {
    run(command("one_command", "show --text").stdin(file_of(json))).text()
}

fn shown(json: &str) -> String {
    Screen::start(command("one_command", "show").arg(json)).finished().text()
}

#[test]
fn a_string_is_its_text_and_nothing_is_no_output() {
    assert_eq!(
        [r#""a""#, r#""a\n""#, "null", "[]", "1.50"].map(piped),
        ["a\n", "a\n", "", "", "1.50\n"]
    );
    assert_eq!(piped(r#""a\r\n\u001b[2J""#), "a\r\n\x1b[2J\n");
    assert_eq!(shown(r#""a\r\n\u001b[2J""#), "a\n\\u001b[2J");
}

#[test]
fn an_object_is_lines_in_the_order_of_its_fields() {
    let json =
        r#"{"z": 1, "a": ["x", "y"], "none": null, "in": {"text": "1\n2"}, "rows": [{"k": "v"}]}"#;
    assert_eq!(piped(json), "z: 1\na: x, y\nnone:\nin:\n  text:\n    1\n    2\nrows:\n  k\n  v\n");
}

#[test]
fn a_table_lines_up_wide_characters_and_missing_fields() {
    let json = r#"[{"z": "日本", "n": 5}, {"z": "a\nb", "mid": "\u001b", "n": 100}]"#;
    assert_eq!(piped(json), "z     mid       n\n日本            5\na\\nb  \\u001b  100\n");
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
fn one_long_cell_or_ever_new_keys_do_not_multiply_the_output() {
    let mut rows = vec![json!({"a": "x", "b": "y"}); 2000];
    rows[0]["a"] = "x".repeat(100_000).into();
    assert!(piped(&json!(rows).to_string()).len() < 1_000_000);
    let maps: Vec<_> = (0..2000).map(|n| json!({ n.to_string(): n })).collect();
    assert!(piped(&json!(maps).to_string()).len() < 100_000);
}

#[test]
fn bytes_go_to_a_file_but_not_to_a_terminal() {
    let output = command("one_command", "cat --text --data /wAb").output().unwrap();
    assert_eq!(output.stdout, b"\xff\0\x1b");
    let screen = Screen::start(&command("one_command", "cat --data /wAb")).finished();
    assert!(screen.text().starts_with("image/png, 3 bytes"));
}

#[test]
fn each_block_of_content_is_shown() {
    assert_eq!(
        run(&mut command("one_command", "cat blocks --text")).text(),
        "a caption\nfile:///a\nRIFF"
    );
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
