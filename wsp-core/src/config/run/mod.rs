//! Resolved entries as methods: joined to a registry (`link`, `method`), checked when first used
//! (`check`), and called (`call`, `command`), with one call's values in their templates (`params`, `path`,
//! `scope`, `render`) and its result held to its limits (`output`).

mod call;
mod check;
mod command;
pub(crate) mod link;
mod method;
mod output;
mod params;
mod path;
mod render;
mod scope;
