//! An entry as an ordinary method.

use std::sync::Arc;

use super::entry::{Body, Step};
use super::format::Mode;
use super::link::{Bound, Linked};
use crate::environment;
use crate::method::Method;
use crate::method::info::Kind;
use crate::process::Output;
use crate::schema::output_schema;

pub(super) fn method(linked: &Arc<Linked>, position: usize) -> Method {
    let bound = linked.at(position);
    let (entry, function) = (bound.entry, bound.link.function.as_ref());
    let name = &entry.name.value;
    let mut method = match function {
        // Nothing to add to the function, so its calls stay as fast as a registered one's.
        Some(function) if entry.params.open && bound.is_verbatim() => {
            function.clone().with_name(name)
        }
        _ => made(linked, position),
    };
    if let Some(function) = function {
        method = method
            .with_kind(function.kind())
            .with_description(function.description())
            .with_steps(function.steps().into())
            .with_read_only(function.is_read_only());
    }
    if let Some(wsp) = environment::method(name) {
        let is_described = !method.description().is_empty();
        method = if is_described { method } else { method.with_description(wsp.description) };
        method = method.with_read_only(wsp.read_only);
    }
    if let Body::Steps(steps) = &entry.body {
        method =
            method.with_kind(Kind::Workflow).with_steps(steps.iter().map(Step::label).collect());
    }
    if let Some(description) = &entry.description {
        method = method.with_description(description.trim());
    }
    if let Some(read_only) = entry.read_only {
        method = method.with_read_only(read_only);
    }
    method.with_internal(entry.internal).with_location(linked.file.source.location(entry.name.span))
}

fn made(linked: &Arc<Linked>, position: usize) -> Method {
    let [for_call, for_input, for_check] = [linked; 3].map(Arc::clone);
    let method =
        Method::writing(&linked.at(position).entry.name.value, move |params, context, out| {
            let json = for_call.at(position).call(params, context)?.into_bytes();
            if out.is_empty() && out.capacity() < json.len() {
                *out = json;
            } else {
                out.extend(json);
            }
            Ok(())
        });
    let method = method
        .with_input_schema(move || for_input.at(position).input_schema())
        .with_check(move |context| for_check.at(position).check(context));
    with_output_schema(method, linked.at(position))
}

/// Publishes the result's schema, where one can be promised.
fn with_output_schema(method: Method, bound: Bound<'_>) -> Method {
    let known = match &bound.link.function {
        Some(function) if bound.is_verbatim() => function.output_schema(),
        _ if bound.is_verbatim() => return method,
        _ => environment::method(method.name()).and_then(|wsp| wsp.output_schema),
    };
    match (known, bound.entry.final_mode()) {
        (Some(schema), _) => method.with_output_schema(move || schema.clone()),
        (_, Some(Mode::Text)) => method.with_output_schema(output_schema::<String>),
        (_, Some(Mode::Lines)) => method.with_output_schema(output_schema::<Vec<String>>),
        (_, Some(Mode::Exec)) => method.with_output_schema(output_schema::<Output>),
        (_, Some(Mode::None)) => method.with_output_schema(output_schema::<()>),
        _ => method,
    }
}
