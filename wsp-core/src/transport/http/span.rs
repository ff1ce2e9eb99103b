//! A `tracing` span for a call, in its caller's trace.

use std::collections::HashMap;

use opentelemetry::Context;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::TraceContextExt;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use serde::Deserialize;
use tracing::field::Empty;
use tracing::span::EnteredSpan;
use tracing_opentelemetry::OpenTelemetrySpanExt;

use super::visit::{LOG_TARGET, Visit, outcome_name};
use crate::error::Error;

pub(super) struct CallSpan(EnteredSpan);

#[derive(Deserialize)]
struct Message {
    params: Params,
}

#[derive(Deserialize)]
struct Params {
    #[serde(rename = "_meta")]
    meta: TraceParent,
}

#[derive(Deserialize)]
struct TraceParent {
    traceparent: String,
    #[serde(default)]
    tracestate: String,
}

impl CallSpan {
    pub(super) fn enter(visit: &Visit, method: &str, caller: &str) -> Self {
        let span = tracing::info_span!(
            target: LOG_TARGET,
            "call",
            method,
            caller,
            outcome = Empty,
            otel.name = method,
            otel.kind = "server",
            otel.status_code = Empty,
        );
        if !span.is_disabled()
            && let Some(parent) = in_meta(visit).or_else(|| in_headers(visit))
        {
            // It must precede entering, and fails only for want of an OpenTelemetry layer.
            let _ = span.set_parent(parent);
        }
        Self(span.entered())
    }

    pub(super) fn end(self, outcome: &Result<(), Error>) {
        self.0.record("outcome", outcome_name(outcome, &mut itoa::Buffer::new()));
        if outcome.is_err() {
            self.0.record("otel.status_code", "error");
        }
    }
}

fn in_meta(visit: &Visit) -> Option<Context> {
    let message = visit.mcp_message.get()?;
    memchr::memmem::find(message, b"\"traceparent\"")?;
    serde_json::from_slice::<Message>(message).ok()?.params.meta.context()
}

fn in_headers(visit: &Visit) -> Option<Context> {
    let header = |name| visit.headers.get(name)?.to_str().ok().map(String::from);
    let tracestate = header("tracestate").unwrap_or_default();
    TraceParent { traceparent: header("traceparent")?, tracestate }.context()
}

impl TraceParent {
    fn context(self) -> Option<Context> {
        let fields = [("traceparent", self.traceparent), ("tracestate", self.tracestate)];
        let fields = HashMap::from(fields.map(|(name, value)| (name.to_owned(), value)));
        let context = TraceContextPropagator::new().extract_with_context(&Context::new(), &fields);
        context.has_active_span().then_some(context)
    }
}
