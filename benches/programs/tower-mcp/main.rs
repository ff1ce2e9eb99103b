//! tower-mcp over HTTP, tuned: one thread, and compact JSON as a result's text.

use bench_hyper::TowerToHyperService;
use common::model::Add;
use serde::Serialize;
use tower_mcp::{CallToolResult, HttpTransport, McpRouter, ToolBuilder};

fn result(value: impl Serialize) -> tower_mcp::Result<CallToolResult> {
    let mut result = CallToolResult::text(serde_json::to_string(&value)?);
    result.structured_content = Some(serde_json::to_value(value)?);
    Ok(result)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let add = ToolBuilder::new("add").handler(|params: Add| async move { result(params.sum()) });
    let mut router = McpRouter::new().tool(add.build());
    macro_rules! register {
        ($($name:ident: $type:ty),*) => {$(
            let tool = ToolBuilder::new(stringify!($name));
            router = router.tool(tool.handler(|params: $type| async { result(params) }).build());
        )*};
    }
    common::core_echoes!(register);
    let service = HttpTransport::new(router).into_router_at("/mcp");
    bench_hyper::serve(TowerToHyperService::new(service)).await
}
