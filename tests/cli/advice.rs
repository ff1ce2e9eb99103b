//! What a command line that is nearly right is told.

use wsp_core::register;

use crate::harness::tool;

#[test]
fn a_stray_word_is_told_where_it_belongs() {
    tool("greet Ada").fails(2, "its own flag, such as --name");
    tool("greet --name Ada Lovelace").fails(2, "needs quotes");
    tool("wait --silent false").fails(2, "its opposite is --no-silent");
    tool("echo --tags a b").fails(2, "repeat --tags");
    tool("run python -V").fails(2, "put '--' before");
}

#[test]
fn a_nested_field_is_shown_as_json() {
    for flag in ["--origin.x 1", "--origin-x 1", "--x 1"] {
        tool(&format!("echo {flag}")).fails(2, r#"--origin '{"x": ...}'"#);
    }
    tool("echo --origin x=1").fails(1, r#"write --origin '{"x": ...}'"#);
}

#[test]
fn a_misplaced_flag_is_told_its_place() {
    tool("--mcp serve").fails(2, "'--mcp'; put it after 'serve'");
    tool("greet --jsno").fails(2, "Unknown flag: '--jsno'");
    tool("greet --adapter uv").fails(2, "Unknown flag");
}

#[test]
fn a_method_named_in_parts_is_suggested() {
    for line in ["db clash", "clash --id 1", "db-clash"] {
        assert_eq!(tool(line).error(2)["data"]["suggestion"], "db:clash", "{line}");
    }
    assert!(tool("db").error(2)["data"].is_null());
}

#[register]
fn unwrapped(name: std::net::SocketAddr) -> std::net::SocketAddr {
    name
}

#[test]
fn unusable_params_are_the_error_and_not_an_unknown_flag() {
    let status = wsp_cli::Cli::new("tool", "1").run_with(["unwrapped", "--name", "Ada"]);
    assert_eq!(status, std::process::ExitCode::from(1));
}

#[test]
fn help_for_a_method_with_unusable_params_is_that_error() {
    let schema = || serde_json::json!({ "type": "object", "propertyNames": { "maxLength": 1 } });
    let method = wsp_core::Method::new("odd", |_, _| Ok(())).with_input_schema(schema);
    let registry = wsp_core::Registry::new().with_methods([method]).unwrap();
    let status = wsp_cli::Cli::new("tool", "1").registry(registry).run_with(["help", "odd"]);
    assert_eq!(status, std::process::ExitCode::from(1));
}
