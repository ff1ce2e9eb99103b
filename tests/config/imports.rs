//! Entries that import a Rust function.

use serde_json::{Value, json};
use wsp_core::{Config, Context, Error, Kind, Registry, code, params, register};

use crate::{assert_contains, field, registry};

#[params]
struct Wave {
    #[param(max = 5)]
    id: String,
}

/// Wave at someone.
#[register(name = "say/wave", kind = "composite", read_only, internal)]
fn wave(params: Wave, context: &Context) -> Result<Value, Error> {
    let hand: String =
        if context.has_method("hand") { context.call("hand", ())? } else { "o/".into() };
    Ok(json!({ "id": format!("{hand} {}", params.id) }))
}

#[test]
fn a_function_is_named_by_its_path_or_its_method() {
    for path in ["config::imports::wave", "config.imports.wave", "say/wave"] {
        let config =
            Config::from_toml("test.toml", &format!("handlers.it.import = '{path}'")).unwrap();
        let registry = Registry::new().with_config(config).unwrap();
        assert_eq!(registry.dispatch("it", json!({ "id": "Ada" })).unwrap()["id"], "o/ Ada");
        assert_eq!(
            registry.dispatch("it", json!({ "id": "Adaline" })).unwrap_err().code(),
            code::INVALID_PARAMS
        );
        let info = registry.find("it").unwrap().info();
        assert_eq!(
            (info.kind, info.description.as_str(), info.read_only),
            (Kind::Composite, "Wave at someone.", true)
        );
    }
}

#[test]
fn an_import_calls_the_files_commands_and_takes_a_transform() {
    let registry = registry(
        "
        handlers.hand = { command = ['echo', 'hi'], result = 'text', internal = true }
        handlers.it = { import = 'say/wave', transform = '[.id, $params.id]' }",
    );
    assert_eq!(registry.dispatch("it", json!({ "id": "Ada" })).unwrap(), json!(["hi Ada", "Ada"]));
}

#[test]
fn an_entry_may_import_the_function_of_its_own_name() {
    let registry =
        registry("handlers.'say/wave' = { import = 'say/wave', description = 'Hello.' }");
    assert_eq!(registry.find("say/wave").unwrap().description(), "Hello.");
}

#[test]
fn wsps_checks_apply_to_an_import() {
    let registry = registry("handlers.'environment/delete'.import = 'say/wave'");
    let error = registry.dispatch("environment/delete", json!({ "id": "" })).unwrap_err();
    assert_eq!(field(&error, "violations"), &json!(["id-length"]));
}

#[test]
fn joining_a_registry_reports_every_name_that_is_taken_or_unknown() {
    let config = Config::from_toml(
        "test.toml",
        "
        handlers.'say/wave'.command = ['true']
        handlers.a.import = 'config::imports::wav'
        handlers.b.import = 'other_crate::thing'
        handlers.c.steps = [{ call = 'say/wve' }]
        handlers.d = { import = 'say/wave', timeout = 5 }",
    );
    let report =
        Registry::linked().unwrap().with_config(config.unwrap()).err().unwrap().to_string();
    for part in [
        "'say/wave' is already defined, at tests/config/imports.rs",
        "did you mean 'config::imports::wave'?",
        "use that_crate as _;",
        "did you mean 'say/wave'?",
        "cannot stop a Rust function",
    ] {
        assert_contains(&report, part);
    }
}

#[test]
fn a_declared_param_that_the_function_lacks_is_a_mistake() {
    let registry =
        registry("handlers.it = { import = 'say/wave', params = { id = {}, loud = {} } }");
    assert_contains(registry.check_method("it").unwrap_err().message(), "has no param 'loud'");
}
