//! Results that are text, media or resources.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::method::bytes::Bytes;

/// A result, alone or in a `Vec`, that is shown as it is: text, an image, a sound or a resource.
///
/// Its JSON is one of MCP's content blocks.
///
/// ```
/// use wsp_core::{Content, register};
///
/// #[register]
/// fn chart() -> Vec<Content> {
///     vec![Content::text("Sales by month"), Content::image(*b"<svg/>", "image/svg+xml")]
/// }
///
/// let blocks: serde_json::Value = wsp_core::call("chart", ())?;
/// assert_eq!(blocks[1]["mimeType"], "image/svg+xml");
/// # Ok::<(), wsp_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(description = "Text, an image, a sound or a resource.", extend("x-wsp-content" = true))]
#[non_exhaustive]
pub enum Content {
    /// Text.
    Text {
        /// The text.
        text: String,
    },
    /// An image.
    Image {
        /// The bytes of its file.
        data: Bytes,
        /// Its media type.
        #[serde(rename = "mimeType")]
        mime: String,
    },
    /// A sound.
    Audio {
        /// The bytes of its file.
        data: Bytes,
        /// Its media type.
        #[serde(rename = "mimeType")]
        mime: String,
    },
    /// A resource that the caller may fetch.
    ResourceLink {
        /// Where it is.
        uri: String,
        /// What it is called.
        name: String,
        /// What it is.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        description: Option<String>,
        /// Its media type.
        #[serde(rename = "mimeType", default, skip_serializing_if = "Option::is_none")]
        mime: Option<String>,
    },
    /// A resource with what it holds.
    Resource {
        /// The resource.
        resource: ResourceContents,
    },
}

/// What an embedded resource holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum ResourceContents {
    /// Text.
    Text {
        /// Where it is.
        uri: String,
        /// Its media type.
        #[serde(rename = "mimeType", default, skip_serializing_if = "Option::is_none")]
        mime: Option<String>,
        /// The text.
        text: String,
    },
    /// Bytes.
    Blob {
        /// Where it is.
        uri: String,
        /// Its media type.
        #[serde(rename = "mimeType", default, skip_serializing_if = "Option::is_none")]
        mime: Option<String>,
        /// The bytes.
        blob: Bytes,
    },
}

impl Content {
    /// Text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into() }
    }

    /// An image, with a media type such as `image/png`.
    pub fn image(bytes: impl Into<Vec<u8>>, mime: impl Into<String>) -> Self {
        Self::Image { data: Bytes(bytes.into()), mime: mime.into() }
    }

    /// A sound, with a media type such as `audio/wav`.
    pub fn audio(bytes: impl Into<Vec<u8>>, mime: impl Into<String>) -> Self {
        Self::Audio { data: Bytes(bytes.into()), mime: mime.into() }
    }

    /// A link to a resource.
    pub fn link(uri: impl Into<String>, name: impl Into<String>) -> Self {
        Self::ResourceLink { uri: uri.into(), name: name.into(), description: None, mime: None }
    }

    /// An embedded resource that holds text.
    pub fn resource(
        uri: impl Into<String>,
        text: impl Into<String>,
        mime: impl Into<String>,
    ) -> Self {
        let (uri, mime, text) = (uri.into(), Some(mime.into()), text.into());
        Self::Resource { resource: ResourceContents::Text { uri, mime, text } }
    }

    /// An embedded resource that holds bytes.
    pub fn blob(
        uri: impl Into<String>,
        bytes: impl Into<Vec<u8>>,
        mime: impl Into<String>,
    ) -> Self {
        let (uri, mime, blob) = (uri.into(), Some(mime.into()), Bytes(bytes.into()));
        Self::Resource { resource: ResourceContents::Blob { uri, mime, blob } }
    }
}
