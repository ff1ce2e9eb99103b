//! A client for any WSP server.

mod call;
mod connection;
mod inbox;

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::call::PendingCall;
use self::connection::Connection;
use crate::environment;
use crate::error::Error;
use crate::error::code;
use crate::method::context;
use crate::method::info::MethodInfo;
use crate::method::question::{Answer, Question};
use crate::protocol::wsp;
use crate::task::cancel::Cancel;
use crate::task::limits::Limits;

/// How long a server gets to answer `shutdown`, and then again to exit.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

/// A WSP server running as a child process, and the means to call it.
///
/// Calls may overlap: share the client between threads, or [`start`](Self::start) several before
/// waiting for any. If the server dies, every call fails with the end of its stderr in the error;
/// while it lives, its stderr goes to the log at the `info` level. A message that is too large or
/// malformed to be matched to a call fails all those that are waiting.
///
/// Dropping the client shuts the server down, by force if it does not go when asked.
///
/// ```no_run
/// use std::process::Command;
///
/// use serde_json::json;
/// use wsp_core::{Client, Output};
///
/// let mut server = Command::new("wsp");
/// server.arg("serve");
/// let client = Client::spawn(server)?;
///
/// let tests = client.start("environment/execute", json!({"id": "dev", "argv": ["pytest"]}))?;
/// let details: serde_json::Value = client.call("environment/get", json!({"id": "dev"}))?;
/// let output: Output = tests.on_progress(|progress| eprintln!("{progress:?}")).wait()?;
/// println!("status {} on Python {}", output.exit_code, details["python_version"]);
///
/// client.shutdown()?;
/// # Ok::<(), wsp_core::Error>(())
/// ```
pub struct Client {
    connection: Connection,
    cancel: Cancel,
    /// The methods that the server named in the handshake.
    names: Vec<String>,
    is_running: AtomicBool,
    on_question: Option<Box<OnQuestion>>,
}

type OnQuestion = dyn Fn(&Question) -> Result<Answer, Error> + Send + Sync;

/// The settings of a [`Client`] that has not started yet.
#[must_use = "no server starts until `spawn` is called"]
pub struct ClientBuilder {
    command: Command,
    limits: Limits,
    cancel: Cancel,
    wants_progress: bool,
    takes_questions: bool,
    on_question: Option<Box<OnQuestion>>,
    handshake_timeout: Duration,
}

impl Client {
    /// Starts `command` with its stdio piped, and shakes hands with it.
    pub fn spawn(command: Command) -> Result<Self, Error> {
        Self::builder(command).spawn()
    }

    /// Like [`spawn`](Self::spawn), with settings to change first.
    pub fn builder(command: Command) -> ClientBuilder {
        ClientBuilder {
            command,
            limits: Limits::default(),
            cancel: Cancel::new(),
            wants_progress: true,
            takes_questions: false,
            on_question: None,
            handshake_timeout: Duration::from_secs(60),
        }
    }

    /// Calls a method and waits for its result. `()` stands for no params.
    pub fn call<R: DeserializeOwned>(
        &self,
        name: &str,
        params: impl Serialize,
    ) -> Result<R, Error> {
        self.start(name, params)?.wait()
    }

