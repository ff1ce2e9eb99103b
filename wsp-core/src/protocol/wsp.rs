//! The Workflow Server Protocol: its lifecycle, and the methods that are its own.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::error::code;
use crate::json::{self, Reader, Syntax};
use crate::method::Method;
use crate::method::info::Kind;
use crate::protocol::openrpc::openrpc;
use crate::rpc::dialect::{Dialect, Reporter};
use crate::rpc::message::{invalid_request, write_notification};
use crate::rpc::request::{Action, Request};
use crate::runtime::registry::Registry;
use crate::schema::{Checker, Refusal, input_schema};
use crate::task::limits::Limits;
use crate::task::progress::Progress;

/// The version of WSP that we speak.
pub(crate) const VERSION: &str = "0.1.0";

pub(crate) struct Wsp {
    registry: Registry,
    name: String,
    version: String,
    needs_handshake: bool,
    // Only the thread that leads touches these, so they need no ordering of their own.
    initialized: AtomicBool,
    shut_down: AtomicBool,
    wants_progress: AtomicBool,
}

impl Wsp {
    pub(crate) fn new(
        registry: Registry,
        name: &str,
        version: &str,
        needs_handshake: bool,
    ) -> Self {
        let (initialized, shut_down, wants_progress) = Default::default();
        let (name, version) = (name.into(), version.into());
        Self { registry, name, version, needs_handshake, initialized, shut_down, wants_progress }
    }

    /// What to do about anything but a call of a registered method that may go ahead.
    #[inline(never)]
    fn admit_other(&self, request: &Request<'_>, is_ready: bool) -> Action {
        match (&*request.method, &request.task.id) {
            ("exit", None) => Action::Exit,
            ("$/cancelRequest", None) => request.cancelling("id"),
            (_, None) => Action::Ignore,
            _ if self.shut_down.load(Relaxed) => {
                invalid_request("the server has been shut down; send 'exit'").into()
            }
            ("initialize", _) => self.initialize(request),
            _ if !is_ready => {
                Error::new(code::NOT_INITIALIZED, "Server not initialized: send 'initialize' first")
                    .into()
            }
            ("shutdown", _) => {
                self.shut_down.store(true, Relaxed);
                Action::Shutdown
            }
            ("list_methods", _) => self.list_methods(request.params),
            ("rpc.discover", _) => self.discover(),
            ("exit" | "$/cancelRequest", _) => {
                invalid_request("this is a notification; leave out 'id'").into()
            }
            (method, _) => {
                Error::unknown_method(method, self.registry.served().map(Method::name)).into()
            }
        }
    }

    fn initialize(&self, request: &Request<'_>) -> Action {
        #[derive(Serialize)]
        struct Initialized<'a> {
            methods: Vec<&'a str>,
            protocol_version: &'a str,
        }

        if self.initialized.swap(true, Relaxed) {
            return invalid_request("'initialize' may be sent only once").into();
        }
        self.wants_progress.store(request.param("progress") == Some("true"), Relaxed);
        let mut methods: Vec<_> = self.registry.served().map(Method::name).collect();
        for own in ["initialize", "shutdown"] {
            methods.insert(methods.partition_point(|name| *name < own), own);
        }
        Action::Answer(json::result(&Initialized { methods, protocol_version: VERSION }))
    }

    fn list_methods(&self, params: &str) -> Action {
        #[derive(Deserialize, JsonSchema)]
        struct Filter {
            kind: Option<Kind>,
        }

        let checker = Checker::new(&input_schema::<Filter>()).expect("the schema is our own");
        let mut reader = Reader::new(params, usize::MAX);
        let kind =
            match checker.read_params(&mut reader, Limits::default().violations, |p| p.read()) {
                Ok(Filter { kind }) => kind,
                Err(Refusal::Invalid(violations)) => {
                    return Error::invalid_params("list_methods", violations).into();
                }
                Err(Refusal::Syntax(_)) => unreachable!("the message has parsed"),
            };
        let registry = self.registry.clone();
        Action::Describe(Box::new(move || {
            let methods = registry.describe(kind).map(|info| json::result(&info));
            Ok(format!(r#"{{"methods":[{}]}}"#, methods.collect::<Result<Vec<_>, _>>()?.join(",")))
        }))
    }

    fn discover(&self) -> Action {
        let (registry, name, version) =
            (self.registry.clone(), self.name.clone(), self.version.clone());
        let describe =
            move || json::result(&openrpc(&name, &version, &registry.list_methods(None)));
        Action::Describe(Box::new(describe))
    }
}

impl Dialect for Wsp {
    fn read<'a>(&self, request: &mut Request<'a>, reader: &mut Reader<'a>) -> Result<(), Syntax> {
        request.read_call(&self.registry, self.registry.position(&request.method), reader)
    }

    fn admit(&self, request: &mut Request<'_>) -> Action {
        let is_ready = !self.needs_handshake || self.initialized.load(Relaxed);
        match &mut request.task.call {
            Some(call) if is_ready && !self.shut_down.load(Relaxed) => {
                if self.wants_progress.load(Relaxed) {
                    call.progress_token = request.task.id.as_deref().map(Into::into);
                }
                Action::Call
            }
            _ => self.admit_other(request, is_ready),
        }
    }

    fn reporter(&self, token: String) -> Reporter {
        #[derive(Serialize)]
        struct Report<'a> {
            value: &'a Progress,
        }

        Box::new(move |value, out| {
            write_notification("$/progress", ("token", &token), &Report { value }, out)
        })
    }

    fn answers_cancelled(&self) -> bool {
        true
    }
}
