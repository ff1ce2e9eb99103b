//! The format: every key that a file may hold. The doc comments on keys are the published schema's.

use std::time::Duration;

use serde_json::{Map, Number, Value, json};

use super::document::{Member, Node, NodeKind};
use super::read::{
    FromNode, GivenKeys, Members, OneOrMany, Spanned, Table, expected, keywords, property,
    read_keyword, read_table, table,
};
use super::source::Report;
use crate::config::jq::Filter;

table! {
    struct FileTable {
        /// Where an editor finds this schema. wsp ignores it.
        editor_schema as "$schema": String,
        /// The methods, by name.
        handlers: Members<EntryTable>,
    }

    struct EntryTable {
        /// What the method does, for HELP.
        description: String,
        /// The method changes nothing.
        read_only: bool,
        /// Steps and other handlers may call the method, but it is never listed or served.
        internal: bool,
        /// The params, by name. Without this table, each placeholder is a string param.
        params: Members<ParamTable>,
        /// A registered Rust function, by path or method name, or a Python callable, by dotted path.
        import: Spanned<String>,
        /// A workflow: calls, commands and transforms, run in order.
        steps: Vec<StepTable>,
        ..run: RunKeys
    }

    struct StepTable {
        /// The method to call.
        call: Spanned<String>,
        /// The params of the call. A placeholder that is a whole string keeps its type.
        with: Members<RawJson>,
        /// Names the result, which later steps read as {name} or {name.field}, and filters as $name.
        name as "as": Spanned<String>,
        /// Lets this step's result begin an argument with "-".
        allow_dash: bool,
        ..run: RunKeys
    }

    /// The keys that entries and steps share.
    struct RunKeys {
        /// The program and its arguments, never given to a shell. A nested array is kept only when
        /// each param in it is given, and repeated per item of a list.
        command: Vec<RawArg>,
        /// What the result is made from. The default is json.
        result: ResultMode,
        /// The result, for result = "template". Strings at any depth take placeholders.
        template: RawJson,
        /// A jq filter over the result, with $params. It must yield exactly one value.
        transform: Spanned<Filter>,
        /// Seconds that a command, Python import or filter may take, or "none". The default is 30.
        timeout: Timeout,
        /// Variables to set: a table, a placeholder for a dict, or an array of those.
        env: OneOrMany<RawEnv>,
        /// Variables that the command does not inherit.
        env_remove: Vec<String>,
        /// The command's working directory. {config_dir} is this file's folder.
        cwd: Spanned<String>,
        /// Text for the command's stdin, which is otherwise empty.
        stdin: Spanned<String>,
        /// The exit statuses that count as success. The default is [0].
        ok_exit: OneOrMany<i32>,
        /// The first rule that fits the command's output and status gives the error, even at status 0.
        errors: Vec<ErrorRuleTable>,
    }

    struct ParamTable {
        /// The default is str.
        kind as "type": ParamType,
        /// Whether the caller must give it. By default, true if it is used outside an optional group.
        required: bool,
        /// The value when none is given.
        default: Value,
        /// The least value of a number, or the least length of a string, list or dict.
        min: Number,
        /// The greatest value of a number, or the greatest length of a string, list or dict.
        max: Number,
        /// A regular expression to be found in the string, or in each item of the list.
        pattern: Spanned<String>,
        /// The values allowed, for it or for each item of the list.
        choices: Vec<Value>,
        /// What the param means, for HELP.
        description: String,
        /// Lets the value begin an argument with "-".
        allow_dash: bool,
    }

    struct ErrorRuleTable {
        /// A regular expression to be found in stdout or stderr. ^ and $ match at each line.
        pattern as "match": Spanned<String>,
        /// The exit status, or an array of them.
        exit_code: OneOrMany<i32>,
        /// The error's code. The default is -31004.
        code: i32,
        /// The error's message, with placeholders.
        message: Spanned<String>,
    }

    struct ConditionTable {
        /// A bool param, or a step's result.
        flag as "if": Spanned<String>,
        /// The arguments to keep when it is true.
        args: Vec<RawArg>,
    }
}

