//! The shape that every handler is reduced to, and what `#[register]` uses to get there.

use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::Error;
use crate::json;
use crate::method::context::Context;
use crate::method::diagnostics::{Bare, BareValue, Named};
use crate::schema::{self, Fault, Params};
use crate::task::executor;

/// A handler with its params checked and in hand. Running it appends the result, as JSON.
pub type Job<'de> = Box<dyn FnOnce(&Context, &mut Vec<u8>) -> Result<(), Error> + 'de>;

/// Reads params and makes a job of them. No handler runs yet.
pub type Prepare = for<'de> fn(Params<'_, 'de, '_>) -> Result<Job<'de>, Fault>;

/// Pins the closure's signature.
#[inline]
pub fn job<'de>(run: impl FnOnce(&Context, &mut Vec<u8>) -> Result<(), Error> + 'de) -> Job<'de> {
    Box::new(run)
}

/// What a handler may take as its params.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a method's params",
    label = "needs `Deserialize` and `JsonSchema`",
    note = "put `#[wsp_core::params]` on the struct",
    note = "if this is the context, take it by reference: `&Context`"
)]
pub trait Input<'de>: Sized {
    /// Checks and reads the params.
    fn read(params: Params<'_, 'de, '_>) -> Result<Self, Fault>;
    /// The schema to check them by.
    fn schema() -> Value;
}

#[diagnostic::do_not_recommend]
impl<'de, T: Deserialize<'de> + JsonSchema> Input<'de> for T {
    #[inline]
    fn read(params: Params<'_, 'de, '_>) -> Result<Self, Fault> {
        params.read()
    }

    fn schema() -> Value {
        schema::hinted_input_schema::<T>()
    }
}

/// The params of a handler that takes none.
pub struct NoParams;

impl<'de> Input<'de> for NoParams {
    fn read(params: Params<'_, 'de, '_>) -> Result<Self, Fault> {
        params.read().map(|IgnoredAny| Self)
    }

    fn schema() -> Value {
        schema::no_params()
    }
}

/// What a handler may take by reference, or after its params.
#[diagnostic::on_unimplemented(
    message = "a handler cannot take `{Self}` here",
    label = "expected `&wsp_core::Context`",
    note = "a handler takes one `#[wsp_core::params]` struct by value, with a field for each param, and then `&Context` if it needs that"
)]
pub trait Borrowed<'a> {
    /// The argument.
    fn from_context(context: &'a Context) -> Self;
}

#[diagnostic::do_not_recommend]
impl<'a> Borrowed<'a> for &'a Context {
    #[inline]
    fn from_context(context: &'a Context) -> Self {
        context
    }
}

/// What a handler may return on success.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a method's result",
    label = "needs `Serialize`",
    note = "put `#[wsp_core::output]` on a type of your own",
    note = "collect an iterator into a `Vec`; for a future, write `async fn`"
)]
pub trait Success {
    /// Appends the value as JSON.
    fn write(&self, out: &mut Vec<u8>) -> Result<(), Error>;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize> Success for T {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) -> Result<(), Error> {
        Ok(json::write(self, out)?)
    }
}

/// What a handler may return on failure. `Route` only keeps the implementations apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a method's error",
    label = "not an error type",
    note = "use `wsp_core::Error`, `anyhow::Error`, `String`, `Box<dyn Error>` or a type that implements `std::error::Error`"
)]
pub trait Failure<Route> {
    /// The error that the caller gets.
    fn into_error(self) -> Error;
}

#[diagnostic::do_not_recommend]
impl<E: std::error::Error + 'static> Failure<()> for E {
    fn into_error(self) -> Error {
        Error::from_chain(&self)
    }
}

macro_rules! failures {
    ($($type:ty => |$error:ident| $convert:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Failure<Error> for $type {
            fn into_error(self) -> Error {
                let $error = self;
                $convert
            }
        }
    )*};
}

failures! {
    anyhow::Error => |error| error.into();
    String => |message| anyhow::Error::msg(message).into();
    &str => |message| message.to_owned().into_error();
    Box<dyn std::error::Error> => |error| Error::from_chain(&*error);
    Box<dyn std::error::Error + Send> => |error| Error::from_chain(&*error);
    Box<dyn std::error::Error + Send + Sync> => |error| Error::from_chain(&*error);
}

