//! What a running call tells its caller.

use std::borrow::Cow;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// News from a running call. On the wire, this is the `value` of `$/progress`.
///
/// ```
/// # let context = wsp_core::Registry::new().context();
/// use wsp_core::Progress;
///
/// context.progress(Progress::step("copying", 3, 10));
/// context.progress("nearly there");
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Progress {
    /// How far the handler has come.
    Step {
        /// What it is doing.
        #[serde(default)]
        message: String,
        /// How much is done, in any unit.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        done: Option<f64>,
        /// How much there is in all.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        total: Option<f64>,
    },
    /// What a running command has just written.
    Output {
        /// Where it wrote.
        stream: Stream,
        /// Never ends inside a character. Travels as `text`, and if it is not UTF-8 also as `base64`.
        #[serde(flatten, serialize_with = "to_chunk", deserialize_with = "from_chunk")]
        bytes: Vec<u8>,
        /// Whether this output will also be the call's result, as in `environment/execute`.
        #[serde(default)]
        is_result: bool,
    },
}

/// One of a child's two outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stream {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

pub(crate) type Listener = Arc<dyn Fn(&Progress) + Send + Sync>;

impl Progress {
    /// `done` items out of `total`.
    pub fn step(message: impl Into<String>, done: usize, total: usize) -> Self {
        Self::Step { message: message.into(), done: Some(done as f64), total: Some(total as f64) }
    }
}

impl From<String> for Progress {
    fn from(message: String) -> Self {
        Self::Step { message, done: None, total: None }
    }
}

impl From<&str> for Progress {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

/// Output on the wire.
#[derive(Serialize, Deserialize)]
struct Chunk<'a> {
    text: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base64: Option<String>,
}

fn to_chunk<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    let text = String::from_utf8_lossy(bytes);
    let base64 = matches!(text, Cow::Owned(_)).then(|| BASE64_STANDARD.encode(bytes));
    Chunk { text, base64 }.serialize(serializer)
}

fn from_chunk<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    match Chunk::deserialize(deserializer)? {
        Chunk { base64: Some(exact), .. } => {
            BASE64_STANDARD.decode(exact).map_err(de::Error::custom)
        }
        Chunk { text, .. } => Ok(text.into_owned().into()),
    }
}
