//! `--tool`: the methods of another WSP server.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::process::Command;
use std::sync::Arc;

use serde_json::Value;
use wsp_core::{Cancel, Client, Context, Error, Kind, Limits, Method, MethodInfo, Registry};

use crate::args::Options;
use crate::progress::Spinner;
use crate::target::{Entry, Listener, Target};

pub(crate) struct Remote {
    client: Arc<Client>,
    methods: Vec<MethodInfo>,
    limits: Limits,
}

impl Remote {
    /// `words` are the program and its arguments.
    pub(crate) fn start(
        words: &[OsString],
        options: &Options,
        cancel: &Cancel,
        is_serving: bool,
    ) -> Result<Self, Error> {
        let limits = options.limits.applied_to(Limits::default());
        let wants_progress = is_serving || options.raw || std::io::stderr().is_terminal();
        let _spinner = Spinner::start(&format!("starting {}", words[0].display()));
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        let builder = Client::builder(command).limits(limits.clone()).cancel_on(cancel.clone());
        let client = builder.progress(wants_progress).spawn().map_err(|error| {
            // Run with no arguments, a tool prints its help and leaves.
            let has_left = error.data().is_some_and(|data| data["reason"] == "server-exited");
            let [program] = words else { return error };
            let advice =
                format!("if it needs arguments, write --tool '{} serve'", program.display());
            let message = format!("{}; {advice}", error.message());
            if has_left { error.with_message(message) } else { error }
        })?;
        Ok(Self { methods: client.list_methods()?, client: Arc::new(client), limits })
    }

    fn find(&self, name: &str) -> Result<&MethodInfo, Error> {
        let found = self.methods.iter().find(|method| method.name == name);
        found.ok_or_else(|| Error::unknown_method(name, self.methods.iter().map(|m| &*m.name)))
    }
}

/// The threads that served may still hold the client when the process ends.
impl Drop for Remote {
    fn drop(&mut self) {
        if let Err(error) = self.client.shutdown() {
            log::debug!("{error}");
        }
    }
}

impl Target for Remote {
    fn entries(&self) -> Vec<Entry<'_>> {
        self.methods
            .iter()
            .map(|m| Entry { name: &m.name, kind: m.kind, description: &m.description })
            .collect()
    }

    fn list(&self, kind: Option<Kind>) -> Vec<MethodInfo> {
        self.methods.iter().filter(|m| kind.is_none_or(|kind| m.kind == kind)).cloned().collect()
    }

    fn info(&self, name: &str) -> Result<MethodInfo, Error> {
        self.find(name).cloned()
    }

    fn input_schema(&self, name: &str) -> Result<&Value, Error> {
        self.find(name).map(|method| &method.input_schema)
    }

    fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The client was started with the token that cancels.
    fn call(
        &self,
        name: &str,
        params: &str,
        _: &Cancel,
        listener: Option<Listener>,
    ) -> Result<String, Error> {
        let call = self.client.start_json(name, params)?;
        call.on_progress(|progress| listener.iter().for_each(|tell| tell(progress))).wait_json()
    }

    /// Its methods forward to the server.
    fn registry(&self) -> Result<Registry, Error> {
        let forward = |info: MethodInfo| {
            let (client, name) = (Arc::clone(&self.client), info.name.clone());
            let method = Method::new(info.name, move |params, context: &Context| {
                let call = client.start(&name, params)?.cancel_when(|| context.is_cancelled());
                call.on_progress(|progress| context.progress(progress.clone()))
                    .wait_json()
                    .map(Verbatim)
            });
            let method = method
                .with_kind(info.kind)
                .with_description(info.description)
                .with_steps(info.steps)
                .with_read_only(info.read_only)
                .with_input_schema(move || info.input_schema.clone());
            match info.output_schema {
                Some(schema) => method.with_output_schema(move || schema.clone()),
                None => method,
            }
        };
        let methods: Vec<_> = self.methods.iter().cloned().map(forward).collect();
        Registry::new().with_limits(self.limits.clone()).with_methods(methods)
    }
}

/// A result as the server wrote it, to its last digit.
struct Verbatim(String);

impl serde::Serialize for Verbatim {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        wsp_core::RawJson::parse(&self.0).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}
