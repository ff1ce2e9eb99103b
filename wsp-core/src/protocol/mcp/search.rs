//! Three tools in place of a long list: one searches it, and two call what was found.

use serde::Deserialize;
use serde_json::json;

use super::Mcp;
use super::messages::{CallToolResult, Complete, Tool, ToolAnnotations};
use super::params::{self, Details, invalid};
use super::tools;
use crate::error::Error;
use crate::json::{self, Reader, Syntax};
use crate::method::Method;
use crate::protocol::service::View;
use crate::rpc::dialect::Dialect;
use crate::rpc::request::{Action, Request};
use crate::util::case::kebab_case;
use crate::util::sort::sort_by;

const DEFAULT_LIMIT: usize = 8;
const MAX_LIMIT: usize = 50;
const MAX_QUERY_WORDS: usize = 32;
/// How many times a word counts when it is in a tool's name or title.
const NAME_WEIGHT: f64 = 3.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Proxy {
    Search,
    /// Apart from `Call`, so that a user can allow it once and for all.
    CallReadOnly,
    Call,
}

impl Proxy {
    const ALL: [Self; 3] = [Self::Search, Self::CallReadOnly, Self::Call];

    pub(super) fn name(self) -> &'static str {
        ["search_tools", "call_read_only_tool", "call_tool"][self as usize]
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|proxy| proxy.name() == name)
    }

    fn describe(self, count: usize) -> Tool<'static> {
        let call = json!({
            "name": { "type": "string", "description": "A name that search_tools gave." },
            "arguments": { "type": "object", "description": "As that tool's inputSchema says." },
        });
        let search = json!({
            "query": { "type": "string", "description": "A few words on what is to be done." },
            "limit": { "type": "integer", "minimum": 1, "maximum": MAX_LIMIT },
        });
        let (description, properties, required) = match self {
            Self::Search => (
                format!(
                    "Search this server's {count} tools. Gives the best matches, with their schemas."
                ),
                search,
                "query",
            ),
            Self::CallReadOnly => (
                "Call a tool that search_tools found, if its readOnlyHint is true.".into(),
                call,
                "name",
            ),
            Self::Call => (
                "Call a tool that search_tools found, which may change things.".into(),
                call,
                "name",
            ),
        };
        Tool {
            name: self.name(),
            title: None,
            description,
            input_schema: json!({ "type": "object", "properties": properties, "required": [required] }),
            output_schema: None,
            annotations: ToolAnnotations {
                read_only_hint: self != Self::Call,
                ..Default::default()
            },
        }
    }
}

impl View {
    /// Fails if a method would have the name of one of the tools that search.
    pub(crate) fn check_search(&self) -> Result<(), Error> {
        let is_taken = |proxy: &Proxy| self.catalog.lists().tools.position(proxy.name()).is_some();
        match Proxy::ALL.into_iter().find(|proxy| self.info.has_search && is_taken(proxy)) {
            Some(proxy) => Err(Error::internal(format!(
                "searching needs the tool name '{}' for itself; rename that method",
                proxy.name()
            ))),
            None => Ok(()),
        }
    }
}

/// The array of the three tools, as JSON text. One that has nothing to call is left out.
pub(super) fn listing(view: &View) -> Result<String, Error> {
    let (positions, methods) = (&view.catalog.lists().tools.positions, view.registry().methods());
    let has = |read_only| positions.iter().any(|&at| methods[at].is_read_only() == read_only);
    let proxies = Proxy::ALL.into_iter().zip([true, has(true), has(false)]);
    let proxies = proxies.filter(|(_, is_needed)| *is_needed);
    json::result(&Vec::from_iter(proxies.map(|(proxy, _)| proxy.describe(positions.len()))))
}

