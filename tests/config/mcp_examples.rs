//! The worked examples, against the real programs and through the official Python MCP client.

use crate::support::symlink;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use wsp_core::Content;

use crate::examples::{git, isolate, package, repository};
use crate::support::{ROOT, install, program};
use crate::{Folder, assert_contains};

const PRIVATE: &str = "private-words";

struct Client(Child, BufReader<ChildStdout>);

impl Client {
    /// Serves an example in `folder`.
    fn new(example: &str, folder: &Folder) -> Self {
        let python = install::python_tool("mcp==2.4.1").unwrap().join("python");
        let mut child = isolate(&mut Command::new(python), folder)
            .arg(format!("{ROOT}/tests/config/mcp_relay.py"))
            .arg(program("wsp"))
            .args([&format!("--config={ROOT}/examples/{example}/wsp.toml"), "serve", "--mcp"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        Self(child, stdout)
    }

    #[track_caller]
    fn request(&mut self, request: Value) -> Value {
        writeln!(self.0.stdin.as_ref().unwrap(), "{request}").unwrap();
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        assert!(!line.contains(PRIVATE), "{request} gave {line}");
        serde_json::from_str(&line).unwrap()
    }

    /// The names of the tools that are not read-only.
    fn writing_tools(&mut self) -> Vec<String> {
        let list = self.request(json!(["tools/list"]));
        let tools = list["tools"].as_array().unwrap().iter();
        let writing = tools.filter(|tool| tool["annotations"]["readOnlyHint"] != true);
        writing.map(|tool| tool["name"].as_str().unwrap().into()).collect()
    }

    #[track_caller]
    fn content(&mut self, tool: &str, arguments: Value) -> Content {
        let result = self.request(json!([tool, arguments]));
        assert_eq!(result["isError"], false, "{result}");
        serde_json::from_value(result["content"][0].clone()).unwrap()
    }

    #[track_caller]
    fn text(&mut self, tool: &str, arguments: Value) -> String {
        let Content::Text { text } = self.content(tool, arguments) else { panic!("not text") };
        text
    }

    #[track_caller]
    fn json(&mut self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.text(tool, arguments)).unwrap()
    }

    #[track_caller]
    fn fails(&mut self, tool: &str, arguments: Value, why: &str) {
        let result = self.request(json!([tool, arguments]));
        assert_eq!(result["isError"], true, "{arguments} gave {result}");
        assert_contains(result["content"][0]["text"].as_str().unwrap(), why);
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.0.wait().unwrap();
    }
}

/// Another folder, with a file `key`, to which `folder` has the link `out`.
fn outside(folder: &Folder) -> Folder {
    let outside = Folder::new();
    outside.write("key", PRIVATE);
    symlink(outside.path(""), folder.path("out")).unwrap();
    outside
}

#[test]
#[ignore = "needs git"]
fn git_works_and_keeps_to_its_folder() {
    let folder = repository();
    let (outside, mut client) = (outside(&folder), Client::new("git", &folder));
    assert_eq!(client.writing_tools(), ["git_commit"]);
    folder.write("a.txt", "one\n");
    folder.write("notes/b.txt", "");
    let commit = client.json("git_commit", json!({ "message": "First", "paths": ["a.txt"] }));
    assert_eq!(commit["commit"], git(&folder, &["rev-parse", "HEAD"]));
    assert_contains(client.text("git_show", json!({})), "+one");

    folder.write("a.txt", "two\n".repeat(100_000));
    let patch = client.text("git_diff", json!({ "paths": ["a.txt"] }));
    assert!(patch.len() < 50_000 && patch.contains("-one\n+two\n"));
    assert_contains(patch, "bytes were cut here");
    assert_eq!(client.text("git_diff", json!({ "staged": true })), "");

    for pattern in [":(top)notes", "notes/b.*", "--all"] {
        assert_eq!(client.json("git_status", json!({ "paths": [pattern] })), json!([]));
    }
    let (key, written) = (outside.path("key"), outside.path("written"));
    folder.write("--", "");
    for tool in ["git_log", "git_diff", "git_show"] {
        client.fails(
            tool,
            json!({ "revision": format!("--output={}", written.display()) }),
            "-32602",
        );
        client.fails(tool, json!({ "revision": key }), "no revision");
        client.fails(tool, json!({ "paths": ["out/key"] }), "-32602");
    }
    assert!(!written.exists());
}

#[test]
#[ignore = "needs ripgrep"]
fn ripgrep_works_and_keeps_to_its_folder() {
    let folder = Folder::new();
    let (outside, mut client) = (outside(&folder), Client::new("ripgrep", &folder));
    assert!(client.writing_tools().is_empty());
    folder.write("src/a.rs", "fn main() {}\n// --pre=sh\n");
    folder.write("--follow", "FN\n");
    folder.write("long.txt", "many\n".repeat(100_000));
    let mut search = |arguments| client.text("rg_search", arguments);
    assert_eq!(search(json!({ "pattern": "^fn", "types": ["rust"] })), "src/a.rs:1:fn main() {}");
    assert_eq!(search(json!({ "pattern": "--pre=sh" })), "src/a.rs:2:// --pre=sh");
    let found = search(json!({ "pattern": "fn", "ignore_case": true, "paths": ["--follow"] }));
    assert_eq!(found, format!("{}:1:FN", folder.path("--follow").display()));
    assert_eq!(search(json!({ "pattern": "private", "globs": ["**"], "hidden": true })), "");
    assert_contains(search(json!({ "pattern": "many" })), "bytes were cut here");
    assert_eq!(client.json("rg_files", json!({ "globs": ["*.rs"] })), json!(["src/a.rs"]));

    client.fails("rg_search", json!({ "pattern": "(" }), "unclosed group");
    for path in [json!("out"), json!(".."), json!(outside.path("key"))] {
        client.fails("rg_search", json!({ "pattern": "private", "paths": [path] }), "-32602");
    }
}

#[test]
#[ignore = "needs sqlite3"]
fn sqlite_answers_queries_and_touches_no_other_file() {
    let folder = Folder::new();
    let (outside, mut client) = (outside(&folder), Client::new("sqlite", &folder));
    let made = "CREATE TABLE pets(name, legs)";
    let rows = format!("{made}; insert into pets values ('é;', 4), ('hen', 2)");
    install::run(Command::new("sqlite3").arg(folder.path("a.db")).arg(rows)).unwrap();
    let before = std::fs::read(folder.path("a.db")).unwrap();
    assert!(client.writing_tools().is_empty());
    let schema = client.json("sqlite_schema", json!({ "database": "a.db" }));
    assert_eq!(schema, json!([{ "type": "table", "name": "pets", "sql": made }]));
    let query = |sql: &str| json!({ "database": "a.db", "sql": sql });
    let found = client.json("sqlite_query", query("\nSELECT * from pets where legs > 2;\n"));
    assert_eq!(found, json!([{ "name": "é;", "legs": 4 }]));
    assert_eq!(client.json("sqlite_query", query("select 1 where 0")), json!([]));

    let many = "with n(i) as (select 1 union all select i + 1 from n limit 9000) select i from n";
    for (sql, why) in [
        (many, "narrow the call"),
        ("select * from absent", "no such table"),
        (".shell touch out/new", "-32602"),
        ("-cmd", "-32602"),
        ("select 1\n.shell touch out/new", "syntax error"),
        ("select 1; attach 'out/new' as b", "-32602"),
        ("vacuum into 'out/new'", "-32602"),
        ("select readfile('out/key')", "safe mode"),
        ("select writefile('out/new', 'x')", "safe mode"),
        ("select load_extension('out/key')", "safe mode"),
        ("select data from main.\"FsDir\"('out')", "-32602"),
        ("select * from zipfile('out/key')", "-32602"),
        ("select sha3_query('select 1')", "-32602"),
        ("with x as (select 1) delete from pets", "readonly"),
    ] {
        client.fails("sqlite_query", query(sql), why);
    }
    client.fails("sqlite_schema", json!({ "database": "out/key" }), "-32602");
    client.fails("sqlite_schema", json!({ "database": "file:out/new?mode=rwc" }), "unable to open");
    assert!(!outside.path("new").exists());
    assert_eq!(std::fs::read(folder.path("a.db")).unwrap(), before);
}

#[test]
#[ignore = "needs ImageMagick"]
fn imagemagick_shows_and_converts_pictures_and_opens_no_other_file() {
    let folder = Folder::new();
    let (outside, mut client) = (outside(&folder), Client::new("imagemagick", &folder));
    for path in [folder.path("-a é.PNG"), outside.path("b.png")] {
        install::run(Command::new("convert").args(["-size", "40x20", "xc:red"]).arg(path)).unwrap();
    }
    assert_eq!(client.writing_tools(), ["image_convert"]);
    let turned = json!({ "file": "-a é.PNG", "degrees": -90, "size": 10 });
    let Content::Image { data, mime } = client.content("image_view", turned) else { panic!() };
    // A PNG's header holds its width and then its height.
    assert_eq!((&*mime, &data.0[16..24]), ("image/png", &[0, 0, 0, 5, 0, 0, 0, 10][..]));
    let saved =
        client.json("image_convert", json!({ "file": "-a é.PNG", "output": "c.jpg", "size": 80 }));
    assert_eq!(saved, json!({ "format": "JPEG", "width": 80, "height": 40 }));

    symlink(outside.path("b.png"), folder.path("link.png")).unwrap();
    for name in
        ["out/b.png", "link.png", "link.png[0]", "l*.png", "png:out/b.png", "%d.png", "a.svg"]
    {
        client.fails("image_view", json!({ "file": name }), "-32602");
        client.fails("image_convert", json!({ "file": "c.jpg", "output": name }), "-32602");
    }
    folder.write("list.png", "out/b.png");
    client.fails("image_view", json!({ "file": "@list.png" }), "unable to open");
    folder.write(
        "vector.png",
        "<?xml version='1.0'?><svg width='9' height='9'><image href='out/b.png'/></svg>",
    );
    client.fails("image_view", json!({ "file": "vector.png" }), "improper image header");
}

#[test]
fn cargo_checks_a_package_and_takes_no_value_for_an_option() {
    let folder = package("#[cfg(feature = \"broken\")]\npub const N: u8 = \"one\";\n");
    let mut client = Client::new("cargo", &folder);
    let checked = client.json("cargo_check", json!({ "features": ["broken"] }));
    assert_eq!(checked["diagnostics"][0]["code"], "E0308");
    client.fails("cargo_check", json!({ "package": ["--version"] }), "--version");
}
