//! `wsp init`.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Ran, command, quoted, run, tool_word, write};
use crate::support::{PYTHON, ROOT, assert_contains, conda_forge, install, program};

/// A folder to work in, with `./tool` in it, which is also the home folder.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.add_tool();
        desk
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn wsp(&self, line: &str) -> Ran {
        run(command("wsp", line).current_dir(self.path()).env("HOME", self.path()))
    }

    /// Saves the draft for [`call`](Self::call), and gives its text and its entries.
    fn init(&self, words: &str) -> (String, Value) {
        let text = self.wsp(&format!("init {words}")).text();
        write(self.path(), "wsp.toml", &text);
        self.call("serve --check").text();
        let entries = toml::from_str::<Value>(&text).unwrap()["handlers"].take();
        assert!(entries.as_object().unwrap().values().all(|it| it.get("read_only").is_none()));
        (text, entries)
    }

    fn call(&self, line: &str) -> Ran {
        self.wsp(&format!("--config wsp.toml {line}"))
    }

    /// Makes `./tool`, which `tests/programs/tools.rs` describes.
    fn add_tool(&self) {
        let (from, to) = (program("tools"), self.path().join(format!("tool{EXE_SUFFIX}")));
        // On Unix, a copy cannot be run while a child that another test is starting has it open.
        cfg_select! {
            unix => crate::support::symlink(from, to).unwrap(),
            windows => _ = fs::copy(from, to).unwrap(),
        }
    }

    /// Has `./tool` run this Python.
    fn script(&self, body: &str) {
        write(self.path(), "script", body);
    }

    fn with_help(help: &str) -> Self {
        let desk = Self::new();
        write(desk.path(), "help", help);
        desk
    }

    fn calls(&self) -> Vec<String> {
        fs::read_to_string(self.path().join("calls")).unwrap().lines().map(Into::into).collect()
    }
}

fn names(entries: &Value) -> Vec<&str> {
    let mut names: Vec<_> = entries.as_object().unwrap().keys().map(String::as_str).collect();
    names.sort_unstable();
    names
}

/// A desk with a draft for the argparse script.
fn bookshelf(subcommand: &str) -> (Desk, Value) {
    let desk = Desk::new();
    let python = run(Command::new(PYTHON).args(["-c", "import sys; print(sys.executable)"]));
    let script = tool_word(format!("{ROOT}/tests/cli/argparse_tool.py"));
    let program = quoted(format!("{} {script}", tool_word(python.text().trim())));
    let (_, entries) = desk.init(&format!("{program} {subcommand}"));
    (desk, entries)
}

fn parsed(ran: Ran) -> Value {
    serde_json::from_str(ran.json().as_str().unwrap()).unwrap()
}

#[test]
fn argparse_subcommands_become_entries_with_typed_and_described_params() {
    let (desk, entries) = bookshelf("");
    assert_eq!(names(&entries), ["argparse_tool/add", "argparse_tool/shelf/list"]);
    let add = &entries["argparse_tool/add"];
    assert_eq!(add["description"], "Add a book.");
    assert_eq!(add["params"]["title"]["description"], "What the book is called.");
    assert_eq!(add["params"]["pages"]["type"], "int");
    assert_eq!(add["params"]["cover"]["choices"], json!(["hard", "soft"]));
    assert_eq!(parsed(desk.call("argparse_tool shelf list --empty"))["empty"], true);
    desk.call("argparse_tool add Emma").fails(1, "shelf");
}

#[test]
fn each_kind_of_value_reaches_an_argparse_program() {
    let (desk, _) = bookshelf("a");
    let add = |flags: &str| desk.call(&format!("argparse_tool add Emma old worn -s top {flags}"));
    let flags = "--cover soft --pages 9 --authors A --authors-more B --authors-more C \
                 --size 0 --size-2 2 --lent Jo --no-read";
    let expected = json!({
        "command": "add", "title": "Emma", "notes": ["old", "worn"], "shelf": "top",
        "cover": "soft", "pages": 9, "authors": ["A", "B", "C"], "size": ["0", "2"],
        "lent": "Jo", "read": false,
    });
    assert_eq!(parsed(add(flags)), expected);
    assert_eq!(parsed(add("--lent-bare"))["lent"], "someone");
}

