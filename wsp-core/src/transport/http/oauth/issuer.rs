//! Fetching an issuer's metadata and keys. Everything here blocks.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use http::header::CACHE_CONTROL;
use http::{HeaderMap, StatusCode, Uri};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use super::tokens::KeySet;
use crate::error::{Error, clip};
use crate::transport::http::misconfigured;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_BYTES: u64 = 1 << 20;

pub(super) struct Issuer {
    agent: Agent,
    jwks_uri: String,
}

#[derive(Deserialize)]
struct Metadata {
    issuer: String,
    jwks_uri: String,
}

#[derive(Deserialize)]
struct Jwks {
    keys: Vec<Value>,
}

impl Issuer {
    /// Reads the first metadata that is found: that of RFC 8414, or that of OpenID Connect.
    pub(super) fn discover(issuer: &str) -> Result<Self, Error> {
        let (origin, url) = secure_url("issuer", issuer)?;
        let (agent, path) = (agent(is_loopback(&url)), url.path().trim_end_matches('/'));
        let mut places = vec![
            format!("{origin}/.well-known/oauth-authorization-server{path}"),
            format!("{origin}/.well-known/openid-configuration{path}"),
            format!("{origin}{path}/.well-known/openid-configuration"),
        ];
        places.dedup();
        let mut failures = String::new();
        for place in places {
            let read = || {
                let (metadata, _) = get::<Metadata>(&agent, &place)?;
                let (named, keys) = (&metadata.issuer, &metadata.jwks_uri);
                ensure!(named == issuer, "it is that of the issuer {:?}", clip(named));
                let is_safe = |it: Uri| {
                    it.scheme_str() == Some("https") || is_loopback(&url) && is_loopback(&it)
                };
                ensure!(keys.parse().is_ok_and(is_safe), "its jwks_uri is not an https URL");
                Ok(metadata.jwks_uri)
            };
            match read() {
                Ok(jwks_uri) => return Ok(Self { agent, jwks_uri }),
                Err(error) => failures += &format!("\n  {place}: {error:#}"),
            }
        }
        Err(Error::failed(
            "issuer",
            format!("found no metadata for the issuer {issuer}:{failures}"),
        ))
    }

    /// The keys, and for how long the issuer says that they may be kept.
    pub(super) fn fetch_keys(&self) -> Result<(KeySet, Option<Duration>), Error> {
        let (jwks, headers) = get::<Jwks>(&self.agent, &self.jwks_uri).map_err(|error| {
            Error::failed(
                "issuer",
                format!("cannot fetch the keys at {}: {error:#}", self.jwks_uri),
            )
        })?;
        Ok((KeySet::new(jwks.keys), max_age(&headers)))
    }
}

/// Checks the URL of an issuer or an audience, and gives its origin too.
pub(super) fn secure_url(what: &str, text: &str) -> Result<(String, Uri), Error> {
    let parse = || {
        let url: Uri = text.parse().ok().filter(|_| text.is_ascii())?;
        let (scheme, authority) = (url.scheme_str()?, url.authority()?.as_str());
        let is_plain = !text.contains(['?', '#', '"', '\\']) && !authority.contains('@');
        let is_secure = scheme == "https" || scheme == "http" && is_loopback(&url);
        let origin = format!("{scheme}://{authority}");
        (is_plain && is_secure).then_some((origin, url))
    };
    parse().ok_or_else(|| {
        misconfigured(format!(
            "the {what} must be an https URL (or http on loopback) with no query, not '{}'",
            clip(text)
        ))
    })
}

fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

fn agent(is_local: bool) -> Agent {
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, but we fetch nothing secret")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider);
    Agent::config_builder()
        .tls_config(tls.build())
        .https_only(!is_local)
        .max_redirects(if is_local { 0 } else { 3 })
        .proxy(Proxy::try_from_env().filter(|_| !is_local))
        .max_idle_connections(0)
        .timeout_global(Some(TIMEOUT))
        .build()
        .into()
}

fn get<T: DeserializeOwned>(agent: &Agent, url: &str) -> anyhow::Result<(T, HeaderMap)> {
    let (head, body) = agent.get(url).header("accept", "application/json").call()?.into_parts();
    ensure!(head.status == StatusCode::OK, "http status: {}", head.status.as_u16());
    let text = body.into_with_config().limit(MAX_BYTES).read_to_vec()?;
    Ok((serde_json::from_slice(&text).context("not the expected JSON")?, head.headers))
}

fn max_age(headers: &HeaderMap) -> Option<Duration> {
    let mut directives = headers.get(CACHE_CONTROL)?.to_str().ok()?.split(',');
    let seconds = directives.find_map(|it| it.trim().strip_prefix("max-age=")?.parse().ok())?;
    // Zero is meant for proxies, and would have us ask without pause.
    (seconds > 0).then(|| Duration::from_secs(seconds))
}
