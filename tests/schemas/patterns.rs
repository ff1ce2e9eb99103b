//! Patterns are published in the syntax that every engine reads alike.

use serde_json::{Map, Value, json};

use crate::harness::Tool;
use crate::support::assert_contains;

/// What the author wrote, and what is published.
pub const PATTERNS: &[(&str, Option<&str>)] = &[
    (r"^[a-z_-]+\d{1,3}?(x|\.)\b$", Some(r"^[a-z_-]+\d{1,3}?(x|\.)\b$")),
    (r"^[\w-.]+$", Some(r"^[\w\-.]+$")),
    (r"^[.-9+-]\s", Some(r"^[.-9+-]\s")),
    (r"a\-b\#\ \/", Some("a-b# /")),
    (r"\A(?P<n>a)(?<m>b)(?:c)\z", Some("^(a)(b)(?:c)$")),
    (r"^[[:alpha:]-][^[:digit:]]", Some("^[A-Za-z-][^0-9]")),
    (r"[]a]}]", Some(r"[\]a]\}\]")),
    (r"^a.b$", Some(r"^a[^\n]b$")),
    (r"\x{e9}\x2e\t\x07", Some(r"é\.\t\x07")),
    (r"(?s)a.b", None),
    (r"^\p{Lu}", None),
    (r"[a-z&&[^x]]", None),
    (r"[a[bc]]", None),
    (r"a{2}{3}", None),
    (r"^*a", None),
    (r"\<a", None),
];

/// A tool `patterns` with a param `pN` for each pattern. The folder holds its config.
pub fn server() -> (Tool, tempfile::TempDir) {
    let params = PATTERNS.iter().enumerate();
    let params: Map<_, _> = params
        .map(|(at, (source, _))| {
            (format!("p{at}"), json!({ "pattern": source, "required": false }))
        })
        .collect();
    let config = json!({ "handlers": { "patterns": { "command": ["true"], "result": "text", "params": params } } });
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wsp.json");
    std::fs::write(&path, config.to_string()).unwrap();
    (Tool::new("wsp", &["--config", path.to_str().unwrap()]), folder)
}

#[test]
fn a_pattern_is_rewritten_or_else_moved_to_the_description() {
    let (server, _folder) = server();
    let input = server.input("patterns");
    for (at, &(source, published)) in PATTERNS.iter().enumerate() {
        let param = &input["properties"][format!("p{at}")];
        assert_eq!(param.get("pattern").and_then(Value::as_str), published, "{source}");
        if published.is_none() {
            assert_contains(param["description"].as_str().unwrap(), source);
        }
    }
}
