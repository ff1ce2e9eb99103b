//! HTTP: MCP's Streamable HTTP, JSON-RPC, and a plain API, on hyper.

mod access;
mod api;
mod auth;
mod body;
mod document;
mod exchange;
mod job;
mod listener;
mod mcp;
#[cfg(feature = "oauth")]
mod oauth;
mod reactor;
mod response;
mod routes;
mod service;
mod sessions;
#[cfg(feature = "tracing")]
mod span;
mod visit;

use std::net::ToSocketAddrs;
use std::sync::Arc;

use self::access::Access;
use self::auth::Auth;
pub use self::listener::HttpListener;
pub use self::response::HttpBody;
use self::routes::Routes;
pub use self::service::HttpService;
use super::server::Server;
use crate::error::Error;

/// A [`Server`], to be served over HTTP. Callers need a bearer token, unless it is told otherwise.
///
/// ```no_run
/// use wsp_core::{Registry, Server};
///
/// let http = Server::new(Registry::linked()?).http()?;
/// eprintln!("The token is {}", http.bearer_token().unwrap_or_default());
/// http.bind("127.0.0.1:8080")?.serve()?;
/// # Ok::<(), wsp_core::Error>(())
/// ```
#[must_use]
pub struct Http {
    server: Server,
    auth: Auth,
    access: Access,
}

impl Server {
    /// Prepares to serve over HTTP, with a random token. Both MCP and WSP's methods are served,
    /// whatever the [`protocol`](Self::protocol).
    pub fn http(self) -> Result<Http, Error> {
        Ok(Http { server: self, auth: Auth::random_token()?, access: Access::default() })
    }
}

impl Http {
    /// Makes callers send this token, in place of the random one.
    pub fn token(self, token: impl Into<String>) -> Result<Self, Error> {
        Ok(Self { auth: Auth::token(token.into())?, ..self })
    }

    /// The token that callers must send, if there is one for all.
    pub fn bearer_token(&self) -> Option<&str> {
        self.auth.shared_token()
    }

    /// Lets anyone call. Only a loopback address can then be [bound](Self::bind).
    pub fn without_auth(self) -> Self {
        Self { auth: Auth::Open, ..self }
    }

    /// Lets the pages of an origin, such as `https://app.example`, call from a browser.
    pub fn allow_origin(mut self, origin: &str) -> Result<Self, Error> {
        self.access.allow_origin(origin).map(|()| self)
    }

    /// Answers requests for a host name. Those for `localhost` or an IP address always are.
    pub fn allow_host(mut self, host: &str) -> Result<Self, Error> {
        self.access.allow_host(host).map(|()| self)
    }

    /// Begins the ids of sessions and tasks with `name` and a dot, for a load balancer to route by.
    pub fn replica(self, name: &str) -> Result<Self, Error> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        if name.is_empty() || !name.bytes().all(is_plain) {
            return Err(misconfigured("a replica's name is made of letters, digits, '-' and '_'"));
        }
        Ok(Self { server: self.server.describe(|info| info.replica = Some(name.into())), ..self })
    }

    /// A tower `Service`, to mount in an application of your own.
    pub fn service(self) -> Result<HttpService, Error> {
        Routes::new(self).map(|routes| HttpService(Arc::new(routes)))
    }

    /// Listens on `address`. Nothing is answered before [`HttpListener::serve`].
    pub fn bind(self, address: impl ToSocketAddrs) -> Result<HttpListener, Error> {
        HttpListener::bind(self, address)
    }
}

fn misconfigured(message: impl Into<String>) -> Error {
    Error::failed("invalid-option", message)
}

impl std::fmt::Debug for Http {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Http").finish_non_exhaustive()
    }
}
