//! Which tokens are let in, and what the others are told.

use std::process::Command;

use ring::hmac;
use serde_json::{Value, json};

use crate::client::{Served, request, serve_command};
use crate::issuer::{AUDIENCE, Issuer, base64, message, now, sign};
use crate::support::{assert_contains, eventually, install};

const METADATA: &str =
    r#"resource_metadata="https://tools.example/.well-known/oauth-protected-resource/mcp""#;

#[test]
fn a_good_token_is_let_in_also_at_the_audiences_host() {
    let issuer = Issuer::start();
    let served = Served::start("conformance", &issuer);
    for changes in [json!({}), json!({ "aud": ["other", AUDIENCE] }), json!({ "nbf": now() })] {
        assert_eq!(served.greet(&issuer.token(changes)).json(), "Hello, World!");
    }
    let caller = served.caller(&issuer.token(json!({})));
    let status = |host| caller.with("host", host).post("/api/greet", json!({})).status;
    assert_eq!([status("tools.example"), status("other.example")], [200, 403]);
    assert_eq!(issuer.state().key_fetches, 1);
}

#[test]
fn a_bad_token_is_told_why() {
    let issuer = Issuer::start();
    issuer.state().keys.push(json!({ "kty": "oct", "kid": "shared", "k": base64("secret") }));
    let (served, claims) = (Served::start("conformance", &issuer), issuer.claims(json!({})));
    let hs256 = |kid, secret: &[u8]| {
        let message = message("HS256", kid, &claims);
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret), message.as_bytes());
        format!("{message}.{}", base64(tag))
    };
    let cases = [
        (issuer.token(json!({ "exp": now() - 60 })), "expired"),
        (issuer.token(json!({ "nbf": now() + 300 })), "not valid yet"),
        (issuer.token(json!({ "nbf": "soon" })), "malformed"),
        (issuer.token(json!({ "aud": "https://tools.example/other" })), "another audience"),
        (issuer.token(json!({ "iss": "https://other.example" })), "another issuer"),
        (issuer.token(json!({ "exp": null })), "needs the claims"),
        (issuer.token(json!({ "aud": null })), "needs the claims"),
        (issuer.token(json!({ "iss": null })), "needs the claims"),
        (issuer.token(json!({ "sub": null })), "needs the claims"),
        (issuer.token(json!({ "sub": "" })), "sub is empty"),
        (issuer.token(json!({ "filler": "x".repeat(13_000) })), "longer than"),
        (sign(2, "1", &claims), "signature is wrong"),
        (format!("{}.", message("none", "1", &claims)), "public-key signature"),
        (hs256("shared", b"secret"), "public-key signature"),
        (
            hs256("1", crate::issuer::jwk(1)["x"].as_str().unwrap().as_bytes()),
            "public-key signature",
        ),
        ("opaque".into(), "not a JWT"),
    ];
    for (token, why) in cases {
        let reply = served.greet(&token);
        assert_eq!(reply.status, 401, "{why}");
        assert_contains(&reply.text, why);
        let challenge = format!(r#"Bearer error="invalid_token", {METADATA}"#);
        assert_eq!(reply.header("www-authenticate"), challenge);
    }
}

#[test]
fn a_token_that_has_been_used_still_expires() {
    let issuer = Issuer::start();
    let served = Served::start("conformance", &issuer);
    // Clocks may differ by 30 seconds.
    let token = issuer.token(json!({ "exp": now() - 25 }));
    assert_eq!(served.greet(&token).status, 200);
    eventually("it has expired", || served.greet(&token).status == 401);
}

#[test]
fn a_client_without_a_token_is_led_to_the_issuer() {
    let issuer = Issuer::start();
    let served = Served::start("notes", &issuer);
    for reply in [served.client.post("/mcp", json!({})), served.client.get("/openapi.json")] {
        assert_eq!(reply.status, 401);
        assert_eq!(reply.header("www-authenticate"), format!("Bearer {METADATA}"));
    }
    let get = |path| served.client.get(&format!("/.well-known/oauth-protected-resource{path}"));
    let metadata = json!({
        "resource": AUDIENCE,
        "authorization_servers": [issuer.url],
        "bearer_methods_supported": ["header"],
        "scopes_supported": ["notes:write"],
    });
    assert_eq!([get("").json(), get("/mcp").json()], [metadata.clone(), metadata]);
    assert_eq!(get("/other").status, 404);
}

#[test]
fn a_method_needs_its_scope_on_every_path() {
    let issuer = Issuer::start();
    let served = Served::start("notes", &issuer);
    let params = json!({ "name": "todo", "text": "milk", "force": true });
    let write = |claims| {
        let caller = served.caller(&issuer.token(claims));
        [
            caller.post("/api/note/write", params.clone()),
            caller.post("/rpc", request("note/write", params.clone())),
            caller.mcp("tools/call", json!({ "name": "note_write", "arguments": params })),
        ]
    };
    let challenge =
        format!(r#"Bearer error="insufficient_scope", scope="notes:write", {METADATA}"#);
    for reply in [json!({}), json!({ "scope": "notes:read other" })].into_iter().flat_map(write) {
        assert_eq!((reply.status, reply.header("www-authenticate")), (403, &*challenge));
    }
    let enough = [
        json!({ "scope": "other notes:write" }),
        json!({ "scp": "notes" }),
        json!({ "scp": ["other", "notes:write"] }),
    ];
    for reply in enough.into_iter().flat_map(write) {
        assert_eq!(reply.status, 200, "{reply:?}");
    }
}

#[test]
fn flags_that_cannot_work_are_refused() {
    let issuer = Issuer::start();
    let url = issuer.url.as_str();
    let cases: [(&[&str], &str); 5] = [
        (&["--issuer", url], "--audience"),
        (&["--audience", AUDIENCE], "--issuer"),
        (&["--issuer", url, "--audience", AUDIENCE, "--no-auth"], "--no-auth"),
        (&["--issuer", url, "--audience", "http://tools.example"], "audience must be an https URL"),
        (&["--issuer", "ftp://127.0.0.1", "--audience", AUDIENCE], "issuer must be an https URL"),
    ];
    for (flags, why) in cases {
        let output = serve_command("conformance").args(flags).output().unwrap();
        assert!(!output.status.success(), "{flags:?}");
        assert_contains(String::from_utf8_lossy(&output.stderr), why);
    }
}

#[test]
#[ignore = "needs PyJWT from PyPI"]
fn tokens_of_every_algorithm_from_pyjwt_are_let_in() {
    let python = install::python_tool("pyjwt==2.15.1 cryptography==51.0.1").unwrap().join("python");
    let issuer = Issuer::start();
    let output = Command::new(python)
        .args(["-c", include_str!("sign.py"), &issuer.claims(json!({})).to_string()])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let signed: Vec<(Value, String)> = serde_json::from_slice(&output.stdout).unwrap();
    issuer.state().keys = signed.iter().map(|(key, _)| key.clone()).collect();
    let served = Served::start("conformance", &issuer);
    assert_eq!(signed.len(), 9);
    for (key, token) in &signed {
        assert_eq!(served.greet(token).status, 200, "{key}");
        let other = base64(issuer.claims(json!({ "sub": "second" })).to_string());
        let altered = token.replace(token.split('.').nth(1).unwrap(), &other);
        assert_eq!(served.greet(&altered).status, 401, "{key}");
    }
}
