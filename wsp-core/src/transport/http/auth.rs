//! From a request's bearer token to its caller.

use http::StatusCode;
use http::header::{self, HeaderMap, HeaderValue};

use super::misconfigured;
use super::response::Refusal;
use crate::error::Error;
use crate::protocol::caller::Caller;
use crate::protocol::service::random_id;

/// The subject of whoever has the one token that all callers share.
const SHARED_SUBJECT: &str = "token";

pub(super) enum Auth {
    Open,
    Token(String, Caller),
}

impl Auth {
    pub(super) fn random_token() -> Result<Self, Error> {
        Self::token(random_id()?)
    }

    pub(super) fn token(token: String) -> Result<Self, Error> {
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(misconfigured("a token is printable ASCII without spaces, and not empty"));
        }
        Ok(Self::Token(token, Caller::new(SHARED_SUBJECT)))
    }

    pub(super) fn shared_token(&self) -> Option<&str> {
        if let Self::Token(token, _) = self { Some(token) } else { None }
    }

    pub(super) async fn authenticate(
        &self,
        headers: &HeaderMap,
    ) -> Result<Option<Caller>, Refusal> {
        let Self::Token(token, caller) = self else { return Ok(None) };
        let refuse = |challenge, message| {
            let refusal = Refusal::new(StatusCode::UNAUTHORIZED, message);
            Err(refusal.with_header(header::WWW_AUTHENTICATE, HeaderValue::from_static(challenge)))
        };
        match bearer_token(headers) {
            Some(given) if constant_time_eq::constant_time_eq(given, token.as_bytes()) => {
                Ok(Some(caller.clone()))
            }
            Some(_) => refuse(r#"Bearer error="invalid_token""#, "the token is not valid"),
            None => refuse("Bearer", "send the token in the header 'Authorization: Bearer TOKEN'"),
        }
    }

    /// The `WWW-Authenticate` for a caller who lacks `scope`.
    pub(super) fn scope_challenge(&self, scope: &str) -> Option<HeaderValue> {
        let scope = Some(scope).filter(|scope| !scope.contains(['"', '\\']))?;
        format!(r#"Bearer error="insufficient_scope", scope="{scope}""#).try_into().ok()
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&[u8]> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.as_bytes().split_at_checked(7)?;
    scheme.eq_ignore_ascii_case(b"bearer ").then_some(token.trim_ascii())
}
