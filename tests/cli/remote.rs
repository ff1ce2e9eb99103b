//! `wsp --tool`.

use std::env::consts::EXE_SUFFIX;

use serde_json::json;

use crate::harness::{Ran, bare_server, command, file_of, quoted, run, tool, tool_flag, tool_word};
use crate::support::{assert_contains, program};

fn through_tool(line: &str) -> std::process::Command {
    command("wsp", &format!("{} {line}", tool_flag()))
}

fn through_bare(fault: &str, line: &str) -> Ran {
    let server = quoted(bare_server(fault).map(tool_word).join(" "));
    run(&mut command("wsp", &format!("--tool {server} {line}")))
}

#[test]
fn a_remote_call_ends_as_a_local_one_does() {
    for line in [
        "greet --name Ada --times 2",
        "echo --env B=x=y --offset -1 -- a environment/list",
        "report",
        "greet --times 11",
        "greet --nmae Ada",
        "gret",
        "fail",
        "--raw canned --status 3",
        "help --format json",
    ] {
        let (remote, local) = (run(&mut through_tool(line)), tool(line));
        assert_eq!(
            (remote.status, remote.stdout, remote.stderr),
            (local.status, local.stdout, local.stderr),
            "{line}"
        );
    }
}

#[test]
fn help_comes_from_the_server() {
    let page = run(&mut through_tool("help echo")).text();
    let params = |page: &str| page.split_once("Options:").unwrap().1.to_owned();
    assert_eq!(params(&page), params(&tool("help echo").text()));
    assert_contains(page.replace('\n', " ").replace('"', "'"), "wsp --tool '");
}

#[test]
fn a_server_without_list_methods_has_wsps_flags() {
    let created = through_bare("none", "environment/create --name a --python-version 3.10");
    assert_eq!(created.json(), json!({"name": "a", "python_version": "3.10"}));
    assert_eq!(through_bare("none", r#"extra --params-json '{"a":1}'"#).json(), json!({"a": 1}));
    through_bare("none", "environment/get --id a").fails(2, "Unknown method");
    through_bare("none", "shutdown").fails(2, "Unknown method");
}

#[test]
fn the_command_needs_no_quotes_before_one_of_wsps_methods() {
    let server = bare_server("none").map(quoted).join(" ");
    for rest in
        ["environment/create --name a", r#"--params-json '{"name":"a"}' environment/create"#]
    {
        let ran = run(&mut command("wsp", &format!("--tool {server} {rest}")));
        assert_eq!(ran.json(), json!({"name": "a"}));
    }
    let unquoted = format!("--tool {} serve greet", quoted(program("cli_tool")));
    run(&mut command("wsp", &unquoted)).fails(2, "put all of --tool's command in quotes");
}

#[test]
fn a_server_that_cannot_start_is_explained() {
    let wsp = |line| run(&mut command("wsp", line));
    assert_eq!(wsp("--tool no-such-program help").error(1)["data"]["reason"], "spawn-failed");
    wsp("--tool \"a 'b\" help").fails(1, "quotes are closed");
    let error = through_bare("flood-and-die", "help").error(1);
    assert_contains(error["data"]["stderr"].as_str().unwrap(), "the end");
}

#[test]
fn serve_offers_the_remote_methods_again() {
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "greet", "params": {"name": "Ada"}});
    let mut bridge = through_tool("serve --lines --only greet");
    let reply = run(bridge.stdin(file_of(request.to_string() + "\n"))).json();
    assert_eq!(reply["result"], "Hello, Ada! ");
}

#[test]
fn the_stock_server_answers_the_unquoted_form() {
    let store = tempfile::tempdir().unwrap();
    let call = |rest: &str| {
        let line = format!("--tool {} serve {rest}", quoted(program("wsp")));
        run(command("wsp", &line).env("WSP_STATE_DIR", store.path()))
    };
    assert_eq!(call("environment/list").json(), json!([]));
    assert_eq!(call("environment/get --id absent").error(1)["code"], -31001);
}

#[test]
fn a_tool_named_without_serve_is_told_to_add_it() {
    let line = format!("--tool {} greet", quoted(program("cli_tool")));
    assert_contains(run(&mut command("wsp", &line)).stderr, &format!("cli_tool{EXE_SUFFIX} serve"));
}

#[test]
fn no_result_shape_is_promised_for_a_server_without_list_methods() {
    let method = through_bare("none", "help environment/list --format json").json();
    assert_eq!((&method["name"], method.get("output_schema")), (&json!("environment/list"), None));
}
