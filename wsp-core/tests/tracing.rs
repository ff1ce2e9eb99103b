//! The span around a call over HTTP, as OpenTelemetry exports it.

use std::sync::{Arc, Mutex};

use http_body_util::Full;
use opentelemetry::trace::{SpanKind, Status, TracerProvider};
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanData, SpanExporter};
use serde_json::{Value, json};
use tower_service::Service;
use tracing_subscriber::layer::SubscriberExt;
use wsp_core::{Error, Method, Registry, Server};

const TRACE: &str = "0123456789abcdef0123456789abcdef";
const PARENT: &str = "1122334455667788";

#[derive(Clone, Debug, Default)]
struct Exported(Arc<Mutex<Vec<SpanData>>>);

impl SpanExporter for Exported {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        self.0.lock().unwrap().extend(batch);
        Ok(())
    }
}

fn attribute(span: &SpanData, key: &str) -> String {
    span.attributes.iter().find(|it| it.key.as_str() == key).unwrap().value.to_string()
}

#[test]
fn a_call_continues_its_callers_trace() {
    let exported = Exported::default();
    let provider = SdkTracerProvider::builder().with_simple_exporter(exported.clone()).build();
    let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("test"));
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer)).unwrap();
    let methods = [
        Method::new("work", |_, _| tracing::info_span!("inner").in_scope(|| Ok(1))),
        Method::new("fail", |_, _| Err::<(), _>(Error::new(1001, "no"))),
    ];
    let server = Server::new(Registry::new().with_methods(methods).unwrap());
    let mut service = server.http().unwrap().token("t").unwrap().service().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let mut post = |path: &str, traceparent: &str, body: Value| {
        let request = http::Request::post(path)
            .header("authorization", "Bearer t")
            .header("traceparent", traceparent)
            .header("mcp-protocol-version", "2026-07-28")
            .header("mcp-method", "tools/call")
            .header("mcp-name", "work")
            .body(Full::<bytes::Bytes>::from(body.to_string()));
        runtime.block_on(service.call(request.unwrap())).unwrap();
        std::mem::take(&mut *exported.0.lock().unwrap())
    };
    let traceparent = format!("00-{TRACE}-{PARENT}-01");
    let meta = json!({
        "traceparent": traceparent,
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({ "name": "work", "_meta": meta });
    let message = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    let other = format!("00-{}-{PARENT}-01", "f".repeat(32));

    for spans in [post("/api/work", &traceparent, json!({})), post("/mcp", &other, message)] {
        let [inner, call] = &spans[..] else { panic!("{spans:?}") };
        assert_eq!(call.span_context.trace_id().to_string(), TRACE);
        assert_eq!(call.parent_span_id.to_string(), PARENT);
        assert_eq!(inner.span_context.trace_id().to_string(), TRACE);
        assert_eq!(inner.parent_span_id, call.span_context.span_id());
        assert_eq!((&*call.name, &call.span_kind), ("work", &SpanKind::Server));
        let fields = ["method", "caller", "outcome"].map(|key| attribute(call, key));
        assert_eq!(fields, ["work", "token", "ok"]);
    }

    let spans = post("/api/fail", "nonsense", json!({}));
    assert_ne!(spans[0].span_context.trace_id().to_string(), TRACE);
    assert_eq!(attribute(&spans[0], "outcome"), "1001");
    assert!(matches!(spans[0].status, Status::Error { .. }));
}
