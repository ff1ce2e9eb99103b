//! The Workflow Server Protocol: its lifecycle, and the methods that are its own.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::error::Error;
use crate::error::code;
use crate::json::{self, Reader, Syntax};
use crate::method::Method;
use crate::method::context::{Context, decode};
use crate::method::info::Kind;
#[cfg(feature = "questions")]
use crate::method::question::Question;
use crate::protocol::openrpc::write_openrpc;
use crate::protocol::service::{Change, Listener, Listening, View};
use crate::rpc::connection::Connection;
use crate::rpc::dialect::Dialect;
use crate::rpc::envelope::{invalid_request, outgoing};
use crate::rpc::request::{Action, Call, Request};
use crate::rpc::responder::Responder;
use crate::runtime::registry::Registry;
use crate::schema::{CheckError, Checker, Raw};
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
    view: Arc<View>,
    /// Absent where each request stands alone, and there is no lifecycle.
    client: Option<Arc<Client>>,
}

/// What a client has said so far. Messages are admitted in arrival order, so the flags need no
/// ordering of their own.
#[derive(Default)]
struct Client {
    connection: Weak<Connection>,
    needs_handshake: bool,
    initialized: AtomicBool,
    shut_down: AtomicBool,
    wants_progress: AtomicBool,
    answers_questions: AtomicBool,
    listening: OnceLock<Listening>,
}

/// Tells a client that the methods have changed.
struct MethodsListener(Weak<Connection>);

impl Listener for MethodsListener {
    fn notify(&self, change: &Change<'_>) {
        if let (Change::Methods(_), Some(connection)) = (change, self.0.upgrade())
            && !connection.is_behind()
            && let Ok(message) = outgoing(None, "$/methodsChanged", &Raw("{}"))
        {
            connection.announce(&message);
        }
    }
}

impl Wsp {
    pub(crate) fn new(
        view: Arc<View>,
        connection: &Arc<Connection>,
        needs_handshake: bool,
    ) -> Self {
        let connection = Arc::downgrade(connection);
        let client = Client { connection, needs_handshake, ..Client::default() };
        Self { view, client: Some(Arc::new(client)) }
    }

    /// For requests that each stand alone.
    #[cfg(feature = "http")]
    pub(crate) fn stateless(view: Arc<View>) -> Self {
        Self { view, client: None }
    }

    /// What to do about anything but a call of a registered method that may go ahead.
    #[inline(never)]
    fn admit_other(&self, client: &Client, request: &Request<'_, ()>, is_ready: bool) -> Action {
        match (&*request.method, &request.id) {
            ("exit", None) => Action::Exit,
            ("$/cancelRequest", None) => request.cancel_action("id"),
            ("shutdown", None) if is_ready && !client.shut_down.swap(true, Relaxed) => {
                Action::Shutdown
            }
            (_, None) => Action::Ignore,
            _ if client.shut_down.load(Relaxed) => {
                invalid_request("the server has been shut down; send 'exit'").into()
            }
            ("initialize", _) => self.initialize(client, request),
            _ if !is_ready => {
                Error::new(code::NOT_INITIALIZED, "Server not initialized: send 'initialize' first")
                    .into()
            }
            ("shutdown", _) => {
                client.shut_down.store(true, Relaxed);
                Action::Shutdown
            }
            ("exit" | "$/cancelRequest", _) => {
                invalid_request("this is a notification; leave out 'id'").into()
            }
            _ => self.describe(request),
        }
    }

    /// What to do about a request that is neither a call nor a part of the lifecycle.
    fn describe(&self, request: &Request<'_, ()>) -> Action {
        match &*request.method {
            _ if request.id.is_none() => Action::Ignore,
            "list_methods" => self.list_methods(request.params),
            "rpc.discover" => self.discover(),
            method => {
                Error::unknown_method(method, self.registry().served().map(Method::name)).into()
            }
        }
    }

    fn initialize(&self, client: &Client, request: &Request<'_, ()>) -> Action {
        #[derive(Serialize)]
        struct Initialized<'a> {
            methods: Vec<&'a str>,
            protocol_version: &'a str,
        }

