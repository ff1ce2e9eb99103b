//! `[server]` and `[defaults]`.

use serde_json::json;
use wsp_core::Config;

use crate::{Folder, assert_contains, field, registry, report};

#[test]
fn an_entry_has_the_defaults_that_it_does_not_replace() {
    let folder = Folder::new();
    folder.write("data/a", "");
    let registry = folder.load(
        r#"
        [defaults]
        cwd = "{config_dir}/data"
        env = { A = "default", B = "default" }
        result = "text"
        ok_exit = [0, 1]
        errors = [{ exit_code = 4, code = 44 }]

        [handlers]
        plain.command = [SCRIPT, "print(env('A'), env('B'), *sorted(os.listdir())); sys.exit(1)"]
        own = { command = [SCRIPT, "print(env('A'), env('B'), *sorted(os.listdir()))"], cwd = "{config_dir}", env.B = "own", result = "lines" }
        flow.steps = [{ command = ["ls"], as = "found" }, { command = ["echo", "{found}!"] }]
        failing.command = [SCRIPT, "sys.exit(4)"]
        "#,
    );
    let call = |name| registry.dispatch(name, json!({}));
    assert_eq!(call("plain").unwrap(), "default default a");
    assert_eq!(call("own").unwrap(), json!(["default own data wsp.toml"]));
    assert_eq!(call("flow").unwrap(), "a!");
    assert_eq!(call("failing").unwrap_err().code(), 44);
}

#[test]
fn an_entry_has_only_the_shared_params_that_it_uses() {
    let registry = registry(
        "[defaults]
         params = { n = { type = 'int', max = 3 }, seconds = { type = 'float', default = 0.05 } }
         timeout = '{seconds}'
         [handlers]
         nap.command = ['sleep', '600']
         say = { command = ['echo', '{n}'], timeout = 60 }",
    );
    assert_eq!(field(&registry.dispatch("nap", json!({})).unwrap_err(), "reason"), "timeout");
    assert_eq!(registry.dispatch("say", json!({ "n": 3 })).unwrap(), 3);
    assert!(registry.dispatch("say", json!({ "n": 4 })).is_err());
    let say = registry.methods().iter().find(|method| method.name() == "say").unwrap();
    assert_eq!(say.input_schema()["properties"].as_object().unwrap().len(), 1);
}

#[test]
fn a_destructive_entry_is_not_read_only_by_default() {
    let registry = registry(
        "defaults = { read_only = true, scope = 'files' }
         handlers.look.command = ['ls']
         handlers.wipe = { command = ['rm'], destructive = true, scope = 'admin' }",
    );
    let hints = |name| {
        let method = registry.methods().iter().find(|method| method.name() == name).unwrap();
        (method.is_read_only(), method.is_destructive(), method.scope().unwrap())
    };
    assert_eq!([hints("look"), hints("wipe")], [(true, false, "files"), (false, true, "admin")]);
}

#[test]
fn a_mistake_in_the_defaults_is_reported_once() {
    let report = report(
        "server.nmae = 'x'\ndefaults = { cwd = '{', max_ouptut = 1 }\n\
         handlers = { a.command = ['a'], b.command = ['b'] }",
    );
    assert_eq!(report.matches("error:").count(), 3, "{report}");
    assert_contains(&report, "did you mean 'name'?");
    assert_contains(&report, "did you mean 'max_output'?");
}

#[test]
fn every_entry_of_a_long_file_has_the_defaults_and_its_own_description() {
    let entry = |n| {
        format!("[handlers.say{n}]\ndescription = 'No. {n}'\ncommand = ['echo', '{n}', '{{n}}']\n")
    };
    let text = format!(
        "[defaults]\nresult = 'text'\nparams.n.type = 'int'\n{}[handlers.last]\nsteps = [{{ call = 'say500', with.n = 1 }}]",
        (0..1000).map(entry).collect::<String>()
    );
    let registry = registry(&text);
    assert_eq!(registry.dispatch("last", json!({})).unwrap(), "500 1");
    for n in (0..1000).step_by(111) {
        let name = format!("say{n}");
        assert_eq!(registry.find(&name).unwrap().description(), format!("No. {n}"));
        assert_eq!(registry.dispatch(&name, json!({ "n": 2 })).unwrap(), format!("{n} 2"));
    }
    assert_contains(report(&text.replace("say999]", "say3]")), "duplicate key");
    assert_contains(report(&text.replace("'777', '{n}'", "'{'")), "is not a placeholder");
}

#[test]
fn a_long_file_with_crlf_and_a_byte_order_mark_has_its_server_and_defaults() {
    let entry = |n| format!("[handlers.say{n}]\r\ncommand = ['echo', 'word{n}']\r\n");
    let text = format!(
        "\u{feff}[server]\r\nname = 'sayer'\r\ninstructions = '''\r\nOne.\r\nTwo.\r\n'''\r\n{}[defaults]\r\nresult = 'text'\r\n",
        (0..500).map(entry).collect::<String>()
    );
    let config = Config::from_toml("long.toml", &text).unwrap();
    assert_eq!(config.server_name(), Some("sayer"));
    assert_eq!(config.server_instructions(), Some("One.\nTwo."));
    assert_eq!(registry(&text).dispatch("say7", json!({})).unwrap(), "word7");
}
