//! A handler's messages for the client's log.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::call::McpCall;
use crate::method::context::Context;

/// How much a message of [`Context::log`] matters, as in syslog.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    /// Detail for finding a fault.
    Debug,
    /// The ordinary course of things.
    Info,
    /// Ordinary, but worth noting.
    Notice,
    /// Something may be wrong.
    Warning,
    /// Something has failed.
    Error,
    /// A part of the system has failed.
    Critical,
    /// Someone must act now.
    Alert,
    /// The system cannot be used.
    Emergency,
}

impl LogLevel {
    pub(super) fn named(name: &str) -> Result<Self, serde::de::value::Error> {
        Self::deserialize(serde::de::value::StrDeserializer::new(name))
    }
}

impl Context {
    /// Sends text or other JSON to the log of an MCP client, if it wants messages of that level.
    /// Anywhere else it goes to the `log` crate.
    pub fn log(&self, level: LogLevel, data: impl Into<Value>) {
        let mut data = data.into();
        self.secrets().redact_value(&mut data);
        if let Some(call) = McpCall::of(self) {
            return call.log(level, &data);
        }
        let level = match level {
            LogLevel::Debug => log::Level::Debug,
            LogLevel::Info | LogLevel::Notice => log::Level::Info,
            LogLevel::Warning => log::Level::Warn,
            _ => log::Level::Error,
        };
        match data {
            Value::String(text) => log::log!(level, "{text}"),
            data => log::log!(level, "{data}"),
        }
    }
}
