//! Output that a model can use: capped, without escapes, as content, and of a known shape.

use serde_json::{Value, json};
use wsp_core::{Content, Limits};

use crate::{assert_contains, call, field, registry, report};

fn text(keys: &str) -> String {
    call(keys, json!({})).unwrap().as_str().unwrap().into()
}

/// The head, the count in the notice, and the tail.
#[track_caller]
fn parts(text: &str) -> (&str, usize, &str) {
    let (head, rest) = text.split_once("[... ").expect(text);
    let notice = " bytes were cut here; narrow the call, or raise max_output ...]\n";
    let (count, tail) = rest.split_once(notice).unwrap();
    (head, count.parse().unwrap(), tail)
}

#[test]
fn long_text_keeps_whole_lines_of_its_head_and_tail_and_says_how_much_is_gone() {
    for last in [100, 5_000, 300_000] {
        let whole = (1..=last).map(|n| n.to_string()).collect::<Vec<_>>().join("\n");
        let keys = format!("command = ['seq', '{last}']\nresult = 'text'\nmax_output = 100");
        let capped = text(&keys);
        let (head, count, tail) = parts(&capped);
        assert!(whole.starts_with(head) && whole.ends_with(&format!("\n{tail}")), "{capped}");
        assert!((80..=100).contains(&(head.len() + tail.len())), "{capped}");
        assert_eq!(head.len() + count + tail.len(), whole.len());
        assert_eq!(text(&format!("{keys}\ntransform = '.'")), capped);
    }
}

#[test]
fn text_of_exactly_the_cap_is_whole() {
    assert_eq!(text("command = ['echo', 'abcde']\nresult = 'text'\nmax_output = '5B'"), "abcde");
}

#[test]
fn no_character_is_split() {
    let entry =
        |cap| format!("command = ['cat']\nstdin = '{{it}}'\nresult = 'text'\nmax_output = {cap}");
    let whole = "é🦀€".repeat(50_000);
    for cap in (8..20).chain(9000..9004) {
        let capped = call(&entry(cap), json!({ "it": whole })).unwrap();
        let (head, count, tail) = parts(capped.as_str().unwrap());
        let head = head.trim_end();
        assert!(whole.starts_with(head) && whole.ends_with(tail));
        assert_eq!(head.len() + count + tail.len(), whole.len());
    }
}

#[test]
fn lines_and_both_streams_of_exec_hold_the_notice() {
    let lines = call("command = ['seq', '99']\nresult = 'lines'\nmax_output = 10", json!({}));
    let notice = "[... 278 bytes were cut here; narrow the call, or raise max_output ...]";
    assert_eq!(lines.unwrap(), json!(["1", "2", notice, "98", "99"]));
    let keys = "command = [SCRIPT, 'lines = [str(n) + chr(10) for n in range(1, 1000)]; out(*lines); err(*lines); sys.exit(3)']\nresult = 'exec'\nmax_output = '1kB'";
    let output = call(keys, json!({})).unwrap();
    assert_eq!(output["exit_code"], 3);
    for stream in ["stdout", "stderr"] {
        assert!(parts(output[stream].as_str().unwrap()).2.ends_with("998\n999\n"));
    }
}

#[test]
fn a_structured_result_is_whole_or_refused_and_a_filter_sees_all_the_output() {
    let keys = "command = ['seq', '1000']\nresult = 'lines'\nmax_output = 100\ntransform = ";
    assert_eq!(call(&format!("{keys}'length'"), json!({})).unwrap(), 1000);
    let error = call(&format!("{keys}'map(tonumber)'"), json!({})).unwrap_err();
    assert_eq!(field(&error, "reason"), "output-too-large");
    assert_contains(error.message(), "narrow the call, or raise max_output");
}

#[test]
fn only_output_that_is_merely_capped_is_exempt_from_the_limit() {
    let mut limits = Limits::default();
    limits.output_bytes = 1000;
    let registry = registry(
        "defaults = { max_output = 100, result = 'text' }
         handlers.capped.command = ['seq', '100000']
         handlers.filtered = { command = ['seq', '100000'], transform = '.' }
         handlers.whole = { command = ['seq', '100000'], max_output = 'none' }",
    )
    .with_limits(limits);
    registry.dispatch("capped", json!({})).unwrap();
    for name in ["filtered", "whole"] {
        assert_contains(registry.dispatch(name, json!({})).unwrap_err().message(), "output-bytes");
    }
}

#[test]
fn a_default_cap_does_not_cut_what_a_step_reads() {
    let registry = registry(
        "defaults = { max_output = 100, result = 'lines' }
         handlers.numbers.command = ['seq', '1000']
         handlers.count.steps = [{ call = 'numbers', transform = 'length' }]",
    );
    assert_eq!(registry.dispatch("count", json!({})).unwrap(), 1000);
}

