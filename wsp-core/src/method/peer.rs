//! The client at the other end of a call.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::context::{decode, encode};
use crate::error::Error;
use crate::task::cancel::Cancel;

/// What a [`Peer`] needs of its session. Params and results are JSON text.
pub(crate) trait Channel: Send + Sync {
    fn notify(self: Arc<Self>, method: &str, params: &str) -> Result<(), Error>;
    fn request(
        self: Arc<Self>,
        method: &str,
        params: &str,
        cancel: &Cancel,
    ) -> Result<String, Error>;
    fn closed(&self) -> &Cancel;
}

/// The client that a call came from, given by [`Context::peer`](crate::Context::peer).
///
/// A clone may outlive the call, to tell the client of things that happen later.
///
/// ```
/// use wsp_core::{Context, register};
///
/// #[register]
/// fn tick(context: &Context) {
///     if let Some(peer) = context.peer().cloned() {
///         std::thread::spawn(move || {
///             while !peer.closed().wait(std::time::Duration::from_secs(1)) {
///                 let _ = peer.notify("tick", serde_json::json!({}));
///             }
///         });
///     }
/// }
/// ```
#[derive(Clone)]
pub struct Peer(pub(crate) Arc<dyn Channel>);

impl Peer {
    /// Sends a notification. It waits while the client is far behind in reading, and fails once
    /// the session has closed.
    pub fn notify(&self, method: &str, params: impl Serialize) -> Result<(), Error> {
        self.0.clone().notify(method, &encode(method, &params)?)
    }

    /// Sends a request and waits for the answer, or until `cancel` is cancelled or the client's
    /// input ends. Ask only what the client has said that it can answer.
    pub fn request<R: DeserializeOwned>(
        &self,
        method: &str,
        params: impl Serialize,
        cancel: &Cancel,
    ) -> Result<R, Error> {
        decode(method, &self.0.clone().request(method, &encode(method, &params)?, cancel)?)
    }

    /// A token that is cancelled when the session closes.
    pub fn closed(&self) -> Cancel {
        self.0.closed().child()
    }
}

/// Peers are equal if they are the same session's.
impl PartialEq for Peer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl std::fmt::Debug for Peer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Peer").finish_non_exhaustive()
    }
}
