//! Files as people save them.

use serde_json::{Value, json};
use wsp_core::{Config, Registry};

use crate::{Folder, assert_contains, registry, report};

const CLEAN: &str = r#"[handlers."a/b"]
params = { n = { type = "int", default = 2 } }
command = ["cat"]
stdin = """
one
{n}
"""
result = "text"
errors = [{ exit_code = 1, code = 5 }]
"#;

const SUB_TABLES: &str = r#"[handlers."a/b".params.n]
type = "int"
default = 0x2
[[handlers."a/b".errors]]
exit_code = 1
code = 5
[handlers."a/b"]
command = ["cat"]
stdin = "one\n{n}\n"
result = "text"
"#;

const DOTTED: &str = r#"handlers."a/b".params.n.type = "int"
handlers."a/b".params.n.default = 2
handlers."a/b".command = ["cat"]
handlers."a/b".stdin = "one\n{n}\n"
handlers."a/b".result = "text"
"#;

const JSON: &str = r#"{
  "$schema": "config.schema.json",
  "handlers": { "a\/b": {
    "params": { "n": { "type": "int", "default": 2 } }, "command": ["cat"], "stdin": "one\n{n}\n", "result": "text"
  } }
}"#;

fn behaviour(name: &str, text: &str) -> (Value, Value) {
    let registry = Registry::new()
        .with_config(Config::load(Folder::new().write(name, text)).unwrap())
        .unwrap();
    (json!(registry.list_methods(None)), registry.dispatch("a/b", json!({})).unwrap())
}

#[test]
fn every_spelling_of_a_file_behaves_as_the_clean_one() {
    let clean = behaviour("a.toml", CLEAN);
    assert_eq!(clean.1, "one\n2");
    for (name, text) in
        [("a.TOML", CLEAN), ("a.toml", SUB_TABLES), ("a.b.toml", DOTTED), ("a.Json", JSON)]
    {
        assert_eq!(behaviour(name, text), clean, "{text}");
        assert_eq!(
            behaviour(name, &format!("\u{feff}{}", text.replace('\n', "\r\n"))),
            clean,
            "{text}"
        );
    }
}

/// Long enough to be parsed in chunks.
fn many_entries(prefix: &str) -> String {
    (0..500).map(|n| format!("[handlers.{prefix}{n}]\ncommand = ['echo', '{n}']\n")).collect()
}

#[test]
fn a_long_file_means_what_a_short_one_would() {
    let (first, second) = (many_entries("a"), many_entries("b"));
    let quoted =
        format!("[handlers.it]\ncommand = ['cat']\nresult = 'text'\nstdin = '''\n{second}'''\n");
    let registry = registry(&format!("{first}{quoted}"));
    assert_eq!(registry.dispatch("it", json!({})).unwrap(), second.trim_end());
    assert!(registry.method("b499").is_none());

    let scattered =
        crate::registry(&format!("{first}{second}[handlers.a0.params.n]\ntype = 'int'"));
    assert_eq!(
        scattered.method("a0").unwrap().input_schema()["properties"]["n"]["type"][0],
        "integer"
    );
    assert_eq!(
        crate::registry(&format!("{first}{second}")).dispatch("b499", json!({})).unwrap(),
        499
    );

    assert_contains(
        report(&format!("{first}{second}[handlers.a0]\n")),
        "duplicate key\n    --> test.toml:2001:11",
    );
    assert_contains(report(&format!("{first}{second}cwd = 'a{{'")), "test.toml:2001:9");
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let folder = Folder::new();
    let why = |path| Config::load(path).unwrap_err().to_string();
    let utf16: Vec<_> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_contains(why(folder.write("a.toml", utf16)), "a.toml: it is not UTF-8");
    assert_contains(why(folder.write("a.yaml", CLEAN)), "must end in .toml or .json");
    assert_contains(
        why(folder.path("absent.toml")),
        &format!("absent.toml: {}", std::io::Error::from_raw_os_error(2)),
    );
}

#[test]
fn a_syntax_error_from_pasted_text_names_its_cause() {
    assert_contains(report("[handlers.a]\ncommand =\u{a0}['ls']"), "no-break space");
    assert_contains(report("[handlers.a]\ncommand = [“ls”]"), "curly quotes");
    assert_contains(report(&format!("```toml\n{CLEAN}```")), "Markdown fence");
    let json = |text| Config::from_json("a.json", text).unwrap_err().to_string();
    assert_contains(json("// note\n{}"), "JSON has no comments");
    assert_contains(json("{\"handlers\": {},\n}"), "remove the comma");
}

#[test]
fn a_damaged_file_is_reported_and_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let pieces =
        ["{", "}", "[", "]", "\"", "'", "\n", "\r", "\t", "é", "=", ",", ".", "\\", "$", "\0", ""];
    let mut refused = 0;
    for round in 0..3000 {
        let mut text =
            [include_str!("../../examples/git/wsp.toml"), CLEAN, JSON][round % 3].to_owned();
        for _ in 0..random.usize(1..4) {
            let start = text.floor_char_boundary(random.usize(..text.len()));
            let end = text.floor_char_boundary(start + random.usize(..4));
            text.replace_range(start..end, random.choice(pieces).unwrap());
        }
        let parse = if round % 3 == 2 { Config::from_json } else { Config::from_toml };
        if let Err(error) = parse("f", &text) {
            assert_contains(error.to_string(), "--> f:");
            refused += 1;
        }
    }
    assert!((1000..3000).contains(&refused), "{refused}");
}
