//! Entries with steps.

use std::sync::{Arc, Mutex};

use serde_json::json;
use wsp_core::{Kind, Progress, code, params, register};

use crate::{Folder, assert_contains, call, field, registry};

#[params]
struct Scale {
    numbers: Vec<i64>,
    #[param(default = 2, max = 10)]
    by: i64,
}

#[register(internal)]
fn scale(params: Scale) -> Vec<i64> {
    params.numbers.iter().map(|number| number * params.by).collect()
}

const MIXED: &str = r#"
    [handlers.count]
    internal = true
    params.to = { type = "int" }
    command = ["seq", "{to}"]
    result = "lines"
    transform = "map(tonumber)"

    [handlers.it]
    params.to = { type = "int" }
    params.by = { type = "int", required = false }
    steps = [
      { call = "count", with = { to = "{to}" }, as = "counted" },
      { call = "scale", with = { numbers = "{counted}", by = "{by}" } },
      { transform = "{all: ., sum: (add + ($counted | length))}", as = "scaled" },
      { command = ["echo", "{scaled.all}", "sum={scaled.sum}"], result = "text", as = "line" },
    ]
    template = { line = "{line}", first = "{scaled.all.0}" }
"#;

#[test]
fn steps_mix_entries_functions_transforms_and_commands() {
    let registry = registry(MIXED);
    assert_eq!(
        registry.dispatch("it", json!({ "to": 3 })).unwrap(),
        json!({ "line": "2 4 6 sum=15", "first": 2 })
    );
    assert_eq!(registry.dispatch("it", json!({ "to": 1, "by": 5 })).unwrap()["line"], "5 sum=6");
}

#[test]
fn a_workflow_is_listed_with_its_steps() {
    let listed = registry(MIXED).list_methods(Some(Kind::Workflow));
    assert_eq!(listed.len(), 1);
    assert_eq!(listed[0].steps, ["count", "scale", "transform", "echo"]);
}

#[test]
fn the_result_is_the_last_steps_and_an_unread_one_need_not_be_json() {
    let steps =
        "steps = [{ command = ['echo', 'not json'] }, { command = ['echo', '[1]'], as = 'last' }]";
    assert_eq!(call(steps, json!({})).unwrap(), json!([1]));
    assert_eq!(
        call(&format!("{steps}\ntransform = '. + $last'"), json!({})).unwrap(),
        json!([1, 1])
    );
}

#[test]
fn a_failing_step_ends_the_workflow_with_its_own_code() {
    let folder = Folder::new();
    let registry = folder.load("handlers.it.steps = [
        { command = ['true'] },
        { command = ['false'], errors = [{ exit_code = 1, code = 77, message = 'no' }], as = 'probe' },
        { command = ['touch', '{config_dir}/ran'] },
    ]");
    let error = registry.dispatch("it", json!({})).unwrap_err();
    assert_eq!((error.code(), error.message()), (77, "it: step 2 (probe): no"));
    assert_eq!((field(&error, "step"), field(&error, "step_name")), (&json!(2), &json!("probe")));
    assert!(!folder.path("ran").exists());
}

