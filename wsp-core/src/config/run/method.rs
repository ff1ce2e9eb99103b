//! An entry as an ordinary method.

use std::sync::Arc;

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
        (0..self.resolved.entries.len()).map(|position| method(self, position))
    }
}

fn method(linked: &Arc<LinkedFile>, position: usize) -> Method {
    let LinkedEntry { entry, state, .. } = linked.at(position);
    let function = state.function.as_ref();
    let mut method = match function {
        // Nothing to add to the function, so its calls stay as fast as a registered one's.
        Some(function)
            if entry.params.is_inferred
                && entry.is_verbatim()
                && !linked.resolved.adds_checks(entry) =>
        {
            function.clone().with_name(&entry.name.value)
        }
        _ => entry_method(linked, position),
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
    if let Some(description) = &entry.description {
        method = method.with_description(description.trim());
    }
    if let Some(read_only) = entry.read_only {
        method = method.with_read_only(read_only);
    }
    if let Some(metadata) = &entry.metadata {
        method = with_metadata(method, metadata);
    }
    method.with_internal(entry.is_internal).with_location(linked.at(position).location())
}

/// Sets what the entry says, and leaves the rest as it is.
fn with_metadata(method: Method, keys: &MetadataKeys) -> Method {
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
    let method =
        Method::writing(&linked.at(position).entry.name.value, move |params, context, out| {
            let json = Scope::new(for_call.at(position), params, context)?.run()?.into_bytes();
            if out.is_empty() && out.capacity() < json.len() {
                *out = json;
            } else {
                out.extend(json);
            }
            Ok(())
        });
    // The line end leaves a blank line where the registry joins several entries' reports.
    let describe = |source: &Source, report: &Report| source.render(report) + "\n";
    let method = method
        .with_input_schema(move || for_input.at(position).input_schema())
        .with_check(move |context| for_check.at(position).check(context, describe));
    with_output_schema(method, linked.at(position))
}

/// Publishes the result's schema, where one can be promised.
fn with_output_schema(method: Method, LinkedEntry { entry, state, .. }: LinkedEntry<'_>) -> Method {
    if let Some(schema) = &entry.output_schema {
        let schema = schema.value.0.clone();
        return method.with_output_schema(move || schema.clone());
    }
    let known = match &state.function {
        Some(function) if entry.is_verbatim() => function.output_schema(),
        _ if entry.is_verbatim() => return method,
        _ => entry.preset.info().and_then(|wsp| wsp.output_schema),
    };
    match (known, entry.final_mode()) {
        (Some(schema), _) => method.with_output_schema(move || schema.clone()),
        (_, Some(ResultMode::Text)) => method.with_output_schema(output_schema::<String>),
        (_, Some(ResultMode::Lines)) => method.with_output_schema(output_schema::<Vec<String>>),
        (_, Some(ResultMode::Exec)) => method.with_output_schema(output_schema::<Output>),
        (_, Some(ResultMode::Content)) => method.with_output_schema(output_schema::<Content>),
        (_, Some(ResultMode::None)) => method.with_output_schema(output_schema::<()>),
        _ => method,
    }
}
