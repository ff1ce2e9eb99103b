//! Listing, looking up and wrapping methods.

use std::sync::{Arc, Mutex};

use serde_json::json;
use wsp_core::{Context, Error, Kind, Method, Registry, Reply, call, code, list_methods, register};

#[register(internal)]
fn secret() -> u8 {
    7
}

#[register(kind = "composite", steps = ["secret"])]
fn reveal(context: &Context) -> Result<u8, Error> {
    context.call("secret", ())
}

mod never_named {
    #[wsp_core::register(kind = "workflow")]
    fn hidden_away() {}
}

#[test]
fn methods_are_listed_by_name_and_filtered_by_kind() {
    let names = |kind| list_methods(kind).into_iter().map(|info| info.name).collect::<Vec<_>>();
    assert!(names(None).is_sorted());
    assert_eq!(names(Some(Kind::Workflow)), ["hidden_away"]);
}

#[test]
fn an_unknown_method_gives_the_literal_message_and_a_near_name() {
    let error = call::<()>("no_such_method", ()).unwrap_err();
    assert_eq!(
        json!(error),
        json!({ "code": -32601, "message": "Unknown method: 'no_such_method'" })
    );
    assert_eq!(call::<()>("reveel", ()).unwrap_err().data().unwrap()["suggestion"], "reveal");
}

#[test]
fn only_other_methods_reach_an_internal_one() {
    assert_eq!(call("reveal", ()), Ok(7));
    assert_eq!(call::<u8>("secret", ()).unwrap_err().code(), code::METHOD_NOT_FOUND);
    assert_eq!(call::<u8>("secrets", ()).unwrap_err().data(), None);
    assert!(list_methods(None).iter().all(|info| info.name != "secret"));
}

#[test]
fn a_name_given_twice_is_refused_with_both_places() {
    let twin = Method::new("reveal", |_, _| Ok(())).with_location("twin.toml:3:1");
    let error = Registry::linked().unwrap().with_methods([twin]).err().unwrap();
    assert!(error.message().contains("tests/core/registry.rs:13 and at twin.toml:3:1"), "{error}");
}

#[test]
fn a_server_refuses_the_names_that_its_protocol_uses() {
    for name in ["initialize", "shutdown", "exit", "list_methods", "rpc.x", "$/x", ""] {
        let registry = Registry::new().with_methods([Method::new(name, |_, _| Ok(()))]).unwrap();
        let error = wsp_core::Server::new(registry).session().unwrap_err();
        assert!(error.message().contains("reserved"), "{name}");
    }
}

#[test]
fn a_step_that_names_no_method_fails_the_check_and_the_start() {
    let linked =
        Registry::linked().unwrap().retain(|method| ["reveal", "secret"].contains(&method.name()));
    assert_eq!(linked.check(), Ok(()));
    let registry = linked.retain(|method| method.name() == "reveal");
    for outcome in [registry.check(), wsp_core::Server::new(registry.clone()).session().map(drop)] {
        assert!(outcome.unwrap_err().message().contains("has the step 'secret', but no method"));
    }
}

#[test]
fn methods_that_are_not_served_can_still_be_called_by_those_that_are() {
    let outer = Method::new("outer", |_, context| context.call::<u8>("reveal", ()));
    let registry = Registry::linked()
        .unwrap()
        .with_methods([outer])
        .unwrap()
        .serve_only(|name| name == "outer");
    assert_eq!(registry.list_methods(None).len(), 1);
    assert_eq!(registry.call("outer", ()), Ok(7));
    assert_eq!(registry.call::<u8>("reveal", ()).unwrap_err().code(), code::METHOD_NOT_FOUND);
}

#[test]
fn middleware_sees_each_calls_method_params_and_outcome() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let registry = Registry::linked().unwrap().with_middleware(move |call| {
        let (name, params) = (call.method().name(), call.params());
        let outcome = call.proceed();
        log.lock().unwrap().push(format!(
            "{name} {params} {:?}",
            outcome.as_ref().map(Reply::json).map_err(Error::code)
        ));
        outcome
    });
    assert_eq!(registry.call("reveal", json!({ "a": 1 })), Ok(7));
    assert!(registry.dispatch("identify", json!({})).is_err());
    let expected =
        [r#"secret null Ok("7")"#, r#"reveal {"a":1} Ok("7")"#, "identify {} Err(-32602)"];
    assert_eq!(*seen.lock().unwrap(), expected);
}

#[test]
fn the_outer_middleware_may_refuse_or_answer_a_call() {
    let registry = (Registry::linked().unwrap())
        .with_middleware(|call| match call.method().name() {
            "reveal" => Reply::new(&0),
            "type" => Err(Error::new(403, "no")),
            _ => call.proceed(),
        })
        .with_middleware(|_| panic!("the inner one"));
    assert_eq!(registry.call("reveal", ()), Ok(0));
    assert_eq!(registry.call::<()>("type", ()), Err(Error::new(403, "no")));
    assert_eq!(registry.call::<()>("optional", ()).unwrap_err().code(), code::INTERNAL_ERROR);
}
