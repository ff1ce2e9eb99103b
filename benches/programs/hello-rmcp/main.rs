//! The smallest MCP server on rmcp, for its build time.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServerHandler, ServiceExt, schemars, tool, tool_handler, tool_router};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Greet {
    name: String,
}

struct Hello;

#[tool_router]
impl Hello {
    /// Greets someone.
    #[tool]
    fn greet(&self, Parameters(params): Parameters<Greet>) -> String {
        format!("Hello, {}!", params.name)
    }
}

#[tool_handler]
impl ServerHandler for Hello {}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    Hello.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
