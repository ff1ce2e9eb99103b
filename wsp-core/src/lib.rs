#![doc = include_str!("front.md")]
// Some internals serve only the client, the config loader or HTTP.
#![cfg_attr(
    not(all(feature = "client", feature = "config", feature = "http")),
    allow(dead_code, unused_imports)
)]

#[cfg(feature = "client")]
mod client;
#[cfg(feature = "config")]
mod config;
#[cfg(feature = "environment")]
pub mod environment;
mod error;
mod json;
mod method;
mod process;
mod protocol;
mod rpc;
mod runtime;
mod schema;
mod sys;
mod task;
mod transport;
mod util;

#[cfg(feature = "client")]
pub use client::{Client, ClientBuilder, PendingCall};
#[cfg(feature = "config")]
pub use config::{Config, ConfigError};
pub use error::secrets::{keep_secret, redact};
pub use error::{Error, Subject, Violation, code};
pub use method::Method;
pub use method::bytes::Bytes;
#[cfg(feature = "mcp-full")]
pub use method::content::{Content, ResourceContents};
pub use method::context::Context;
pub use method::info::{Kind, MethodInfo};
pub use method::peer::Peer;
#[cfg(feature = "questions")]
pub use method::question::{Answer, Question};
#[cfg(feature = "commands")]
pub use process::Command;
pub use process::{Output, Signals};
pub use protocol::caller::Caller;
pub use protocol::mcp::LogLevel;
#[cfg(feature = "mcp-full")]
pub use protocol::mcp::{InputRequest, PromptMessage, Root};
pub use protocol::openrpc::openrpc;
pub use protocol::service::ServerHandle;
pub use runtime::linked::{call, dispatch, list_methods};
pub use runtime::middleware::{Call, Reply};
pub use runtime::registry::Registry;
#[cfg(feature = "questions")]
pub use runtime::testing::TestCaller;
pub use schema::RawJson;
pub use schema::options::ParamOptions;
pub use schema::view::{Choice, Field, JsonType, SchemaView};
pub use sys::stdio::Stdio;
pub use task::cancel::Cancel;
pub use task::limits::Limits;
pub use task::progress::{Progress, Stream};
#[cfg(feature = "http")]
pub use transport::{Http, HttpBody, HttpListener, HttpService};
pub use transport::{Protocol, Server, Session};
pub use util::case::kebab_case;
pub use util::suggest::nearest as nearest_name;

/// Makes a function a method. It stays an ordinary function too.
///
/// ```
/// use wsp_core::{Context, params, register};
///
/// #[params]
/// struct Half {
///     of: u32,
/// }
///
/// /// Halve an even number.
/// #[register("math/half", read_only)]
/// fn half(params: Half, _context: &Context) -> anyhow::Result<u32> {
///     anyhow::ensure!(params.of % 2 == 0, "{} is odd", params.of);
///     Ok(params.of / 2)
/// }
///
/// assert_eq!(wsp_core::call("math/half", serde_json::json!({ "of": 8 })), Ok(4));
/// ```
///
/// | Key | Meaning | Default |
/// | --- | --- | --- |
/// | `name = "…"`, or a first bare string | the method's name | the function's |
/// | `kind = "…"` | `"command"`, `"composite"` or `"workflow"` | `"command"` |
/// | `description = "…"` | what it does | the doc comment |
/// | `steps = ["…"]` | the methods that it calls, for HELP | none |
/// | `read_only` | it changes nothing | |
/// | `destructive`, `idempotent` | it may delete or overwrite; a second call changes nothing more | |
/// | `internal` | only other methods and config files reach it | |
/// | `title = "…"` | its name for people | |
/// | `aliases = ["…"]` | its other names on the command line | |
/// | `text = function` | shows its result to a person: a `fn(&T) -> String` | |
/// | `scope = "…"` | the OAuth scope that a caller needs | |
/// | `resource = "a://{param}"`, `mime = "…"` | over MCP it is a resource, of this media type | |
/// | `prompt` | over MCP it is a prompt | |
/// | `input_schema = function` | a `fn() -> Value` that gives the schema of its params | their type's |
///
/// The function is a free one, and may be `async`. It takes its [params](macro@params) or nothing, and then
/// optionally a [`&Context`](Context). It returns a `T` or a `Result<T, E>`:
///
/// - `T` is `Serialize`. If it is `JsonSchema` too, that schema is published.
/// - `E` is [`Error`], `anyhow::Error`, `String`, `Box<dyn Error>`, any standard error, or a type
///   that `Error` has a `From` for, whose conversion is then used.
pub use wsp_macros::register;

/// Makes a type fit to be a method's params, or a part of them.
///
/// It derives `Deserialize` and `JsonSchema`, with no need to depend on serde or schemars, whose
/// attributes all work. Doc comments become descriptions.
///
/// ```
/// #[wsp_core::params]
/// #[serde(deny_unknown_fields)]
/// struct Search<'a> {
///     /// Borrowed from the message where possible.
///     #[param(min = 1, pattern = r"^\S")]
///     text: std::borrow::Cow<'a, str>,
///     #[param(default = 20, max = 100)]
///     limit: u32,
/// }
/// ```
///
/// | `#[param(…)]` | Meaning |
/// | --- | --- |
/// | `default = VALUE`, or `default` for the type's own | the value when the param is absent |
/// | `min = N`, `max = N` | bounds on a number, or on the length of a string, list or map |
/// | `pattern = "…"` | a regex that a string, or each string of a list, must contain a match of |
/// | `positional` | on the command line it needs no flag; these go in the order of the fields |
/// | `short = 'f'`, or `short` for its first letter | its short flag |
/// | `complete = function` | a `fn(&str, &Context) -> Vec<String>` that suggests values |
/// | `rest`, `count`, `secret`, `stdin`, `hidden` | as in [`ParamOptions`] |
/// | `env`, `long`, `value_name`, `default_missing_value`, `help_heading`, `header` | likewise, each `= "…"` |
/// | `aliases`, `conflicts_with`, `requires` | likewise, each `= "…"` or `= ["…", "…"]` |
/// | `delimiter = ','` | likewise |
pub use wsp_macros::params;

/// Makes a type fit to be a method's result, with a published schema.
///
/// It derives `Serialize` and `JsonSchema`, and may stand beside [`#[params]`](macro@params).
///
/// ```
/// #[wsp_core::output]
/// struct Found {
///     /// Counted from 1.
///     line: u32,
/// }
/// ```
pub use wsp_macros::output;

/// What the macros' expansions use. No part of it is a promise.
#[doc(hidden)]
pub mod __private {
    pub use {inventory, schemars, serde, serde_json};

    pub use crate::error::secrets::MASK;
    pub use crate::method::Registration;
    pub use crate::method::completion::Completer;
    pub use crate::method::diagnostics::*;
    pub use crate::method::handler::*;
    pub use crate::method::text::reply_with_text;
    pub use crate::schema::{Constraint, Hint, ParamOption, ParamsReader, ReadError};
}