/// Stands for a type, so that method resolution can tell what kind it is. An inherent method wins
/// where its bounds hold, and a trait's method of the same name takes every other type.
pub struct Probe<T>(PhantomData<T>);

impl<T> Probe<T> {
    /// The probe of `T`.
    pub const TYPE: Self = Self(PhantomData);

    /// The probe of a value's type.
    #[inline]
    pub fn of(_: &T) -> Self {
        Self(PhantomData)
    }

    /// The probe of what a function returns.
    pub fn returned_by<P>(_: impl FnOnce(P, &'static Context) -> T) -> Self {
        Self(PhantomData)
    }

    /// The probe of what a future gives.
    pub fn awaited(self) -> Probe<T::Output>
    where
        T: Future,
    {
        Probe(PhantomData)
    }
}

impl<T, E> Probe<Result<T, E>> {
    /// A `Result` stays as it is, so an `Err` is never serialised as a success.
    #[inline]
    pub fn result(self, returned: Result<T, E>) -> Result<T, E> {
        returned
    }

    /// The probe of the `Ok` type.
    pub fn success(self) -> Probe<T> {
        Probe(PhantomData)
    }
}

impl<T, E: Into<Error>> Probe<Result<T, E>> {
    /// An error that has its own conversion is converted by that, which may give it a code.
    #[inline]
    pub fn convert_error(self, result: Result<T, E>) -> Result<T, Error> {
        result.map_err(E::into)
    }
}

impl<T> Probe<Option<T>> {
    /// What the option holds.
    pub fn present(self, option: &Option<T>) -> Option<&T> {
        option.as_ref()
    }
}

impl<T: BareValue> Probe<T> {
    /// It has no names for its parts.
    pub fn shape(self) -> Bare {
        Bare
    }
}

impl<T: JsonSchema> Probe<T> {
    /// The result's schema.
    pub fn schema(self) -> Option<Value> {
        Some(schema::output_schema::<T>())
    }
}

/// What [`Probe`] does for a type that is no `Result`, or has no schema.
pub trait Otherwise<T>: Sized {
    /// A plain value is a success.
    #[inline]
    fn result(self, returned: T) -> Result<T, Error> {
        Ok(returned)
    }

    /// Any other error is left to [`Failure`].
    #[inline]
    fn convert_error(self, result: T) -> T {
        result
    }

    /// A value that is no `Option` is always there.
    fn present(self, value: &T) -> Option<&T> {
        Some(value)
    }

    /// It is not known to be bare. If it is, `Registry::check` says so.
    fn shape(self) -> Named {
        Named
    }

    /// The same probe.
    fn success(self) -> Self {
        self
    }

    /// No schema is published.
    fn schema(self) -> Option<Value> {
        None
    }
}

impl<T> Otherwise<T> for Probe<T> {}

/// Writes a handler's result, or converts its error.
#[inline]
pub fn reply<T: Success, E: Failure<Route>, Route>(
    result: Result<T, E>,
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    result.map_err(E::into_error)?.write(out)
}

/// Runs an async handler.
pub fn block_on<F: Future>(future: F, context: &Context) -> Result<F::Output, Error> {
    executor::block_on(future, &context.cancel).ok_or_else(Error::cancelled)
}

/// What `#[param(default = …)]` accepts for a field of type `T`. `Route` is as in [`Failure`].
#[diagnostic::on_unimplemented(message = "this default does not fit a field of type `{T}`")]
pub trait DefaultFor<T, Route> {
    /// The field's value.
    fn into_field(self) -> T;
}

/// A string literal, which may become any type that can be made from one.
pub struct Text(pub &'static str);

#[diagnostic::do_not_recommend]
impl<T> DefaultFor<T, ()> for T {
    fn into_field(self) -> T {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<T> DefaultFor<Option<T>, Option<()>> for T {
    fn into_field(self) -> Option<T> {
        Some(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: From<&'static str>> DefaultFor<T, Text> for Text {
    fn into_field(self) -> T {
        self.0.into()
    }
}

#[diagnostic::do_not_recommend]
impl<T: From<&'static str>> DefaultFor<Option<T>, Option<Text>> for Text {
    fn into_field(self) -> Option<T> {
        Some(self.0.into())
    }
}
