//! What all of a server's sessions share: its methods, and who wants to hear of changes.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use slab::Slab;

use super::{mcp, wsp};
use crate::error::Error;
use crate::method::context::Context;
use crate::runtime::registry::Registry;
use crate::task::cancel::Cancel;
use crate::util::sync::lock;

pub(crate) struct Service {
    catalog: Mutex<Arc<Catalog>>,
    listeners: Mutex<Slab<Arc<dyn Listener>>>,
    #[cfg(feature = "mcp-full")]
    pub(crate) calls: mcp::LastingCalls,
    /// Cancelled when the server will take no more requests.
    pub(crate) stopping: Cancel,
}

/// One version of a server's methods.
pub(crate) struct Catalog {
    pub(crate) registry: Registry,
    checked: OnceLock<Result<(), Error>>,
    lists: OnceLock<mcp::Lists>,
    is_outdated: AtomicBool,
}

/// What a server says of itself.
#[derive(Clone, Default)]
pub(crate) struct Info {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) instructions: Option<String>,
    /// Whether MCP's list of tools gives way to tools that search it.
    pub(crate) has_search: bool,
    /// What the ids that this server issues begin with.
    pub(crate) replica: Option<String>,
    /// Made from the name and version.
    pub(super) result_meta: OnceLock<String>,
}

/// A server as one client sees it at one time.
pub(crate) struct View {
    pub(crate) service: Arc<Service>,
    pub(crate) info: Arc<Info>,
    pub(crate) catalog: Arc<Catalog>,
}

pub(crate) enum Change<'a> {
    /// The methods have been replaced: these by those.
    Methods([&'a Registry; 2]),
    Resource(&'a str),
    /// The task with this id.
    Task(&'a str),
}

pub(crate) trait Listener: Send + Sync {
    /// Tells a client of a change that it wants to know of. It must not wait on the client.
    fn notify(&self, change: &Change<'_>);
}

/// Keeps a listener listening.
pub(crate) struct Listening(Arc<Service>, usize);

impl Service {
    pub(crate) fn new(registry: Registry) -> Arc<Self> {
        Arc::new(Self {
            catalog: Catalog::new(registry).into(),
            listeners: Mutex::default(),
            #[cfg(feature = "mcp-full")]
            calls: Default::default(),
            stopping: Cancel::new(),
        })
    }

    pub(crate) fn view(self: &Arc<Self>, info: &Arc<Info>) -> Arc<View> {
        Arc::new(View { service: self.clone(), info: info.clone(), catalog: self.catalog() })
    }

    fn catalog(&self) -> Arc<Catalog> {
        lock(&self.catalog).clone()
    }

    pub(super) fn listen(self: &Arc<Self>, listener: Arc<dyn Listener>) -> Listening {
        Listening(self.clone(), lock(&self.listeners).insert(listener))
    }

    pub(super) fn announce(&self, change: &Change<'_>) {
        let listeners: Vec<_> = lock(&self.listeners).iter().map(|(_, it)| it.clone()).collect();
        listeners.iter().for_each(|listener| listener.notify(change));
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _dropped_unlocked = { lock(&self.0.listeners).remove(self.1) };
    }
}

impl Catalog {
    fn new(registry: Registry) -> Arc<Self> {
        let (checked, lists, is_outdated) = Default::default();
        Arc::new(Self { registry, checked, lists, is_outdated })
    }

    /// Checks what can be checked without making a schema.
    pub(crate) fn check(&self, for_mcp: bool) -> Result<(), Error> {
        let check = || {
            self.registry.check_names(wsp::is_reserved)?;
            self.registry.check_before_serving()
        };
        self.checked.get_or_init(check).clone()?;
        if for_mcp { self.lists().check() } else { Ok(()) }
    }

    #[inline]
    pub(super) fn lists(&self) -> &mcp::Lists {
        self.lists.get_or_init(|| mcp::Lists::new(&self.registry))
    }
}

impl Info {
    pub(crate) fn rename(&mut self, name: String, version: String) {
        (self.name, self.version, self.result_meta) = (name, version, OnceLock::new());
    }

    /// An id that nobody can guess.
    #[cfg(feature = "mcp-full")]
    pub(crate) fn new_id(&self) -> Result<String, Error> {
        let id = random_id()?;
        Ok(self.replica.as_ref().map(|replica| format!("{replica}.{id}")).unwrap_or(id))
    }
}

/// 128 random bits, in hex.
#[cfg(feature = "mcp-full")]
pub(crate) fn random_id() -> Result<String, Error> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::internal(format!("the system gave no random numbers: {error}")))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

impl View {
    #[inline]
    pub(crate) fn registry(&self) -> &Registry {
        &self.catalog.registry
    }

    #[inline]
    pub(crate) fn is_outdated(&self) -> bool {
        self.catalog.is_outdated.load(Relaxed)
    }

    /// The server as it is now.
    pub(crate) fn updated(&self) -> Arc<Self> {
        self.service.view(&self.info)
    }
}

/// Changes a running server, and tells its clients. It comes from
/// [`Server::handle`](crate::Server::handle) or [`Context::server`].
///
/// ```
/// use wsp_core::{Context, register};
///
/// #[register]
/// fn clear(context: &Context) {
///     if let Some(server) = context.server() {
///         server.resource_updated("notes://index");
///     }
/// }
/// ```
#[derive(Clone)]
pub struct ServerHandle(pub(crate) Arc<Service>);

impl ServerHandle {
    /// The methods that are being served.
    pub fn registry(&self) -> Registry {
        self.0.catalog().registry.clone()
    }

    /// Serves `registry` from now on. Calls under way finish as they began, and the limits on jobs
    /// and waiting requests stay. If `registry` cannot be served, nothing changes.
    #[cfg(feature = "mcp-full")]
    pub fn set_registry(&self, registry: Registry) -> Result<(), Error> {
        let new = Catalog::new(registry);
        new.check(self.0.catalog().lists.get().is_some())?;
        let old = std::mem::replace(&mut *lock(&self.0.catalog), new.clone());
        old.is_outdated.store(true, Relaxed);
        self.0.announce(&Change::Methods([&old.registry, &new.registry]));
        Ok(())
    }

    /// Tells the MCP clients that have subscribed to the resource at `uri` that it has changed.
    #[cfg(feature = "mcp-full")]
    pub fn resource_updated(&self, uri: &str) {
        self.0.announce(&Change::Resource(uri));
    }
}

impl std::fmt::Debug for ServerHandle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ServerHandle").finish_non_exhaustive()
    }
}

impl Context {
    /// The server that the call came to, unless it was made in-process or on the command line.
    pub fn server(&self) -> Option<&ServerHandle> {
        self.extensions.get()
    }
}
