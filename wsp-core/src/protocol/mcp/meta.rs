//! A request's `_meta`, and the generation of the protocol that it shows.

use serde_json::json;

use crate::error::{Error, clip, code};
use crate::json::{Reader, Syntax};
use crate::rpc::envelope::read_id;

/// Newest first. Only the first has no handshake.
pub(super) const VERSIONS: [&str; 5] =
    ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const UNSUPPORTED_VERSION: i32 = -32022;
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

#[derive(Default)]
pub(crate) struct Meta {
    version: Version,
    has_capabilities: bool,
    /// As JSON text.
    pub(super) progress_token: Option<Box<str>>,
}

#[derive(Default)]
enum Version {
    #[default]
    Absent,
    Stateless,
    Handshake,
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
                CAPABILITIES_KEY => self.has_capabilities = reader.raw()?.starts_with('{'),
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
        matches!(self.version, Version::Stateless)
    }

    /// Checks that we have the request's version. If it `needs_version`, it must name one.
    #[inline]
    pub(super) fn check(&self, needs_version: bool) -> Result<(), Error> {
        let lacks = |key| {
            let message = format!("'_meta' lacks '{key}'; add it, or send 'initialize' first");
            Err(Error::new(code::INVALID_PARAMS, message))
        };
        match &self.version {
            Version::Stateless if !self.has_capabilities => lacks(CAPABILITIES_KEY),
            Version::Absent if needs_version => lacks(VERSION_KEY),
            Version::Unknown(version) => {
                let data = json!({ "supported": VERSIONS, "requested": version });
                Err(Error::new(UNSUPPORTED_VERSION, "Unsupported protocol version").with_data(data))
            }
            _ => Ok(()),
        }
    }
}

impl Version {
    fn named(name: &str) -> Self {
        match VERSIONS.iter().position(|known| *known == name) {
            Some(0) => Self::Stateless,
            Some(_) => Self::Handshake,
            None => Self::Unknown(clip(name).into()),
        }
    }
}
