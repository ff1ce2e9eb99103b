//! What is remembered of a client that begins with `initialize`.

use std::sync::{Arc, Mutex, OnceLock};

use super::capabilities::Capabilities;
use super::logging::LogLevel;
use super::messages::{Empty, InitializeResult};
use super::meta::VERSIONS;
use super::params::{self, Details};
#[cfg(feature = "mcp-full")]
use super::subscriptions::SessionListener;
use crate::error::Error;
use crate::json::{self, Reader};
use crate::protocol::service::{Listening, View};
use crate::rpc::connection::Connection;
use crate::rpc::request::Request;
use crate::util::sync::lock;

/// The one version that has batches. It is also that of an HTTP request that names none.
const BATCHING_VERSION: &str = "2025-03-26";

pub(crate) struct Client {
    settings: Mutex<Settings>,
    #[cfg(feature = "mcp-full")]
    pub(super) listener: Arc<SessionListener>,
    /// Set by `initialize`.
    listening: OnceLock<Option<Listening>>,
}

#[derive(Clone, Copy)]
pub(super) struct Settings {
    version: Option<&'static str>,
    pub(super) capabilities: Capabilities,
    pub(super) log_level: LogLevel,
}

impl Client {
    /// `connection` carries the notifications that belong to no request.
    #[cfg_attr(not(feature = "mcp-full"), expect(unused_variables))]
    pub(crate) fn new(connection: &Arc<Connection>) -> Self {
        let settings =
            Settings { version: None, capabilities: Default::default(), log_level: LogLevel::Info };
        Self {
            settings: settings.into(),
            #[cfg(feature = "mcp-full")]
            listener: Arc::new(SessionListener::new(connection)),
            listening: OnceLock::new(),
        }
    }

    /// For an HTTP request outside any session, whose header may name a version.
    #[cfg(feature = "http")]
    pub(crate) fn assuming(self, version: Option<&[u8]>) -> Self {
        lock(&self.settings).version = version
            .is_none_or(|named| named == BATCHING_VERSION.as_bytes())
            .then_some(BATCHING_VERSION);
        self
    }

    #[inline]
    pub(crate) fn is_initialized(&self) -> bool {
        self.listening.get().is_some()
    }

    pub(super) fn settings(&self) -> Settings {
        *lock(&self.settings)
    }

    pub(super) fn allows_batches(&self) -> bool {
        self.settings().version == Some(BATCHING_VERSION)
    }

    pub(super) fn initialize(
        &self,
        view: &View,
        request: &Request<'_, Details>,
    ) -> Result<String, Error> {
        let asked = params::string(request, "protocolVersion").unwrap_or_default();
        let version = *VERSIONS[1..].iter().find(|known| **known == asked).unwrap_or(&VERSIONS[1]);
        let capabilities = request
            .param("capabilities")
            .and_then(|text| Capabilities::read(&mut Reader::new(text, usize::MAX)).ok()?);
        let mut settings = lock(&self.settings);
        (settings.version, settings.capabilities) =
            (Some(version), capabilities.unwrap_or_default());
        self.listening.get_or_init(|| {
            std::cfg_select! {
                feature = "mcp-full" => Some(view.service.listen(self.listener.clone())),
                _ => None,
            }
        });
        json::result(&InitializeResult::new(&view.info, version))
    }

    pub(super) fn set_log_level(&self, request: &Request<'_, Details>) -> Result<String, Error> {
        let level = params::string(request, "level").unwrap_or_default();
        lock(&self.settings).log_level = LogLevel::named(&level)
            .map_err(|error| params::invalid(format!("'level' names no level: {error}")))?;
        json::result(&Empty {})
    }
}
