//! Results as text.

use serde_json::json;

use crate::harness::{command, file_of, run};

pub fn piped(json: &str) -> String {
    run(command("one_command", "show --text").stdin(file_of(json))).text()
}

#[test]
fn a_string_is_its_text_and_nothing_is_no_output() {
    assert_eq!(
        [r#""a""#, r#""a\n""#, "null", "[]", "1.50"].map(piped),
        ["a\n", "a\n", "", "", "1.50\n"]
    );
    assert_eq!(piped(r#""a\r\n\u001b[2J""#), "a\r\n\x1b[2J\n");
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
fn one_long_cell_or_ever_new_keys_do_not_multiply_the_output() {
    let mut rows = vec![json!({"a": "x", "b": "y"}); 2000];
    rows[0]["a"] = "x".repeat(100_000).into();
    assert!(piped(&json!(rows).to_string()).len() < 1_000_000);
    let maps: Vec<_> = (0..2000).map(|n| json!({ n.to_string(): n })).collect();
    assert!(piped(&json!(maps).to_string()).len() < 100_000);
}

#[test]
fn bytes_go_to_a_file() {
    let output = command("one_command", "cat --text --data /wAb").output().unwrap();
    assert_eq!(output.stdout, b"\xff\0\x1b");
}

#[test]
fn each_block_of_content_is_shown() {
    assert_eq!(
        run(&mut command("one_command", "cat blocks --text")).text(),
        "a caption\nfile:///a\nRIFF"
    );
}
