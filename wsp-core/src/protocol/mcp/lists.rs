//! Which methods are tools, prompts and resources, and their lists, a page at a time.

use std::sync::OnceLock;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;

use super::messages::{Caching, Complete, Page, Reply};
use super::params::{self, Details, invalid};
use super::tools::ToolState;
#[cfg(feature = "mcp-full")]
use super::uri_template::UriTemplate;
use super::{Mcp, schemas, tools};
#[cfg(feature = "mcp-full")]
use super::{prompts, resources, search};
use crate::error::{Error, clip};
use crate::json;
use crate::method::Method;
use crate::protocol::service::View;
use crate::rpc::request::{Action, Request};
use crate::runtime::registry::Registry;
use crate::util::names::Names;
use crate::util::suggest::nearest;

const PAGE_SIZE: usize = 1000;
/// What a cursor begins with. The name of the last method that was listed follows.
const CURSOR_PREFIX: &str = "after ";

pub(crate) struct Lists {
    pub(super) tools: List,
    pub(super) prompts: List,
    pub(super) resources: List,
    pub(super) templates: List,
    /// Beside `templates`.
    #[cfg(feature = "mcp-full")]
    pub(super) parsed_templates: Vec<UriTemplate>,
    /// By a method's position.
    states: Vec<ToolState>,
    mistake: Option<Error>,
}

pub(super) struct List {
    /// For resources, their URIs.
    pub(super) names: Names,
    /// The position of each one's method, ascending.
    pub(super) positions: Vec<usize>,
    /// The first page's array as JSON text, by whether it is for the stateless generation.
    first_page: [OnceLock<Result<String, Error>>; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ListKind {
    Tools,
    Prompts,
    Resources,
    Templates,
}

impl ListKind {
    pub(super) fn of(method: &Method) -> Self {
        match method.resource() {
            Some(uri) if uri.contains('{') => Self::Templates,
            Some(_) => Self::Resources,
            None if method.is_prompt() => Self::Prompts,
            None => Self::Tools,
        }
    }

    pub(super) fn listed_by(request: &str) -> Option<Self> {
        Some(match request {
            "tools/list" => Self::Tools,
            "prompts/list" => Self::Prompts,
            "resources/list" => Self::Resources,
            "resources/templates/list" => Self::Templates,
            _ => return None,
        })
    }

    /// The key of the list in a page.
    fn key(self) -> &'static str {
        ["tools", "prompts", "resources", "resourceTemplates"][self as usize]
    }
}

impl Lists {
    pub(crate) fn new(registry: &Registry) -> Self {
        use ListKind::{Prompts, Resources, Templates, Tools};
        let methods = registry.methods();
        let lists = [Tools, Prompts, Resources, Templates].map(|kind| List::new(methods, kind));
        #[cfg_attr(not(feature = "mcp-full"), expect(unused_mut))]
        let mut mistake = lists.iter().find_map(|list| list.find_twins(methods));
        let [tools, prompts, resources, templates] = lists;
        #[cfg(feature = "mcp-full")]
        let parse = |(template, &position): (&str, &usize)| {
            UriTemplate::parse(template).unwrap_or_else(|why| {
                let (name, location) = (methods[position].name(), methods[position].location());
                let message = format!("the resource '{template}' of '{name}' at {location} {why}");
                mistake.get_or_insert(Error::internal(message));
                UriTemplate::default()
            })
        };
        #[cfg(feature = "mcp-full")]
        let parsed_templates =
            templates.names.iter().zip(&templates.positions).map(parse).collect();
        let states = methods.iter().map(|_| ToolState::default()).collect();
        Self {
            tools,
            prompts,
            resources,
            templates,
            #[cfg(feature = "mcp-full")]
            parsed_templates,
            states,
            mistake,
        }
    }

    /// Fails if two methods would have one name or URI, or a URI template cannot be used.
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.mistake.clone().map_or(Ok(()), Err)
    }

    /// What is known of the method at a position.
    #[inline]
    pub(super) fn tool(&self, position: usize) -> &ToolState {
        &self.states[position]
    }

    fn get(&self, kind: ListKind) -> &List {
        [&self.tools, &self.prompts, &self.resources, &self.templates][kind as usize]
    }
}

impl List {
    fn new(methods: &[Method], kind: ListKind) -> Self {
        let is_listed =
            |&at: &usize| !methods[at].is_internal() && ListKind::of(&methods[at]) == kind;
        let positions: Vec<_> = (0..methods.len()).filter(is_listed).collect();
        let name = |&at: &usize| match methods[at].resource() {
            Some(uri) => String::from(uri),
            None => schemas::tool_name(methods[at].name()),
        };
        let names = Names::new(positions.iter().map(name));
        Self { names, positions, first_page: Default::default() }
    }

