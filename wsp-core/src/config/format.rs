//! The format: every key that a file may hold. The doc comments on keys are the published schema's.

use std::time::Duration;

use serde_json::{Map, Number, Value, json};

use super::document::{Item, Member, Node};
use super::jq::Filter;
use super::read::{
    At, Keys, Named, Read, Several, Table, expected, property, read_table, read_word, table, words,
};
use super::source::{Mistakes, Span};
use super::template::{Placeholder, Template};

table! {
    struct File {
        /// Where an editor finds this schema. wsp ignores it.
        editor_schema as "$schema": String,
        /// The methods, by name.
        handlers: Named<Handler>,
    }

    struct Handler {
        /// What the method does, for HELP.
        description: String,
        /// The method changes nothing.
        read_only: bool,
        /// Steps and other handlers may call the method, but it is never listed or served.
        internal: bool,
        /// The params, by name. Without this table, each placeholder is a string param.
        params: Named<Param>,
        /// A registered Rust function, by path or method name, or a Python callable, by dotted path.
        import: At<String>,
        /// A workflow: calls, commands and transforms, run in order.
        steps: Vec<Step>,
        ..run: Run
    }

    struct Step {
        /// The method to call.
        call: At<String>,
        /// The params of the call. A placeholder that is a whole string keeps its type.
        with: Named<Shape>,
        /// Names the result, which later steps read as {name} or {name.field}, and filters as $name.
        name as "as": At<String>,
        /// Lets this step's result begin an argument with "-".
        allow_dash: bool,
        ..run: Run
    }

    /// The keys that entries and steps share.
    struct Run {
        /// The program and its arguments, never given to a shell. A nested array is kept only when
        /// each param in it is given, and repeated per item of a list.
        command: Vec<Arg>,
        /// What the result is made from. The default is json.
        result: Mode,
        /// The result, for result = "template". Strings at any depth take placeholders.
        template: Shape,
        /// A jq filter over the result, with $params. It must yield exactly one value.
        transform: At<Filter>,
        /// Seconds that a command, Python import or filter may take, or "none". The default is 30.
        timeout: Timeout,
        /// Variables to set: a table, a placeholder for a dict, or an array of those.
        env: Several<Variables>,
        /// Variables that the command does not inherit.
        env_remove: Vec<String>,
        /// The command's working directory. {config_dir} is this file's folder.
        cwd: Text,
        /// Text for the command's stdin, which is otherwise empty.
        stdin: Text,
        /// The exit statuses that count as success. The default is [0].
        ok_exit: Several<i32>,
        /// The first rule that fits the command's output and status gives the error, even at status 0.
        errors: Vec<Rule>,
    }

    struct Param {
        /// The default is str.
        kind as "type": Type,
        /// Whether the caller must give it. By default, true if it is used outside an optional group.
        required: bool,
        /// The value when none is given.
        default: Value,
        /// The least value of a number, or the least length of a string, list or dict.
        min: Number,
        /// The greatest value of a number, or the greatest length of a string, list or dict.
        max: Number,
        /// A regular expression to be found in the string, or in each item of the list.
        pattern: At<String>,
        /// The values allowed, for it or for each item of the list.
        choices: Vec<Value>,
        /// What the param means, for HELP.
        description: String,
        /// Lets the value begin an argument with "-".
        allow_dash: bool,
    }

    struct Rule {
        /// A regular expression to be found in stdout or stderr. ^ and $ match at each line.
        pattern as "match": At<String>,
        /// The exit status, or an array of them.
        exit_code: Several<i32>,
        /// The error's code. The default is -31004.
        code: i32,
        /// The error's message, with placeholders.
        message: Text,
    }

    struct Condition {
        /// A bool param, or a step's result.
        flag as "if": At<String>,
        /// The arguments to keep when it is true.
        args: Vec<Arg>,
    }
}

words! {
    enum Mode {
        Json = "json", Text = "text", Lines = "lines", Exec = "exec", Template = "template", None = "none",
    }

    enum Type {
        Str = "str", Int = "int", Float = "float", Bool = "bool", List = "list", Dict = "dict",
    }
}

pub(super) fn json_schema() -> Value {
    let mut schema = File::schema();
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["title"] = "wsp config".into();
    schema["required"] = json!(["handlers"]);
    let forms = [Text::schema(), Vec::<Arg>::schema(), Condition::schema()];
    schema["$defs"] = json!({ "arg": { "anyOf": forms } });
    schema
}

/// A string with placeholders.
pub(super) struct Text {
    pub(super) template: Template,
    pub(super) span: Span,
}

impl Text {
    pub(super) fn place(&self, placeholder: &Placeholder) -> Span {
        self.span.part(placeholder.range.clone())
    }
}

impl Read for Text {
    fn read(node: Node<'_>, mistakes: &mut Mistakes) -> Option<Self> {
        let Item::String(text) = &node.item else { return expected("a string", &node, mistakes) };
        if text.contains('\0') {
            mistakes.add(node.span, "a string cannot hold a NUL character");
        }
        let report = |strays: Vec<std::ops::Range<usize>>| {
            for stray in strays {
                let message = format!("'{}' is not a placeholder", &text[stray.clone()]);
                let help = "a placeholder is {name} or {name.field}; for a brace, write {{ or }}";
                mistakes.add(node.span.part(stray), message).help(help);
            }
        };
        Some(Self { template: Template::parse(text).map_err(report).ok()?, span: node.span })
    }

