//! What is reported about a wrong file.

use wsp_core::Config;

use crate::{Folder, assert_contains, registry, report};

#[test]
fn a_mistake_shows_its_place_its_line_and_a_near_name() {
    let expected = "\
error: unknown key 'reslut'
 --> test.toml:3:1
  |
3 | reslut = 'lines'
  | ^^^^^^
  |
  = help: did you mean 'result'?";
    assert_eq!(report("[handlers.it]\ncommand = ['ls']\nreslut = 'lines'\n"), expected);
}

#[test]
fn each_mistake_in_an_entry_gives_one_error() {
    for (keys, message) in [
        ("", "needs 'command', 'import' or 'steps'"),
        ("comand = ['ls']", "did you mean 'command'?"),
        ("command = 'ls -l'", "expected an array, found a string"),
        ("command = []", "must begin with a program's name"),
        ("command = [['{a}']]", "must begin with a program's name"),
        ("command = ['ls', 3]", "expected a string, found 3"),
        ("command = ['ls']\nimport = 'a.b'", "'import' does not go with 'command'"),
        ("command = ['ls']\nresult = 'line'", "did you mean 'lines'?"),
        ("command = ['ls']\nresult = 'template'", "'template' is missing"),
        ("command = ['ls']\ntemplate = {}", "goes only with result = \"template\""),
        (
            "command = ['ls']\nresult = 'template'\ntemplate.a = 2020-01-01",
            "a date or time without quotes",
        ),
        ("command = ['find', '-exec', '{}']", "for a brace, write {{ or }}"),
        ("command = ['ls', '{nmae}']\nparams.name = {}", "did you mean 'name'?"),
        ("command = ['ls', '{a.b}']", "names no param or earlier step"),
        ("command = ['ls', '{a}']\nparams.a.type = 'bool'", "{ if = \"name\""),
        ("command = ['ls', 'x{a}']\nparams.a.type = 'list'", "must be a whole argument"),
        (
            "command = ['ls', '{a}']\nparams.a.required = false",
            "optional, but is always needed here",
        ),
        ("command = ['ls', ['-l']]", "needs a placeholder"),
        (
            "command = ['ls', ['{a}{b}']]\nparams = { a.type = 'list', b.type = 'list' }",
            "only one list",
        ),
        ("command = ['ls', { if = 'a', args = [] }]\nparams.a = {}", "take a bool"),
        ("command = ['ls', { if = '{a}', args = [] }]", "without braces"),
        ("command = ['ls', { args = [] }]", "one of 'if', 'unless' and 'each'"),
        (
            "command = ['ls', { if = 'a', args = [] }]\nparams.a.type = 'boolean'",
            "is not one of str, int",
        ),
        ("command = ['ls']\nparams.a = { type = 'int', default = '1' }", "must be of type int"),
        ("command = ['ls']\nparams.a = { type = 'int', min = 2, max = 1 }", "is more than 'max'"),
        ("command = ['ls']\nparams.a = { min = -1 }", "is a length"),
        ("command = ['ls']\nparams.a = { type = 'int', pattern = 'x' }", "does not apply"),
        ("command = ['ls']\nparams.a = { required = true, default = 'x' }", "is never used"),
        ("command = ['ls']\nparams.config_dir = {}", "cannot name a param"),
        ("command = ['ls']\nenv = { 'A=B' = 'c' }", "cannot name a variable"),
        ("command = ['ls']\nenv = ['A=b']", "env = { NAME = \"value\" }"),
        ("command = ['ls']\nerrors = [{ code = 1 }]", "needs 'match', 'exit_code' or both"),
        ("command = ['ls']\nparams.name = {}\ntransform = '$params.nmae'", "did you mean 'name'?"),
        ("command = ['ls']\nerrors = [{ exit_code = [] }]", "at least one status"),
        ("import = 'a.b'\nparams.name = {}\ntransform = '$params.nmae'", "did you mean 'name'?"),
        ("import = 'a.b'\nresult = 'text'", "does not go with 'import'"),
        ("steps = []", "at least one step"),
        ("steps = [{ as = 'a' }]", "a step needs"),
        ("steps = [{ call = 'a', stdin = '' }]", "goes only with 'command'"),
        ("steps = [{ command = ['ls'], with = {} }]", "goes only with 'call'"),
        ("steps = [{ command = ['ls'] }]\nresult = 'text'", "belongs on a step"),
        (
            "steps = [{ command = ['ls', '{b}'] }, { command = ['ls'], as = 'b' }]",
            "'b' has not run yet",
        ),
        (
            "steps = [{ transform = '$b' }, { command = ['ls'], as = 'b' }]",
            "undefined variable '$b'",
        ),
        (
            "steps = [{ transform = '.', as = 'a' }, { transform = '.', as = 'a' }]",
            "the name 'a' is taken",
        ),
        ("steps = [{ transform = '.', as = 'a-b' }]", "cannot name a step"),
        ("steps = [{ call = 'it' }]", "a cycle"),
        ("steps = [{ call = 'b' }]\n[handlers.b]\nsteps = [{ call = 'it' }]", "a cycle"),
    ] {
        let report = report(&format!("[handlers.it]\n{keys}"));
        assert_contains(&report, message);
        assert_eq!(report.matches("error: ").count(), 1, "{report}");
    }
}

