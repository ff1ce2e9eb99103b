//! A method's input schema, and the way from params to a call that is ready to run.

use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value};

use crate::error::secrets::Secrets;
use crate::error::{Error, code};
use crate::json::{Reader, Syntax};
use crate::method::completion::Suggestions;
use crate::method::handler::PreparedCall;
use crate::method::rules::Rules;
use crate::method::{Body, Method};
use crate::schema::options::{self, ParamOptions};
use crate::schema::{self, CheckError, Checker, ParamsReader, RawJson, ReadError};
use crate::task::limits::Limits;

pub(super) struct InputSchema {
    /// With the hints that only the checker reads.
    hinted: Value,
    /// `None` if it is the same.
    published: OnceLock<Option<Value>>,
    compiled: OnceLock<Result<Compiled, String>>,
    pub(super) suggestions: OnceLock<Vec<(String, Suggestions)>>,
}

struct Compiled {
    checker: Checker,
    rules: Option<Rules>,
}

type Prepared<'de> = Result<Result<PreparedCall<'de>, Error>, Syntax>;

impl Method {
    /// The JSON Schema of its params.
    ///
    /// # Panics
    ///
    /// If a type's own `JsonSchema` does. [`try_info`](Self::try_info) gives an error instead.
    pub fn input_schema(&self) -> &Value {
        let InputSchema { hinted, published, .. } = self.input();
        let publish = || options::is_annotated(hinted).then(|| schema::published(hinted.clone()));
        published.get_or_init(publish).as_ref().unwrap_or(hinted)
    }

