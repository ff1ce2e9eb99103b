//! What a client has said that it can do.

use serde_json::json;

use super::meta::codes;
use crate::error::Error;
use crate::json::{Reader, Syntax};

pub(super) const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Capability {
    Forms,
    Urls,
    Sampling,
    SamplingWithTools,
    Roots,
    Tasks,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Capabilities(u8);

impl Capabilities {
    /// Reads a `ClientCapabilities`, unless the value is no object.
    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Option<Self>, Syntax> {
        if reader.peek() != b'{' {
            return reader.skip().map(|()| None);
        }
        let mut found = Self::default();
        reader.members(|reader, key| {
            let (value, is_object) = (*reader, reader.peek() == b'{');
            reader.skip()?;
            let has = |key| value.member(key).is_some_and(|mut member| member.peek() == b'{');
            let mut add = |capability: Capability, is_declared| {
                found.0 |= u8::from(is_object && is_declared) << capability as u8;
            };
            match &*key {
                "elicitation" => {
                    add(Capability::Forms, has("form") || !has("url"));
                    add(Capability::Urls, has("url"));
                }
                "sampling" => {
                    add(Capability::Sampling, true);
                    add(Capability::SamplingWithTools, has("tools"));
                }
                "roots" => add(Capability::Roots, true),
                "extensions" => add(Capability::Tasks, has(TASKS_EXTENSION)),
                _ => {}
            }
            Ok(())
        })?;
        Ok(Some(found))
    }

    pub(super) fn has(self, capability: Capability) -> bool {
        self.0 & (1 << capability as u8) != 0
    }

    /// Whether there is anything that the client can be asked.
    pub(super) fn can_answer(self) -> bool {
        self.0 & !(1 << Capability::Tasks as u8) != 0
    }

    pub(super) fn require(self, capability: Capability) -> Result<(), Error> {
        if self.has(capability) {
            return Ok(());
        }
        let (what, required) = match capability {
            Capability::Forms => ("ask its user", json!({ "elicitation": { "form": {} } })),
            Capability::Urls => ("open a link", json!({ "elicitation": { "url": {} } })),
            Capability::Sampling => ("ask its model", json!({ "sampling": {} })),
            Capability::SamplingWithTools => {
                ("give its model tools", json!({ "sampling": { "tools": {} } }))
            }
            Capability::Roots => ("list its roots", json!({ "roots": {} })),
            Capability::Tasks => ("take tasks", json!({ "extensions": { TASKS_EXTENSION: {} } })),
        };
        let message = format!("the client has not said that it can {what}");
        Err(Error::new(codes::MISSING_CAPABILITY, message)
            .with_field("reason", "cannot-ask")
            .with_field("requiredCapabilities", required))
    }
}
