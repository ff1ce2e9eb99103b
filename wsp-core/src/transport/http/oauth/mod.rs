//! An OAuth resource server: it accepts the JWTs that one issuer has signed for it.

mod issuer;
mod keeper;
mod signature;
mod tokens;

use std::collections::BTreeSet;

use http::StatusCode;
use serde_json::json;

use self::issuer::{Issuer, secure_url};
use self::keeper::Keeper;
use self::tokens::{Expected, Rejection};
use super::Http;
use super::auth::Auth;
use super::response::{self, Refusal, Response};
use crate::error::Error;
use crate::method::Method;
use crate::protocol::caller::Caller;
use crate::runtime::registry::Registry;

const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

pub(super) struct OAuth {
    expected: Expected,
    /// The path of the audience's URL, without a slash at its end.
    path: String,
    pub(super) metadata_url: String,
    keeper: Keeper,
}

impl Http {
    /// Makes callers send a JWT that `issuer` has signed for `audience`, this server's public URL.
    /// Requests for that URL's host are [allowed](Self::allow_host).
    ///
    /// It blocks while it fetches the issuer's metadata and keys, and fails if it cannot.
    pub fn oauth(self, issuer: &str, audience: &str) -> Result<Self, Error> {
        let (origin, url) = secure_url("audience", audience)?;
        let http = self.allow_host(url.host().unwrap_or_default())?;
        let path = url.path().trim_end_matches('/');
        signature::install_provider();
        let oauth = OAuth {
            expected: Expected::new(issuer, audience, path.is_empty()),
            path: path.into(),
            metadata_url: format!("{origin}{METADATA_PATH}{path}"),
            keeper: Keeper::start(Issuer::discover(issuer)?)?,
        };
        Ok(Self { auth: Auth::Issuer(Box::new(oauth)), ..http })
    }
}

impl OAuth {
    /// The caller whom `token` stands for, or why it stands for none.
    pub(super) async fn verify(
        &self,
        token: &[u8],
    ) -> Result<Result<Caller, &'static str>, Refusal> {
        let unavailable = || {
            let message = "the token cannot be checked: its issuer's keys are out of reach";
            Refusal::new(StatusCode::SERVICE_UNAVAILABLE, message)
        };
        let mut outcome = self.keeper.keys().ok_or_else(unavailable)?.verify(token, &self.expected);
        if matches!(outcome, Err(Rejection::UnknownKey)) {
            let keys = self.keeper.fresh_keys().await.ok_or_else(unavailable)?;
            outcome = keys.verify(token, &self.expected);
        }
        Ok(outcome.map_err(Rejection::message))
    }

    /// The metadata of RFC 9728, if `path` is where that is.
    pub(super) fn metadata(&self, path: &str, registry: &Registry) -> Option<Response> {
        let rest = path.strip_prefix(METADATA_PATH)?.trim_end_matches('/');
        (rest.is_empty() || rest == self.path).then(|| {
            let mut metadata = json!({
                "resource": self.expected.audience,
                "authorization_servers": [self.expected.issuer],
                "bearer_methods_supported": ["header"],
            });
            let scopes: BTreeSet<_> = registry.served().filter_map(Method::scope).collect();
            if !scopes.is_empty() {
                metadata["scopes_supported"] = json!(scopes);
            }
            response::json(StatusCode::OK, metadata.to_string())
        })
    }
}
