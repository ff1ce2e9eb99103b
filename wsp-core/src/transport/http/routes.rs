//! From a request to the part of the server that answers it, past the checks that all get.

use std::convert::Infallible;
use std::sync::Arc;

use arc_swap::ArcSwap;
use bytes::Bytes;
use http::header::{self, HeaderValue};
use http::request::Parts;
use http::{Method, StatusCode};
use http_body::Body;

use super::Http;
use super::access::{self, Access};
use super::auth::Auth;
use super::body::Budget;
use super::document::Document;
use super::job::Job;
use super::reactor::Reactor;
use super::response::{self, Refusal, Response};
use super::sessions::Sessions;
use super::visit::Visit;
use crate::error::{Error, clip, code};
use crate::protocol::service::View;
use crate::rpc::connection::Connection;
use crate::rpc::scheduler::Scheduler;
use crate::rpc::session::Link;
use crate::task::limits::Limits;
use crate::transport::server::Server;
use crate::util::extensions::Extensions;

pub(super) struct Routes {
    pub(super) server: Server,
    pub(super) limits: Limits,
    pub(super) sessions: Arc<Sessions>,
    view: ArcSwap<View>,
    /// What every call's context carries.
    extensions: Extensions,
    pub(super) auth: Auth,
    pub(super) document: Document,
    access: Access,
    budget: Budget,
}

/// A request that has been let in.
pub(super) struct Admitted<'a> {
    pub(super) visit: Arc<Visit>,
    pub(super) body: Bytes,
    /// The reactor whose task is serving it, if it came to our own listener.
    reactor: Option<&'a Reactor>,
}

#[derive(Clone, Copy, PartialEq)]
enum Route<'a> {
    Health,
    Mcp,
    Rpc,
    OpenApi,
    Api(&'a str),
    Unknown,
}

impl<'a> Route<'a> {
    fn of(path: &'a str) -> Self {
        match path.strip_suffix('/').unwrap_or(path) {
            "/health" => Self::Health,
            "/mcp" => Self::Mcp,
            "/rpc" => Self::Rpc,
            _ if path == "/openapi.json" => Self::OpenApi,
            _ => path.strip_prefix("/api/").map_or(Self::Unknown, Self::Api),
        }
    }

    /// The id of a refusal, where that is a JSON-RPC reply.
    fn refusal_id(self) -> Option<&'static str> {
        match self {
            Self::Mcp => Some(""),
            Self::Rpc => Some("null"),
            _ => None,
        }
    }
}

impl Routes {
    pub(super) fn new(Http { server, auth, access }: Http) -> Result<Self, Error> {
        let (view, mut extensions) = (server.checked_view(true)?, Extensions::default());
        let mut limits = view.registry().limits().clone();
        // It is added to the time of day, which must not overflow.
        limits.stall_seconds = limits.stall_seconds.min(u32::MAX.into());
        extensions.insert(server.handle());
        Ok(Self {
            sessions: Sessions::new(&limits, &server.service.stopping),
            view: view.into(),
            budget: Budget::default(),
            document: Document::default(),
            server,
            limits,
            extensions,
            auth,
            access,
        })
    }

    pub(super) fn scheduler(&self) -> &Arc<Scheduler> {
        &self.server.scheduler
    }

    /// The server as it is now.
    pub(super) fn view(&self) -> Arc<View> {
        let view = self.view.load_full();
        if !view.is_outdated() {
            return view;
        }
        let newer = view.updated();
        self.view.store(newer.clone());
        newer
    }

    /// Ends what would never end by itself.
    pub(super) fn stop(&self) {
        self.server.service.stopping.cancel();
        self.sessions.stop();
    }

