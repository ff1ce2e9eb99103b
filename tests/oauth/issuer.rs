//! An issuer on loopback, which signs whatever a test asks for.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::UNIX_EPOCH;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};

pub(crate) const AUDIENCE: &str = "https://tools.example/mcp";

pub(crate) struct Issuer {
    pub(crate) url: String,
    state: Arc<Mutex<State>>,
}

/// While a test holds it, the issuer answers nobody.
pub(crate) struct State {
    pub(crate) keys: Vec<Value>,
    pub(crate) metadata_path: &'static str,
    pub(crate) metadata: Value,
    pub(crate) max_age: u32,
    pub(crate) is_broken: bool,
    pub(crate) key_fetches: usize,
}

impl Issuer {
    /// It publishes key 1.
    pub(crate) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/realm", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State {
            keys: vec![jwk(1)],
            metadata_path: "/.well-known/oauth-authorization-server/realm",
            metadata: json!({ "issuer": url, "jwks_uri": format!("{url}/keys") }),
            max_age: 3600,
            is_broken: false,
            key_fetches: 0,
        }));
        let shared = state.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head.first().and_then(|line| line.split(' ').nth(1));
                let response = shared.lock().unwrap().respond(path.unwrap_or_default());
                let _ = stream.write_all(response.as_bytes());
            }
        });
        Self { url, state }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Good claims, but for `changes`, in which null takes a claim out.
    pub(crate) fn claims(&self, changes: Value) -> Value {
        let mut claims =
            json!({ "iss": self.url, "aud": AUDIENCE, "sub": "first", "exp": now() + 600 });
        let all = claims.as_object_mut().unwrap();
        all.extend(changes.as_object().unwrap().clone());
        all.retain(|_, value| !value.is_null());
        claims
    }

    pub(crate) fn token(&self, changes: Value) -> String {
        sign(1, "1", &self.claims(changes))
    }
}

impl State {
    fn respond(&mut self, path: &str) -> String {
        let (status, body) = match path {
            _ if self.is_broken => (500, Value::Null),
            "/realm/keys" => {
                self.key_fetches += 1;
                (200, json!({ "keys": self.keys }))
            }
            _ if path == self.metadata_path => (200, self.metadata.clone()),
            _ => (404, Value::Null),
        };
        let (body, max_age) = (body.to_string(), self.max_age);
        format!(
            "HTTP/1.1 {status} -\r\nconnection: close\r\ncache-control: public, max-age={max_age}\r\n\
             content-length: {}\r\n\r\n{body}",
            body.len()
        )
    }
}

pub(crate) fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs()
}

pub(crate) fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

fn pair(key: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[key; 32]).unwrap()
}

pub(crate) fn jwk(key: u8) -> Value {
    json!({ "kty": "OKP", "crv": "Ed25519", "kid": key.to_string(), "x": base64(pair(key).public_key()) })
}

/// The part of a token that is signed.
pub(crate) fn message(algorithm: &str, kid: &str, claims: &Value) -> String {
    let header = json!({ "alg": algorithm, "kid": kid });
    format!("{}.{}", base64(header.to_string()), base64(claims.to_string()))
}

pub(crate) fn sign(key: u8, kid: &str, claims: &Value) -> String {
    let message = message("EdDSA", kid, claims);
    format!("{message}.{}", base64(pair(key).sign(message.as_bytes())))
}
