//! Suggestions for a param's value.

use std::cell::RefCell;
use std::sync::Arc;

use schemars::Schema;
use schemars::transform::Transform;
use serde_json::Value;

use crate::method::Method;
use crate::method::context::Context;
use crate::schema::view::SchemaView;

pub(super) type CompleteFn = dyn Fn(&str, &Context) -> Vec<String> + Send + Sync;

/// On a property: the place of its function in [`FOUND`].
const HINT: &str = "x-wsp-hint-completer";

thread_local! {
    /// While a schema is made in search of completers: those met so far. Only its schema knows what
    /// a field is called once serde has renamed and flattened it.
    static FOUND: RefCell<Option<Vec<Completer>>> = const { RefCell::new(None) };
}

/// `#[param(complete = …)]`, as a schemars transform.
#[derive(Clone, Copy)]
pub struct Completer(pub fn(&str, &Context) -> Vec<String>);

impl Transform for Completer {
    fn transform(&mut self, schema: &mut Schema) {
        FOUND.with_borrow_mut(|found| {
            if let Some(found) = found {
                schema.insert(HINT.into(), found.len().into());
                found.push(*self);
            }
        });
    }
}

/// Where one param's suggestions come from.
pub(super) enum Suggestions {
    Function(Completer),
    Choices(Vec<String>),
}

impl Method {
    /// Sets the function that suggests values for `param`, given what has been typed of it.
    #[must_use]
    pub fn with_completer(
        self,
        param: impl Into<String>,
        completer: impl Fn(&str, &Context) -> Vec<String> + Send + Sync + 'static,
    ) -> Self {
        let completer = (param.into(), Arc::new(completer) as Arc<CompleteFn>);
        let this = self.with_metadata(|metadata| metadata.completers.insert(0, completer));
        Self { input: std::sync::OnceLock::new(), ..this }
    }

    /// Suggests values for `param`: what its completer gives, or else those of its choices that
    /// start with `typed`. A completer that panics suggests nothing.
    pub fn complete(&self, param: &str, typed: &str, context: &Context) -> Vec<String> {
        let mut context = context.clone();
        // A completer is the author's code, and may call internal methods.
        context.depth = context.depth.max(1);
        self.guard(|| Ok(self.suggest(param, typed, &context))).unwrap_or_default()
    }

    fn suggest(&self, param: &str, typed: &str, context: &Context) -> Vec<String> {
        let completers = &self.metadata().completers;
        if let Some((_, complete)) = completers.iter().find(|(name, _)| name == param) {
            return complete(typed, context);
        }
        let all = self.input().suggestions.get_or_init(|| self.find_suggestions());
        match all.iter().find(|(name, _)| name == param) {
            Some((_, Suggestions::Function(Completer(complete)))) => complete(typed, context),
            Some((_, Suggestions::Choices(words))) => {
                words.iter().filter(|word| word.starts_with(typed)).cloned().collect()
            }
            None => Vec::new(),
        }
    }

    fn find_suggestions(&self) -> Vec<(String, Suggestions)> {
        FOUND.set(Some(Vec::new()));
        let schema = self.guard(|| Ok(self.make_input_schema()));
        let (found, schema) = (FOUND.take().unwrap_or_default(), schema.unwrap_or_default());
        let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let mut all = Vec::new();
        for field in SchemaView::new(&schema).fields() {
            let place = field.schema.annotation(HINT).and_then(Value::as_u64);
            let suggestions = match place.and_then(|place| found.get(place as usize)) {
                Some(completer) => Suggestions::Function(*completer),
                None => {
                    let choices = field.schema.items().as_ref().unwrap_or(&field.schema).choices();
                    Suggestions::Choices(choices.iter().map(|choice| word(choice.value)).collect())
                }
            };
            all.push((field.name.into(), suggestions));
        }
        all
    }
}
