//! What each tool's files say about a project's environments. Nothing here runs a program.

mod candidate;

pub(crate) use candidate::{Candidate, Variables};
