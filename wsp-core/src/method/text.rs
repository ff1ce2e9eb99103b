//! A result as its method shows it to a person.

use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::error::Error;
use crate::method::context::Context;
use crate::method::handler::{HandlerError, HandlerOutput};
use crate::method::{Body, Method};
use crate::util::sync::lock;
use crate::{json, schema};

/// Where one call leaves its text.
struct Slot {
    /// The depth of that call. Those that it makes in turn are deeper.
    depth: usize,
    /// The result as JSON, and its text.
    filled: Mutex<Option<(String, String)>>,
}

impl Context {
    /// As [`call_json`](Self::call_json), and also gives the result as text for a person, if the
    /// method [has a function for that](Method::has_text) and no middleware replaced its result.
    pub fn call_with_text(
        &self,
        name: &str,
        params: &str,
    ) -> Result<(String, Option<String>), Error> {
        let mut context = self.clone();
        context.extensions.insert(Slot { depth: self.depth + 1, filled: Mutex::new(None) });
        let result = context.call_json(name, params)?;
        let filled = context.extensions.get::<Slot>().and_then(|slot| lock(&slot.filled).take());
        let text = filled.filter(|(json, _)| *json == result).map(|(_, text)| text);
        Ok((result, text))
    }

    fn offer_text(&self, result: &[u8], text: impl FnOnce(&str) -> String) {
        if let Some(slot) = self.extensions.get::<Slot>().filter(|slot| slot.depth == self.depth) {
            let result = json::as_text(result);
            let filled = (result.to_owned(), text(result));
            *lock(&slot.filled) = Some(filled);
        }
    }
}

impl Method {
    /// Sets how the result of a method from [`Method::new`] is shown to a person. A linked function
    /// has `#[register(text = …)]` instead, and is left as it is.
    #[must_use]
    pub fn with_text(self, text: impl Fn(&Value) -> String + Send + Sync + 'static) -> Self {
        let Body::Closure(handler) = self.body.clone() else { return self };
        let body = Body::Closure(Arc::new(move |params, context, out| {
            let start = out.len();
            handler(params, context, out)?;
            context.offer_text(&out[start..], |result| {
                text(&schema::from_json_lenient(result).unwrap_or_default())
            });
            Ok(())
        }));
        Self { body, ..self }.with_metadata(|metadata| metadata.has_text = true)
    }

    /// Whether it has a function that shows its result to a person.
    ///
    /// That function borrows the value that the handler returned, so it runs as part of a call, and
    /// only of one made with [`Context::call_with_text`].
    pub fn has_text(&self) -> bool {
        self.function().map_or(self.metadata().has_text, |function| function.has_text)
    }
}

/// Writes a handler's result, and its text if the caller wants that; or converts its error.
pub fn reply_with_text<T: HandlerOutput, E: HandlerError<Marker>, Marker>(
    result: Result<T, E>,
    out: &mut Vec<u8>,
    context: &Context,
    text: impl FnOnce(&T) -> String,
) -> Result<(), Error> {
    let (value, start) = (result.map_err(E::into_error)?, out.len());
    value.write(out)?;
    context.offer_text(&out[start..], |_| text(&value));
    Ok(())
}
