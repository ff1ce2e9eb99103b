//! Params whose options cannot hold together, wherever they were declared.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use crate::schema::options::ParamOptions;
use crate::schema::view::{Field, JsonType, SchemaView};
use crate::util::case::kebab_case;
use crate::util::sort::sort_by_key;
use crate::util::suggest;

/// One mistake in a param's options.
pub(crate) struct Clash {
    pub(crate) param: String,
    /// The rest of a sentence about it.
    pub(crate) predicate: String,
}

impl std::fmt::Display for Clash {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "'{}' {}", self.param, self.predicate)
    }
}

/// Every mistake in the options of an input schema's params.
pub(crate) fn clashes(schema: &Value) -> Vec<Clash> {
    let (root, mut found) = (SchemaView::new(schema), Clashes(Vec::new()));
    let params = root.fields();
    for param in &params {
        found.check_alone(param);
        // A variable would choose its variant for a caller who chose another.
        if param.options.env.is_some() && !root.variants().iter().all(|v| has(v, param.name)) {
            found.add(param, "belongs to one variant, so it cannot have `env`");
        }
    }
    found.check_names(&params);
    found.check_unique(&params);
    found.check_positions(&params);
    let (mut pending, mut seen) = (root.parts(&params), HashSet::new());
    while let Some(view) = pending.pop() {
        let is_container = view.allows(JsonType::Object) || view.allows(JsonType::Array);
        if is_container && seen.insert(view.clone()) {
            let fields = view.fields();
            for field in fields.iter().filter(|field| field.options.env.is_some()) {
                found.add(field, "is inside another param, so it cannot have `env`; flatten that");
            }
            found.check_names(&fields);
            pending.extend(view.parts(&fields));
        }
    }
    found.0
}

fn has(variant: &SchemaView<'_>, name: &str) -> bool {
    variant.fields().iter().any(|field| field.name == name)
}

fn is_list(param: &Field<'_>) -> bool {
    param.schema.allows(JsonType::Array) && param.schema.tuple().is_none()
}

/// Whether no call can do without it. The command line supplies a `false`, a 0 or an empty list.
fn is_needed(param: &Field<'_>) -> bool {
    let may_be_empty = is_list(param) && param.schema.keyword("minItems").is_none_or(|n| n == 0);
    param.is_required
        && param.options.env.is_none()
        && !(may_be_empty || param.options.count || param.schema.allows(JsonType::Boolean))
}

struct Clashes(Vec<Clash>);

impl Clashes {
    fn add(&mut self, param: &Field<'_>, predicate: impl Into<String>) {
        self.0.push(Clash { param: param.name.into(), predicate: predicate.into() });
    }

    fn check_alone(&mut self, param: &Field<'_>) {
        use JsonType::{Array, Boolean, Integer, String};
        let (options, view) = (&param.options, &param.schema);
        if let Some(Err(error)) =
            view.annotation(ParamOptions::KEYWORD).map(ParamOptions::deserialize)
        {
            self.add(param, format!("has options that cannot be read: {error}"));
        }
        let is_blank = |c: char| c.is_whitespace() || c.is_control();
        let is_bad_word =
            |word: &str| word.is_empty() || word.contains(|c| c == '=' || is_blank(c));
        let is_token =
            |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
        let mut flags = options.long.iter().chain(&options.aliases);
        let header = options.header.as_deref();
        let mistakes = [
            (options.rest && !is_list(param), "is `rest`, so it must be a list"),
            (options.count && !view.allows(Integer), "is a `count`, so it must be an integer"),
            (
                options.count && options.position.is_some(),
                "is a `count` of flags, so it cannot be positional",
            ),
            (
                options.delimiter.is_some() && !view.allows(Array),
                "has a `delimiter`, so it must be a list",
            ),
            (
                options.short.is_some_and(|c| c == '-' || c == '=' || is_blank(c)),
                "needs a letter or a digit for `short`",
            ),
            (
                flags.any(|flag| flag.starts_with('-') || is_bad_word(flag)),
                "needs flags without leading dashes, spaces or `=`",
            ),
            (
                options.env.as_deref().is_some_and(is_bad_word),
                "needs the name of a variable for `env`",
            ),
            (
                header.is_some_and(|name| name.is_empty() || !name.bytes().all(is_token)),
                "needs a `header` that HTTP allows as a field's name",
            ),
            (
                header.is_some() && !matches!(view.only_type(), Some(String | Integer | Boolean)),
                "has a `header`, so it must be a string, an integer or a bool",
            ),
            (
                header.is_some() && options.secret,
                "is a secret, so it cannot be a `header`, which every proxy sees",
            ),
        ];
        for (_, predicate) in mistakes.into_iter().filter(|(is_made, _)| *is_made) {
            self.add(param, predicate);
        }
    }

