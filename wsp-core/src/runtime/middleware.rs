//! Code that wraps every call.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use crate::error::Error;
use crate::json;
use crate::method::Method;
use crate::method::context::Context;
use crate::method::handler::{HandlerOutput, PreparedCall};
use crate::schema;

pub(crate) type Middleware = Arc<dyn Fn(Call<'_>) -> Result<Reply, Error> + Send + Sync>;

/// A call on its way to a handler, as [middleware](crate::Registry::with_middleware) sees it.
pub struct Call<'a> {
    pub(crate) method: &'a Method,
    pub(crate) params: &'a str,
    pub(crate) context: &'a Context,
    pub(crate) job: Result<PreparedCall<'a>, Error>,
    pub(crate) rest: &'a [Middleware],
}

impl<'a> Call<'a> {
    /// The method being called.
    pub fn method(&self) -> &'a Method {
        self.method
    }

    /// The params as the caller sent them, secrets included. If they are invalid,
    /// [`proceed`](Self::proceed) says so.
    pub fn params(&self) -> Value {
        schema::from_json_lenient(self.params).unwrap_or_default()
    }

    /// The context that the handler will get.
    pub fn context(&self) -> &'a Context {
        self.context
    }

    /// Runs the rest of the middleware and the handler. To refuse the call, return an error instead.
    pub fn proceed(self) -> Result<Reply, Error> {
        if let Some((next, rest)) = self.rest.split_first() {
            return next(Self { rest, ..self });
        }
        let mut reply = Reply(Vec::new());
        self.method.run(self.job?, self.context, &mut reply.0).map(|()| reply)
    }
}

/// The result of a call that succeeded.
pub struct Reply(pub(crate) Vec<u8>);

impl Reply {
    /// A result to give in place of the handler's.
    pub fn new(result: &impl Serialize) -> Result<Self, Error> {
        let mut reply = Self(Vec::new());
        result.write(&mut reply.0).map(|()| reply)
    }

    /// The result as JSON text.
    pub fn json(&self) -> &str {
        json::as_text(&self.0)
    }
}