    /// Sets the schema of the params to that of `P`, with its `#[param]` options.
    #[must_use]
    pub fn with_params<P: schemars::JsonSchema + 'static>(self) -> Self {
        self.with_input_schema(schema::hinted_input_schema::<P>)
    }

    pub(super) fn make_input_schema(&self) -> Value {
        let mut schema = match (&self.input_schema, self.function()) {
            (Some(schema), None) => schema(),
            (Some(schema), Some(function)) => with_options(schema(), &(function.input_schema)()),
            (None, Some(function)) => (function.input_schema)(),
            (None, None) => schema::no_params(),
        };
        for (param, _) in &self.metadata().completers {
            if let Some(property) = schema.get_mut("properties").and_then(|all| all.get_mut(param))
                && let Ok(property) = property.try_into()
            {
                options::set(property, "has_completer", true.into());
            }
        }
        schema
    }

    #[inline]
    pub(super) fn input(&self) -> &InputSchema {
        self.input.get_or_init(|| {
            let (published, compiled, suggestions) = Default::default();
            Arc::new(InputSchema {
                hinted: self.make_input_schema(),
                published,
                compiled,
                suggestions,
            })
        })
    }

    #[inline]
    pub(crate) fn checker(&self) -> Result<&Checker, Error> {
        self.compiled().map(|compiled| &compiled.checker)
    }

    #[inline]
    fn compiled(&self) -> Result<&Compiled, Error> {
        match self.input.get().and_then(|input| input.compiled.get()) {
            Some(Ok(compiled)) => Ok(compiled),
            _ => self.compile_once(),
        }
    }

    #[cold]
    fn compile_once(&self) -> Result<&Compiled, Error> {
        // A type's own `JsonSchema` is the author's code too.
        let compiled = self.guard(|| {
            let input = self.input();
            Ok(input.compiled.get_or_init(|| self.compile(&input.hinted)))
        })?;
        compiled.as_ref().map_err(|reason| {
            Error::internal(format!(
                "{}: the params of {} are unusable: {reason}",
                self.name, self.location
            ))
        })
    }

    fn compile(&self, schema: &Value) -> Result<Compiled, String> {
        let checker = match self.function() {
            Some(function) => Checker::for_type(
                schema,
                self.input_schema.is_none(),
                Box::new(|params| (function.prepare)(params).map(drop)),
            ),
            None => Checker::new(schema),
        }?;
        let is_option = |keyword: &str, _: &Value| {
            keyword == ParamOptions::KEYWORD || keyword == options::MCP_HEADER
        };
        if !options::has_keyword(schema, &is_option) {
            return Ok(Compiled { checker, rules: None });
        }
        let clashes: Vec<_> = schema::clashes(schema).iter().map(ToString::to_string).collect();
        match clashes.is_empty() {
            true => Ok(Compiled { checker, rules: Rules::new(schema) }),
            false => Err(clashes.join("; ")),
        }
    }

    /// Reads the reader's next value as params. Unless it is not JSON, the reader ends up after it.
    #[inline]
    pub(crate) fn prepare<'de>(&self, reader: &mut Reader<'de>, limits: &Limits) -> Prepared<'de> {
        match self.compiled() {
            Ok(Compiled { checker, rules: None }) => self.check_and_read(checker, reader, limits),
            Ok(Compiled { checker, rules: Some(rules) }) => {
                self.prepare_by_rules(checker, rules, reader, limits)
            }
            Err(error) => reader.skip().map(|()| Err(error)),
        }
    }

    /// As [`Self::prepare`], for params that stand alone.
    pub(crate) fn prepare_text<'de>(
        &self,
        params: &'de str,
        limits: &Limits,
    ) -> Result<PreparedCall<'de>, Error> {
        read_whole(params, limits, |reader| self.prepare(reader, limits))
    }

    #[inline]
    fn check_and_read<'de>(
        &self,
        checker: &Checker,
        reader: &mut Reader<'de>,
        limits: &Limits,
    ) -> Prepared<'de> {
        let start = *reader;
        // A type's own `Deserialize` is the author's code too.
        let read = self.guard(|| {
            Ok(checker.read_params(reader, limits.violations, |params| self.read(params)))
        });
        match read {
            Ok(Ok(call)) => Ok(Ok(call)),
            Ok(Err(CheckError::Invalid(violations))) => {
                Ok(Err(Error::invalid_params(&self.name, violations)))
            }
            Ok(Err(CheckError::Syntax(error))) => Err(error),
            Err(error) => {
                *reader = start;
                reader.skip().map(|()| Err(error))
            }
        }
    }

    #[inline(never)]
    fn prepare_by_rules<'de>(
        &self,
        checker: &Checker,
        rules: &Rules,
        reader: &mut Reader<'de>,
        limits: &Limits,
    ) -> Prepared<'de> {
        let mut start = *reader;
        let mut found = rules.apply(RawJson::trusted(reader.raw()?), limits.violations);
        let secrets = Secrets::new(&found.secrets);
        let call = match found.filled.take() {
            None => self.check_and_read(checker, &mut start, limits)?,
            Some(params) => self.prepare_owned(params, limits),
        };
        let checked = match call {
            Ok(call) if !found.has_violations() => return Ok(Ok(secrets.guarding(call))),
            Ok(_) => Vec::new(),
            Err(error) if error.code() == code::INVALID_PARAMS => error.violations(),
            Err(error) => return Ok(Err(secrets.redact_error(error))),
        };
        let violations = found.amend(checked).take(limits.violations.max(1)).collect();
        Ok(Err(secrets.redact_error(Error::invalid_params(&self.name, violations))))
    }

    /// A handler may borrow from its params, so these are checked now and read again when it runs.
    fn prepare_owned(
        &self,
        params: String,
        limits: &Limits,
    ) -> Result<PreparedCall<'static>, Error> {
        fn read<'de>(
            method: &Method,
            params: &'de str,
            limits: &Limits,
        ) -> Result<PreparedCall<'de>, Error> {
            let checker = method.checker()?;
            read_whole(params, limits, |reader| method.check_and_read(checker, reader, limits))
        }

        drop(read(self, &params, limits)?);
        let method = self.clone();
        Ok(Box::new(move |context, out| read(&method, &params, context.limits())?(context, out)))
    }

    #[inline]
    fn read<'de>(&self, params: ParamsReader<'_, 'de, '_>) -> Result<PreparedCall<'de>, ReadError> {
        let handler = match &self.body {
            Body::Linked(function) => return (function.prepare)(params),
            Body::Closure(handler) => handler.clone(),
        };
        let mut params: Map<String, Value> = params.read()?;
        for (name, schema) in self.input().hinted["properties"].as_object().into_iter().flatten() {
            if let Some(default) = schema.get("default").filter(|_| !params.contains_key(name)) {
                params.insert(name.clone(), default.clone());
            }
        }
        Ok(Box::new(move |context, out| handler(params, context, out)))
    }
}

#[inline]
fn read_whole<'de>(
    params: &'de str,
    limits: &Limits,
    prepare: impl FnOnce(&mut Reader<'de>) -> Prepared<'de>,
) -> Result<PreparedCall<'de>, Error> {
    // A message is one level itself, and what passes here must pass there.
    let mut reader = Reader::new(params, limits.nesting.saturating_sub(1));
    let call = prepare(&mut reader).and_then(|call| reader.end().map(|()| call));
    call.map_err(|error| super::parse_error(reader.explain(error, limits.nesting)))?
}

/// A hand-written schema, with the options that its function's own params have, so that a secret
/// stays one.
fn with_options(mut schema: Value, generated: &Value) -> Value {
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return schema };
    for (name, property) in properties {
        let Ok(property) = <&mut schemars::Schema>::try_from(property) else { continue };
        for (keyword, value) in generated["properties"][name].as_object().into_iter().flatten() {
            if keyword.starts_with(ParamOptions::KEYWORD) {
                property.ensure_object().entry(keyword).or_insert_with(|| value.clone());
            }
        }
    }
    schema
}
