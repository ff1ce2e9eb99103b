//! Tools as they are published: only what OpenAI, Anthropic, Gemini and Bedrock all accept.
//!
//! One tool that a model's API refuses fails the user's whole request. `docs/mcp-schemas.md` has
//! the rules. Params are still checked against the full schema.

mod input;
mod names;
mod notes;
mod output;
mod pattern;

use serde_json::Value;

pub(super) use self::input::input;
pub(super) use self::names::{RenamedParams, tool_name};
pub(super) use self::output::{Shape, output, shape};
use crate::schema::view::SchemaView;

/// A tool's description. It is never empty, which Bedrock refuses, and it says what the root of an
/// input schema has no place for.
pub(super) fn tool_description(name: &str, description: &str, input_schema: &Value) -> String {
    let params = SchemaView::new(input_schema);
    let candidates = [description, params.description()];
    let own = candidates.into_iter().find(|text| !text.trim().is_empty()).unwrap_or(name);
    notes::join(own, input::other_keys_note(&params))
}