    fn check_names(&mut self, params: &[Field<'_>]) {
        for param in params {
            let ParamOptions { conflicts_with, requires, .. } = &param.options;
            let others = || params.iter().filter(|other| other.name != param.name);
            for name in conflicts_with.iter().chain(requires) {
                let predicate = match others().find(|other| other.name == name) {
                    None => {
                        let near = suggest::nearest(name, others().map(|other| other.name));
                        let near = near.map(|near| format!(" (did you mean '{near}'?)"));
                        format!(
                            "names '{name}', which is no other param{}",
                            near.unwrap_or_default()
                        )
                    }
                    Some(_) if !conflicts_with.contains(name) => continue,
                    Some(_) if requires.contains(name) => {
                        format!("both requires '{name}' and conflicts with it")
                    }
                    Some(other) if is_needed(param) || is_needed(other) => {
                        format!("conflicts with '{name}', so both must be optional")
                    }
                    Some(_) => continue,
                };
                self.add(param, predicate);
            }
        }
    }

    fn check_unique(&mut self, params: &[Field<'_>]) {
        let mut owners = HashMap::new();
        // Names that make the same flag by themselves are the command line's to tell apart.
        if params.iter().any(|p| p.options.long.is_some() || !p.options.aliases.is_empty()) {
            let plain = params.iter().filter(|param| param.options.long.is_none());
            owners.extend(plain.map(|p| (format!("the flag --{}", kebab_case(p.name)), p.name)));
        }
        for param in params {
            let options = &param.options;
            let flags = options.long.iter().chain(&options.aliases);
            let claims = (flags.map(|flag| format!("the flag --{flag}")))
                .chain(options.short.map(|letter| format!("the flag -{letter}")))
                .chain(options.position.map(|position| format!("the position {position}")))
                .chain(options.header.iter().map(|h| format!("the header {}", h.to_lowercase())))
                .chain(options.rest.then(|| "`rest`".into()))
                .chain(options.stdin.then(|| "`stdin`".into()));
            for claim in claims {
                if let Some(other) = owners.insert(claim.clone(), param.name) {
                    self.add(param, format!("and '{other}' both have {claim}"));
                }
            }
        }
    }

    fn check_positions(&mut self, params: &[Field<'_>]) {
        let is_positional = |p: &&Field<'_>| p.options.position.is_some() && !p.options.rest;
        let mut positionals: Vec<_> = params.iter().filter(is_positional).collect();
        sort_by_key(&mut positionals, |param| param.options.position);
        let is_many = |param: &Field<'_>| param.schema.items().is_some();
        for (index, param) in positionals.iter().enumerate() {
            let is_required = is_needed(param) && !param.options.stdin;
            let mut earlier = positionals[..index].iter();
            if let Some(list) = earlier.clone().find(|other| is_many(other)) {
                if is_many(param) || !is_required {
                    let list = list.name;
                    self.add(
                        param,
                        format!(
                            "follows the positional list '{list}', so it must be one required value"
                        ),
                    );
                }
            } else if let Some(optional) = earlier
                .find(|other| is_required && (!other.is_required || other.options.env.is_some()))
            {
                let optional = optional.name;
                self.add(
                    param,
                    format!(
                        "is required, so it cannot follow the optional positional '{optional}'"
                    ),
                );
            }
        }
    }
}
