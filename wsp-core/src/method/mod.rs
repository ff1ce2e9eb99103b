//! A method: a name, a schema and a handler, wherever they came from.

pub(crate) mod bytes;
pub(crate) mod completion;
#[cfg(feature = "mcp-full")]
pub(crate) mod content;
pub(crate) mod context;
mod declaration;
pub(crate) mod diagnostics;
pub(crate) mod handler;
pub(crate) mod info;
mod metadata;
mod params;
pub(crate) mod peer;
#[cfg(feature = "questions")]
pub(crate) mod question;
mod rules;
mod secrets;
pub(crate) mod text;

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use serde_json::{Map, Value};

use crate::error::Error;
use crate::error::code;
use crate::method::context::Context;
use crate::method::handler::{HandlerOutput, Prepare, PreparedCall};
use crate::method::info::{Kind, MethodInfo};
use crate::method::metadata::Metadata;
use crate::method::params::InputSchema;
use crate::schema::view::SchemaView;

/// What `#[register]` leaves for [`Registry::linked`](crate::Registry::linked) to find.
#[expect(missing_docs, reason = "only the macro fills this in")]
pub struct Registration {
    pub name: &'static str,
    pub kind: Kind,
    pub description: &'static str,
    pub steps: &'static [&'static str],
    pub read_only: bool,
    pub internal: bool,
    pub takes_context: bool,
    pub has_text: bool,
    pub finish: Option<fn(Method) -> Method>,
    pub rust_path: &'static str,
    pub location: &'static str,
    pub prepare: Prepare,
    pub input_schema: fn() -> Value,
    pub output_schema: fn() -> Option<Value>,
}

type Handler =
    dyn Fn(Map<String, Value>, &Context, &mut Vec<u8>) -> Result<(), Error> + Send + Sync;
type SchemaFn = Arc<dyn Fn() -> Value + Send + Sync>;
type CheckFn = Arc<dyn Fn(&Context) -> Result<(), Error> + Send + Sync>;

/// One method of a [`Registry`](crate::Registry).
///
/// Most come from [`#[register]`](crate::register) or a config file. [`Method::new`] makes one at
/// run time.
///
/// ```
/// use serde_json::json;
/// use wsp_core::{Method, Registry};
///
/// let count = Method::new("count", |params, _| Ok(params.len()))
///     .with_description("Count the params.")
///     .with_input_schema(|| json!({ "type": "object", "maxProperties": 2 }));
/// let registry = Registry::new().with_methods([count])?;
/// assert_eq!(registry.dispatch("count", json!({ "a": 1 }))?, 1);
/// # Ok::<(), wsp_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Method {
    name: Cow<'static, str>,
    description: Cow<'static, str>,
    location: Cow<'static, str>,
    steps: Box<[String]>,
    kind: Kind,
    read_only: bool,
    internal: bool,
    metadata: Option<Box<Metadata>>,
    body: Body,
    /// These replace a linked function's own.
    input_schema: Option<SchemaFn>,
    output_schema: Option<SchemaFn>,
    check: Option<CheckFn>,
    /// Made on first use, so that a call pays only for its own method.
    input: OnceLock<Arc<InputSchema>>,
}

#[derive(Clone)]
enum Body {
    Linked(&'static Registration),
    Closure(Arc<Handler>),
}

impl Method {
    /// A method whose handler gets its params as a map: checked against the input schema, without
    /// the undeclared ones, and with the schema's defaults filled in.
    pub fn new<R: Serialize>(
        name: impl Into<String>,
        handler: impl Fn(Map<String, Value>, &Context) -> Result<R, Error> + Send + Sync + 'static,
    ) -> Self {
        Self::writing(name, move |params, context, out| handler(params, context)?.write(out))
    }

    /// As [`Self::new`], for a handler that appends its result itself, as one line of valid JSON.
    pub(crate) fn writing(
        name: impl Into<String>,
        handler: impl Fn(Map<String, Value>, &Context, &mut Vec<u8>) -> Result<(), Error>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self::plain(name.into().into(), Body::Closure(Arc::new(handler)))
    }

    pub(crate) fn linked(function: &'static Registration) -> Self {
        let method = Self {
            description: function.description.into(),
            location: function.location.into(),
            steps: function.steps.iter().map(|&step| step.to_owned()).collect(),
            kind: function.kind,
            read_only: function.read_only,
            internal: function.internal,
            ..Self::plain(function.name.into(), Body::Linked(function))
        };
        function.finish.into_iter().fold(method, |method, finish| finish(method))
    }

    fn plain(name: Cow<'static, str>, body: Body) -> Self {
        Self {
            name,
            description: "".into(),
            location: "Method::new".into(),
            steps: Box::new([]),
            kind: Kind::Command,
            read_only: false,
            internal: false,
            metadata: None,
            body,
            input_schema: None,
            output_schema: None,
            check: None,
            input: OnceLock::new(),
        }
    }

    /// Renames the method.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into().into(), ..self }
    }

    /// Sets the kind. The default is [`Kind::Command`].
    #[must_use]
    pub fn with_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// Says what the method does.
    #[must_use]
    pub fn with_description(self, description: impl Into<String>) -> Self {
        Self { description: description.into().into(), ..self }
    }

    /// Lists what the method calls, for HELP.
    #[must_use]
    pub fn with_steps(self, steps: Vec<String>) -> Self {
        Self { steps: steps.into(), ..self }
    }

