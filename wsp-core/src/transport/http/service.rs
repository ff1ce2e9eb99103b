//! The server as a tower `Service`.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};

use http_body::Body;

use super::response::HttpBody;
use super::routes::Routes;

/// All that [`HttpListener`](crate::HttpListener) serves, as a tower `Service`, from
/// [`Http::service`](crate::Http::service).
///
/// It needs a Tokio runtime with timers. Handlers run on the server's own threads, so they may
/// block. Limits on connections and on slow readers are the application's to set.
///
/// ```
/// let service = wsp_core::Server::new(wsp_core::Registry::linked()?).http()?.token("a-long-secret")?;
/// let application: axum::Router = axum::Router::new().nest_service("/tools", service.service()?);
/// # Ok::<(), wsp_core::Error>(())
/// ```
#[derive(Clone)]
pub struct HttpService(pub(super) Arc<Routes>);

impl HttpService {
    /// Ends the streams that would never end by themselves, and the questions that are waiting, so
    /// that the application can shut down gracefully.
    pub fn stop(&self) {
        self.0.stop();
    }
}

impl<B> tower_service::Service<http::Request<B>> for HttpService
where
    B: Body<Data: Send, Error: Send> + Send + 'static,
{
    type Response = http::Response<HttpBody>;
    type Error = Infallible;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, Infallible>> + Send>>;

    fn poll_ready(&mut self, _: &mut task::Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<B>) -> Self::Future {
        let routes = self.0.clone();
        Box::pin(async move { routes.respond(request, None).await })
    }
}

impl std::fmt::Debug for HttpService {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HttpService").finish_non_exhaustive()
    }
}