#[test]
fn an_error_rule_searches_what_was_cut_and_not_the_notice() {
    let run = |pattern: &str| {
        let rule = format!("errors = [{{ match = '{pattern}', code = 7 }}]");
        let keys = format!("command = ['seq', '300000']\nresult = 'text'\nmax_output = 50\n{rule}");
        call(&keys, json!({})).err().map(|error| error.code())
    };
    for found in ["^1$", "^150000$", r"^123456\n123457$", "^300000$"] {
        assert_eq!(run(found), Some(7), "{found}");
    }
    assert_eq!([run("cut"), run("^0")], [None, None]);
}

#[test]
fn escapes_are_stripped_before_anything_reads_the_output_and_nothing_else_is() {
    let keys = "command = ['cat']\nstdin = '{it}'\nstrip_ansi = true\n";
    let strip = |it: &str| call(&format!("{keys}result = 'text'"), json!({ "it": it })).unwrap();
    assert_eq!(strip("\x1b[1;31mred\x1b[m\x1b(B\0é\t\x1b[2K\r\x1b7."), "red\0é\t\r.");
    assert_eq!(strip("\x1b]8;;file:///a\x1b\\link\x1b]8;;\x07 \x1b]0;open\nnext"), "link \nnext");
    assert_eq!(strip(&"\x1b[38;5;1mab".repeat(100_000)), "ab".repeat(100_000));
    assert_eq!(call(keys, json!({ "it": "\x1b[1m[1]\x1b[0m" })).unwrap(), json!([1]));
}

#[test]
fn content_is_the_outputs_own_bytes_under_the_entrys_media_type() {
    let content = |mime: &str| -> Content {
        let registry = registry(&format!(
            r"defaults = {{ strip_ansi = true, max_output = 5, result = 'content' }}
            handlers.it = {{ command = ['printf', '\033[1m\377a\n'], mime = '{mime}' }}"
        ));
        assert!(registry.methods().iter().any(|it| it.name() == "it" && it.returns_content()));
        serde_json::from_value(registry.dispatch("it", json!({})).unwrap()).unwrap()
    };
    let bytes = *b"\x1b[1m\xffa\n";
    assert_eq!(content("image/png"), Content::image(bytes, "image/png"));
    assert_eq!(content("audio/wav"), Content::audio(bytes, "audio/wav"));
    assert_eq!(content("application/pdf"), Content::blob("wsp:it", bytes, "application/pdf"));
    assert_eq!(content("text/csv"), Content::text("\u{fffd}a\n"));
}

#[test]
fn a_workflow_that_ends_in_a_call_for_content_gives_content() {
    let registry = registry(
        "defaults.max_output = 5
         handlers.draw = { command = ['seq', '9'], result = 'content', mime = 'image/png' }
         handlers.it.steps = [{ call = 'draw' }]",
    );
    assert!(registry.find("it").unwrap().returns_content());
    assert_eq!(registry.dispatch("it", json!({})).unwrap()["type"], "image");
}

#[test]
fn a_picture_is_never_cut_or_empty() {
    let reason = |keys: &str| {
        let keys = format!("result = 'content'\nmime = 'image/png'\n{keys}");
        field(&call(&keys, json!({})).unwrap_err(), "reason").clone()
    };
    assert_eq!(reason("command = ['seq', '99']\nmax_output = 10"), "output-too-large");
    assert_eq!(reason("command = ['true']"), "empty-output");
    assert_contains(
        report("handlers.it = { command = ['a'], result = 'content' }"),
        "needs a 'mime'",
    );
}

#[test]
fn an_output_schema_is_published_and_held_to() {
    let schema = json!({ "type": "object", "properties": { "n": { "type": "integer" } }, "required": ["n"] });
    let registry = registry(&format!(
        "[handlers.it]\ncommand = ['echo', '{{json}}']\n[handlers.it.output_schema]\n{}",
        "type = 'object'\nproperties.n.type = 'integer'\nrequired = ['n']"
    ));
    let method = registry.methods().iter().find(|method| method.name() == "it").unwrap();
    assert_eq!(method.output_schema(), Some(schema));
    let echo = |json: Value| registry.dispatch("it", json!({ "json": json.to_string() }));
    assert_eq!(echo(json!({ "n": 1, "more": 2 })).unwrap(), json!({ "n": 1, "more": 2 }));
    let error = echo(json!({ "n": "1" })).unwrap_err();
    assert_eq!(field(&error, "reason"), "invalid-result");
    assert_contains(error.message(), "field 'n'");
}
