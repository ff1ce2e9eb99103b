//! A method's flags, derived from its input schema.

use std::collections::HashMap;

use serde_json::Value;
use wsp_core::{Field, JsonType, ParamOptions, SchemaView, kebab_case};

pub(crate) struct Flag<'a> {
    /// Without its dashes.
    pub(crate) name: String,
    pub(crate) param: Field<'a>,
    pub(crate) options: ParamOptions,
    pub(crate) form: Form<'a>,
}

/// How a param is written on the command line.
pub(crate) enum Form<'a> {
    /// `--flag` or `--no-flag`.
    Switch,
    /// `-v`, repeated.
    Count,
    /// `--flag VALUE`.
    Single,
    /// `--flag A B C`, for a tuple or, repeated, for a list of them.
    Words { parts: Vec<SchemaView<'a>>, is_list: bool },
    /// `--flag ITEM`, repeated.
    List(SchemaView<'a>),
    /// `--flag KEY=VALUE`, repeated.
    Map(SchemaView<'a>),
    /// `--flag ITEM…` or `-- ITEM…`, to the end of the line.
    Rest(SchemaView<'a>),
}

pub(crate) fn of<'a>(input_schema: &'a Value) -> Vec<Flag<'a>> {
    let flag = |mut param: Field<'a>| {
        let options = std::mem::take(&mut param.options);
        let form = Form::of(param.name, &param.schema, &options);
        let name = options.long.clone().unwrap_or_else(|| kebab_case(param.name));
        Flag { name, param, options, form }
    };
    let mut flags: Vec<_> = SchemaView::new(input_schema).fields().into_iter().map(flag).collect();
    let mut uses = HashMap::<String, usize>::new();
    flags.iter().for_each(|flag| *uses.entry(flag.name.clone()).or_default() += 1);
    for flag in &mut flags {
        // Params such as `id` and `_id` keep their own spelling, so that both can be reached.
        if flag.options.long.is_none() && (flag.name.is_empty() || uses[&flag.name] > 1) {
            flag.name = flag.param.name.into();
        }
    }
    if flags.iter().any(|flag| flag.options.rest) {
        for flag in flags.iter_mut().filter(|flag| !flag.options.rest) {
            if let Form::Rest(item) = &flag.form {
                flag.form = Form::List(item.clone());
            }
        }
    }
    flags
}

/// The flags that may also be written as plain words, in the order of those words.
pub(crate) fn positionals<'f, 'a>(flags: &'f [Flag<'a>]) -> Vec<&'f Flag<'a>> {
    let mut positionals = Vec::<&Flag>::new();
    for flag in flags.iter().filter(|flag| flag.is_positional()) {
        let is_before = |other: &&Flag| other.options.position <= flag.options.position;
        positionals.insert(positionals.partition_point(is_before), flag);
    }
    positionals
}

pub(crate) fn rest<'f, 'a>(flags: &'f [Flag<'a>]) -> Option<&'f Flag<'a>> {
    flags.iter().find(|flag| matches!(flag.form, Form::Rest(_)))
}

/// The author's mistake, if the command line could not tell two params apart.
pub(crate) fn clash(flags: &[Flag]) -> Option<String> {
    let mut owners = HashMap::new();
    for (at, flag) in flags.iter().enumerate() {
        let longs = [&flag.name].into_iter().chain(&flag.options.aliases);
        let claims = longs.map(|long| format!("--{long}"));
        let claims = claims.chain(flag.options.short.map(|short| format!("-{short}")));
        let roles = [
            (flag.options.rest, "the rest of the line"),
            (flag.options.stdin, "stdin"),
            (flag.is_positional() && flag.is_repeated(), "any number of positional values"),
        ];
        let roles = roles.into_iter().filter(|(has, _)| *has).map(|(_, role)| role.into());
        for claim in claims.chain(roles) {
            if let Some(other) = owners.insert(claim.clone(), at).filter(|&other| other != at) {
                let (other, name) = (flags[other].param.name, flag.param.name);
                return Some(format!("'{other}' and '{name}' both take {claim}; change one"));
            }
        }
    }
    positionals(flags).windows(2).find_map(|pair| {
        let (first, second) = (pair[0].param.name, pair[1].param.name);
        (!pair[0].is_needed() && !pair[0].is_repeated() && pair[1].is_needed()).then(|| {
            format!("the optional positional '{first}' comes before the required '{second}'")
        })
    })
}

impl<'a> Form<'a> {
    fn of(name: &str, schema: &SchemaView<'a>, options: &ParamOptions) -> Self {
        if options.count {
            return Self::Count;
        }
        if schema.only_type() == Some(JsonType::Boolean) {
            return Self::Switch;
        }
        let items = schema.items();
        if let Some(names) = &options.value_name
            && let Some(parts) = items.as_ref().unwrap_or(schema).tuple()
            && parts.len() == names.split(' ').count()
        {
            return Self::Words { parts, is_list: items.is_some() };
        }
        match items {
            Some(item) if options.rest || name == "argv" && options.position.is_none() => {
                Self::Rest(item)
            }
            // `[1, 2]` could be one item of such a list, or all of it.
            Some(item) if item.only_type() == Some(JsonType::Array) => Self::Single,
            Some(item) => Self::List(item),
            None => schema.values().map_or(Self::Single, Self::Map),
        }
    }
}

impl<'a> Flag<'a> {
    /// The schema of one word given to this flag.
    pub(crate) fn word_schema(&self) -> &SchemaView<'a> {
        match &self.form {
            Form::List(word) | Form::Map(word) | Form::Rest(word) => word,
            _ => &self.param.schema,
        }
    }

    pub(crate) fn is_positional(&self) -> bool {
        self.options.position.is_some() && !matches!(self.form, Form::Rest(_))
    }

    pub(crate) fn is_repeated(&self) -> bool {
        use Form::{List, Map, Rest, Words};
        matches!(self.form, List(_) | Map(_) | Rest(_) | Words { is_list: true, .. })
    }

    /// Whether it is a list that takes every word up to `;`, as a command in `find -exec` does.
    pub(crate) fn takes_many_words(&self) -> bool {
        let has_dots = self.options.value_name.as_ref().is_some_and(|name| name.ends_with("..."));
        has_dots && matches!(self.form, Form::List(_))
    }

    /// The JSON that a required param has when the command line leaves it out, if there is any.
    pub(crate) fn when_absent(&self) -> Option<&'static str> {
        match self.form {
            _ if !self.param.is_required => None,
            Form::Switch => Some("false"),
            Form::Count => Some("0"),
            _ => self.param.schema.items().map(|_| "[]"),
        }
    }

    /// Whether the command line must give it.
    pub(crate) fn is_needed(&self) -> bool {
        let needs_items = || self.param.schema.keyword("minItems").is_some_and(|min| min != 0);
        self.param.is_required
            && !self.options.stdin
            && (self.when_absent().is_none() || needs_items())
    }

    /// The flag that turns a switch off.
    pub(crate) fn opposite(&self) -> String {
        self.name.strip_prefix("no-").map_or_else(|| format!("no-{}", self.name), Into::into)
    }

    /// What a usage line calls its value, when that stands alone.
    pub(crate) fn value_name(&self) -> String {
        let own = self.options.value_name.clone();
        own.unwrap_or_else(|| self.name.to_uppercase().replace('-', "_"))
    }

    /// What an error calls it.
    pub(crate) fn label(&self) -> String {
        match self.is_positional() {
            true => format!("<{}> (--{})", self.value_name(), self.name),
            false => format!("--{}", self.name),
        }
    }
}
