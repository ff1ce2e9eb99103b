//! A request's `_meta`, and the generation of the protocol that it shows.

use serde_json::json;

use super::capabilities::Capabilities;
use super::logging::LogLevel;
use crate::error::{Error, clip, code};
use crate::json::{Reader, Syntax};
use crate::rpc::envelope::read_id;

/// Newest first. Only the first has no handshake.
pub(crate) const VERSIONS: [&str; 5] =
    ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";

/// MCP's own error codes.
pub(crate) mod codes {
    /// Only with a handshake.
    pub(crate) const RESOURCE_NOT_FOUND: i32 = -32002;
    pub(crate) const HEADER_MISMATCH: i32 = -32020;
    pub(crate) const MISSING_CAPABILITY: i32 = -32021;
    pub(crate) const UNSUPPORTED_VERSION: i32 = -32022;
}

#[derive(Default)]
pub(super) struct Meta {
    version: Version,
    pub(super) capabilities: Option<Capabilities>,
    pub(super) log_level: Option<LogLevel>,
    has_unknown_log_level: bool,
    /// As JSON text.
    pub(super) progress_token: Option<Box<str>>,
}

#[derive(Default)]
enum Version {
    #[default]
    Absent,
    /// A position among [`VERSIONS`].
    Known(u8),
    Unknown(Box<str>),
}

impl Meta {
    pub(super) fn read(&mut self, reader: &mut Reader<'_>) -> Result<(), Syntax> {
        if reader.peek() != b'{' {
            return reader.skip();
        }
        reader.members(|reader, key| {
            match &*key {
                VERSION_KEY => {
                    self.version = reader
                        .string_or_skip()?
                        .map_or(Version::Absent, |name| Version::named(&name))
                }
                CAPABILITIES_KEY => self.capabilities = Capabilities::read(reader)?,
                LOG_LEVEL_KEY => {
                    let (is_null, level) = (reader.peek() == b'n', reader.string_or_skip()?);
                    self.log_level = level.and_then(|level| LogLevel::named(&level).ok());
                    self.has_unknown_log_level = self.log_level.is_none() && !is_null;
                }
                "progressToken" => {
                    self.progress_token =
                        read_id(reader)?.filter(|token| *token != "null").map(Into::into)
                }
                _ => reader.skip()?,
            }
            Ok(())
        })
    }

    /// Whether the request belongs to the generation without a handshake.
    #[inline]
    pub(super) fn is_stateless(&self) -> bool {
        matches!(self.version, Version::Known(0))
    }

    pub(super) fn version(&self) -> Option<&str> {
        match &self.version {
            Version::Absent => None,
            Version::Known(position) => Some(VERSIONS[usize::from(*position)]),
            Version::Unknown(name) => Some(name),
        }
    }

    /// Checks that nothing is missing. If the request `needs_version`, it must name one.
    #[inline]
    pub(super) fn check_complete(&self, needs_version: bool) -> Result<(), Error> {
        let invalid = |message| {
            Err(Error::new(code::INVALID_PARAMS, message).with_field("reason", "invalid-meta"))
        };
        let lacks = |key| format!("'_meta' lacks '{key}'; add it, or send 'initialize' first");
        match &self.version {
            Version::Known(0) if self.capabilities.is_none() => invalid(lacks(CAPABILITIES_KEY)),
            Version::Absent if needs_version => invalid(lacks(VERSION_KEY)),
            _ if self.has_unknown_log_level => invalid(format!("'{LOG_LEVEL_KEY}' names no level")),
            _ => Ok(()),
        }
    }

    /// Checks that we have the version that the request names.
    #[inline]
    pub(super) fn check_version(&self) -> Result<(), Error> {
        match &self.version {
            Version::Unknown(version) => Err(unsupported_version(version)),
            _ => Ok(()),
        }
    }
}

pub(super) fn unsupported_version(version: &str) -> Error {
    let data = json!({ "supported": VERSIONS, "requested": clip(version) });
    Error::new(codes::UNSUPPORTED_VERSION, "Unsupported protocol version").with_data(data)
}

impl Version {
    fn named(name: &str) -> Self {
        match VERSIONS.iter().position(|known| *known == name) {
            Some(position) => Self::Known(position as u8),
            None => Self::Unknown(clip(name).into()),
        }
    }
}
