//! Suggestions for an argument of a prompt or of a resource's template.

use serde::{Deserialize, Serialize};

use super::Mcp;
use super::messages::{Complete, Reply};
use super::params::{self, Details};
use crate::error::Error;
use crate::json;
use crate::protocol::caller::Caller;
use crate::rpc::dialect::Dialect;
use crate::rpc::request::{Action, Request};

const MAX_VALUES: usize = 100;

#[derive(Deserialize)]
struct Params {
    #[serde(rename = "ref")]
    reference: Reference,
    argument: Argument,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Reference {
    #[serde(rename = "ref/prompt")]
    Prompt { name: String },
    #[serde(rename = "ref/resource")]
    Resource { uri: String },
}

#[derive(Deserialize)]
struct Argument {
    name: String,
    value: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Completion<'a> {
    values: &'a [String],
    total: usize,
    has_more: bool,
}

#[derive(Serialize)]
struct Completed<'a> {
    completion: Completion<'a>,
}

impl Mcp {
    pub(super) fn complete(&self, request: &Request<'_, Details>) -> Result<Action, Error> {
        let (Params { reference, argument }, lists) = (params::parse(request)?, self.lists());
        let position = match reference {
            Reference::Prompt { name } => lists
                .prompts
                .position(&name)
                .ok_or_else(|| lists.prompts.unknown_name("prompt", &name)),
            Reference::Resource { uri } => (lists.templates.position(&uri))
                .or(lists.resources.position(&uri))
                .ok_or_else(|| lists.templates.unknown_name("resource template", &uri)),
        }?;
        Caller::check_scope(self.caller.as_ref(), &self.registry().methods()[position])?;
        let (view, is_stateless) = (self.view.clone(), request.details.meta.is_stateless());
        Ok(Action::Compute(Box::new(move |context, out| {
            let method = &view.registry().methods()[position];
            let all = method.complete(&argument.name, &argument.value, context);
            let values = &all[..all.len().min(MAX_VALUES)];
            let completion =
                Completion { values, total: all.len(), has_more: all.len() > values.len() };
            let reply = Reply {
                result: Completed { completion },
                caching: None,
                complete: Complete::new(&view.info, is_stateless),
            };
            Ok(json::write(&reply, out)?)
        })))
    }
}
