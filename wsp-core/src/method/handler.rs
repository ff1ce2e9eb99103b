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
use crate::schema::{self, ParamsReader, ReadError};

/// A handler with its params checked and in hand. Running it appends the result, as JSON.
pub type PreparedCall<'de> = Box<dyn FnOnce(&Context, &mut Vec<u8>) -> Result<(), Error> + 'de>;

/// Reads params and makes a call of them. No handler runs yet.
pub type Prepare = for<'de> fn(ParamsReader<'_, 'de, '_>) -> Result<PreparedCall<'de>, ReadError>;

/// Pins the closure's signature.
#[inline]
pub fn prepared_call<'de>(
    run: impl FnOnce(&Context, &mut Vec<u8>) -> Result<(), Error> + 'de,
) -> PreparedCall<'de> {
    Box::new(run)
}

/// What a handler may take as its params.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a method's params",
    label = "needs `Deserialize` and `JsonSchema`",
    note = "put `#[wsp_core::params]` on the struct",
    note = "if this is the context, take it by reference: `&Context`"
)]
pub trait HandlerParams<'de>: Sized {
    /// Checks and reads the params.
    fn read(params: ParamsReader<'_, 'de, '_>) -> Result<Self, ReadError>;
    /// The schema to check them by.
    fn schema() -> Value;
}

#[diagnostic::do_not_recommend]
impl<'de, T: Deserialize<'de> + JsonSchema> HandlerParams<'de> for T {
    #[inline]
    fn read(params: ParamsReader<'_, 'de, '_>) -> Result<Self, ReadError> {
        params.read()
    }

    fn schema() -> Value {
        schema::hinted_input_schema::<T>()
    }
}

/// The params of a handler that takes none.
pub struct NoParams;

impl<'de> HandlerParams<'de> for NoParams {
    fn read(params: ParamsReader<'_, 'de, '_>) -> Result<Self, ReadError> {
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
pub trait ContextArgument<'a> {
    /// The argument.
    fn from_context(context: &'a Context) -> Self;
}

#[diagnostic::do_not_recommend]
impl<'a> ContextArgument<'a> for &'a Context {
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
pub trait HandlerOutput {
    /// Appends the value as JSON.
    fn write(&self, out: &mut Vec<u8>) -> Result<(), Error>;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize> HandlerOutput for T {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) -> Result<(), Error> {
        Ok(json::write(self, out)?)
    }
}

/// What a handler may return on failure. `Marker` only keeps the implementations apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a method's error",
    label = "not an error type",
    note = "use `wsp_core::Error`, `anyhow::Error`, `String`, `Box<dyn Error>` or a type that implements `std::error::Error`"
)]
pub trait HandlerError<Marker> {
    /// The error that the caller gets.
    fn into_error(self) -> Error;
}

#[diagnostic::do_not_recommend]
impl<E: std::error::Error + 'static> HandlerError<()> for E {
    fn into_error(self) -> Error {
        Error::from_chain(&self)
    }
}

macro_rules! failures {
    ($($type:ty => |$error:ident| $convert:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl HandlerError<Error> for $type {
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
pub struct TypeOf<T>(PhantomData<T>);

impl<T> TypeOf<T> {
    /// The type `T`.
    pub const TYPE: Self = Self(PhantomData);

    /// A value's type.
    #[inline]
    pub fn of(_: &T) -> Self {
        Self(PhantomData)
    }

    /// The type of what a function returns.
    pub fn returned_by<P>(_: impl FnOnce(P, &'static Context) -> T) -> Self {
        Self(PhantomData)
    }

    /// The type of what a future gives.
    pub fn awaited(self) -> TypeOf<T::Output>
    where
        T: Future,
    {
        TypeOf(PhantomData)
    }
}

impl<T, E> TypeOf<Result<T, E>> {
    /// A `Result` stays as it is, so an `Err` is never serialised as a success.
    #[inline]
    pub fn result(self, returned: Result<T, E>) -> Result<T, E> {
        returned
    }

    /// The `Ok` type.
    pub fn success(self) -> TypeOf<T> {
        TypeOf(PhantomData)
    }
}

impl<T, E: Into<Error>> TypeOf<Result<T, E>> {
    /// An error that has its own conversion is converted by that, which may give it a code.
    #[inline]
    pub fn convert_error(self, result: Result<T, E>) -> Result<T, Error> {
        result.map_err(E::into)
    }
}

impl<T> TypeOf<Option<T>> {
    /// What the option holds.
    pub fn present(self, option: &Option<T>) -> Option<&T> {
        option.as_ref()
    }
}

impl<T: BareValue> TypeOf<T> {
    /// It has no names for its parts.
    pub fn shape(self) -> Bare {
        Bare
    }
}

impl<T: JsonSchema> TypeOf<T> {
    /// The result's schema.
    pub fn schema(self) -> Option<Value> {
        Some(schema::output_schema::<T>())
    }
}

/// What [`TypeOf`] does for a type that is no `Result`, or has no schema.
pub trait TypeOfFallback<T>: Sized {
    /// A plain value is a success.
    #[inline]
    fn result(self, returned: T) -> Result<T, Error> {
        Ok(returned)
    }

    /// Any other error is left to [`HandlerError`].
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

    /// The same type.
    fn success(self) -> Self {
        self
    }

    /// No schema is published.
    fn schema(self) -> Option<Value> {
        None
    }
}

impl<T> TypeOfFallback<T> for TypeOf<T> {}

/// Writes a handler's result, or converts its error.
#[inline]
pub fn reply<T: HandlerOutput, E: HandlerError<Marker>, Marker>(
    result: Result<T, E>,
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    result.map_err(E::into_error)?.write(out)
}

/// Runs an async handler.
pub fn block_on<F: Future>(future: F, context: &Context) -> Result<F::Output, Error> {
    context.block_on(future)
}

/// What `#[param(default = …)]` accepts for a field of type `T`. `Marker` is as in [`HandlerError`].
#[diagnostic::on_unimplemented(message = "this default does not fit a field of type `{T}`")]
pub trait DefaultFor<T, Marker> {
    /// The field's value.
    fn into_field(self) -> T;
}

/// A string literal, which may become any type that can be made from one.
pub struct StrLiteral(pub &'static str);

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
impl<T: From<&'static str>> DefaultFor<T, StrLiteral> for StrLiteral {
    fn into_field(self) -> T {
        self.0.into()
    }
}

#[diagnostic::do_not_recommend]
impl<T: From<&'static str>> DefaultFor<Option<T>, Option<StrLiteral>> for StrLiteral {
    fn into_field(self) -> Option<T> {
        Some(self.0.into())
    }
}
