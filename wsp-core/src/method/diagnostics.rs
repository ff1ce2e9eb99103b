//! Traits that the macros require only so that a mistake gets a compile error in wsp's words.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::method::bytes::Bytes;

/// A type that JSON does not write as an object, so that a caller could not name it.
pub trait BareValue {}

macro_rules! bare_values {
    ($([$($generics:tt)*] $($type:ty),*;)*) => {$(bare_values!(@each [$($generics)*] $($type),*);)*};
    (@each $generics:tt $($type:ty),*) => {$(bare_values!(@one $generics $type);)*};
    (@one [$($generics:tt)*] $type:ty) => { impl<$($generics)*> BareValue for $type {} };
}

bare_values! {
    [] (), bool, char, f32, f64, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize;
    [] str, String, Path, PathBuf, Bytes, Cow<'_, str>, std::net::IpAddr;
    [T] Option<T>, Vec<T>, VecDeque<T>, BTreeSet<T>, HashSet<T>, [T], (T,);
    [T: BareValue + ?Sized] &T, Box<T>;
    [T, const N: usize] [T; N];
    [A, B] (A, B);
    [A, B, C] (A, B, C);
}

/// The shape of a [`BareValue`].
pub struct Bare;

/// The shape of any other type.
pub struct Named;

/// Holds for the shape of a `T` that may be a method's params.
#[diagnostic::on_unimplemented(
    message = "`{T}` cannot be a method's params, because callers give params by name",
    label = "expected a struct with named fields",
    note = "write `#[wsp_core::params] struct Params {{ name: {T} }}`, and take that; for no params, take no argument"
)]
pub trait NamedFields<T>: Sized {
    /// Does nothing.
    fn check(self) {}
}

#[diagnostic::do_not_recommend]
impl<T> NamedFields<T> for Named {}

/// Holds for the number type that `#[register]` infers outside an `impl`.
#[diagnostic::on_unimplemented(
    message = "a handler must be a free function",
    label = "move this out of the `impl`",
    note = "a free function can call it, and can get shared data from `Context::state`"
)]
pub trait FreeFunction: Sized {
    /// Does nothing.
    fn check(self) {}
}

#[diagnostic::do_not_recommend]
impl FreeFunction for u8 {}

// With one implementation, inference would choose it.
#[diagnostic::do_not_recommend]
impl FreeFunction for u16 {}

/// What a field of a `#[params]` type may be.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a param",
    label = "needs `Deserialize` and `JsonSchema`",
    note = "put `#[wsp_core::params]` on each type of your own in it",
    note = "for another crate's type, turn on that crate's `serde` feature, and the feature for it in `schemars`"
)]
pub trait ParamsField<'de> {
    /// Does nothing.
    fn check() {}
}

#[diagnostic::do_not_recommend]
impl<'de, T: Deserialize<'de> + JsonSchema> ParamsField<'de> for T {}

/// What a field of an `#[output]` type may be.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a result",
    label = "needs `Serialize` and `JsonSchema`",
    note = "put `#[wsp_core::output]` on each type of your own in it",
    note = "for another crate's type, turn on that crate's `serde` feature, and the feature for it in `schemars`"
)]
pub trait OutputField {
    /// Does nothing.
    fn check() {}
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + JsonSchema + ?Sized> OutputField for T {}