#[test]
fn reserved_and_misspelt_method_names_are_refused() {
    for name in ["initialize", "shutdown", "exit", "rpc.discover", "$/x"] {
        assert_contains(report(&format!("handlers.'{name}'.command = ['ls']")), "is reserved");
    }
    assert_contains(
        report("handlers.'environment/lst'.command = ['ls']"),
        "did you mean 'environment/list'?",
    );
    assert_contains(
        report("handlers.'environment/get'.command = ['ls', '{name}']"),
        "names no param",
    );
    assert_contains(
        report("handlers.'environment/get' = { command = ['ls'], params.id.max = 999 }"),
        "fixed by WSP",
    );
    assert_contains(report("[handler.a]\ncommand = ['ls']"), "did you mean 'handlers'?");
    assert_contains(
        report("[handlers.git.log]\ncommand = ['ls']"),
        "a name with a dot needs quotes",
    );
    assert_contains(report(""), "no 'handlers' table");
}

#[test]
fn the_check_finds_what_loading_leaves() {
    for (keys, message) in [
        ("command = ['ls']\ntransform = 'map(lenght)'", "did you mean 'length'?"),
        ("command = ['ls']\ntransform = 'map(.a'", "expected closing parenthesis"),
        ("command = ['ls']\ntransform = ''", "syntax error"),
        ("command = ['ls']\ntransform = 'map(test(\"(\"))'", "test.toml:3:23"),
        ("command = ['ls']\nerrors = [{ match = '(' }]", "'(' is not a valid pattern"),
        ("command = ['ls']\nparams.a.pattern = '['", "test.toml:3:20"),
        (
            "command = ['ls']\nparams.a = { type = 'int', min = 1, default = 0 }",
            "breaks its own rules",
        ),
        ("command = ['ls -l']", "no shell splits it"),
        ("steps = [{ call = 'scale', with.nubmers = [] }]", "did you mean 'numbers'?"),
        ("steps = [{ call = 'scale' }]", "needs the param 'numbers'"),
    ] {
        let error = registry(&format!("[handlers.it]\n{keys}")).check_method("it").unwrap_err();
        assert_contains(error.message(), message);
    }
}

#[test]
fn every_syntax_error_is_reported_with_its_line() {
    let report =
        report("[handlers.a]\ncommand = [ls]\n\n[handlers.b]\nresult = 'x'\nresult = 'y'\n");
    assert_contains(&report, "test.toml:2:12");
    assert_contains(&report, "test.toml:6:1");
}

#[test]
fn json_mistakes_have_places_too() {
    let report = |json| Config::from_json("test.json", json).unwrap_err().to_string();
    let both = report("{\"handlers\": {\"é\": {\n  \"command\": [\"{x\"],\n  \"command\": []}}}");
    assert_contains(&both, "test.json:2:16");
    assert_contains(&both, "duplicate key\n --> test.json:3:3");
    assert_contains(report("{\"handlers\": {},\n}"), "test.json:2:1");
    assert_contains(report(&"[".repeat(100_000)), "nested deeper");
}

#[test]
fn serve_check_reports_every_kind_of_mistake_at_once_and_runs_nothing() {
    let folder = Folder::new();
    folder.write(
        "wsp.toml",
        "\
handlers.fine = { command = ['touch', 'ran'] }
handlers.key = { command = ['ls'], timeuot = 3 }
handlers.filter = { command = ['ls'], transform = '.[' }
handlers.regex = { command = ['ls'], errors = [{ match = '(' }] }
handlers.program = { command = ['wsp-test-no-such-program'] }
handlers.module = { import = 'wsp_test_no_such_module.f' }
handlers.step = { steps = [{ call = 'fien' }] }
",
    );
    let output = folder.wsp().args(["serve", "--check", "--config", "wsp.toml"]).output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b""[..]));
    let stderr = String::from_utf8(output.stderr).unwrap();
    let lines: String = stderr.split("wsp.toml:").skip(1).map(|rest| &rest[..1]).collect();
    assert_eq!(lines, "234567", "{stderr}");
    assert!(!folder.path("ran").exists());
}

#[test]
fn a_report_holds_no_terminal_escape_from_the_file() {
    let report = Config::from_json("test.json", "{\"\\u001b[2J\": 1}").unwrap_err().to_string();
    assert!(!report.contains('\x1b'), "{report:?}");
}

#[test]
fn past_a_thousand_mistakes_the_rest_are_counted() {
    let file: String = (0..1002).map(|n| format!("handlers.m{n}.command = 1\n")).collect();
    let report = report(&file);
    assert_contains(&report, "test.toml:1000:");
    assert!(report.ends_with("\n\nand 2 more"));
}

#[test]
fn a_misspelt_back_end_method_is_a_mistake_and_a_helper_is_not() {
    let entry = |name: &str| format!("[handlers.'backend/{name}']\ncommand = ['true']");
    assert_contains(report(&entry("delet")), "did you mean 'backend/delete'?");
    assert!(crate::registry(&entry("root")).method("backend/root").is_some());
}
