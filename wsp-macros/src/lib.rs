//! The attributes of wsp: `#[register]`, `#[params]` and `#[output]`.
//!
//! Depend on `wsp-core`, which exports and documents them. The code that they write names that
//! crate, so this one is of no use alone.

mod bounds;
mod choice;
mod clashes;
mod debug;
mod derive;
mod field;
mod hints;
mod keys;
mod literals;
mod options;
mod register;
mod signature;
mod tokens;

use proc_macro::TokenStream;

use crate::derive::Role;

#[expect(missing_docs, reason = "documented on the export in wsp-core, where examples can run")]
#[proc_macro_attribute]
pub fn register(arguments: TokenStream, item: TokenStream) -> TokenStream {
    register::expand(arguments.into(), item.into()).into()
}

#[expect(missing_docs, reason = "as above")]
#[proc_macro_attribute]
pub fn params(arguments: TokenStream, item: TokenStream) -> TokenStream {
    derive::expand(Role::Params, arguments.into(), item.into()).into()
}

#[expect(missing_docs, reason = "as above")]
#[proc_macro_attribute]
pub fn output(arguments: TokenStream, item: TokenStream) -> TokenStream {
    derive::expand(Role::Output, arguments.into(), item.into()).into()
}
