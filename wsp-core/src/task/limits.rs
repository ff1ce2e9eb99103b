//! How much a caller or a child process may ask of us.

/// The limits of a [`Registry`](crate::Registry) and of any server on it.
///
/// Past a limit comes an error that names it, and the server goes on.
///
/// ```
/// let mut limits = wsp_core::Limits::default();
/// limits.output_bytes = 1 << 30;
/// let registry = wsp_core::Registry::new().with_limits(limits);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of one message. Default: 64 MiB.
    pub message_bytes: usize,
    /// The depth of a message, and of calls between methods. Default: 100.
    pub nesting: usize,
    /// The size of a child's stdout, and of its stderr. Default: 64 MiB.
    pub output_bytes: usize,
    /// Requests running at once. Default: 256, or 1 for [`Lines`](crate::Protocol::Lines).
    pub jobs: Option<usize>,
    /// Requests waiting for a turn to run. Default: 10,000.
    pub waiting_requests: usize,
    /// The size of all waiting requests. Default: 256 MiB.
    pub waiting_bytes: usize,
    /// Violations listed in one error. Default: 100.
    pub violations: usize,
    /// MCP calls waiting for an answer from their clients. Each is also a job. Default: 100.
    pub questions: usize,
    /// How long such a call waits. Default: 600.
    pub answer_seconds: u64,
    /// MCP tasks, running or kept for their results. Default: 1,000.
    pub tasks: usize,
    /// MCP sessions over HTTP, and also open subscriptions. Default: 10,000.
    pub sessions: usize,
    /// How long an MCP session over HTTP lasts with no request or stream open. Default: 1,800.
    pub session_seconds: u64,
    /// How long an HTTP client may take over a request's head, over each 64 KiB of its body, and to
    /// read anything of a response. Default: 30.
    pub stall_seconds: u64,
    /// Connections to an HTTP server. Default: 10,000.
    pub connections: usize,
    /// Calls by one caller of a server, which may all come at once. Default: no limit.
    pub calls_per_minute: Option<u32>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            message_bytes: 64 << 20,
            nesting: 100,
            output_bytes: 64 << 20,
            jobs: None,
            waiting_requests: 10_000,
            waiting_bytes: 256 << 20,
            violations: 100,
            questions: 100,
            answer_seconds: 600,
            tasks: 1000,
            sessions: 10_000,
            session_seconds: 1800,
            stall_seconds: 30,
            connections: 10_000,
            calls_per_minute: None,
        }
    }
}
