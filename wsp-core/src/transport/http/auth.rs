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
    #[cfg(feature = "oauth")]
    Issuer(Box<super::oauth::OAuth>),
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
        let refuse = |params: &[&str], message: &str| {
            let refusal = Refusal::new(StatusCode::UNAUTHORIZED, message);
            let challenge = self.challenge(params).unwrap_or(HeaderValue::from_static("Bearer"));
            refusal.with_header(header::WWW_AUTHENTICATE, challenge)
        };
        let given = || {
            let message = "send the token in the header 'Authorization: Bearer TOKEN'";
            bearer_token(headers).ok_or_else(|| refuse(&[], message))
        };
        let caller = match self {
            Self::Open => return Ok(None),
            Self::Token(token, caller) => {
                constant_time_eq::constant_time_eq(given()?, token.as_bytes())
                    .then(|| caller.clone())
                    .ok_or("the token is not valid")
            }
            #[cfg(feature = "oauth")]
            Self::Issuer(oauth) => {
                let token = given()?;
                oauth.verify(token).await?
            }
        };
        caller.map(Some).map_err(|message| refuse(&[r#"error="invalid_token""#], message))
    }

    /// The `WWW-Authenticate` for a caller who lacks `scope`.
    pub(super) fn scope_challenge(&self, scope: &str) -> Option<HeaderValue> {
        let scope = Some(scope).filter(|scope| !scope.contains(['"', '\\']))?;
        self.challenge(&[r#"error="insufficient_scope""#, &format!(r#"scope="{scope}""#)])
    }

    fn challenge(&self, params: &[&str]) -> Option<HeaderValue> {
        let metadata: Option<String> = match self {
            #[cfg(feature = "oauth")]
            Self::Issuer(oauth) => Some(format!(r#"resource_metadata="{}""#, oauth.metadata_url)),
            _ => None,
        };
        let params = [params, metadata.as_deref().as_slice()].concat().join(", ");
        format!("Bearer {params}").trim_end().try_into().ok()
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&[u8]> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.as_bytes().split_at_checked(7)?;
    scheme.eq_ignore_ascii_case(b"bearer ").then_some(token.trim_ascii())
}
