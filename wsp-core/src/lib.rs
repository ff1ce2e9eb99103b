//! Validated, self-describing methods.

mod bytes;
mod cancel;
pub mod code;
#[cfg(feature = "config")]
mod config;
mod context;
pub mod environment;
mod error;
mod handler;
mod info;
mod json;
mod limits;
mod mcp;
mod method;
mod openrpc;
mod process;
mod progress;
mod registry;
mod rpc;
mod schema;
mod server;
mod suggest;
mod sync;
#[doc(hidden)]
pub mod sys;
mod task;
mod wsp;

pub use bytes::Bytes;
pub use cancel::Cancel;
#[cfg(feature = "config")]
pub use config::{Config, ConfigError};
pub use context::Context;
pub use error::{Error, Violation};
pub use info::{Kind, MethodInfo};
pub use limits::Limits;
pub use method::Method;
pub use openrpc::openrpc;
pub use process::{Command, Output, Signals};
pub use progress::{Progress, Stream};
pub use registry::{Call, Registry, Reply, call, dispatch, list_methods};
pub use rpc::client::{Client, ClientBuilder, PendingCall};
pub use server::{Protocol, Server, Session};
pub use sys::stdio::Stdio;
pub use wsp_macros::{output, params, register};

/// What the macros' expansions and `wsp-cli` use. No part of it is a promise.
#[doc(hidden)]
pub mod __private {
    pub use {inventory, schemars, serde, serde_json};

    pub use crate::handler::*;
    pub use crate::method::Registration;
    pub use crate::schema::{Constraint, Fault, Params};
    pub use crate::suggest::nearest;
}
