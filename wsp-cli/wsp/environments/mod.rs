//! WSP's five methods, written once over whichever back end is in the registry.
//!
//! A back end says where environments are and makes them. Everything else comes from their folders.

pub(crate) mod backend;
mod create;
mod delete;
mod execute;
mod lookup;
mod name;
mod read;
mod variables;

pub(crate) use variables::restore_tool_settings;