    /// Says whether the method changes nothing.
    #[must_use]
    pub fn with_read_only(self, read_only: bool) -> Self {
        Self { read_only, ..self }
    }

    /// Says whether only other methods may call it.
    #[must_use]
    pub fn with_internal(self, internal: bool) -> Self {
        Self { internal, ..self }
    }

    /// Says where the method is defined, for the error about a name given twice.
    #[must_use]
    pub fn with_location(self, location: impl Into<String>) -> Self {
        Self { location: location.into().into(), ..self }
    }

    /// Sets the JSON Schema of the params. It is made when first needed.
    #[must_use]
    pub fn with_input_schema(self, schema: impl Fn() -> Value + Send + Sync + 'static) -> Self {
        Self { input_schema: Some(Arc::new(schema)), input: OnceLock::new(), ..self }
    }

    /// Sets the JSON Schema of the result. It is published, and not checked.
    #[must_use]
    pub fn with_output_schema(self, schema: impl Fn() -> Value + Send + Sync + 'static) -> Self {
        Self { output_schema: Some(Arc::new(schema)), ..self }
    }

    /// Sets a test of whatever the method needs, which runs before it is served.
    #[must_use]
    pub fn with_check(
        self,
        check: impl Fn(&Context) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        Self { check: Some(Arc::new(check)), ..self }
    }

    /// The name to call it by.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How it does its work.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// What it does.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// What it calls.
    pub fn steps(&self) -> &[String] {
        &self.steps
    }

    /// Whether it changes nothing.
    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    /// Whether only other methods may call it.
    pub fn is_internal(&self) -> bool {
        self.internal
    }

    /// The path of the `#[register]`ed function behind it, such as `my_tool::greet`.
    pub fn rust_path(&self) -> Option<&str> {
        self.function().map(|function| function.rust_path)
    }

    /// The JSON Schema of its result, where that is known.
    pub fn output_schema(&self) -> Option<Value> {
        match &self.output_schema {
            Some(schema) => Some(schema()),
            None => (self.function()?.output_schema)(),
        }
    }

    /// Whether its result is a [`Content`](crate::Content) or a list of them. This makes the output
    /// schema, so keep the answer.
    pub fn returns_content(&self) -> bool {
        let schema = self.guard(|| Ok(self.output_schema())).ok().flatten();
        schema.is_some_and(|schema| SchemaView::new(&schema).is_content())
    }

    /// Whether its handler can see the context, and so notice that it is cancelled. It is false only
    /// for a linked function that is not `async` and takes no `&Context`.
    pub fn takes_context(&self) -> bool {
        self.function().is_none_or(|function| function.takes_context)
    }

    /// As [`info`](Self::info), with an error if a type's own `JsonSchema` panics.
    pub fn try_info(&self) -> Result<MethodInfo, Error> {
        catch_unwind(AssertUnwindSafe(|| self.info()))
            .map_err(|_| Error::internal(format!("{}: making its schema panicked", self.name)))
    }

    /// All that it publishes.
    pub fn info(&self) -> MethodInfo {
        let metadata = self.metadata();
        MethodInfo {
            name: self.name().into(),
            kind: self.kind,
            description: self.description().into(),
            input_schema: self.input_schema().clone(),
            output_schema: self.output_schema(),
            steps: self.steps.to_vec(),
            read_only: self.read_only,
            title: metadata.title.clone(),
            destructive: metadata.destructive,
            idempotent: metadata.idempotent,
            scope: metadata.scope.clone(),
            resource: metadata.resource.clone(),
            mime: metadata.mime.clone(),
            prompt: metadata.prompt,
            aliases: metadata.aliases.clone(),
        }
    }

    pub(crate) fn location(&self) -> &str {
        &self.location
    }

    fn function(&self) -> Option<&'static Registration> {
        if let Body::Linked(function) = self.body { Some(function) } else { None }
    }

    pub(crate) fn run_check(&self, context: &Context) -> Result<(), Error> {
        self.check.as_ref().map_or(Ok(()), |check| check(context))
    }

    /// Runs a prepared call. After an error, `out` is as it was.
    #[inline]
    pub(crate) fn run(
        &self,
        call: PreparedCall<'_>,
        context: &Context,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        if context.is_cancelled() {
            return Err(Error::cancelled());
        }
        let start = out.len();
        let outcome = self.guard(|| call(context, out));
        let outcome = if context.is_cancelled() { Err(Error::cancelled()) } else { outcome };
        outcome.inspect_err(|_| out.truncate(start))
    }

    /// Turns a panic in `work` into this method's error.
    #[inline]
    pub(crate) fn guard<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        // The panic's own message is on stderr. It may hold secrets, so the caller does not get it.
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
            Err(Error::internal(format!("{}: the handler panicked", self.name)))
        })
    }

    /// Checks and runs, without lookup or middleware.
    pub(crate) fn invoke(&self, params: &str, context: &Context) -> Result<String, Error> {
        let mut out = Vec::new();
        self.run(self.prepare_text(params, context.limits())?, context, &mut out)?;
        Ok(crate::json::into_text(out))
    }
}

pub(crate) fn parse_error(detail: String) -> Error {
    Error::new(code::PARSE_ERROR, "Parse error").with_field("detail", detail)
}

impl std::fmt::Debug for Method {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Method").field("name", &self.name).finish_non_exhaustive()
    }
}
