//! A secret appears in no schema, error, progress or log.

use serde_json::{Value, json};
use wsp_core::{
    Context, Error, Method, Progress, Registry, TestCaller, keep_secret, params, redact, register,
};

use crate::support::assert_contains;
use crate::{call_text, child_with, is_child_with};

const SECRET: &str = "s3cr\"t-it's-mine";

#[params]
#[derive(Clone, Debug)]
struct Login {
    #[param(secret, default = "the-default-key")]
    key: String,
    #[param(secret)]
    address: Option<std::net::SocketAddr>,
    #[param(default)]
    proxies: Vec<Proxy>,
    #[param(default)]
    action: String,
}

#[params]
#[derive(Clone, Debug)]
enum Proxy {
    Direct,
    Basic(String, #[param(secret)] String),
    Bearer {
        #[param(secret)]
        token: String,
    },
}

#[register("secrets/login")]
fn login(params: Login, context: &Context) -> Result<Value, Error> {
    let key = match params.proxies.last() {
        Some(Proxy::Bearer { token: key } | Proxy::Basic(_, key)) => key,
        _ => &params.key,
    };
    context.progress(format!("using {key}"));
    match &*params.action {
        "debug" => Ok(format!("{params:?}").into()),
        "log" => Ok(redact(&format!("{key:?} at {:?}", params.address)).into()),
        "panic" => panic!("bad key {key}"),
        "ask" => context.confirm(format!("Use {key}?")).map(Value::from),
        "long" => {
            let script = "err(args[0], '.'.rjust(4090)); sys.exit(1)";
            context
                .command([&crate::support::python(script)[..], &[key.to_string()]].concat())
                .run()
                .map(|_| Value::Null)
        }
        "child" => {
            let script = "key = args[0]; out('é ', key[:5]); time.sleep(0.1); out(key[5:], '!'); \
                          err(key, '\\n'); sys.exit(1)";
            context
                .command([&crate::support::python(script)[..], &[key.to_string()]].concat())
                .run()
                .map(|_| Value::Null)
        }
        _ => Err(Error::new(401, format!("refused {key:?}")).with_field("sent", json!([key]))),
    }
}

#[test]
fn an_error_and_progress_hide_a_secret_at_any_depth() {
    let caller = TestCaller::new(&Registry::linked().unwrap());
    for params in [
        json!({}),
        json!({ "key": SECRET }),
        json!({ "proxies": ["Direct", { "Bearer": { "token": SECRET } }] }),
        json!({ "proxies": [{ "Basic": ["ada", SECRET] }] }),
    ] {
        let expected = Error::new(401, r#"refused "***""#).with_field("sent", json!(["***"]));
        assert_eq!(caller.call::<Value>("secrets/login", params), Err(expected));
    }
    assert_eq!(caller.progress(), vec![Progress::from("using ***"); 4]);
    caller.call::<Value>("secrets/login", json!({ "action": "ask" })).unwrap_err();
    assert_eq!(caller.questions()[0].message, "Use ***?");
}

#[test]
fn a_secret_that_a_child_prints_in_two_pieces_is_hidden() {
    let caller = TestCaller::new(&Registry::linked().unwrap());
    let params = json!({ "key": SECRET, "action": "child" });
    let error = caller.call::<Value>("secrets/login", params).unwrap_err();
    assert_eq!(error.data().unwrap()["stdout"], "é ***!");
    assert_eq!(error.data().unwrap()["stderr"], "***\n");
    let output = |name: &str| {
        let chunks = caller.progress().into_iter().map(|progress| json!(progress));
        let chunks = chunks.filter(|chunk| chunk["stream"] == name);
        chunks.map(|chunk| chunk["text"].as_str().unwrap().to_owned()).collect::<String>()
    };
    assert_eq!([output("stdout"), output("stderr")], ["é ***!", "***\n"]);
}

#[test]
fn the_tail_of_a_childs_output_does_not_begin_inside_a_secret() {
    let error = wsp_core::dispatch("secrets/login", json!({ "key": SECRET, "action": "long" }))
        .unwrap_err();
    assert_eq!(error.data().unwrap()["stderr"].as_str().unwrap().replace(' ', ""), "***.");
}

#[test]
fn a_schema_a_violation_and_debug_hide_a_secret() {
    let registry = Registry::linked().unwrap();
    let schema = registry.find("secrets/login").unwrap().input_schema().to_string();
    assert!(!schema.contains("the-default-key"), "{schema}");

    let error = registry.dispatch("secrets/login", json!({ "address": SECRET })).unwrap_err();
    assert_eq!(error.violations()[0].pointer(), "/address");
    assert!(!format!("{error:?}").contains("s3cr"), "{error:?}");

    let params = json!({ "action": "debug", "proxies": ["Direct", { "Basic": ["ada", SECRET] }] });
    assert_eq!(
        registry.dispatch("secrets/login", params).unwrap(),
        r#"Login { key: "***", address: "***", proxies: [Direct, Basic("ada", "***")], action: "debug" }"#
    );
}

#[test]
fn a_log_hides_a_secret_while_its_call_runs() {
    let params = r#"{"key": "only-for-the-log", "action": "log"}"#;
    assert_eq!(call_text("secrets/login", params).unwrap(), r#""***" at None"#);
    assert_eq!(redact("only-for-the-log"), "only-for-the-log");
}

#[test]
fn a_short_secret_is_hidden_only_as_a_word() {
    let error = call_text("secrets/login", r#"{"key": "e"}"#).unwrap_err();
    assert_eq!(error.message(), r#"refused "***""#);
}

#[test]
fn a_panic_does_not_print_a_secret() {
    let Some(child) = child_with(&[]) else {
        let params = json!({ "key": SECRET, "action": "panic" });
        return drop(wsp_core::dispatch("secrets/login", params).unwrap_err());
    };
    assert_contains(&child, "bad key ***");
    assert!(!child.contains("s3cr"), "{child}");
}

#[test]
fn a_secret_of_the_process_or_its_environment_is_hidden_from_every_method() {
    if !is_child_with(&[("TOKEN", "from-the-environment")]) {
        return;
    }
    let token = json!({ "type": "string", "x-wsp": { "env": "WSP_TEST_TOKEN", "secret": true } });
    let reader = Method::new("read", |params, _| Ok(params["token"].as_str().map(str::len)))
        .with_input_schema(
            move || json!({ "properties": { "token": token }, "required": ["token"] }),
        );
    let leak = || Err::<(), _>(Error::new(1, "from-the-environment, kept-by-hand"));
    let registry =
        Registry::new().with_methods([reader, Method::new("leak", move |_, _| leak())]).unwrap();
    keep_secret("kept-by-hand");
    assert_eq!(registry.call("read", ()), Ok(20));
    assert_eq!(registry.call::<()>("leak", ()).unwrap_err().message(), "***, ***");
}