        if client.initialized.swap(true, Relaxed) {
            return invalid_request("'initialize' may be sent only once").into();
        }
        let wants = |key| request.param(key) == Some("true");
        client.wants_progress.store(wants("progress"), Relaxed);
        client.answers_questions.store(wants("questions"), Relaxed);
        if wants("changes") {
            let listener = Arc::new(MethodsListener(client.connection.clone()));
            client.listening.get_or_init(|| self.view.service.listen(listener));
        }
        let mut methods: Vec<_> = self.registry().served().map(Method::name).collect();
        for own in ["initialize", "shutdown"] {
            methods.insert(methods.partition_point(|name| *name < own), own);
        }
        Action::Answer(json::result(&Initialized { methods, protocol_version: VERSION }))
    }

    fn list_methods(&self, params: &str) -> Action {
        #[derive(Deserialize)]
        struct Filter {
            kind: Option<Kind>,
        }

        let kinds = json!({ "enum": [Kind::Command, Kind::Composite, Kind::Workflow, null] });
        let schema = json!({ "type": "object", "properties": { "kind": kinds } });
        let checker = Checker::new(&schema).expect("the schema is our own");
        let mut reader = Reader::new(params, usize::MAX);
        let kind =
            match checker.read_params(&mut reader, Limits::default().violations, |p| p.read()) {
                Ok(Filter { kind }) => kind,
                Err(CheckError::Invalid(violations)) => {
                    return Error::invalid_params("list_methods", violations).into();
                }
                Err(CheckError::Syntax(_)) => unreachable!("the message has parsed"),
            };
        let registry = self.registry().clone();
        Action::Compute(Box::new(move |_, out| {
            out.extend_from_slice(br#"{"methods":"#);
            json::write_each(registry.describe(kind), out)?;
            out.push(b'}');
            Ok(())
        }))
    }

    fn discover(&self) -> Action {
        let view = self.view.clone();
        Action::Compute(Box::new(move |_, out| {
            write_openrpc(&view.info.name, &view.info.version, view.registry().describe(None), out)
        }))
    }
}

impl Dialect for Wsp {
    type Details = ();

    const ANSWERS_CANCELLED: bool = true;
    const UNKNOWN_ID: &str = "null";
    const BUSY: i32 = code::TOO_MANY_REQUESTS;

    #[inline]
    fn registry(&self) -> &Registry {
        self.view.registry()
    }

    #[inline]
    fn is_outdated(&self) -> bool {
        self.view.is_outdated()
    }

    fn updated(&self) -> Self {
        Self { view: self.view.updated(), client: self.client.clone() }
    }

    #[inline]
    fn read<'a>(
        &self,
        request: &mut Request<'a, ()>,
        reader: &mut Reader<'a>,
    ) -> Result<(), Syntax> {
        request.read_call(self.registry(), self.registry().position(&request.method), reader)
    }

    #[inline]
    fn admit(&self, request: &mut Request<'_, ()>) -> Action {
        let Some(client) = &self.client else {
            return if request.call.is_some() { Action::Call } else { self.describe(request) };
        };
        let is_ready = !client.needs_handshake || client.initialized.load(Relaxed);
        if request.call.is_some() && is_ready && !client.shut_down.load(Relaxed) {
            Action::Call
        } else {
            self.admit_other(client, request, is_ready)
        }
    }

    #[inline]
    fn configure(
        &self,
        _: &Call<'_>,
        id: Option<&str>,
        (): &mut (),
        context: &mut Context,
        responder: impl FnOnce() -> Responder,
    ) {
        let Some(client) = &self.client else { return };
        let token = id.filter(|_| client.wants_progress.load(Relaxed));
        let answers_questions = client.answers_questions.load(Relaxed);
        if token.is_none() && !answers_questions {
            return;
        }
        let responder = responder();
        #[cfg(feature = "questions")]
        if answers_questions && responder.connection.is_heard() {
            *context = with_questions(context, id, responder.connection.clone());
        }
        if let Some(token) = token {
            *context = with_progress(context, token.into(), responder);
        }
    }
}

fn with_progress(context: &Context, token: String, responder: Responder) -> Context {
    #[derive(Serialize)]
    struct ProgressParams<'a> {
        token: Raw<'a>,
        value: &'a Progress,
    }

    context.with_progress(move |value| {
        let params = ProgressParams { token: Raw(&token), value };
        if let Ok(message) = outgoing(None, "$/progress", &params) {
            responder.notify(&message);
        }
    })
}

#[cfg(feature = "questions")]
fn with_questions(context: &Context, id: Option<&str>, connection: Arc<Connection>) -> Context {
    #[derive(Serialize)]
    struct AskParams<'a> {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<Raw<'a>>,
        #[serde(flatten)]
        question: &'a Question,
    }

    let id = id.map(String::from);
    context.with_answerer(move |question, context| {
        let params = json::result(&AskParams { id: id.as_deref().map(Raw), question })?;
        decode("$/ask", &connection.ask("$/ask", &params, &context.cancel, None)?)
    })
}
