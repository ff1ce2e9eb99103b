//! Telling clients of changes: in a session, or in answer to `subscriptions/listen`.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, Weak};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Mcp;
use super::capabilities::Capability;
use super::handshake::Client;
use super::lists::ListKind;
use super::messages::{Empty, Implementation, SERVER_INFO_KEY};
use super::params::{self, Details, invalid};
use super::resources::MAX_URI_BYTES;
use crate::error::Error;
use crate::json;
use crate::protocol::caller::Caller;
use crate::protocol::service::{Change, Listener, View};
use crate::rpc::connection::Connection;
use crate::rpc::dialect::Dialect;
use crate::rpc::envelope::outgoing;
use crate::rpc::request::{Action, Request};
use crate::rpc::responder::Responder;
use crate::runtime::registry::Registry;
use crate::util::sync::lock;

const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";
/// The most that the URIs and task ids of one session or subscription may come to.
const MAX_WATCHED_BYTES: usize = 64 << 10;

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Filter {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    tools_list_changed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    prompts_list_changed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    resources_list_changed: bool,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    resource_subscriptions: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    task_ids: BTreeSet<String>,
}

impl Filter {
    /// The notifications of a change to the lists or to a resource: their methods and params.
    fn notifications(&self, change: &Change<'_>) -> Vec<(&'static str, Value)> {
        match *change {
            Change::Methods(versions) => {
                let has = |kinds: &[ListKind]| {
                    let mut methods = versions.into_iter().flat_map(Registry::served);
                    methods.any(|method| kinds.contains(&ListKind::of(method)))
                };
                let resources = [ListKind::Resources, ListKind::Templates];
                [
                    (
                        self.tools_list_changed,
                        &[ListKind::Tools][..],
                        "notifications/tools/list_changed",
                    ),
                    (
                        self.prompts_list_changed,
                        &[ListKind::Prompts],
                        "notifications/prompts/list_changed",
                    ),
                    (
                        self.resources_list_changed,
                        &resources,
                        "notifications/resources/list_changed",
                    ),
                ]
                .into_iter()
                .filter(|(is_wanted, kinds, _)| *is_wanted && has(kinds))
                .map(|(.., method)| (method, json!({})))
                .collect()
            }
            Change::Resource(uri) if self.resource_subscriptions.contains(uri) => {
                vec![("notifications/resources/updated", json!({ "uri": uri }))]
            }
            _ => Vec::new(),
        }
    }

    fn check_size(&self, more: usize) -> Result<(), Error> {
        let watched = self.resource_subscriptions.iter().chain(&self.task_ids);
        if watched.map(String::len).sum::<usize>() + more > MAX_WATCHED_BYTES {
            return Err(invalid(format!(
                "at most {MAX_WATCHED_BYTES} bytes of URIs can be watched"
            )));
        }
        Ok(())
    }
}

/// A session hears of every change to a list, and of the resources that it has subscribed to.
pub(super) struct SessionListener {
    connection: Weak<Connection>,
    filter: Mutex<Filter>,
}

impl SessionListener {
    pub(super) fn new(connection: &Arc<Connection>) -> Self {
        let filter = Filter {
            tools_list_changed: true,
            prompts_list_changed: true,
            resources_list_changed: true,
            ..Filter::default()
        };
        Self { connection: Arc::downgrade(connection), filter: filter.into() }
    }
}

impl Listener for SessionListener {
    fn notify(&self, change: &Change<'_>) {
        let Some(connection) = self.connection.upgrade() else { return };
        let notifications = lock(&self.filter).notifications(change);
        for (method, params) in notifications.into_iter().filter(|_| !connection.is_behind()) {
            let _ = outgoing(None, method, &params).map(|message| connection.announce(&message));
        }
    }
}

/// An open `subscriptions/listen`.
struct Subscription {
    view: Arc<View>,
    caller: Option<Caller>,
    id: Value,
    filter: Filter,
    responder: Responder,
    /// All that must last until it ends. It is locked until the acknowledgement has been sent.
    held: Mutex<Option<Box<dyn Send>>>,
}

