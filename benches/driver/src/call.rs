//! A call to measure: what is sent, how it is laid out, and what must come back.

use std::fs;
use std::process::Command;
use std::rc::Rc;

use anyhow::{Context, Result};
use common::frames::Framing;
use serde_json::Value;
use tempfile::TempDir;

use crate::programs::Program;

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Wsp,
    Lines,
    Mcp,
}

impl Protocol {
    pub fn framing(self) -> Framing {
        if self == Self::Wsp { Framing::Headers } else { Framing::Lines }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Compact,
    ParamsFirst,
    Pretty,
    /// This many requests in each message.
    Batch(usize),
}

#[derive(Clone)]
pub enum Expect {
    Result(Rc<Value>),
    Passes(Rc<dyn Fn(&Value) -> bool>),
    BadParams,
}

impl Expect {
    pub fn result(value: Value) -> Self {
        Self::Result(Rc::new(value))
    }

    pub fn passes(test: impl Fn(&Value) -> bool + 'static) -> Self {
        Self::Passes(Rc::new(test))
    }
}

#[derive(Clone)]
pub struct Call {
    pub method: &'static str,
    /// JSON text.
    pub params: String,
    pub layout: Layout,
    pub expect: Expect,
    /// The wsp program that has the method.
    pub tool: Program,
    /// Where the program runs, and finds `config.toml` if it has one.
    folder: Option<Rc<TempDir>>,
    /// Changes to the params that wsp must refuse: a JSON pointer, and a value or none.
    faults: Vec<(String, Option<Value>)>,
}

impl Call {
    pub fn new(tool: Program, method: &'static str, params: &Value, expect: Expect) -> Self {
        let (params, layout) = (params.to_string(), Layout::Compact);
        Self { method, params, layout, expect, tool, folder: None, faults: Vec::new() }
    }

    /// A call to a method that returns its params.
    pub fn echo(tool: Program, method: &'static str, params: Value) -> Self {
        Self::new(tool, method, &params, Expect::result(params.clone()))
    }

    /// Gives wsp this config, beside these files.
    pub fn with_config(mut self, config: &str, files: &[(&str, &str)]) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        for (name, text) in files.iter().chain(&[("config.toml", config)]) {
            fs::write(folder.path().join(name), text)?;
        }
        self.folder = Some(Rc::new(folder));
        Ok(self)
    }

    /// Runs the program in this folder, with no config.
    pub fn in_folder(mut self, folder: TempDir) -> Self {
        self.folder = Some(Rc::new(folder));
        self
    }

    /// Notes a value of the right type that only a declared constraint rules out.
    pub fn refusing(mut self, pointer: impl Into<String>, value: impl Into<Value>) -> Self {
        self.faults.push((pointer.into(), Some(value.into())));
        self
    }

    /// Notes a field that may not be left out.
    pub fn requiring(mut self, pointer: impl Into<String>) -> Self {
        self.faults.push((pointer.into(), None));
        self
    }

    /// This call once for each of its faults, with the fault's place.
    pub fn faulty(&self) -> Result<Vec<(&str, Self)>> {
        let mut calls = Vec::new();
        for (pointer, value) in &self.faults {
            let mut params: Value = serde_json::from_str(&self.params)?;
            let (parent, key) = pointer.rsplit_once('/').context("not a JSON pointer")?;
            let parent = params.pointer_mut(parent).and_then(Value::as_object_mut);
            let parent = parent.with_context(|| format!("the params have no {pointer}"))?;
            match value {
                Some(value) => parent.insert(key.into(), value.clone()),
                None => parent.shift_remove(key),
            };
            let (params, expect) = (params.to_string(), Expect::BadParams);
            calls.push((pointer.as_str(), Self { params, expect, ..self.clone() }));
        }
        Ok(calls)
    }

    /// The wsp program, with `before` and then the config's path, if there is one.
    pub fn tool_command(&self, before: &[&str], config_flag: Option<&str>) -> Result<Command> {
        let mut command = self.tool.command()?;
        command.args(before);
        if let Some(folder) = &self.folder {
            command.current_dir(folder.path());
            if folder.path().join("config.toml").exists() {
                command.args(config_flag).arg("config.toml");
            }
        }
        Ok(command)
    }

    pub fn requests_per_message(&self) -> usize {
        if let Layout::Batch(count) = self.layout { count } else { 1 }
    }

    /// Whether the protocol carries this as a `tools/call`.
    pub fn is_tool_call(&self, protocol: Protocol) -> bool {
        protocol == Protocol::Mcp && !self.method.contains('/')
    }

    /// `count` messages, whose requests have the ids from `first_id` upwards.
    pub fn messages(
        &self,
        protocol: Protocol,
        first_id: usize,
        count: usize,
    ) -> impl Iterator<Item = String> {
        let (before, after) = self.around_id(protocol);
        let request = move |id: usize| [&before, id.to_string().as_str(), &after].concat();
        let (layout, step) = (self.layout, self.requests_per_message());
        (first_id..).step_by(step).take(count).map(move |id| match layout {
            Layout::Batch(_) => {
                format!("[{}]", (id..id + step).map(&request).collect::<Vec<_>>().join(","))
            }
            _ => request(id),
        })
    }

    /// A request's text before and after its id.
    fn around_id(&self, protocol: Protocol) -> (String, String) {
        let (name, params) = (self.method, &self.params);
        let (method, params) = match (self.is_tool_call(protocol), self.layout) {
            (false, _) => (name, params.clone()),
            (true, Layout::ParamsFirst) => {
                ("tools/call", format!(r#"{{"arguments":{params},"name":"{name}"}}"#))
            }
            (true, _) => ("tools/call", format!(r#"{{"name":"{name}","arguments":{params}}}"#)),
        };
        let (before, after) = match self.layout {
            Layout::ParamsFirst => (
                format!(r#"{{"params":{params},"method":"{method}","id":"#),
                r#","jsonrpc":"2.0"}"#.into(),
            ),
            Layout::Pretty => (
                "{\n  \"jsonrpc\": \"2.0\",\n  \"id\": ".into(),
                format!(",\n  \"method\": \"{method}\",\n  \"params\": {params}\n}}"),
            ),
            Layout::Compact | Layout::Batch(_) => (
                r#"{"jsonrpc":"2.0","id":"#.into(),
                format!(r#","method":"{method}","params":{params}}}"#),
            ),
        };
        match protocol.framing() {
            Framing::Headers => (before, after),
            Framing::Lines => (before.replace('\n', " "), after.replace('\n', " ")),
        }
    }
}