    fn find_twins(&self, methods: &[Method]) -> Option<Error> {
        let twin = |(index, name)| {
            Some((name, self.names.find(name).filter(|&first| first != index)?, index))
        };
        let (name, a, b) = self.names.iter().enumerate().find_map(twin)?;
        let [a, b] = [a, b].map(|index| &methods[self.positions[index]]);
        let kind = ["tool", "prompt", "resource", "resource"][ListKind::of(a) as usize];
        let (a, b) = (a.name(), b.name());
        Some(Error::internal(format!(
            "the methods '{a}' and '{b}' would both be the MCP {kind} '{name}'; rename one, or \
             leave one out with --only"
        )))
    }

    /// The position of the method that is listed as `name`.
    #[inline]
    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.names.find(name).map(|index| self.positions[index])
    }

    /// What the method at a position is listed as.
    pub(super) fn name(&self, position: usize) -> Option<&str> {
        self.positions.binary_search(&position).ok().map(|index| self.names.get(index))
    }

    /// The error for a request that makes no call of one of these, each of which is a `noun`.
    #[cold]
    pub(super) fn unknown(&self, noun: &str, request: &Request<'_, Details>) -> Error {
        match params::string(request, "name").filter(|name| self.position(name).is_none()) {
            Some(name) => self.unknown_name(noun, &name),
            None => invalid(format!(
                "'{}' needs one 'name' and at most one 'arguments', which must be an object",
                request.method
            )),
        }
    }

    pub(super) fn unknown_name(&self, noun: &str, name: &str) -> Error {
        let error = invalid(format!("Unknown {noun}: '{}'", clip(name)));
        match nearest(name, self.names.iter()) {
            Some(near) => error.with_field("suggestion", near),
            None => error,
        }
    }
}

impl Mcp {
    pub(super) fn list(
        &self,
        kind: ListKind,
        request: &Request<'_, Details>,
    ) -> Result<Action, Error> {
        let last = || {
            let cursor = params::string(request, "cursor")?;
            let text = String::from_utf8(BASE64.decode(&*cursor).ok()?).ok()?;
            text.strip_prefix(CURSOR_PREFIX).map(String::from)
        };
        let bad = || invalid("the cursor is not one that this server gave");
        let cursor = request.param("cursor").filter(|&cursor| cursor != "null");
        let after = cursor.map(|_| last().ok_or_else(bad)).transpose()?;
        let (view, is_stateless) = (self.view.clone(), request.details.meta.is_stateless());
        Ok(Action::Compute(Box::new(move |_, out| {
            page(&view, kind, after.as_deref(), is_stateless, out)
        })))
    }
}

/// Appends the page that follows the method called `after`, so that a change to the list skips nothing.
fn page(
    view: &View,
    kind: ListKind,
    after: Option<&str>,
    is_stateless: bool,
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    let mut reply = |items: &str, next_cursor| {
        let reply = Reply {
            result: Page { key: kind.key(), items, next_cursor },
            caching: is_stateless.then_some(Caching::NONE),
            complete: Complete::new(&view.info, is_stateless),
        };
        Ok(json::write(&reply, out)?)
    };
    #[cfg(feature = "mcp-full")]
    if kind == ListKind::Tools && view.info.has_search {
        return reply(&search::listing(view)?, None);
    }
    let (list, methods) = (view.catalog.lists().get(kind), view.registry().methods());
    let start = list.positions.partition_point(|&at| Some(methods[at].name()) <= after);
    let end = list.positions.len().min(start + PAGE_SIZE);
    let items = || {
        let items = (start..end).map(|at| (list.names.get(at), &methods[list.positions[at]]));
        match kind {
            #[cfg(feature = "mcp-full")]
            ListKind::Prompts => prompts::listing(items),
            #[cfg(feature = "mcp-full")]
            ListKind::Resources | ListKind::Templates => resources::listing(items),
            _ => tools::listing(items, is_stateless),
        }
    };
    let next_cursor = (end < list.positions.len()).then(|| {
        BASE64.encode(format!("{CURSOR_PREFIX}{}", methods[list.positions[end - 1]].name()))
    });
    if start > 0 {
        return reply(&items()?, next_cursor);
    }
    let first = list.first_page[usize::from(is_stateless)].get_or_init(items);
    reply(first.as_deref().map_err(Error::clone)?, next_cursor)
}
