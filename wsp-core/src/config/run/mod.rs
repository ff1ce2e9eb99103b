//! Resolved entries as methods: joined to a registry (`link`, `method`), checked when first used
//! (`check`), and called (`call`, `command`), with one call's values in their templates (`scope`,
//! `render`).

mod call;
mod check;
mod command;
pub(crate) mod link;
mod method;
mod render;
mod scope;