impl Subscription {
    fn open(self: Arc<Self>) {
        let (service, connection) = (&self.view.service, &self.responder.connection);
        let place = match service.calls.count_subscription(self.view.registry().limits()) {
            Ok(place) => place,
            Err(error) => {
                self.responder.reply(Err(&error));
                return;
            }
        };
        let mut held = lock(&self.held);
        let ends = [&self.responder.cancel, connection.input_ended(), &service.stopping];
        let watches = ends.map(|token| {
            let this = self.clone();
            connection.scheduler().when(token, move || this.end())
        });
        *held = Some(Box::new((place, watches, service.listen(self.clone()))));
        self.send(
            "notifications/subscriptions/acknowledged",
            json!({ "notifications": self.filter }),
        );
    }

    fn send(&self, method: &str, mut params: Value) {
        params["_meta"] = json!({ SUBSCRIPTION_KEY: self.id });
        let _ = outgoing(None, method, &params).map(|message| self.responder.notify(&message));
    }

    fn end(&self) {
        let _dropped_unlocked = { lock(&self.held).take() };
        let meta = json!({ SUBSCRIPTION_KEY: self.id, SERVER_INFO_KEY: Implementation::new(&self.view.info) });
        self.responder.reply(Ok(&json!({ "resultType": "complete", "_meta": meta }).to_string()));
    }
}

impl Listener for Subscription {
    fn notify(&self, change: &Change<'_>) {
        let notifications = match *change {
            Change::Task(id) if self.filter.task_ids.contains(id) => {
                let task = self.view.service.calls.task(id, self.caller.as_ref());
                task.map(|task| ("notifications/tasks", task.describe(true))).into_iter().collect()
            }
            _ => self.filter.notifications(change),
        };
        if !notifications.is_empty() && !self.responder.connection.is_behind() {
            let _acknowledged = lock(&self.held).is_some();
            notifications.into_iter().for_each(|(method, params)| self.send(method, params));
        }
    }
}

impl Mcp {
    /// Whether the caller may know when the resource at `uri` changes.
    fn may_watch(&self, uri: &str) -> Result<(), Error> {
        let found = self.lists().find_resource(self.registry(), uri);
        let method = found.map(|(position, _)| &self.registry().methods()[position]);
        method.map_or(Ok(()), |method| Caller::check_scope(self.caller.as_ref(), method))
    }

    pub(super) fn subscribe(
        &self,
        client: &Client,
        request: &Request<'_, Details>,
    ) -> Result<String, Error> {
        let uri = params::string(request, "uri").filter(|uri| uri.len() <= MAX_URI_BYTES);
        let uri = uri.ok_or_else(|| invalid("'uri' must be a string of at most 8 KiB"))?;
        let mut filter = lock(&client.listener.filter);
        filter.resource_subscriptions.remove(&*uri);
        if request.method == "resources/subscribe" {
            self.may_watch(&uri).and_then(|()| filter.check_size(uri.len()))?;
            filter.resource_subscriptions.insert(uri.into());
        }
        json::result(&Empty {})
    }

    pub(super) fn listen(&self, request: &Request<'_, Details>) -> Result<Action, Error> {
        #[derive(Deserialize)]
        struct Params {
            notifications: Filter,
        }

        let Params { notifications: mut filter } = params::parse(request)?;
        filter.check_size(0)?;
        if !filter.task_ids.is_empty() {
            request.details.meta.capabilities.unwrap_or_default().require(Capability::Tasks)?;
        }
        let (view, caller) = (self.view.clone(), self.caller.clone());
        filter.resource_subscriptions.retain(|uri| self.may_watch(uri).is_ok());
        filter.task_ids.retain(|id| view.service.calls.task(id, caller.as_ref()).is_ok());
        let id =
            serde_json::from_str(request.id.as_deref().unwrap_or_default()).unwrap_or_default();
        Ok(Action::Defer(Box::new(move |responder| {
            Arc::new(Subscription { view, caller, id, filter, responder, held: None.into() })
                .open();
        })))
    }
}
