//! The attributes of wsp: `#[register]`, `#[params]` and `#[output]`.
//!
//! ```
//! use wsp_core::{output, params, register};
//!
//! #[params]
//! struct Divide {
//!     dividend: u32,
//!     #[param(min = 1)]
//!     divisor: u32,
//! }
//!
//! #[output]
//! struct Quotient {
//!     whole: u32,
//! }
//!
//! /// Divide two whole numbers.
//! #[register]
//! fn divide(params: Divide) -> Quotient {
//!     Quotient { whole: params.dividend / params.divisor }
//! }
//!
//! let by = |divisor| serde_json::json!({ "dividend": 7, "divisor": divisor });
//! assert_eq!(wsp_core::dispatch("divide", by(2))?["whole"], 3);
//! assert!(wsp_core::dispatch("divide", by(0)).is_err());
//! # Ok::<(), wsp_core::Error>(())
//! ```
//!
//! Depend on `wsp-core`, which exports and documents the attributes. The code that they generate
//! needs that crate, so this one is of no use alone.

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
