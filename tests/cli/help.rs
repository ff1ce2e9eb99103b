//! Help as text.

use crate::harness::{command, run, tool, write};
use crate::support::assert_contains;

fn squeezed(line: &str) -> String {
    tool(line).text().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_listing_groups_methods_by_kind() {
    let listing = squeezed("help");
    assert_contains(
        &listing,
        "Commands: canned count_words Count words. crash db:clash draw echo Return the params",
    );
    assert_contains(&listing, "greet Greet someone. noisy");
    assert_contains(&listing, "Composites: dangling report Greet twice. Built in: help");
    assert!(!listing.contains("secret") && !listing.contains("environment/"));
    for line in ["", "--help", "-h"] {
        assert_eq!(squeezed(line), listing);
    }
}

#[test]
fn kind_narrows_the_listing() {
    let listing = squeezed("help --kind composite");
    assert!(listing.contains("report") && !listing.contains("echo"));
    tool("help --kind composit").fails(1, "one of command, composite, workflow, not 'composit'");
}

#[test]
fn a_methods_page_has_its_params_bounds_and_result() {
    let page = "\
Greet someone.

The greeting is in English, and is repeated with a space after each one so that
it can be read aloud.

Usage: cli_tool greet [OPTIONS] --name <STRING>

Options:
      --name <STRING>    Who to greet. [required]
      --times <INTEGER>  How often. [default: 1; 1 to 10]

Global options:
      --json  Print JSON, even on a terminal.
      --text  Print text, even into a pipe.
  -y, --yes   Answer yes when asked to confirm.
  -h, --help  Show help.

Result:
  string

Kind: command, read-only
";
    for line in ["help greet", "greet --help", "greet --times 99 -h", "--help greet"] {
        assert_eq!(tool(line).text(), page);
    }
}

#[test]
fn every_form_of_param_is_described() {
    let page = squeezed("help echo");
    for part in [
        "[OPTIONS] [-- <ARG>...]",
        "--[no-]dry-run",
        "--colour <STRING> The colour of the ink. [choices: red, green,",
        "--env <KEY=STRING> [may be repeated]",
        "--grid <JSON> [list of list of integer]",
        "--pair <JSON> [[integer, string] or null; exactly 2 items]",
        "x: integer Distance from the left edge. [required; 0 to 99]",
        "children: list of object",
    ] {
        assert_contains(&page, part);
    }
}

#[test]
fn a_composites_page_has_its_result_fields_and_steps() {
    let page = squeezed("help report");
    assert_contains(&page, "zebra: integer Comes first.");
    assert_contains(&page, "Steps: 1. greet");
}

#[test]
fn built_in_commands_have_pages() {
    assert_contains(squeezed("serve --help"), "--only <GLOB>");
    assert_eq!(squeezed("help completions"), squeezed("completions -h"));
    assert_eq!(tool("--version").text(), format!("cli_tool {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn piped_help_is_plain_and_fits_80_columns() {
    for line in ["help", "help echo", "help serve", "help fail"] {
        let page = tool(line).text();
        assert!(page.lines().all(|line| line.len() <= 80 && !line.contains('\x1b')), "{page}");
    }
}

#[test]
fn a_reader_that_leaves_is_no_error() {
    for line in ["help", "help --format json", "completions bash", "report"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = run(command("cli_tool", line).stdout(writer));
        assert_eq!((ran.status, &*ran.stderr), (0, ""));
    }
}

#[test]
fn an_enum_shows_its_default_and_what_each_choice_means() {
    assert_contains(
        squeezed("help stationery"),
        r#"[default: "plain-white"; choices: plain-white, glossy] plain-white For letters. glossy For"#,
    );
}

#[test]
fn commands_that_help_suggests_keep_the_source_flag() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "my tools.toml", "[handlers.say]\ncommand = ['echo', '{word}']");
    let help = |topic| {
        let mut help = command("cli_tool", &format!("help {topic} --config 'my tools.toml'"));
        // Windows' shells want double quotes.
        run(help.current_dir(&folder)).text().replace('"', "'")
    };
    assert_contains(
        help("say"),
        "Usage: cli_tool --config 'my tools.toml' say [OPTIONS] --word <STRING>",
    );
    assert_contains(help(""), "See 'cli_tool --config 'my tools.toml' help <COMMAND>'");
}
