//! The methods that `#[register]` has linked into the program. Nothing else reads `inventory`.

use std::sync::LazyLock;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::Error;
use crate::method::info::{Kind, MethodInfo};
use crate::method::{Method, Registration};
use crate::runtime::registry::Registry;
use crate::util::sort::sort_by_key;

inventory::collect!(Registration);

static LINKED: LazyLock<Result<Registry, Error>> = LazyLock::new(Registry::linked);

impl Registry {
    /// A registry of every `#[register]`ed function in the program.
    ///
    /// The linker drops a crate that the program never names, and its methods with it. Keep one
    /// with `use that_crate as _;`.
    ///
    /// Fails if two functions have one name.
    pub fn linked() -> Result<Self, Error> {
        let mut functions: Vec<_> = inventory::iter::<Registration>().collect();
        sort_by_key(&mut functions, |function| (function.name, function.location));
        Self::new().with_methods(functions.into_iter().map(Method::linked))
    }
}

/// Describes the linked methods, or those of one kind, sorted by name.
///
/// # Panics
///
/// If [`Registry::linked`] fails.
pub fn list_methods(kind: Option<Kind>) -> Vec<MethodInfo> {
    LINKED.as_ref().unwrap_or_else(|error| panic!("{error}")).list_methods(kind)
}

/// Runs a linked method: looks it up, checks `params`, calls it and serialises its result.
pub fn dispatch(name: &str, params: Value) -> Result<Value, Error> {
    call(name, params)
}

/// As [`dispatch`], with any types for the params and the result. Pass `()` for no params.
pub fn call<R: DeserializeOwned>(name: &str, params: impl Serialize) -> Result<R, Error> {
    LINKED.as_ref().map_err(Error::clone)?.call(name, params)
}