    /// Sends a call and returns at once.
    pub fn start(&self, name: &str, params: impl Serialize) -> Result<PendingCall<'_>, Error> {
        let params = context::encode(name, &params)?;
        self.send(name, if params == "null" { "{}" } else { &params })
    }

    /// Like [`start`](Self::start), with the params as JSON text, which is sent as it is.
    pub fn start_json(&self, name: &str, params: &str) -> Result<PendingCall<'_>, Error> {
        match serde_json::from_str::<IgnoredAny>(params) {
            Ok(_) => self.send(name, params),
            Err(error) => {
                Err(Error::new(code::PARSE_ERROR, format!("{name}: params are not JSON: {error}")))
            }
        }
    }

    /// The server's methods, sorted by name.
    ///
    /// A server without `list_methods` is described from the names in its handshake: WSP's five
    /// methods get their standard params, and any other takes any params.
    pub fn list_methods(&self) -> Result<Vec<MethodInfo>, Error> {
        #[derive(Deserialize)]
        struct Listing {
            methods: Vec<MethodInfo>,
        }

        let mut methods = match self.call::<Listing>("list_methods", ()) {
            Ok(listing) => listing.methods,
            Err(error) if error.code() == code::METHOD_NOT_FOUND => {
                let names = self.names.iter().filter(|name| !wsp::is_reserved(name));
                names.map(|name| standard_info(name)).collect()
            }
            Err(error) => return Err(error),
        };
        methods.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(methods)
    }

    /// Sends `shutdown` and `exit`, and waits for the server to end. One that takes more than five
    /// seconds over either is stopped. Unlike dropping the client, this says if it went wrong.
    pub fn shutdown(&self) -> Result<(), Error> {
        // Without a handshake, or once cancelled, there is nothing to wait for.
        if !self.is_running.swap(false, Ordering::AcqRel) || self.cancel.is_cancelled() {
            self.connection.close();
            return Ok(());
        }
        let asked = self.call_within::<IgnoredAny>(SHUTDOWN_TIMEOUT, "shutdown", "{}");
        let exited = asked.and_then(|_| self.connection.exit(SHUTDOWN_TIMEOUT));
        self.connection.close();
        exited
    }

    fn send(&self, name: &str, params: &str) -> Result<PendingCall<'_>, Error> {
        PendingCall::send(self, name, params)
    }

    fn call_within<R: DeserializeOwned>(
        &self,
        timeout: Duration,
        name: &str,
        params: &str,
    ) -> Result<R, Error> {
        let started = Instant::now();
        let is_late = || started.elapsed() >= timeout;
        self.send(name, params)?.cancel_when(is_late).wait().map_err(|error| {
            if error.code() != code::CANCELLED || !is_late() {
                return error;
            }
            self.connection.failure("timeout", &format!("did not answer {name} in {timeout:?}"))
        })
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Err(error) = self.shutdown() {
            log::debug!("{error}");
        }
    }
}

impl ClientBuilder {
    /// Sets the limits. Of these, a client applies `message_bytes`, in both directions.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Sets a token that cancels the handshake and every call.
    pub fn cancel_on(mut self, cancel: Cancel) -> Self {
        self.cancel = cancel;
        self
    }

    /// Sets whether to ask the server for progress, as a client does by default. Going without
    /// saves sending a command's output twice.
    pub fn progress(mut self, wants_progress: bool) -> Self {
        self.wants_progress = wants_progress;
        self
    }

    /// Sets whether to tell the server that it may ask questions, for calls that answer them with
    /// [`PendingCall::on_question`]. By default it may not.
    pub fn questions(mut self, takes_questions: bool) -> Self {
        self.takes_questions = takes_questions;
        self
    }

    /// Takes questions, and has `answerer` answer them on the thread that waits for the call.
    pub fn on_question(
        mut self,
        answerer: impl Fn(&Question) -> Result<Answer, Error> + Send + Sync + 'static,
    ) -> Self {
        self.on_question = Some(Box::new(answerer));
        self.questions(true)
    }

    /// Sets how long the server may take to answer `initialize`. The default is 60 seconds.
    pub fn handshake_timeout(mut self, timeout: Duration) -> Self {
        self.handshake_timeout = timeout;
        self
    }

    /// Starts the server and shakes hands with it.
    pub fn spawn(self) -> Result<Client, Error> {
        #[derive(Deserialize)]
        struct InitializeResult {
            methods: Vec<String>,
        }

        let connection = Connection::open(self.command, self.limits.message_bytes)?;
        let mut client = Client {
            connection,
            cancel: self.cancel,
            names: vec![],
            is_running: false.into(),
            on_question: self.on_question,
        };
        let mut hello = json!({"client_name": "wsp", "client_protocol_version": wsp::VERSION});
        if self.wants_progress {
            hello["progress"] = true.into();
        }
        if self.takes_questions {
            hello["questions"] = true.into();
        }
        let hello = hello.to_string();
        client.names = client
            .call_within::<InitializeResult>(self.handshake_timeout, "initialize", &hello)?
            .methods;
        client.is_running = true.into();
        Ok(client)
    }
}

/// A method of which only the name is known. Its result may be some tool's own, of any shape.
fn standard_info(name: &str) -> MethodInfo {
    match environment::method(name) {
        Some(standard) => MethodInfo { output_schema: None, ..standard },
        None => MethodInfo {
            name: name.into(),
            input_schema: json!({"type": "object"}),
            ..Default::default()
        },
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}
