//! Who is calling.

use std::sync::Arc;

use serde_json::Value;

use crate::error::{Error, code};
use crate::method::Method;
use crate::method::context::Context;

/// Whom a request's token stands for. Callers with one subject share their sessions and tasks.
#[derive(Clone, Debug)]
pub struct Caller(Arc<Parts>);

#[derive(Clone, Debug)]
struct Parts {
    subject: String,
    scopes: Option<Vec<String>>,
    claims: Value,
}

impl Caller {
    /// A caller who has every scope.
    pub fn new(subject: impl Into<String>) -> Self {
        Self(Arc::new(Parts { subject: subject.into(), scopes: None, claims: Value::Null }))
    }

    /// Limits the caller to these scopes.
    #[must_use]
    pub fn with_scopes(mut self, scopes: impl IntoIterator<Item: Into<String>>) -> Self {
        Arc::make_mut(&mut self.0).scopes = Some(scopes.into_iter().map(Into::into).collect());
        self
    }

    /// Adds whatever else the token says.
    #[must_use]
    pub fn with_claims(mut self, claims: Value) -> Self {
        Arc::make_mut(&mut self.0).claims = claims;
        self
    }

    /// The caller's id: a JWT's `sub`.
    pub fn subject(&self) -> &str {
        &self.0.subject
    }

    /// Whether the caller has `scope`, or a broader one: `notes` and `notes:*` cover `notes:write`.
    pub fn has_scope(&self, scope: &str) -> bool {
        let covers = |held: &String| {
            let rest = scope.strip_prefix(held.strip_suffix(":*").unwrap_or(held));
            held == scope || rest.is_some_and(|rest| rest.starts_with(':'))
        };
        self.0.scopes.as_ref().is_none_or(|scopes| scopes.iter().any(covers))
    }

    /// All that the token says, or null.
    pub fn claims(&self) -> &Value {
        &self.0.claims
    }

    /// Whether two requests, either of which may have had no token, are one caller's.
    pub(crate) fn same(a: Option<&Self>, b: Option<&Self>) -> bool {
        a.map(Self::subject) == b.map(Self::subject)
    }

    /// Fails unless `caller` may use `method`. Without a token there is nothing to restrict.
    pub(crate) fn check_scope(caller: Option<&Self>, method: &Method) -> Result<(), Error> {
        let (Some(caller), Some(scope)) = (caller, method.scope()) else { return Ok(()) };
        if scope.split_whitespace().all(|scope| caller.has_scope(scope)) {
            return Ok(());
        }
        let message = format!("'{}' needs the scope '{scope}'", method.name());
        Err(Error::new(code::INSUFFICIENT_SCOPE, message).with_field("scope", scope))
    }
}

impl Context {
    /// Who is calling, if the call came over HTTP with a token.
    pub fn caller(&self) -> Option<&Caller> {
        self.extensions.get()
    }
}