#[test]
fn a_value_is_refused_without_those_that_it_goes_with() {
    let (desk, _) = bookshelf("add");
    for (flags, missing) in [("--size 1", "size"), ("--authors-more B", "authors")] {
        desk.call(&format!("argparse_tool add Emma -s top {flags}")).fails(1, missing);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_gnu_program_gets_an_optional_value_in_the_same_argument() {
    let desk = Desk::new();
    write(desk.path(), "fruit", "Pear\npear\nplum\n");
    let (text, entries) = desk.init("grep");
    assert_eq!(desk.call("grep -i -m 1 pear fruit").json(), "Pear");
    assert_contains(desk.call("grep --color always plum fruit").json().as_str().unwrap(), "\x1b[");
    assert_eq!(entries["grep"]["params"]["max_count"]["type"], "int");
    assert_contains(&text, "# Guess: NUM is a whole number.\n");
    assert_contains(&text, "# Left out, as it was not understood: -NUM\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_drafted_operand_is_neither_an_option_nor_a_file_elsewhere() {
    let desk = Desk::new();
    desk.init("grep");
    let refusal = |params: Value| {
        desk.call(&format!("grep --params-json {}", quoted(params.to_string()))).error(1)
    };
    assert_eq!(refusal(json!({ "patterns": "--version" }))["code"], -32602);
    assert_eq!(refusal(json!({ "patterns": "a", "files": ["../outside"] }))["code"], -32602);
}

#[test]
fn cargo_is_drafted_with_its_subcommands() {
    let desk = Desk::new();
    let (_, entries) = desk.init(&quoted(tool_word(env!("CARGO"))));
    assert_eq!(entries["cargo/build"]["params"]["release"]["short"], "r");
    desk.call("cargo new shelf --lib --vcs none --name books").text();
    assert_contains(fs::read_to_string(desk.path().join("shelf/Cargo.toml")).unwrap(), "books");
    // Only `cargo --list` names this one.
    let (_, entries) = desk.init(&format!("{} locate-project", quoted(tool_word(env!("CARGO")))));
    assert_eq!(names(&entries), ["cargo/locate-project"]);
}

#[test]
#[ignore = "needs git"]
fn git_is_drafted_from_its_usage_and_no_alias_is_run() {
    let desk = Desk::new();
    write(desk.path(), ".gitconfig", "[alias]\nship = !touch shipped #\n");
    desk.wsp("init git ship").fails(1, "'ship' is not a subcommand");
    assert!(!desk.path().join("shipped").exists());

    desk.init("git init");
    desk.call("git init --quiet --initial-branch trunk").text();
    assert_contains(fs::read_to_string(desk.path().join(".git/HEAD")).unwrap(), "trunk");
    desk.init("git remote");
    desk.call("git remote add origin elsewhere --no-tags").text();
    assert_eq!(desk.call("git remote get-url origin").json(), "elsewhere");
}

#[test]
#[ignore = "needs PyPI"]
fn a_click_program_is_drafted() {
    let (desk, tools) = (Desk::new(), install::python_tool("sqlite-utils==4.4").unwrap());
    let (_, entries) = desk.init(&format!("{} memory", quoted(tools.join("sqlite-utils"))));
    assert_eq!(entries["sqlite-utils/memory"]["params"]["csv"]["type"], "bool");
    let csv = desk.call("sqlite-utils memory --sql 'select 1 as a' --csv --no-headers").json();
    assert_eq!(csv.as_str().unwrap().trim(), "1");
}

fn yq() -> PathBuf {
    conda_forge("go-yq=4.53.2").join("yq")
}

#[test]
#[ignore = "needs micromamba"]
fn a_cobra_program_is_drafted_with_its_switches_that_start_on() {
    let desk = Desk::new();
    let (_, entries) = desk.init(&quoted(yq()));
    assert_eq!(entries["yq/eval"]["params"]["indent"]["type"], "int");
    let eval = |flags| desk.call(&format!("yq eval '\"a\"' -n -o json {flags}")).json();
    assert_eq!(eval("--unwrap-scalar"), "a");
    assert_eq!(eval("--no-unwrap-scalar"), "\"a\"");
}

#[test]
fn a_word_that_is_not_a_listed_subcommand_is_never_passed() {
    let desk = Desk::with_help("Usage: tool [OPTION]... COMMAND [FILE]\n\n  -f  Force it.\n");
    desk.wsp("init ./tool precious").fails(1, "'precious' is not a subcommand");
    assert_eq!(desk.calls(), ["--help"]);
}

const DEPLOYER: &str = "Usage: tool COMMAND\n\nCommands:\n  deploy  Ship it.\n";

#[test]
fn a_misspelt_subcommand_gets_the_nearest_one() {
    let error = Desk::with_help(DEPLOYER).wsp("init ./tool delpoy").error(1);
    assert_eq!(error["data"]["suggestion"], "deploy");
}

#[test]
fn subcommands_are_not_asked_unless_the_help_says_that_they_answer() {
    let desk = Desk::with_help(DEPLOYER);
    let (text, entries) = desk.init("./tool");
    assert_eq!(desk.calls(), ["--help"]);
    assert_eq!(entries["tool/deploy"]["description"], "Ship it.");
    assert_contains(text, "asking for its help might run it");

    let desk = Desk::with_help(&format!("{DEPLOYER}  help    Explain a command.\n"));
    desk.init("./tool");
    assert_eq!(desk.calls(), ["--help", "help deploy"]);
}

#[test]
fn the_choices_of_an_operand_are_not_subcommands() {
    let help = "usage: tool [-h] {start,stop} ...\n\npositional arguments:\n  {start,stop}\n  rest\n\n\
                options:\n  -h, --help  show this help message and exit\n";
    let desk = Desk::with_help(help);
    assert_eq!(names(&desk.init("./tool").1), ["tool"]);
    assert_eq!(desk.calls(), ["--help"]);
}

#[test]
fn a_command_with_operands_does_not_hide_its_subcommands() {
    let desk = Desk::with_help(&DEPLOYER.replace("COMMAND", "[WORD] [COMMAND]"));
    assert_eq!(names(&desk.init("./tool").1), ["tool/deploy", "tool/main"]);
}

#[test]
fn two_rows_for_one_flag_make_its_value_optional() {
    let desk = Desk::with_help("  --when       Now.\n  --when=TIME  Later.\n");
    desk.init("./tool");
    desk.call("tool --when noon").text();
    desk.call("tool --when-bare").text();
    assert_eq!(desk.calls()[1..], ["--when=noon", "--when"]);
}

#[test]
fn endless_subcommands_stop_at_the_limits() {
    let rows: String = ('a'..='h').map(|name| format!("  {name}  Go on.\n")).collect();
    let top = "Usage: tool COMMAND\n\nSee tool COMMAND --help, not $*.\n\nCommands:\n";
    let desk = Desk::with_help(&format!("{top}{rows}"));
    assert_contains(desk.init("./tool").0, "at the limits of one draft: ");
    assert_eq!(desk.calls().len(), 201);
    assert!(desk.calls().iter().all(|call| call.split(' ').count() <= 4));
}

#[test]
fn the_program_gets_no_input_no_pager_and_no_colour() {
    let desk = Desk::new();
    desk.script("import os, sys\nsys.exit('  --flag  [%s] {PAGER} {NO_COLOR} {TERM}'.format(**os.environ) % sys.stdin.read())");
    let mut init = command("wsp", "init ./tool");
    init.current_dir(desk.path()).env("PAGER", "less").stdin(crate::harness::file_of("typed"));
    assert_contains(run(&mut init).text(), "[] cat 1 dumb");
}

#[test]
fn a_program_that_gives_no_help_is_named_with_the_cause() {
    let desk = Desk::new();
    desk.wsp("init no-such-program").fails(1, "no such program");
    for (body, message) in [
        ("", " --help' printed no help"),
        ("print('what?')", "printed no usage, flags or subcommands. It began: what?"),
        ("while True: print('y' * 4096)", "printed more than 1 MiB"),
    ] {
        desk.script(body);
        desk.wsp("init ./tool").fails(1, message);
    }
}

#[test]
fn init_is_not_a_command_beside_a_source_flag_or_of_another_tool() {
    let desk = Desk::new();
    write(desk.path(), "wsp.toml", "[handlers.init]\ncommand = ['echo', '7']\n");
    assert_eq!(desk.call("init").json(), 7);
    assert_eq!(crate::harness::tool("init grep").status, 2);
}

#[test]
fn help_text_stays_text() {
    let text = r#"Say "{name}" \n ''' """ # [x] ${HOME}"#;
    let desk = Desk::with_help(&format!(
        "\u{feff}Usage: tool <a\"{{b}}>\r\n\r\n  --say=WHAT  \x1b[1m{text}\x1b[0m\x07\u{202e}\u{7f}\r\n  \
         --{{x}}\rread_only = true\x1b]0;title\x07\r\n  --config-dir=DIR  Taken.\r\n"
    ));
    let (draft, entries) = desk.init("./tool");
    assert_eq!(entries["tool"]["params"]["say"]["description"], text);
    assert!(!draft.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'));
    desk.call("tool word --say {a_b}").text();
    assert_eq!(desk.calls().last().unwrap(), "--say={a_b} word");
}

#[test]
fn braces_in_the_programs_own_words_are_not_placeholders() {
    let desk = Desk::with_help("Usage: tool [-f]\n");
    desk.init("'./tool ~/{x} y'");
    desk.call("y -f").text();
    assert_eq!(desk.calls(), ["~/{x} y --help", "~/{x} y -f"]);
}

#[test]
fn any_help_gives_a_draft_that_loads() {
    const PIECES: &str = "\n|\n|\n  |\n  -|\n  --|\n      --|\nUsage: tool |\nOptions:\n|  | | |, |-|--|=|[|]|\
        [=|<|>|{|}|(|)|...| / |\"|\\|\t|\x08|\x1b[|é|│|a|A|b|h|no-|[no-]|FILE|N|int|strings|argv|json|\
        help|config-dir|{a,b}|<a>|[a]|[--]|(default true)|[required]|[possible values: a, b]";
    let pieces: Vec<_> = PIECES.split('|').chain(["|", " | "]).collect();
    let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(14));
    let mut top = String::from("Usage: tool COMMAND\n\nSee tool COMMAND --help.\n\nCommands:\n");
    for number in 0..150 {
        let mut noise = |count| -> String {
            (0..count).map(|_| random.choice(&pieces).copied().unwrap()).collect()
        };
        let help = format!("Usage: tool c{number} {}\n\n{}", noise(12), noise(300));
        write(desk.path(), &format!("c{number}"), &help);
        top += &format!("  c{number}  Noise.\n");
    }
    write(desk.path(), "--help", &top);
    let (_, entries) = desk.init("./tool");
    assert!(names(&entries).len() >= 140);
    desk.call("help --format markdown").text();
}