impl Mcp {
    /// Reads the next value, the arguments of a proxy, as the call of the tool that they name.
    #[cold]
    pub(super) fn read_proxied<'a>(
        &self,
        proxy: Proxy,
        request: &mut Request<'a, Details>,
        reader: &mut Reader<'a>,
    ) -> Result<(), Syntax> {
        let outer = *reader;
        reader.skip()?;
        let name = outer.member("name").and_then(|mut name| name.string_or_skip().ok()?);
        let is_allowed = |&at: &usize| match proxy {
            Proxy::Search => false,
            Proxy::CallReadOnly => self.registry().methods()[at].is_read_only(),
            Proxy::Call => true,
        };
        let method = name.and_then(|name| self.lists().tools.position(&name)).filter(is_allowed);
        let mut arguments = outer.member("arguments").unwrap_or(Reader::new("null", 0));
        method.map_or(Ok(()), |_| self.read_arguments(method, request, &mut arguments))
    }

    /// What to do about a call of a proxy that calls no method.
    pub(super) fn call_no_tool(&self, proxy: Proxy, request: &Request<'_, Details>) -> Action {
        #[derive(Deserialize)]
        struct Params {
            #[serde(default)]
            arguments: Arguments,
        }

        #[derive(Default, Deserialize)]
        struct Arguments {
            name: Option<String>,
            query: Option<String>,
            limit: Option<usize>,
        }

        let (view, is_stateless) = (self.view.clone(), request.details.meta.is_stateless());
        let params = params::parse::<Params>(request);
        Action::Compute(Box::new(move |_, out| {
            let found = params.and_then(|Params { arguments }| match (proxy, arguments) {
                (Proxy::Search, Arguments { query: Some(query), limit, .. }) => {
                    search(&view, &query, limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT))
                }
                (Proxy::Search, _) => Err(invalid("'query' is required")),
                (_, Arguments { name, .. }) => Err(not_called(&view, proxy, name)),
            });
            let complete = Complete::new(&view.info, is_stateless);
            match found {
                Ok(text) => CallToolResult { is_error: false, complete }.write_text(&text, out),
                Err(error) => tools::write_failure(&error, complete, out),
            }
            Ok(())
        }))
    }
}

fn not_called(view: &View, proxy: Proxy, name: Option<String>) -> Error {
    let (tools, Some(name)) = (&view.catalog.lists().tools, name) else {
        return invalid("'name' is required");
    };
    match tools.position(&name).map(|at| view.registry().methods()[at].is_read_only()) {
        None => tools.unknown_name("tool", &name),
        Some(false) if proxy == Proxy::CallReadOnly => {
            invalid(format!("'{name}' is not read-only; use '{}'", Proxy::Call.name()))
        }
        Some(_) => invalid("'arguments' must be an object"),
    }
}

/// The tools that match best, as JSON text. A word counts for more the fewer tools have it.
fn search(view: &View, query: &str, limit: usize) -> Result<String, Error> {
    let (list, methods) = (&view.catalog.lists().tools, view.registry().methods());
    let tools: Vec<_> =
        list.names.iter().zip(list.positions.iter().map(|&at| &methods[at])).collect();
    let texts = |(_, method): &(&str, &Method)| {
        let name = format!("{} {}", method.name(), method.title().unwrap_or_default());
        [words(&name), words(method.description())]
    };
    let texts: Vec<_> = tools.iter().map(texts).collect();
    let mut scores = vec![0.0; tools.len()];
    for word in words(query).iter().take(MAX_QUERY_WORDS) {
        let has = |text: &[String]| f64::from(text.iter().any(|own| is_alike(own, word)));
        let weight = |[name, about]: &[Vec<String>; 2]| NAME_WEIGHT * has(name) + has(about);
        let weights: Vec<_> = texts.iter().map(weight).collect();
        let matches = weights.iter().filter(|&&weight| weight > 0.0).count();
        let rarity = (tools.len() as f64 / matches.max(1) as f64).ln_1p();
        scores.iter_mut().zip(weights).for_each(|(score, weight)| *score += weight * rarity);
    }
    let mut best: Vec<_> = (0..tools.len()).filter(|&at| scores[at] > 0.0).collect();
    // Of two equal matches, the shorter name has less in it that was not asked for.
    sort_by(&mut best, |&a, &b| {
        scores[b].total_cmp(&scores[a]).then(texts[a][0].len().cmp(&texts[b][0].len()))
    });
    let found = best.iter().take(limit).map(|&at| tools::describe(tools[at].0, tools[at].1, true));
    let found = found.map(|tool| Tool { output_schema: None, ..tool });
    json::result(&json!({ "matches": best.len(), "tools": Vec::from_iter(found) }))
}

fn words(text: &str) -> Vec<String> {
    kebab_case(text).split_terminator('-').map(String::from).collect()
}

/// Whether two words are one, but for an ending.
fn is_alike(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    // A last `e` or `y` gives way to a vowel, as in `writing` and `copies`. `link` is not `line`.
    let ending = short.strip_suffix(['e', 'y']).and_then(|stem| long.strip_prefix(stem));
    let is_inflected = ending.is_some_and(|ending| ending.starts_with(['a', 'i', 'o']));
    a == b || (short.len() >= 3 && (long.starts_with(short) || is_inflected))
}
