//! `--tool`: the methods of another WSP server.

use std::ffi::OsString;
use std::process::Command;
use std::sync::Arc;

use wsp_core::{Cancel, Client, Context, Error, Limits, Method, MethodInfo, Registry};

use crate::progress::Spinner;

pub(crate) struct Remote {
    pub(crate) client: Arc<Client>,
    pub(crate) methods: Vec<MethodInfo>,
    pub(crate) limits: Limits,
}

impl Remote {
    /// `words` are the program and its arguments.
    pub(crate) fn start(
        words: &[OsString],
        limits: Limits,
        cancel: &Cancel,
        wants_progress: bool,
    ) -> Result<Self, Error> {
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

    pub(crate) fn find(&self, name: &str) -> Result<&MethodInfo, Error> {
        let found = self.methods.iter().find(|method| method.name == name);
        found.ok_or_else(|| Error::unknown_method(name, self.methods.iter().map(|m| &*m.name)))
    }

    /// A registry whose methods forward to the server, so that `serve` can offer them again.
    pub(crate) fn into_registry(self) -> Result<Registry, Error> {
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
        let methods: Vec<_> = self.methods.into_iter().map(forward).collect();
        Registry::new().with_limits(self.limits).with_methods(methods)
    }
}

/// A result as the server wrote it, to its last digit.
struct Verbatim(String);

impl serde::Serialize for Verbatim {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        wsp_core::RawJson::parse(&self.0).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}
