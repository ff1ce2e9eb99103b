//! rmcp, tuned: a router built once, one thread, and non-blocking pipes.
//!
//! Given a number, it serves that many copies of `add` instead of the usual tools. Given `--http`,
//! it serves HTTP with no sessions and JSON replies.

use std::sync::Arc;

use bench_hyper::TowerToHyperService;
use common::features;
use common::model::{Add, List, Order, Sum};
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::model::{
    CompleteRequestParams, CompleteResult, CompletionInfo, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, PromptMessage, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, ResourceContents, Role,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{
    ErrorData, Peer, RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router,
};

struct Tools {
    router: ToolRouter<Self>,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Survey {
    questions: u32,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Confirmation {
    confirm: bool,
}

rmcp::elicit_safe!(Confirmation);

#[tool_router(router = own_router)]
impl Tools {
    /// Adds two numbers.
    #[tool]
    fn add(&self, Parameters(params): Parameters<Add>) -> Json<Sum> {
        Json(params.sum())
    }

    #[tool]
    async fn later(&self, Parameters(params): Parameters<List<Order>>) -> Json<List<Order>> {
        Json(params)
    }

    #[tool]
    async fn survey(
        &self,
        Parameters(params): Parameters<Survey>,
        peer: Peer<RoleServer>,
    ) -> Json<Sum> {
        let mut sum = 0;
        for _ in 0..params.questions {
            let answer = peer.elicit::<Confirmation>("Go on?").await;
            sum += i64::from(matches!(answer, Ok(Some(Confirmation { confirm: true }))));
        }
        Json(Sum { sum })
    }
}

#[tool_handler(router = self.router)]
impl ServerHandler for Tools {
    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let lines = request.uri.strip_prefix("pages://").and_then(|lines| lines.parse().ok());
        let lines = lines.ok_or_else(|| ErrorData::resource_not_found("no such page", None))?;
        let contents = ResourceContents::text(features::page(lines), request.uri);
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let code = request.arguments.as_ref().and_then(|given| given.get("code")?.as_str());
        let text =
            features::review(code.ok_or_else(|| ErrorData::invalid_params("no code", None))?);
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CompleteResult, ErrorData> {
        let mut values = features::words(&request.argument.value);
        values.truncate(CompletionInfo::MAX_VALUES);
        let values =
            CompletionInfo::new(values).map_err(|why| ErrorData::internal_error(why, None))?;
        Ok(CompleteResult::new(values))
    }
}

fn usual_tools() -> ToolRouter<Tools> {
    let mut router = Tools::own_router();
    macro_rules! register {
        ($($name:ident: $type:ty),*) => {$(
            let tool = rmcp::model::Tool::new(stringify!($name), "", rmcp::model::JsonObject::new())
                .with_input_schema::<$type>()
                .with_output_schema::<$type>();
            router = router.with_route((tool, |Parameters(params): Parameters<$type>| Json(params)));
        )*};
    }
    common::core_echoes!(register);
    common::wide_echoes!(register);
    router
}

fn many_tools(count: usize) -> ToolRouter<Tools> {
    (0..count).fold(ToolRouter::new(), |router, index| {
        let mut tool = Tools::add_tool_attr();
        tool.name = format!("add{index:03}").into();
        router.with_route((tool, Tools::add))
    })
}

async fn serve_http() -> anyhow::Result<()> {
    let tools = Arc::new(Tools { router: usual_tools() });
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(tools.clone()), sessions, config);
    bench_hyper::serve(TowerToHyperService::new(service)).await
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let argument = std::env::args().nth(1);
    if argument.as_deref() == Some("--http") {
        return serve_http().await;
    }
    let count = argument.map(|count| count.parse()).transpose()?;
    let tools = Tools { router: count.map_or_else(usual_tools, many_tools) };
    tools.serve(rmcp::transport::io::stdio_pipes()).await?.waiting().await?;
    Ok(())
}
