//! The error codes that wsp itself gives. A handler may use these or any others.

/// The message is not JSON.
pub const PARSE_ERROR: i32 = -32700;
/// The message is not a request, or is not allowed at this point.
pub const INVALID_REQUEST: i32 = -32600;
/// No method has that name.
pub const METHOD_NOT_FOUND: i32 = -32601;
/// The params do not fit the method's schema.
pub const INVALID_PARAMS: i32 = -32602;
/// The handler panicked, or returned something that JSON cannot hold.
pub const INTERNAL_ERROR: i32 = -32603;
/// The request was cancelled.
pub const CANCELLED: i32 = -32800;
/// Too many requests are waiting.
pub const TOO_MANY_REQUESTS: i32 = -32000;
/// A request came before `initialize`.
pub const NOT_INITIALIZED: i32 = -32002;
/// No environment has that id.
pub const ENVIRONMENT_NOT_FOUND: i32 = -31001;
/// An environment, or something else, already has that name.
pub const NAME_IN_USE: i32 = -31002;
/// The requested version of Python cannot be had.
pub const PYTHON_UNAVAILABLE: i32 = -31003;
/// The handler or its command failed; `data.reason` says how.
pub const EXECUTION_FAILED: i32 = -31004;
/// The server is at one of its limits; try again later. MCP has this in place of -32000.
pub const BUSY: i32 = -31005;
/// The caller's token lacks the method's scope, which `data.scope` names.
pub const INSUFFICIENT_SCOPE: i32 = -31006;
