//! The format: every key that a file may hold. The doc comments on keys are the published schema's.

use serde_json::{Map, Number, Value, json};

use super::document::{Member, Node};
use super::read::{
    FromNode, GivenKeys, Members, OneOrMany, Spanned, Table, keywords, property, read_keyword,
    read_table, table,
};
use super::source::Report;
use super::values::{JsonSchema, RawArg, RawEnv, RawJson, RawTimeout, Size};
use crate::config::jq::Filter;

table! {
    struct FileTable {
        /// Where an editor finds this schema. wsp ignores it.
        editor_schema as "$schema": String,
        /// What the server says of itself.
        server: ServerTable,
        /// Settings for each entry that does not say otherwise.
        defaults: DefaultsTable,
        /// The methods, by name.
        handlers: Members<EntryTable>,
    }

    struct ServerTable {
        /// The name that clients show.
        name: String,
        /// The version that clients show.
        version: String,
        /// Advice for a model on how to use the methods together.
        instructions: String,
    }

    struct DefaultsTable {
        /// The methods change nothing.
        read_only: bool,
        /// The methods may delete or overwrite something, except those that are read-only.
        destructive: bool,
        /// Calling a method again with the same params changes nothing more.
        idempotent: bool,
        /// The OAuth scope that a caller needs.
        scope: String,
        /// The media type of a resource, or of the output for result = "content".
        mime: String,
        /// Params that an entry has if it uses them and does not declare them itself.
        params: Members<Box<ParamTable>>,
        /// What a command's result is made from, in place of json.
        result: ResultMode,
        /// The most bytes of a result: a number, a size such as "50KiB", or "none".
        max_output: Size,
        /// Removes colours and other terminal escapes from each command's output.
        strip_ansi: bool,
        /// Seconds that a command, Python import or filter may take, "none", or a placeholder for a number.
        timeout: RawTimeout,
        /// Variables to set, before an entry's own.
        env: OneOrMany<RawEnv>,
        /// Variables that no command inherits.
        env_remove: Vec<String>,
        /// Each command's working directory. {config_dir} is this file's folder.
        cwd: Spanned<String>,
        /// The exit statuses that count as success.
        ok_exit: OneOrMany<i32>,
        /// Rules that are tried after a command's own.
        errors: Vec<ErrorRuleTable>,
    }

    struct EntryTable {
        /// What the method does, for HELP.
        description: String,
        /// The method changes nothing.
        read_only: bool,
        /// Steps and other handlers may call the method, but it is never listed or served.
        internal: bool,
        /// The params, by name. Without this table, each placeholder is a string param.
        params: Members<Box<ParamTable>>,
        /// The most bytes of the result: a number, a size such as "50KiB", or "none". Longer text keeps
        /// its head and tail, with a notice between them. A longer structured result is an error.
        max_output: Size,
        /// The JSON Schema of the result. It is published, and each result is checked against it.
        output_schema: Box<Spanned<JsonSchema>>,
        /// A registered Rust function, by path or method name, or a Python callable, by dotted path.
        import: Spanned<String>,
        /// A workflow: calls, commands and transforms, run in order.
        steps: Vec<StepTable>,
        /// A question, with placeholders, that the caller must answer with a yes before anything runs.
        confirm: Spanned<String>,
        ..run: RunKeys,
        ..metadata: Option<Box<MetadataKeys>>,
    }

    /// What an entry tells the interfaces that list it.
    struct MetadataKeys {
        /// The method's name for people.
        title: String,
        /// The method may delete or overwrite something.
        destructive: bool,
        /// Calling the method again with the same params changes nothing more.
        idempotent: bool,
        /// The OAuth scope that a caller needs.
        scope: String,
        /// Offers the method over MCP as a resource, at this URI or RFC 6570 template of its params.
        resource: String,
        /// The media type of a resource, or of the output for result = "content".
        mime: String,
        /// Offers the method over MCP as a prompt.
        prompt: bool,
        /// The method's other names on the command line.
        aliases: OneOrMany<String>,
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
        ..run: RunKeys,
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
        /// Seconds that a command, Python import or filter may take, "none", or a placeholder for a
        /// number. The default is 30.
        timeout: RawTimeout,
        /// Removes colours and other terminal escapes from the command's output.
        strip_ansi: bool,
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

    #[derive(Clone)]
    struct ParamTable {
        /// The default is str.
        kind as "type": ParamType,
        /// The type of each item of a list.
        items: ItemType,
        /// The folder that a path must stay inside. The default is the entry's working folder.
        root: Spanned<String>,
        /// Makes one string of a list, with this between its items.
        join: String,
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
        ..options: Option<Box<OptionKeys>>,
    }

    /// The keys that `#[param]` has too.
    #[derive(Clone)]
    struct OptionKeys {
        /// The variable of wsp's own that gives the value when the caller does not.
        env: String,
        /// Keeps the value out of help, schemas, logs, progress and errors. With env, MCP clients are
        /// not offered the param.
        secret: bool,
        /// The params that may not be given with it.
        conflicts_with: OneOrMany<String>,
        /// The params that must be given with it.
        requires: OneOrMany<String>,
        /// On the command line, it may be given without its flag. The order is the file's.
        positional: bool,
        /// On the command line, the list takes the words left after the positional params.
        rest: bool,
        /// The letter or digit of its short flag.
        short: char,
        /// Its flag, without the dashes, where that is not made from its name.
        long: String,
        /// Its other flags, without the dashes.
        aliases: OneOrMany<String>,
        /// On the command line, the int is the number of times that its flag is given, as in -vv.
        count: bool,
        /// The command line reads it from stdin when it is absent or "-".
        stdin: bool,
        /// The character that splits one word, or its variable, into the list's items.
        delimiter: char,
        /// The word that its flag stands for when given alone.
        default_missing_value: String,
        /// What help calls its value, such as FILE.
        value_name: String,
        /// The heading that help lists it under.
        help_heading: String,
        /// Help and completion leave it out.
        hidden: bool,
        /// An MCP client over HTTP repeats it in the header Mcp-Param- and this name.
        header: String,
    }

    #[derive(Clone)]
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

    struct BlockTable {
        /// A bool param, or a step's result. The arguments are kept when it is true.
        when as "if": Spanned<String>,
        /// A bool param, or a step's result. The arguments are kept when it is false or absent.
        unless: Spanned<String>,
        /// A dict param, or a step's result. The arguments are repeated with each {key} and {value}.
        each: Spanned<String>,
        /// The arguments.
        args: Vec<RawArg>,
    }
}

keywords! {
    enum ResultMode {
        Json = "json", Text = "text", Lines = "lines", Exec = "exec", Template = "template", None = "none",
        Content = "content",
    }

    enum ParamType {
        Str = "str", Int = "int", Float = "float", Bool = "bool", List = "list", Dict = "dict",
        Path = "path",
    }

    enum ItemType {
        Str = "str", Int = "int", Float = "float", Path = "path",
    }
}

pub(crate) fn json_schema() -> Value {
    let mut schema = FileTable::schema();
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    schema["title"] = "wsp config".into();
    schema["required"] = json!(["handlers"]);
    let forms = [String::schema(), Vec::<RawArg>::schema(), BlockTable::schema()];
    schema["$defs"] = json!({ "arg": { "anyOf": forms } });
    schema
}
