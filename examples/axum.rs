//! Registered methods inside an axum application, under `/tools`.
//!
//! `cargo run --example axum -- 127.0.0.1:3000`

use axum::Router;
use axum::routing::get;
use wsp_core::{Context, Registry, Server, register};

/// Say who is calling.
#[register(read_only)]
fn whoami(context: &Context) -> Option<String> {
    context.caller().map(|caller| caller.subject().into())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let http = Server::new(Registry::linked()?).identity("axum-example", "1.0.0").http()?;
    eprintln!("Token: {}", http.bearer_token().unwrap_or_default());
    let tools = http.service()?;
    let application = Router::new()
        .route("/", get(async || "The application's own page."))
        .nest_service("/tools", tools.clone());

    let address = std::env::args().nth(1).unwrap_or("127.0.0.1:3000".into());
    let listener = tokio::net::TcpListener::bind(address).await?;
    eprintln!("Listening on http://{} (MCP is at /tools/mcp)", listener.local_addr()?);
    let stopped = async move {
        let _ = tokio::signal::ctrl_c().await;
        tools.stop();
    };
    Ok(axum::serve(listener, application).with_graceful_shutdown(stopped).await?)
}