keywords! {
    enum ResultMode {
        Json = "json", Text = "text", Lines = "lines", Exec = "exec", Template = "template", None = "none",
    }

    enum ParamType {
        Str = "str", Int = "int", Float = "float", Bool = "bool", List = "list", Dict = "dict",
    }
}

pub(crate) fn json_schema() -> Value {
    let mut schema = FileTable::schema();
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["title"] = "wsp config".into();
    schema["required"] = json!(["handlers"]);
    let forms = [String::schema(), Vec::<RawArg>::schema(), ConditionTable::schema()];
    schema["$defs"] = json!({ "arg": { "anyOf": forms } });
    schema
}

/// An item of `command`, as it is written.
pub(crate) enum RawArg {
    Text(Spanned<String>),
    Group(Spanned<Vec<RawArg>>),
    If(Box<ConditionTable>),
}

impl FromNode for RawArg {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        match node.kind {
            NodeKind::Array(_) => FromNode::read(node, report).map(Self::Group),
            NodeKind::Table(_) => FromNode::read(node, report).map(Box::new).map(Self::If),
            _ => FromNode::read(node, report).map(Self::Text),
        }
    }

    fn schema() -> Value {
        json!({ "$ref": "#/$defs/arg" })
    }
}

/// A JSON value whose strings keep their places, since they take placeholders.
pub(crate) enum RawJson {
    Constant(Value),
    Text(Spanned<String>),
    Array(Vec<RawJson>),
    Table(Members<RawJson>),
}

impl FromNode for RawJson {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        match node.kind {
            NodeKind::String(_) => FromNode::read(node, report).map(Self::Text),
            NodeKind::Array(_) => FromNode::read(node, report).map(Self::Array),
            NodeKind::Table(_) => FromNode::read(node, report).map(Self::Table),
            _ => FromNode::read(node, report).map(Self::Constant),
        }
    }

    fn schema() -> Value {
        Value::schema()
    }
}

/// An item of `env`, as it is written.
pub(crate) enum RawEnv {
    Table(Members<Spanned<String>>),
    /// A placeholder for a dict.
    Dict(Spanned<String>),
}

impl FromNode for RawEnv {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        match node.kind {
            NodeKind::String(_) => FromNode::read(node, report).map(Self::Dict),
            _ => FromNode::read(node, report).map(Self::Table),
        }
    }

    fn schema() -> Value {
        let placeholder = json!({ "type": "string", "pattern": r"^\{[^{}]+\}$" });
        json!({ "anyOf": [Members::<String>::schema(), placeholder] })
    }
}

/// `None` is no limit.
#[derive(Clone, Copy)]
pub(crate) struct Timeout(pub(crate) Option<Duration>);

impl FromNode for Timeout {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        let timeout = match &node.kind {
            NodeKind::String(word) if word == "none" => Some(Self(None)),
            // More seconds than a `Duration` holds are as good as no limit.
            NodeKind::Number(seconds) => seconds
                .as_f64()
                .filter(|&s| s > 0.0)
                .map(|s| Self(Duration::try_from_secs_f64(s).ok())),
            _ => None,
        };
        timeout.or_else(|| expected("a positive number of seconds, or \"none\"", &node, report))
    }

    fn schema() -> Value {
        json!({ "anyOf": [{ "type": "number", "exclusiveMinimum": 0 }, { "const": "none" }] })
    }
}

impl Spanned<Filter> {
    /// Compiles the filter, and adds what is wrong with it.
    pub(crate) fn check(&self, report: &mut Report) {
        for found in self.value.diagnostics() {
            let diagnostic = report.add(self.span.part(found.range.clone()), &found.message);
            if let Some(help) = &found.help {
                diagnostic.help(help);
            }
        }
    }
}

impl FromNode for Filter {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        String::read(node, report).map(Self::new)
    }

    fn schema() -> Value {
        String::schema()
    }
}
