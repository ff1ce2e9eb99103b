//! A file joined to a registry: the functions that it imports and the methods that it calls.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};

use super::entry::{Body, Entry};
use super::file::File;
use super::format::Mode;
use super::python::{Python, is_dotted_path};
use super::read::At;
use super::source::Mistakes;
use crate::environment;
use crate::method::Method;
use crate::runtime::registry::Registry;
use crate::schema::Checker;

pub(super) struct Linked {
    pub(super) file: Arc<File>,
    /// One for each entry.
    links: Vec<Link>,
    /// The methods from elsewhere that steps call.
    outside: HashMap<String, Method>,
    pub(super) python: Python,
}

#[derive(Default)]
pub(super) struct Link {
    /// The Rust function that the entry imports.
    pub(super) function: Option<Method>,
    /// Only success is remembered, since a missing program may yet be installed.
    pub(super) has_passed_check: AtomicBool,
    params: OnceLock<Option<Checker>>,
    result: OnceLock<Option<Checker>>,
}

/// One entry of a linked file.
#[derive(Clone, Copy)]
pub(super) struct Bound<'a> {
    pub(super) linked: &'a Linked,
    pub(super) entry: &'a Entry,
    pub(super) link: &'a Link,
}

impl Linked {
    pub(super) fn new(file: Arc<File>, registry: &Registry, mistakes: &mut Mistakes) -> Self {
        let program = LazyCell::new(|| Registry::linked().unwrap_or_default());
        let functions = LazyCell::new(|| functions(&program, registry));
        let (mut links, mut outside) = (Vec::new(), HashMap::new());
        for entry in &file.entries {
            let function = match &entry.body {
                Body::Import(path) => import(entry, path, &functions, mistakes),
                _ => None,
            };
            let At { value: name, span } = &entry.name;
            if let Some(taken) = registry.method(name)
                && function
                    .as_ref()
                    .is_none_or(|function| function.rust_path() != taken.rust_path())
            {
                let message =
                    format!("the method '{name}' is already defined, at {}", taken.location());
                mistakes.add(*span, message).help("rename one of them");
            }
            for (At { value: callee, span }, _) in entry.calls() {
                if file.position(callee).is_some() {
                    continue;
                }
                if let Some(method) = registry.method(callee) {
                    outside.insert(callee.clone(), method.clone());
                } else {
                    let known = file.names().chain(registry.methods().iter().map(Method::name));
                    mistakes
                        .add(*span, format!("no method is called '{callee}'"))
                        .suggest(callee, known);
                }
            }
            links.push(Link { function, ..Link::default() });
        }
        let python = Python::new(file.folder.as_str().unwrap_or_default());
        Self { file, links, outside, python }
    }

    pub(super) fn at(&self, position: usize) -> Bound<'_> {
        Bound { linked: self, entry: &self.file.entries[position], link: &self.links[position] }
    }

    pub(super) fn entry(&self, name: &str) -> Option<Bound<'_>> {
        self.file.position(name).map(|position| self.at(position))
    }

    pub(super) fn input_schema(&self, method: &str) -> Option<Value> {
        let outside = || Some(self.outside.get(method)?.input_schema().clone());
        self.entry(method).map(Bound::input_schema).or_else(outside)
    }

    pub(super) fn checker(&self, method: &str) -> Option<&Checker> {
        match self.entry(method) {
            Some(own) => {
                own.link.params.get_or_init(|| Checker::new(&own.input_schema()).ok()).as_ref()
            }
            None => self.outside.get(method)?.checker().ok(),
        }
    }
}

/// The `#[register]`ed functions, by Rust path, dotted path and method name.
fn functions<'a>(program: &'a Registry, registry: &'a Registry) -> HashMap<String, &'a Method> {
    let mut functions = HashMap::new();
    for method in program.methods().iter().chain(registry.methods()) {
        if let Some(path) = method.rust_path() {
            let names = [path.into(), path.replace("::", "."), method.name().into()];
            functions.extend(names.map(|name| (name, method)));
        }
    }
    functions
}

fn import(
    entry: &Entry,
    path: &At<String>,
    functions: &HashMap<String, &Method>,
    mistakes: &mut Mistakes,
) -> Option<Method> {
    let function = functions.get(&path.value).map(|&function| function.clone());
    if function.is_some() {
        entry.keys.forbid(
            &["timeout"],
            "cannot stop a Rust function; set it on the function's commands",
            mistakes,
        );
    } else if !is_dotted_path(&path.value) {
        let help = "a crate's functions are linked only if the program names it, as with `use that_crate as _;`";
        mistakes
            .add(path.span, format!("no #[register]ed function is called '{}'", path.value))
            .help(help)
            .suggest(&path.value, functions.keys().map(String::as_str));
    }
    function
}

impl<'a> Bound<'a> {
    pub(super) fn is_wsp(self) -> bool {
        environment::NAMES.contains(&self.entry.name.value.as_str())
    }

    /// The path of the Python callable that the entry imports.
    pub(super) fn python_path(self) -> Option<&'a At<String>> {
        let Body::Import(path) = &self.entry.body else { return None };
        (self.link.function.is_none() && is_dotted_path(&path.value)).then_some(path)
    }

    pub(super) fn input_schema(self) -> Value {
        match (&self.entry.body, &self.link.function) {
            (_, Some(function)) if self.entry.params.open => function.input_schema().clone(),
            (Body::Import(_), _) if self.entry.params.open => {
                json!({ "type": "object", "properties": {}, "additionalProperties": true })
            }
            _ => self.entry.params.schema(),
        }
    }

    /// Whether the result is another program's own, which passes whatever its shape.
    pub(super) fn is_verbatim(self) -> bool {
        match self.entry.body {
            Body::Command(_) => self.entry.final_mode() == Some(Mode::Json),
            Body::Import(_) => self.entry.outer.transform.is_none(),
            Body::Steps(_) => false,
        }
    }

    /// What WSP asks of the result, for one of its five methods.
    pub(super) fn result_checker(self) -> Option<&'a Checker> {
        let compile =
            || Checker::new(&environment::method(&self.entry.name.value)?.output_schema?).ok();
        self.link.result.get_or_init(compile).as_ref()
    }
}