#[test]
fn the_callers_values_are_checked_for_every_step_before_the_first() {
    let folder = Folder::new();
    let registry = folder.load("
        handlers.inner = { command = ['echo', '{early}', '{late}'], result = 'text' }
        handlers.middle.steps = [{ call = 'inner', with = { early = '{early}', late = '{late}' } }]
        [handlers.it]
        params = { a = { default = 'a' }, b = { default = 'b' }, by = { type = 'int', default = 1 } }
        steps = [
          { command = ['touch', '{config_dir}/ran'], result = 'none', transform = '[1]', as = 'first' },
          { command = ['echo', '{first}', '{a}'] },
          { call = 'scale', with = { numbers = '{first}', by = '{by}' } },
          { call = 'middle', with = { early = '{b}', late = 'n{first.0}' } },
        ]");
    for params in [
        json!({ "a": "-x" }),
        json!({ "a": "\0" }),
        json!({ "by": 11 }),
        json!({ "b": "-x" }),
        json!({ "b": "" }),
    ] {
        assert_eq!(registry.dispatch("it", params).unwrap_err().code(), code::INVALID_PARAMS);
        assert!(!folder.path("ran").exists());
    }
    assert_eq!(registry.dispatch("it", json!({})).unwrap(), "b n1");
}

#[test]
fn a_mistake_in_a_called_entry_is_found_before_the_first_step() {
    for broken in
        ["command = ['true'], transform = 'nope'", "command = ['wsp-test-no-such-program']"]
    {
        let folder = Folder::new();
        let steps = "[{ command = ['touch', '{config_dir}/ran'] }, { call = 'broken' }]";
        let registry =
            folder.load(&format!("handlers.broken = {{ {broken} }}\nhandlers.it.steps = {steps}"));
        assert_contains(registry.dispatch("it", json!({})).unwrap_err().message(), "wsp.toml:1:");
        assert!(!folder.path("ran").exists());
    }
}

#[test]
fn a_steps_output_is_data_and_cannot_become_an_option() {
    let steps = |extra| {
        let first =
            format!("{{ command = ['cat'], stdin = '{{x}}', result = 'text', as = 'out'{extra} }}");
        format!("steps = [{first}, {{ command = ['printf', '%s', '{{out}}'], result = 'text' }}]")
    };
    assert_eq!(call(&steps(""), json!({ "x": "{x} $(id)" })).unwrap(), "{x} $(id)");
    assert_eq!(
        field(&call(&steps(""), json!({ "x": "-rf" })).unwrap_err(), "reason"),
        "unsupported-template-value"
    );
    assert_eq!(call(&steps(", allow_dash = true"), json!({ "x": "-rf" })).unwrap(), "-rf");
}

#[test]
fn a_missing_field_drops_a_group_and_is_an_error_elsewhere() {
    let after = |rest| {
        call(
            &format!("steps = [{{ transform = '{{nil: null, on: true}}', as = 'a' }}{rest}"),
            json!({}),
        )
    };
    let echo = ", { command = ['echo', 'x', ['{a.gone}'], { if = 'a.on', args = ['y'] }], result = 'text' }]";
    assert_eq!(after(echo).unwrap(), "x y");
    assert_eq!(after("]\ntemplate = ['{a.nil}']").unwrap(), json!([null]));
    for rest in [", { command = ['echo', '{a.gone}'] }]", "]\ntemplate = ['{a.gone}']"] {
        assert_eq!(field(&after(rest).unwrap_err(), "reason"), "missing-template-key");
    }
    assert_eq!(
        field(&after(", { command = ['echo', '{a}'] }]").unwrap_err(), "reason"),
        "unsupported-template-value"
    );
}

#[test]
fn fields_reach_into_objects_and_lists() {
    let at = |path| {
        let step = r#"{ transform = '{a: [[], {"0": "é\n"}, 7], b: 1}', as = 'r' }"#;
        call(&format!("steps = [{step}]\ntemplate = '{{r.{path}}}'"), json!({})).ok()
    };
    assert_eq!(
        ["a.0", "a.1.0", "a.2", "b"].map(|path| at(path).unwrap()),
        [json!([]), json!("é\n"), json!(7), json!(1)]
    );
    assert_eq!(["a.3", "a.0.0", "a.x", "b.0"].map(at), [None, None, None, None]);
}

#[test]
fn commands_inherit_the_workflows_surroundings() {
    let keys = "
        cwd = '/'
        env = { A = 'outer', B = 'outer' }
        steps = [{ command = [SCRIPT, 'print(*map(env, args)); print(os.getcwd())', 'A', 'B'], env.B = 'own', result = 'lines' }]";
    assert_eq!(call(keys, json!({})).unwrap(), json!(["outer own", crate::support::real("/")]));
}

#[test]
fn only_the_last_steps_output_streams_as_the_result() {
    let registry = registry("
        handlers.say = { command = ['echo', '{word}'], result = 'exec' }
        handlers.it.steps = [
          { command = ['echo', 'a'], result = 'exec' }, { call = 'say', with.word = 'b' }, { call = 'say', with.word = 'c' },
        ]");
    let heard = Arc::new(Mutex::new(String::new()));
    let log = heard.clone();
    let context = registry.context().with_progress(move |progress| match progress {
        Progress::Output { bytes, is_result: true, .. } => {
            *log.lock().unwrap() += str::from_utf8(bytes).unwrap()
        }
        Progress::Step { done, .. } => *log.lock().unwrap() += &done.unwrap().to_string(),
        _ => {}
    });
    context.call_json("it", "{}").unwrap();
    assert_eq!(*heard.lock().unwrap(), "012c\n");
}

#[test]
fn a_very_long_chain_of_calls_loads_and_meets_the_nesting_limit() {
    let chain: String = (0..20_000)
        .map(|n| format!("handlers.m{n}.steps = [{{ call = 'm{}' }}]\n", n + 1))
        .collect();
    let registry = registry(&format!("{chain}handlers.m20000.command = ['echo', '1']"));
    assert_eq!(registry.dispatch("m19950", json!({})).unwrap(), 1);
    assert_contains(registry.dispatch("m0", json!({})).unwrap_err().message(), "limit 'nesting'");
}

#[test]
fn stdout_that_a_later_step_reads_is_not_sent_as_progress() {
    let registry = registry(
        "
        handlers.token = { command = ['echo', 'secret'], result = 'text' }
        handlers.it.steps = [
          { command = [SCRIPT, 'out(args[0], chr(10)); err(args[1], chr(10))', 'secret', 'a'], result = 'text', as = 'first' },
          { call = 'token', as = 'second' },
          { command = ['echo', 'b'] },
          { command = ['echo', '{first}{second}'], result = 'text', transform = 'length' },
        ]",
    );
    let (sender, heard) = std::sync::mpsc::channel();
    let context = registry.context().with_progress(move |progress| {
        if let Progress::Output { bytes, .. } = progress {
            sender.send(bytes.clone()).unwrap();
        }
    });
    assert_eq!(context.call("it", ()), Ok(12));
    assert_eq!(heard.try_iter().flatten().collect::<Vec<_>>(), b"a\nb\n");
}

#[test]
fn workflows_that_each_call_the_next_twice_start_without_visiting_every_path() {
    for [left, right] in [["{x}", "{x}"], ["{x}a", "{x}b"]] {
        let level = |n| {
            let call = |x| format!("{{ call = 'm{}', with.x = '{x}' }}", n + 1);
            format!("handlers.m{n}.steps = [{}, {}]\n", call(left), call(right))
        };
        let levels: String = (0..30).map(level).collect();
        let registry = registry(&format!("{levels}handlers.m30.command = ['false', '{{x}}']"));
        let error = registry.dispatch("m0", json!({ "x": "x" })).unwrap_err();
        assert_eq!(field(&error, "reason"), "non-zero-exit");
    }
}

#[test]
fn a_key_of_with_in_the_wrong_case_is_a_mistake_even_where_other_keys_are_taken() {
    let schema = || json!({ "properties": { "dry_run": {} }, "additionalProperties": true });
    let open = wsp_core::Method::new("open", |params, _| Ok(params)).with_input_schema(schema);
    let with = |key: &str| {
        let toml = format!("handlers.it.steps = [{{ call = 'open', with.{key} = true }}]");
        let registry = wsp_core::Registry::new().with_methods([open.clone()]).unwrap();
        registry.with_config(wsp_core::Config::from_toml("f", &toml).unwrap()).unwrap()
    };
    for key in ["dryRun", "dry-run", "DRY_RUN"] {
        assert_contains(with(key).check().unwrap_err().message(), "did you mean 'dry_run'?");
        assert!(with(key).dispatch("it", json!({})).is_err());
    }
    assert_eq!(with("other").dispatch("it", json!({})).unwrap(), json!({ "other": true }));
}

#[test]
fn a_step_can_remove_a_variable_that_its_workflow_sets() {
    let keys = "env.TOKEN = 'a'
        steps = [{ command = [SCRIPT, 'out(env(args[0]))', 'TOKEN'], env_remove = ['TOKEN'], result = 'text' }]";
    assert_eq!(call(keys, json!({})).unwrap(), "unset");
}
