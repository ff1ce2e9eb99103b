//! `help --format`.

use std::process::Command;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::harness::{bare_server, command, run, tool, tool_flag, tool_with_stdin, write};
use crate::support::{assert_contains, npm_packages};

fn served(method: &str) -> Value {
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method});
    tool_with_stdin("serve --lines", request.to_string() + "\n").json()["result"].take()
}

/// The text that a Markdown renderer shows, and the headings. Any markup but ours is a failure.
fn rendered(markdown: &str) -> (String, usize) {
    let (mut text, mut headings) = (String::new(), 0);
    for event in Parser::new_ext(markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Event::Text(part) | Event::Code(part) => text += &part,
            Event::Start(Tag::Heading { .. }) => headings += 1,
            Event::Start(Tag::Paragraph | Tag::List(_) | Tag::Item) => {}
            Event::End(_) => text.push('\n'),
            other => panic!("{other:?} in:\n{markdown}"),
        }
    }
    (text, headings)
}

#[test]
fn json_is_what_list_methods_gives() {
    assert_eq!(tool("help --format json").json(), served("list_methods")["methods"]);
    assert_eq!(tool("help --format json --kind composite").json()[1]["name"], "report");
    assert_eq!(tool("help greet --format json").json()["read_only"], true);
}

#[test]
fn openrpc_is_what_rpc_discover_gives() {
    assert_eq!(tool("help --format openrpc").json(), served("rpc.discover"));
}

#[test]
fn a_servers_markdown_describes_every_method_and_shows_text_as_written() {
    let page = run(&mut command("wsp", &format!("{} help --format markdown", tool_flag())));
    let (text, headings) = rendered(&page.text());
    let methods = tool("help --format json").json().as_array().unwrap().len();
    assert_eq!(headings, 3 + methods);
    assert_contains(&text, "--times INTEGER (default: 1; 1 to 10): How often.");
    assert_contains(&text, r"Fail with <b>*no*</b> [grace](at) `all` | $(touch hacked) 'ever' \");
}

/// The page for a config whose first method, and its first param, have this description.
fn page_with(description: &str) -> String {
    let params = json!({ "a": { "description": description }, "b": { "description": "Last." } });
    let first = json!({ "command": ["true"], "description": description, "params": params });
    let config = json!({ "handlers": { "first": first, "second": { "command": ["true"] } } });
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "wsp.json", &config.to_string());
    run(command("wsp", "help --format markdown --config").arg(path)).text()
}

fn count(page: &str, is_wanted: impl Fn(&Event) -> bool) -> usize {
    Parser::new(page).filter(is_wanted).count()
}

#[test]
fn an_authors_markdown_is_kept() {
    let page = page_with("Be *brief*:\n\n1. one\n2. two\n\n```sh\n# a comment\nls <dir>\n```");
    assert_eq!(count(&page, |event| matches!(event, Event::Start(Tag::Emphasis))), 2);
    assert_eq!(count(&page, |event| matches!(event, Event::Start(Tag::List(Some(1))))), 2);
    assert_eq!(count(&page, |event| matches!(event, Event::Start(Tag::CodeBlock(_)))), 2);
    assert_contains(&page, "```sh\n# a comment\nls <dir>\n```");

    let page = tool("help count_words --format markdown").text();
    assert_contains(&page, "- by spaces\n  - or tabs\n\n```text\na b\n```");
    assert_contains(&page, "Such as:\n  \n  - `a b`\n  - `c`");
}

#[test]
fn an_authors_markdown_stays_inside_its_section() {
    let structure = |page: &str| {
        let is_ours = |event: &Event| match event {
            Event::Start(Tag::Heading { level, .. }) => *level <= HeadingLevel::H3,
            Event::Code(code) => code.starts_with("--") || &**code == "second",
            _ => false,
        };
        count(page, is_ours)
    };
    let expected = structure(&page_with("Plain."));
    for description in [
        "# Errors\n\n### More",
        "Title\n=====\n\nOther\n---",
        "```\nnever closed",
        "Text\n~~~~\n~~~\n```",
        "- item\n\n  ```\n  code\nno longer indented",
        "1. ```\n   code",
        "> ```\n> quoted\n\n> # Quoted",
        "<!-- never closed",
        "<pre>\n\ntext",
        "Text\r\n\r\n```\r\ncode\r\n```\r\n",
    ] {
        let page = page_with(description);
        assert_eq!(structure(&page), expected, "{page}");
    }
}

#[test]
fn a_servers_text_is_neither_markup_nor_an_escape() {
    let server = shlex::try_join(bare_server("hostile").iter().map(String::as_str)).unwrap();
    let output = |words: &[&str]| run(command("wsp", "--tool").arg(&server).args(words)).text();
    let markdown = output(&["help", "--format", "markdown"]);
    let (text, headings) = rendered(&markdown);
    assert_eq!(headings, 3);
    assert_contains(&text, "# heading\n1. item\n");
    let pages = [["help", "bad\x1b[2J"], ["help", "--format=text"], ["completions", "fish"]];
    for page in pages.map(|words| output(&words)).into_iter().chain([markdown]) {
        assert!(!page.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']), "{page:?}");
    }
}

#[test]
#[ignore = "needs Node.js and npm"]
fn openrpc_is_valid_against_the_official_meta_schema() {
    let packages = ["@open-rpc/meta-schema@1.14.9", "@json-schema-tools/meta-schema@1.8.3"];
    let folder = npm_packages(&packages);
    let load = |module: &str| {
        let script = format!("console.log(JSON.stringify(require('{module}').default))");
        let mut schema =
            run(Command::new("node").args(["-e", &script]).current_dir(&folder)).json();
        // Both are written in draft 7, under a name of their own for it.
        schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        schema
    };
    let json_schema = load("@json-schema-tools/meta-schema");
    let registry = jsonschema::Registry::new()
        .add("https://meta.json-schema.tools", &json_schema)
        .and_then(|registry| registry.add("https://meta.json-schema.tools/", &json_schema))
        .and_then(|registry| registry.prepare())
        .unwrap();
    let options = jsonschema::draft7::options().with_registry(&registry);
    let validator = options.build(&load("@open-rpc/meta-schema")).unwrap();

    for program in ["cli_tool", "wsp"] {
        let mut document = run(&mut command(program, "help --format openrpc")).json();
        let errors: Vec<_> = validator.iter_errors(&document).map(|e| e.to_string()).collect();
        assert!(errors.is_empty(), "{errors:#?}");
        let broken = json!({"name": "p", "schema": {"type": 5}});
        document["methods"] = json!([{"name": "m", "params": [broken]}]);
        assert!(!validator.is_valid(&document));
    }
}