    pub(super) async fn respond(
        &self,
        request: http::Request<impl Body>,
        reactor: Option<&Reactor>,
    ) -> Result<Response, Infallible> {
        let (mut head, body) = request.into_parts();
        let uri = head.uri.clone();
        let route = Route::of(uri.path());
        let (origin, outcome) = match self.access.check(&head) {
            // A balancer's probe may name any host.
            access
                if route == Route::Health && matches!(head.method, Method::GET | Method::HEAD) =>
            {
                (access.ok().flatten(), Ok(response::json(StatusCode::OK, r#"{"status":"ok"}"#)))
            }
            Err(refusal) => (None, Err(refusal)),
            Ok(origin @ Some(_)) if head.method == Method::OPTIONS => {
                (origin, Ok(access::preflight(&head)))
            }
            Ok(origin) => (origin, self.route(route, &mut head, body, reactor).await),
        };
        let mut response =
            outcome.unwrap_or_else(|refusal| refusal.into_response(route.refusal_id()));
        origin.into_iter().for_each(|origin| access::share(&mut response, origin));
        Ok(response)
    }

    async fn route(
        &self,
        route: Route<'_>,
        head: &mut Parts,
        body: impl Body,
        reactor: Option<&Reactor>,
    ) -> Result<Response, Refusal> {
        if route == Route::Unknown {
            #[cfg(feature = "oauth")]
            if let (Auth::Issuer(oauth), &Method::GET) = (&self.auth, &head.method)
                && let Some(metadata) = oauth.metadata(head.uri.path(), self.view().registry())
            {
                return Ok(metadata);
            }
            let path = clip(head.uri.path());
            let message =
                format!("nothing is at '{path}'; see /mcp, /api/METHOD, /rpc and /openapi.json");
            return Err(Refusal::of(
                StatusCode::NOT_FOUND,
                Error::new(code::METHOD_NOT_FOUND, message),
            ));
        }
        let caller = self.auth.authenticate(&head.headers).await?;
        let (headers, rate_limit) =
            (std::mem::take(&mut head.headers), self.server.rate_limit.clone());
        let visit = Arc::new(Visit {
            headers,
            caller,
            rate_limit,
            #[cfg(feature = "tracing")]
            mcp_message: Default::default(),
        });
        match (route, &head.method) {
            (Route::Mcp, &Method::GET) => return self.open_stream(&visit),
            (Route::Mcp, &Method::DELETE) => return self.end_session(&visit),
            (Route::Mcp | Route::Rpc | Route::Api(_), &Method::POST) => {}
            (Route::OpenApi, &Method::GET | &Method::HEAD) => return self.get_openapi().await,
            (Route::Health | Route::OpenApi, _) => return Err(not_allowed("GET")),
            _ => return Err(not_allowed("POST")),
        }
        let request =
            Admitted { visit, body: self.budget.read(body, &self.limits).await?, reactor };
        #[cfg(feature = "tracing")]
        if route == Route::Mcp {
            request.visit.mcp_message.get_or_init(|| request.body.clone());
        }
        match route {
            Route::Mcp => self.post_mcp(request).await,
            Route::Api(name) => self.post_api(name, request).await,
            _ => Ok(self.post_rpc(request).await),
        }
    }

    /// What a session needs in order to serve a request on `connection`.
    pub(super) fn link(&self, request: &Admitted<'_>, connection: Arc<Connection>) -> Link {
        let mut extensions = self.extensions.clone();
        request.visit.caller.iter().for_each(|caller| extensions.insert(caller.clone()));
        Link { connection, extensions, gate: Some(request.visit.clone()), is_sequential: false }
    }

    pub(super) fn submit(&self, request: &Admitted<'_>, job: Job) {
        match request.reactor {
            Some(reactor) => reactor.submit(job),
            None => self.scheduler().spawn(move || job.serve_apart()),
        }
    }

    /// A response for `error`. One that a client's HTTP library can act on has its own status, and
    /// any other has `status`.
    pub(super) fn failure(&self, error: &Error, status: StatusCode, body: Bytes) -> Response {
        let field = |key| error.data().and_then(|data| data.get(key));
        let (status, extra) = match (error.code(), field("retry_after").and_then(|it| it.as_u64()))
        {
            (code::INSUFFICIENT_SCOPE, _) => {
                let challenge =
                    field("scope").and_then(|it| self.auth.scope_challenge(it.as_str()?));
                (StatusCode::FORBIDDEN, challenge.map(|value| (header::WWW_AUTHENTICATE, value)))
            }
            (code::BUSY, Some(seconds)) => {
                (StatusCode::TOO_MANY_REQUESTS, Some((header::RETRY_AFTER, seconds.into())))
            }
            (code::BUSY | code::TOO_MANY_REQUESTS, _) => {
                (StatusCode::SERVICE_UNAVAILABLE, Some((header::RETRY_AFTER, 1.into())))
            }
            _ => (status, None),
        };
        let mut response = response::json(status, body);
        response.headers_mut().extend(extra);
        response
    }
}

pub(super) fn not_allowed(allowed: &'static str) -> Refusal {
    Refusal::new(StatusCode::METHOD_NOT_ALLOWED, format!("use {allowed} here"))
        .with_header(header::ALLOW, HeaderValue::from_static(allowed))
}
