//! From a JWT to its caller.

use std::collections::HashMap;
use std::sync::Mutex;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::{Jwk, KeyAlgorithm, PublicKeyUse};
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, Validation, get_current_timestamp};
use ring::digest::{SHA256, digest};
use serde_json::Value;

use crate::protocol::caller::Caller;
use crate::util::sync::lock;

/// By how many seconds the issuer's clock may differ from ours.
const LEEWAY: u64 = 30;
const MAX_TOKEN_BYTES: usize = 16 << 10;
const MAX_REMEMBERED: usize = 4096;

/// What a token must say.
pub(super) struct Expected {
    pub(super) issuer: String,
    pub(super) audience: String,
    validation: Validation,
}

/// An issuer's keys, and the tokens that have passed with them. A new set starts with none, so a
/// withdrawn key takes its tokens along.
pub(super) struct KeySet {
    keys: Vec<Key>,
    /// By each token's hash: its caller, and the last second in which it is good.
    verified: Mutex<HashMap<Vec<u8>, (Caller, u64)>>,
}

struct Key {
    id: Option<String>,
    algorithm: Option<KeyAlgorithm>,
    public: DecodingKey,
}

pub(super) enum Rejection {
    /// Newer keys might accept it.
    UnknownKey,
    Invalid(&'static str),
}

impl Rejection {
    pub(super) fn message(self) -> &'static str {
        match self {
            Self::UnknownKey => "the token is not signed with one of the issuer's keys",
            Self::Invalid(message) => message,
        }
    }
}

impl Expected {
    pub(super) fn new(issuer: &str, audience: &str, is_origin: bool) -> Self {
        let mut validation = Validation::default();
        (validation.leeway, validation.validate_nbf) = (LEEWAY, true);
        validation.set_required_spec_claims(&["iss", "aud", "exp", "sub"]);
        validation.set_issuer(&[issuer]);
        // An origin is the same URL with a slash as without, and clients ask for either.
        let bare = audience.trim_end_matches('/');
        match is_origin {
            true => validation.set_audience(&[bare, &format!("{bare}/")]),
            false => validation.set_audience(&[audience]),
        }
        Self { issuer: issuer.into(), audience: audience.into(), validation }
    }
}

impl Key {
    /// `None` for all but a public key for signatures.
    fn read(jwk: Value) -> Option<Self> {
        let jwk: Jwk = serde_json::from_value(jwk).ok()?;
        let (public, about) = (DecodingKey::from_jwk(&jwk).ok()?, jwk.common);
        let is_for_signatures = about.public_key_use.is_none_or(|it| it == PublicKeyUse::Signature);
        let key = Self { id: about.key_id, algorithm: about.key_algorithm, public };
        (is_for_signatures && key.public.family() != AlgorithmFamily::Hmac).then_some(key)
    }

    fn is_for(&self, algorithm: Algorithm) -> bool {
        self.public.family() == algorithm.family()
            && self.algorithm.is_none_or(|own| own == KeyAlgorithm::from(algorithm))
    }
}

impl KeySet {
    pub(super) fn new(jwks: Vec<Value>) -> Self {
        Self { keys: jwks.into_iter().filter_map(Key::read).collect(), verified: Mutex::default() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub(super) fn verify(&self, token: &[u8], expected: &Expected) -> Result<Caller, Rejection> {
        if token.len() > MAX_TOKEN_BYTES {
            return Err(Rejection::Invalid("the token is longer than 16 KiB"));
        }
        let (hash, now) = (digest(&SHA256, token), get_current_timestamp());
        if let Some((caller, _)) = lock(&self.verified).get(hash.as_ref()).filter(|it| now <= it.1)
        {
            return Ok(caller.clone());
        }
        let claims = self.decode(token, expected)?;
        let last_second =
            (claims["exp"].as_f64().unwrap_or_default() as u64).saturating_add(LEEWAY);
        let (caller, mut verified) = (caller(claims)?, lock(&self.verified));
        if verified.len() >= MAX_REMEMBERED {
            verified.clear();
        }
        verified.insert(hash.as_ref().into(), (caller.clone(), last_second));
        Ok(caller)
    }

    fn decode(&self, token: &[u8], expected: &Expected) -> Result<Value, Rejection> {
        let header = jsonwebtoken::decode_header(token)
            .ok()
            .filter(|header| header.alg.family() != AlgorithmFamily::Hmac)
            .ok_or(Rejection::Invalid("the token is not a JWT with a public-key signature"))?;
        let validation = Validation { algorithms: vec![header.alg], ..expected.validation.clone() };
        let named = || self.keys.iter().filter(|key| header.kid.is_none() || key.id == header.kid);
        for key in named().filter(|key| key.is_for(header.alg)) {
            match jsonwebtoken::decode(token, &key.public, &validation) {
                Ok(decoded) => return Ok(decoded.claims),
                Err(error) if matches!(error.kind(), ErrorKind::InvalidSignature) => {}
                Err(error) => return Err(Rejection::Invalid(explain(error.kind()))),
            }
        }
        Err(match header.kid.is_some() && named().next().is_some() {
            true => Rejection::Invalid("the token's signature is wrong"),
            false => Rejection::UnknownKey,
        })
    }
}

fn explain(error: &ErrorKind) -> &'static str {
    match error {
        ErrorKind::ExpiredSignature => "the token has expired",
        ErrorKind::ImmatureSignature => "the token is not valid yet",
        ErrorKind::InvalidIssuer => "the token is from another issuer",
        ErrorKind::InvalidAudience => "the token is for another audience",
        ErrorKind::MissingRequiredClaim(_) => "the token needs the claims iss, aud, exp and sub",
        _ => "the token is malformed",
    }
}

fn caller(claims: Value) -> Result<Caller, Rejection> {
    let subject = claims["sub"].as_str().filter(|subject| !subject.is_empty());
    let subject = subject.ok_or(Rejection::Invalid("the token's sub is empty"))?;
    let scopes = [&claims["scope"], &claims["scp"]]
        .into_iter()
        .flat_map(|claim| claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice))
        .filter_map(Value::as_str)
        .flat_map(str::split_ascii_whitespace);
    Ok(Caller::new(subject).with_scopes(scopes).with_claims(claims))
}
