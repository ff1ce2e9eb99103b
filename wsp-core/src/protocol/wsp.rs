//! The Workflow Server Protocol: its lifecycle, and the methods that are its own.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::error::code;
use crate::json::{self, Reader, Syntax};
use crate::method::Method;
use crate::method::info::{Kind, MethodInfo};
use crate::protocol::openrpc::openrpc;
use crate::rpc::dialect::{Dialect, ProgressEncoder};
use crate::rpc::envelope::{invalid_request, outgoing};
use crate::rpc::request::{Action, Request};
use crate::runtime::registry::Registry;
use crate::schema::{CheckError, Checker, Raw, input_schema};
use crate::task::limits::Limits;
use crate::task::progress::Progress;

/// The version of WSP that we speak.
pub(crate) const VERSION: &str = "0.1.0";

/// Whether WSP or JSON-RPC has a use of its own for a method's name.
pub(crate) fn is_reserved(name: &str) -> bool {
    matches!(name, "" | "initialize" | "shutdown" | "exit" | "list_methods")
        || name.starts_with("rpc.")
        || name.starts_with("$/")
}

pub(crate) struct Wsp {
    registry: Registry,
    name: String,
    version: String,
    needs_handshake: bool,
    // Messages are admitted in arrival order, so these need no ordering of their own.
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
    fn admit_other(&self, request: &Request<'_, ()>, is_ready: bool) -> Action {
        match (&*request.method, &request.id) {
            ("exit", None) => Action::Exit,
            ("$/cancelRequest", None) => request.cancel_action("id"),
            ("shutdown", None) if is_ready && !self.shut_down.swap(true, Relaxed) => {
                Action::Shutdown
            }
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

    fn initialize(&self, request: &Request<'_, ()>) -> Action {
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

        #[derive(Serialize)]
        struct Listing {
            methods: Vec<MethodInfo>,
        }

        let checker = Checker::new(&input_schema::<Filter>()).expect("the schema is our own");
        let mut reader = Reader::new(params, usize::MAX);
        let kind =
            match checker.read_params(&mut reader, Limits::default().violations, |p| p.read()) {
                Ok(Filter { kind }) => kind,
                Err(CheckError::Invalid(violations)) => {
                    return Error::invalid_params("list_methods", violations).into();
                }
                Err(CheckError::Syntax(_)) => unreachable!("the message has parsed"),
            };
        let registry = self.registry.clone();
        Action::Compute(Box::new(move || {
            json::result(&Listing { methods: registry.list_methods(kind) })
        }))
    }

    fn discover(&self) -> Action {
        let (registry, name, version) =
            (self.registry.clone(), self.name.clone(), self.version.clone());
        let describe =
            move || json::result(&openrpc(&name, &version, &registry.list_methods(None)));
        Action::Compute(Box::new(describe))
    }
}

impl Dialect for Wsp {
    type Details = ();

    const ANSWERS_CANCELLED: bool = true;
    const UNKNOWN_ID: &str = "null";

    #[inline]
    fn read<'a>(
        &self,
        request: &mut Request<'a, ()>,
        reader: &mut Reader<'a>,
    ) -> Result<(), Syntax> {
        request.read_call(&self.registry, self.registry.position(&request.method), reader)
    }

    #[inline]
    fn admit(&self, request: &mut Request<'_, ()>) -> Action {
        let is_ready = !self.needs_handshake || self.initialized.load(Relaxed);
        if request.call.is_some() && is_ready && !self.shut_down.load(Relaxed) {
            Action::Call
        } else {
            self.admit_other(request, is_ready)
        }
    }

    #[inline]
    fn progress_encoder(&self, id: Option<&str>, (): &mut ()) -> Option<ProgressEncoder> {
        #[derive(Serialize)]
        struct ProgressParams<'a> {
            token: Raw<'a>,
            value: &'a Progress,
        }

        let token = id.filter(|_| self.wants_progress.load(Relaxed))?.to_owned();
        Some(Box::new(move |value| {
            outgoing(None, "$/progress", &ProgressParams { token: Raw(&token), value }).ok()
        }))
    }
}
