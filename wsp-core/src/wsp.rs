//! The Workflow Server Protocol: its lifecycle, and the methods that are its own.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::info::{Kind, MethodInfo};
use crate::json::{self, Reader, Syntax};
use crate::method::Method;
use crate::openrpc::openrpc;
use crate::progress::Progress;
use crate::registry::Registry;
use crate::rpc::dialect::{Action, Call, Dialect, Params, Reporter, Work};
use crate::rpc::message::{invalid_request, write_notification};
use crate::schema::{Checker, Refusal, input_schema};
use crate::{Limits, code};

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

    fn initialize(&self, params: &Params<'_>) -> Action<'static> {
        #[derive(Serialize)]
        struct Initialized<'a> {
            methods: Vec<&'a str>,
            protocol_version: &'a str,
        }

        if self.initialized.swap(true, Relaxed) {
            return invalid_request("'initialize' may be sent only once").into();
        }
        self.wants_progress.store(params.get("progress") == Some("true"), Relaxed);
        let mut methods: Vec<_> = self.registry.served().map(Method::name).collect();
        for own in ["initialize", "shutdown"] {
            methods.insert(methods.partition_point(|name| *name < own), own);
        }
        Action::Do(Work::Known(json::result(&Initialized { methods, protocol_version: VERSION })))
    }

    fn list_methods(&self, params: &str) -> Action<'static> {
        #[derive(Deserialize, JsonSchema)]
        struct Filter {
            kind: Option<Kind>,
        }

        #[derive(Serialize)]
        struct Listed {
            methods: Vec<MethodInfo>,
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
        Action::Do(Work::Describe(Box::new(move || {
            json::result(&Listed { methods: registry.list_methods(kind) })
        })))
    }

    fn discover(&self) -> Action<'static> {
        let (registry, name, version) =
            (self.registry.clone(), self.name.clone(), self.version.clone());
        let describe =
            move || json::result(&openrpc(&name, &version, &registry.list_methods(None)));
        Action::Do(Work::Describe(Box::new(describe)))
    }
}

impl Dialect for Wsp {
    fn read<'a>(&self, method: &str, reader: &mut Reader<'a>) -> Result<Params<'a>, Syntax> {
        Params::read(&self.registry, self.registry.position(method), reader)
    }

    fn admit<'a>(&self, id: Option<&'a str>, method: &str, params: &mut Params<'a>) -> Action<'a> {
        match (method, id) {
            ("exit", None) => return Action::Exit,
            ("$/cancelRequest", None) => {
                return params.get("id").map_or(Action::Ignore, Action::Cancel);
            }
            _ if self.shut_down.load(Relaxed) => {
                return invalid_request("the server has been shut down; send 'exit'").into();
            }
            ("initialize", Some(_)) => return self.initialize(params),
            _ if self.needs_handshake && !self.initialized.load(Relaxed) => {
                return Error::new(
                    code::NOT_INITIALIZED,
                    "Server not initialized: send 'initialize' first",
                )
                .into();
            }
            _ => {}
        }
        if let Some(call) = params.call.take() {
            let progress_token = id.filter(|_| self.wants_progress.load(Relaxed)).map(Into::into);
            return Action::Do(Work::Call(Call { progress_token, ..call }));
        }
        match method {
            _ if id.is_none() => Action::Ignore,
            "shutdown" => {
                self.shut_down.store(true, Relaxed);
                Action::Do(Work::Shutdown)
            }
            "list_methods" => self.list_methods(params.text),
            "rpc.discover" => self.discover(),
            "exit" | "$/cancelRequest" => {
                invalid_request("this is a notification; leave out 'id'").into()
            }
            _ => Error::unknown_method(method, self.registry.served().map(Method::name)).into(),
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
