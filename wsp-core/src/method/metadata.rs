//! What a method says about itself for the interfaces that list it.

use std::sync::Arc;

use crate::method::Method;

/// What few methods set, kept apart so that the others stay small.
#[derive(Clone, Default)]
pub(super) struct Metadata {
    pub(super) title: Option<String>,
    pub(super) destructive: bool,
    pub(super) idempotent: bool,
    pub(super) scope: Option<String>,
    pub(super) resource: Option<String>,
    pub(super) mime: Option<String>,
    pub(super) prompt: bool,
    pub(super) aliases: Vec<String>,
    pub(super) completers: Vec<(String, Arc<super::completion::CompleteFn>)>,
    pub(super) has_text: bool,
}

static NONE: Metadata = Metadata {
    title: None,
    destructive: false,
    idempotent: false,
    scope: None,
    resource: None,
    mime: None,
    prompt: false,
    aliases: Vec::new(),
    completers: Vec::new(),
    has_text: false,
};

impl Method {
    pub(super) fn metadata(&self) -> &Metadata {
        self.metadata.as_deref().unwrap_or(&NONE)
    }

    pub(super) fn with_metadata(mut self, change: impl FnOnce(&mut Metadata)) -> Self {
        change(self.metadata.get_or_insert_default());
        self
    }

    /// Sets its name for people.
    #[must_use]
    pub fn with_title(self, title: impl Into<String>) -> Self {
        self.with_metadata(|metadata| metadata.title = Some(title.into()))
    }

    /// Says whether it may delete or overwrite something.
    #[must_use]
    pub fn with_destructive(self, destructive: bool) -> Self {
        self.with_metadata(|metadata| metadata.destructive = destructive)
    }

    /// Says whether calling it again with the same params changes nothing more.
    #[must_use]
    pub fn with_idempotent(self, idempotent: bool) -> Self {
        self.with_metadata(|metadata| metadata.idempotent = idempotent)
    }

    /// Sets the OAuth scope that a caller needs.
    #[must_use]
    pub fn with_scope(self, scope: impl Into<String>) -> Self {
        self.with_metadata(|metadata| metadata.scope = Some(scope.into()))
    }

    /// Offers it over MCP as a resource, at a URI or at an RFC 6570 template of its params.
    #[must_use]
    #[cfg(feature = "mcp-full")]
    pub fn with_resource(self, uri: impl Into<String>) -> Self {
        self.with_metadata(|metadata| metadata.resource = Some(uri.into()))
    }

    /// Sets the media type of its result.
    #[must_use]
    pub fn with_mime(self, mime: impl Into<String>) -> Self {
        self.with_metadata(|metadata| metadata.mime = Some(mime.into()))
    }

    /// Says whether it is offered over MCP as a prompt.
    #[must_use]
    #[cfg(feature = "mcp-full")]
    pub fn with_prompt(self, prompt: bool) -> Self {
        self.with_metadata(|metadata| metadata.prompt = prompt)
    }

    /// Sets its other names on the command line.
    #[must_use]
    pub fn with_aliases(self, aliases: impl IntoIterator<Item: Into<String>>) -> Self {
        let aliases = aliases.into_iter().map(Into::into).collect();
        self.with_metadata(|metadata| metadata.aliases = aliases)
    }

    /// Its name for people.
    pub fn title(&self) -> Option<&str> {
        self.metadata().title.as_deref()
    }

    /// Whether it may delete or overwrite something.
    pub fn is_destructive(&self) -> bool {
        self.metadata().destructive
    }

    /// Whether calling it again with the same params changes nothing more.
    pub fn is_idempotent(&self) -> bool {
        self.metadata().idempotent
    }

    /// The OAuth scope that a caller needs.
    pub fn scope(&self) -> Option<&str> {
        self.metadata().scope.as_deref()
    }

    /// The URI or URI template at which it is an MCP resource.
    pub fn resource(&self) -> Option<&str> {
        self.metadata().resource.as_deref()
    }

    /// The media type of its result.
    pub fn mime(&self) -> Option<&str> {
        self.metadata().mime.as_deref()
    }

    /// Whether it is an MCP prompt.
    pub fn is_prompt(&self) -> bool {
        self.metadata().prompt
    }

    /// Its other names on the command line.
    pub fn aliases(&self) -> &[String] {
        &self.metadata().aliases
    }
}