    fn schema() -> Value {
        String::schema()
    }
}

pub(super) enum Arg {
    Text(Text),
    Group(At<Vec<Arg>>),
    /// The text is the flag, as a placeholder.
    If(Text, Vec<Arg>),
}

impl Arg {
    pub(super) fn text(&self) -> Option<&Text> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

impl Read for Arg {
    fn read(node: Node<'_>, mistakes: &mut Mistakes) -> Option<Self> {
        match node.item {
            Item::Array(_) => Read::read(node, mistakes).map(Self::Group),
            Item::Table(_) => {
                let Condition { flag, args, keys } = Condition::read(node, mistakes)?;
                if !keys.has("if") || !keys.has("args") {
                    keys.lacks("a condition needs both 'if' and 'args'", mistakes);
                }
                let At { value, span } = flag?;
                let template = Template::parse(&format!("{{{value}}}")).ok();
                let Some(template) = template.filter(|template| template.sole().is_some()) else {
                    mistakes.add(span, "'if' takes the name of a bool param, without braces");
                    return None;
                };
                Some(Self::If(Text { template, span: span.whole() }, args?))
            }
            _ => Text::read(node, mistakes).map(Self::Text),
        }
    }

    fn schema() -> Value {
        json!({ "$ref": "#/$defs/arg" })
    }
}

/// A JSON value whose strings have placeholders.
pub(super) enum Shape {
    Plain(Value),
    Text(Text),
    List(Vec<Shape>),
    Table(Named<Shape>),
}

impl Shape {
    pub(super) fn each_text<'a>(&'a self, visit: &mut dyn FnMut(&'a Text)) {
        match self {
            Self::Plain(_) => {}
            Self::Text(text) => visit(text),
            Self::List(items) => items.iter().for_each(|item| item.each_text(visit)),
            Self::Table(table) => table.0.iter().for_each(|(_, item)| item.each_text(visit)),
        }
    }
}

impl Read for Shape {
    fn read(node: Node<'_>, mistakes: &mut Mistakes) -> Option<Self> {
        match node.item {
            Item::String(_) => Read::read(node, mistakes).map(Self::Text),
            Item::Array(_) => Read::read(node, mistakes).map(Self::List),
            Item::Table(_) => Read::read(node, mistakes).map(Self::Table),
            _ => Read::read(node, mistakes).map(Self::Plain),
        }
    }

    fn schema() -> Value {
        Value::schema()
    }
}

pub(super) enum Variables {
    Table(Named<Text>),
    /// A placeholder for a dict.
    Dict(Text),
}

impl Read for Variables {
    fn read(node: Node<'_>, mistakes: &mut Mistakes) -> Option<Self> {
        let Item::String(_) = node.item else { return Read::read(node, mistakes).map(Self::Table) };
        let text = Text::read(node, mistakes)?;
        if text.template.sole().is_none() {
            let help = "write env = { NAME = \"value\" }";
            mistakes.add(text.span, "expected a table, or a placeholder for a dict").help(help);
            return None;
        }
        Some(Self::Dict(text))
    }

    fn schema() -> Value {
        let placeholder = json!({ "type": "string", "pattern": r"^\{[^{}]+\}$" });
        json!({ "anyOf": [Named::<Text>::schema(), placeholder] })
    }
}

/// `None` is no limit.
#[derive(Clone, Copy)]
pub(super) struct Timeout(pub(super) Option<Duration>);

impl Timeout {
    /// More seconds than a `Duration` holds are as good as no limit.
    pub(super) fn seconds(seconds: f64) -> Self {
        Self(Duration::try_from_secs_f64(seconds).ok())
    }
}

impl Read for Timeout {
    fn read(node: Node<'_>, mistakes: &mut Mistakes) -> Option<Self> {
        let timeout = match &node.item {
            Item::String(word) if word == "none" => Some(Self(None)),
            Item::Number(seconds) => seconds.as_f64().filter(|&s| s > 0.0).map(Self::seconds),
            _ => None,
        };
        timeout.or_else(|| expected("a positive number of seconds, or \"none\"", &node, mistakes))
    }

    fn schema() -> Value {
        json!({ "anyOf": [{ "type": "number", "exclusiveMinimum": 0 }, { "const": "none" }] })
    }
}

impl At<Filter> {
    /// Compiles the filter, and adds what is wrong with it.
    pub(super) fn check(&self, mistakes: &mut Mistakes) {
        for found in self.value.diagnostics() {
            let mistake = mistakes.add(self.span.part(found.range.clone()), &found.message);
            if let Some(help) = &found.help {
                mistake.help(help);
            }
        }
    }
}

impl Read for Filter {
    fn read(node: Node<'_>, mistakes: &mut Mistakes) -> Option<Self> {
        String::read(node, mistakes).map(Self::new)
    }

    fn schema() -> Value {
        String::schema()
    }
}
