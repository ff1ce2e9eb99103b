//! The `environment/*` methods that go through a back end, written once for all of them.
//!
//! A back end says where environments are, makes them and fills them. Everything else comes from
//! their folders.

mod activation;
pub(crate) mod backend;
mod create;
mod delete;
mod execute;
mod install;
mod lookup;
mod name;
mod pip;
mod project;
mod read;
mod results;
mod variables;

pub(crate) use project::BackendChooser;
pub(crate) use variables::{restore_tool_settings, unknown_variables};
