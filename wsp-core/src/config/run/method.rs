//! An entry as an ordinary method.

use std::sync::Arc;

use serde_json::Value;

use super::link::{LinkedEntry, LinkedFile};
use super::scope::Scope;
use crate::config::parse::format::{MetadataKeys, ResultMode};
use crate::config::parse::source::{Report, Source};
use crate::method::Method;
use crate::method::content::Content;
use crate::method::info::Kind;
use crate::process::Output;
use crate::schema::output_schema;

impl LinkedFile {
    pub(crate) fn methods(self: &Arc<Self>) -> impl Iterator<Item = Method> {
        (0..self.resolved.listings.len()).map(|position| method(self, position))
    }
}

fn method(linked: &Arc<LinkedFile>, position: usize) -> Method {
    let listing = &linked.resolved.listings[position];
    let mut method = match listing.kept() {
        Some(_) => full_method(linked, position),
        None => with_mode_schema(entry_method(linked, position), listing.final_mode),
    };
    if let Some(description) = &listing.description {
        method = method.with_description(description.trim());
    }
    if let Some(read_only) = listing.read_only {
        method = method.with_read_only(read_only);
    }
    let location = linked.resolved.source.location(listing.name.span);
    method.with_internal(listing.is_internal).with_location(location)
}

/// The method, with all that its listing does not say.
fn full_method(linked: &Arc<LinkedFile>, position: usize) -> Method {
    let LinkedEntry { entry, state, .. } = linked.at(position);
    let function = state.function.as_deref();
    let is_bare =
        || entry.params.is_inferred && entry.is_verbatim() && !linked.resolved.adds_checks(entry);
    let mut method = match function {
        // Nothing to add to the function, so its calls stay as fast as a registered one's.
        Some(function) if is_bare() => function.clone().with_name(&entry.name.value),
        _ => with_output_schema(entry_method(linked, position), linked.at(position)),
    };
    if let Some(function) = function {
        method = with_metadata(method, &metadata_of(function))
            .with_kind(function.kind())
            .with_description(function.description())
            .with_steps(function.steps().into())
            .with_read_only(function.is_read_only());
    }
    if let Some(wsp) = entry.preset.info() {
        let is_described = !method.description().is_empty();
        method = if is_described { method } else { method.with_description(wsp.description) };
        method = method.with_read_only(wsp.read_only);
    }
    if entry.is_workflow {
        method = method
            .with_kind(Kind::Workflow)
            .with_steps(entry.steps.iter().map(|step| step.label.clone()).collect());
    }
    entry.metadata.iter().fold(method, |method, keys| with_metadata(method, keys))
}

/// Sets what the entry says, and leaves the rest as it is.
pub(super) fn with_metadata(method: Method, keys: &MetadataKeys) -> Method {
    fn set<T>(method: Method, value: Option<T>, with: impl Fn(Method, T) -> Method) -> Method {
        value.into_iter().fold(method, with)
    }
    let method = set(method, keys.title.as_ref(), Method::with_title);
    let method = set(method, keys.destructive, Method::with_destructive);
    let method = set(method, keys.idempotent, Method::with_idempotent);
    let method = set(method, keys.scope.as_ref(), Method::with_scope);
    let method = set(method, keys.resource.as_ref(), Method::with_resource);
    let method = set(method, keys.mime.as_ref(), Method::with_mime);
    let method = set(method, keys.prompt, Method::with_prompt);
    set(method, keys.aliases.as_ref().map(|names| &names.0), Method::with_aliases)
}

/// What an imported function says of itself. Its scope, above all, must not be lost.
fn metadata_of(function: &Method) -> MetadataKeys {
    MetadataKeys {
        title: function.title().map(Into::into),
        destructive: function.is_destructive().then_some(true),
        idempotent: function.is_idempotent().then_some(true),
        scope: function.scope().map(Into::into),
        resource: function.resource().map(Into::into),
        mime: function.mime().map(Into::into),
        prompt: function.is_prompt().then_some(true),
        ..MetadataKeys::default()
    }
}

fn entry_method(linked: &Arc<LinkedFile>, position: usize) -> Method {
    let [for_call, for_input, for_check] = [linked; 3].map(Arc::clone);
    let method = Method::writing(
        &linked.resolved.listings[position].name.value,
        move |params, context, out| {
            let json = Scope::new(for_call.at(position), params, context)?.run()?.into_bytes();
            if out.is_empty() && out.capacity() < json.len() {
                *out = json;
            } else {
                out.extend(json);
            }
            Ok(())
        },
    );
    // The line end leaves a blank line where the registry joins several entries' reports.
    let describe = |source: &Source, report: &Report| source.render(report) + "\n";
    method
        .with_input_schema(move || for_input.at(position).input_schema())
        .with_check(move |context| for_check.at(position).check(context, describe))
}

/// Publishes the result's schema, where one can be promised.
fn with_output_schema(method: Method, linked: LinkedEntry<'_>) -> Method {
    let LinkedEntry { entry, state, .. } = linked;
    if let Some(schema) = &entry.output_schema {
        let schema = schema.value.0.clone();
        return method.with_output_schema(move || schema.clone());
    }
    let known = match &state.function {
        Some(function) if entry.is_verbatim() => function.output_schema(),
        _ if entry.is_verbatim() => return method,
        _ => entry.preset.info().and_then(|wsp| wsp.output_schema),
    };
    match known {
        Some(schema) => method.with_output_schema(move || schema.clone()),
        None => with_mode_schema(
            method,
            entry.final_mode().or(linked.source_mode().filter(|&mode| mode == ResultMode::Content)),
        ),
    }
}

fn with_mode_schema(method: Method, mode: Option<ResultMode>) -> Method {
    let schema: fn() -> Value = match mode {
        Some(ResultMode::Text) => output_schema::<String>,
        Some(ResultMode::Lines) => output_schema::<Vec<String>>,
        Some(ResultMode::Exec) => output_schema::<Output>,
        Some(ResultMode::Content) => output_schema::<Content>,
        Some(ResultMode::None) => output_schema::<()>,
        _ => return method,
    };
    method.with_output_schema(schema)
}
