//! `--tool`: the methods of another WSP server.

use std::io::IsTerminal;
use std::process::Command;
use std::sync::Arc;

use serde_json::Value;
use wsp_core::{Cancel, Client, Context, Error, Kind, Limits, Method, MethodInfo, Registry};

use crate::line::Options;
use crate::progress::Spinner;
use crate::target::{Call, Entry, Reply, Target};

pub(crate) struct Remote {
    client: Arc<Client>,
    methods: Vec<MethodInfo>,
    limits: Limits,
}

impl Remote {
    /// `words` are the program and its arguments.
    pub(crate) fn start(
        words: &[String],
        options: &Options,
        cancel: &Cancel,
        is_serving: bool,
    ) -> Result<Self, Error> {
        let limits = options.limits.applied_to(Limits::default());
        let wants_progress = is_serving || options.raw || std::io::stderr().is_terminal();
        let _spinner = Spinner::start(&format!("starting {}", words[0]));
        let mut command = Command::new(crate::sys::program(&words[0]));
        command.args(&words[1..]);
        let builder = Client::builder(command).limits(limits.clone()).cancel_on(cancel.clone());
        let client = builder.progress(wants_progress).questions(true).spawn().map_err(|error| {
            // Run with no arguments, a tool prints its help and leaves.
            let has_left = error.data().is_some_and(|data| data["reason"] == "server-exited");
            let [program] = words else { return error };
            let advice = format!("if it needs arguments, write --tool '{program} serve'");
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
            .map(|m| Entry {
                name: &m.name,
                kind: m.kind,
                description: &m.description,
                aliases: &m.aliases,
            })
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
    fn call(&self, Call { name, params, listener, answerer, .. }: Call) -> Result<Reply, Error> {
        let call = self.client.start_json(name, params)?;
        let call = call.on_question(|question| answerer.answer(question));
        let call = call.on_progress(|progress| listener.iter().for_each(|tell| tell(progress)));
        Ok(Reply { json: call.wait_json()?, text: None })
    }

    /// Its methods forward to the server.
    fn registry(&self) -> Result<Registry, Error> {
        let forward = |info: MethodInfo| {
            let (client, name) = (Arc::clone(&self.client), info.name.clone());
            let method = Method::new(info.name, move |params, context: &Context| {
                let call = client.start(&name, params)?.cancel_when(|| context.is_cancelled());
                call.on_progress(|progress| context.progress(progress.clone()))
                    .on_question(|question| context.question(question.clone()))
                    .wait_json()
                    .map(Verbatim)
            });
            let mut method = method
                .with_kind(info.kind)
                .with_description(info.description)
                .with_steps(info.steps)
                .with_read_only(info.read_only)
                .with_destructive(info.destructive)
                .with_idempotent(info.idempotent)
                .with_prompt(info.prompt)
                .with_input_schema(move || info.input_schema.clone());
            method = info.title.into_iter().fold(method, Method::with_title);
            method = info.scope.into_iter().fold(method, Method::with_scope);
            method = info.resource.into_iter().fold(method, Method::with_resource);
            method = info.mime.into_iter().fold(method, Method::with_mime);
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
