//! `/openapi.json`.

use std::process::Command;

use serde_json::{Value, json};
use wsp_core::{Method, Registry, Server};

use crate::client::{Client, Served};
use crate::issuer::Issuer;
use crate::support::install;

/// An example's document, and a caller with every scope that it needs.
fn document(example: &str) -> (Value, Client, Served) {
    let issuer = Issuer::start();
    let served = Served::start(example, &issuer);
    let caller = served.caller(&issuer.token(json!({ "scope": "notes" })));
    (caller.get("/openapi.json").json(), caller, served)
}

/// Whether `value` fits the body of the request or response at `pointer`.
fn fits(document: &Value, pointer: &str, value: &Value) -> bool {
    let mut schema = document.clone();
    schema["$ref"] = format!("#{pointer}/content/application~1json/schema").into();
    jsonschema::draft202012::is_valid(&schema, value)
}

#[test]
fn the_document_says_what_the_api_takes_and_gives() {
    let (document, caller, _served) = document("notes");
    let (write, params) = ("/paths/~1api~1note~1write/post", json!({ "name": "a", "text": "b" }));
    assert_eq!(
        document.pointer(write).unwrap()["security"],
        json!([{ "bearer": ["notes:write"] }])
    );
    assert!(fits(&document, &format!("{write}/requestBody"), &params));
    assert!(!fits(&document, &format!("{write}/requestBody"), &json!({ "name": 1 })));
    let good = caller.post("/api/note/write", params);
    assert_eq!(good.status, 200, "{good:?}");
    assert!(fits(&document, &format!("{write}/responses/200"), &good.json()));
    let bad = caller.post("/api/note/write", json!({ "name": 1 }));
    assert_eq!(bad.status, 400);
    assert!(fits(&document, "/components/responses/BadParams", &bad.json()));
    assert!(!document.to_string().contains("x-wsp"));
    assert_eq!(caller.post("/openapi.json", json!({})).status, 405);
}

#[test]
fn the_document_follows_the_registry_under_a_prefix() {
    let registry = |name| Registry::new().with_methods([Method::new(name, |_, _| Ok(7))]).unwrap();
    let server = Server::new(registry("old"));
    let (handle, service) = (server.handle(), server.http().unwrap().without_auth().service());
    let application = axum::Router::new().nest_service("/tools", service.unwrap());
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(axum::serve(listener, application).into_future());
    let client = Client { url, headers: Vec::new() };
    for name in ["old", "new"] {
        let document = client.get("/tools/openapi.json").json();
        let paths: Vec<_> = document["paths"].as_object().unwrap().keys().collect();
        assert_eq!(paths, [&format!("/api/{name}")]);
        assert!(!document.to_string().contains("bearer"));
        let place = url::Url::parse(&format!("{}/tools/openapi.json", client.url)).unwrap();
        let base = place.join(document["servers"][0]["url"].as_str().unwrap()).unwrap();
        let path = format!("{}{}", base.path().trim_end_matches('/'), paths[0]);
        assert_eq!(client.post(&path, json!({})).json(), 7);
        handle.set_registry(registry("new")).unwrap();
    }
}

#[test]
#[ignore = "needs openapi-spec-validator from PyPI"]
fn the_document_is_valid_openapi() {
    let tools = install::python_tool("openapi-spec-validator==0.9.0").unwrap();
    for example in ["notes", "conformance", "schema_tool", "cli_tool"] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, document(example).0.to_string()).unwrap();
        let mut validator = Command::new(tools.join("openapi-spec-validator"));
        install::run(validator.args(["--schema", "3.1"]).arg(file.path())).expect(example);
    }
}
