//! Finding an issuer's keys, and following their changes.

use std::thread;
use std::time::Instant;

use serde_json::json;

use crate::client::{Served, serve_command};
use crate::issuer::{AUDIENCE, Issuer, jwk, sign};
use crate::support::{assert_contains, eventually};

#[test]
fn an_openid_provider_is_found_and_its_other_keys_are_passed_over() {
    let (issuer, mut for_encryption) = (Issuer::start(), jwk(2));
    for_encryption["use"] = "enc".into();
    issuer.state().metadata_path = "/realm/.well-known/openid-configuration";
    issuer.state().keys = vec![json!({ "kty": "novel" }), for_encryption, jwk(1)];
    let (served, claims) = (Served::start("conformance", &issuer), issuer.claims(json!({})));
    assert_eq!(served.greet(&sign(1, "1", &claims)).status, 200);
    assert_eq!(served.greet(&sign(2, "2", &claims)).status, 401);
}

#[test]
fn wrong_metadata_stops_the_start() {
    let cases = [
        ("issuer", "https://other.example", "that of the issuer \"https://other.example\""),
        ("jwks_uri", "/keys", "not an https URL"),
    ];
    for (key, value, why) in cases {
        let issuer = Issuer::start();
        issuer.state().metadata[key] = value.into();
        let flags = ["--issuer", &issuer.url, "--audience", AUDIENCE];
        let output = serve_command("conformance").args(flags).output().unwrap();
        assert!(!output.status.success());
        assert_contains(String::from_utf8_lossy(&output.stderr), why);
    }
}

#[test]
fn a_new_key_works_at_its_first_use() {
    let issuer = Issuer::start();
    let (served, claims) = (Served::start("conformance", &issuer), issuer.claims(json!({})));
    assert_eq!(served.greet(&sign(2, "2", &claims)).status, 401);
    issuer.state().keys.push(jwk(2));
    assert_eq!(served.greet(&sign(2, "2", &claims)).status, 200);
}

#[test]
fn a_withdrawn_key_stops_working() {
    let issuer = Issuer::start();
    issuer.state().max_age = 1;
    let (served, token) = (Served::start("conformance", &issuer), issuer.token(json!({})));
    assert_eq!(served.greet(&token).status, 200);
    issuer.state().keys = vec![jwk(2)];
    eventually("its token is refused", || served.greet(&token).status == 401);
}

#[test]
fn unknown_keys_share_their_fetches() {
    let issuer = Issuer::start();
    let (served, claims) = (Served::start("conformance", &issuer), issuer.claims(json!({})));
    let start = Instant::now();
    thread::scope(|scope| {
        for kid in 10..40 {
            let (served, token) = (&served, sign(2, &kid.to_string(), &claims));
            scope.spawn(move || assert_eq!(served.greet(&token).status, 401));
        }
    });
    assert!(issuer.state().key_fetches as u64 <= 2 + start.elapsed().as_secs() / 2);
}

#[test]
fn known_keys_work_while_the_issuer_hangs_or_fails() {
    let issuer = Issuer::start();
    let (served, claims) = (Served::start("conformance", &issuer), issuer.claims(json!({})));
    let (known, unknown) = (sign(1, "1", &claims), sign(2, "2", &claims));
    let mut held = issuer.state();
    thread::scope(|scope| {
        let waiting = scope.spawn(|| served.greet(&unknown).status);
        eventually("the wait for the issuer ends", || {
            assert_eq!(served.greet(&known).status, 200);
            waiting.is_finished()
        });
        assert_eq!(waiting.join().unwrap(), 503);
    });
    held.is_broken = true;
    drop(held);
    assert_eq!([served.greet(&unknown).status, served.greet(&known).status], [503, 200]);
}
