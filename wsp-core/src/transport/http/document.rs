//! `/openapi.json`.

use std::sync::{Arc, Weak};

use bytes::Bytes;
use http::StatusCode;
use tokio::sync::{Mutex, oneshot};

use super::auth::Auth;
use super::response::{self, Refusal, Response};
use super::routes::Routes;
use crate::error::Error;
use crate::protocol::openapi::openapi;
use crate::protocol::service::Catalog;

/// The last document that was made, and the methods that it was made from.
#[derive(Default)]
pub(super) struct Document(Arc<Mutex<(Weak<Catalog>, Bytes)>>);

impl Routes {
    pub(super) async fn get_openapi(&self) -> Result<Response, Refusal> {
        let mut last = self.document.0.clone().lock_owned().await;
        let view = self.view();
        if last.0.as_ptr() == Arc::as_ptr(&view.catalog) {
            return Ok(response::json(StatusCode::OK, last.1.clone()));
        }
        let (needs_token, (sender, made)) = (!matches!(self.auth, Auth::Open), oneshot::channel());
        // Making schemas runs the author's code. The thread takes the lock along, so that there is
        // only ever one, even if clients leave.
        self.scheduler().spawn(move || {
            let document = openapi(&view.info, view.registry().list_methods(None), needs_token);
            *last = (Arc::downgrade(&view.catalog), document.to_string().into());
            let _ = sender.send(last.1.clone());
        });
        made.await.map(|document| response::json(StatusCode::OK, document)).map_err(|_| {
            let error = Error::internal("the OpenAPI document could not be made");
            Refusal::of(StatusCode::INTERNAL_SERVER_ERROR, error)
        })
    }
}
