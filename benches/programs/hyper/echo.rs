//! The floor for HTTP: sends each body back unread.

use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper::{Request, Response};

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    bench_hyper::serve(service_fn(|request: Request<Incoming>| async {
        let body = request.into_body().collect().await?.to_bytes();
        Ok::<_, hyper::Error>(Response::new(Full::new(body)))
    }))
    .await
}
