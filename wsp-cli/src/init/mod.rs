//! `wsp init`: a first draft of a config, from a program's help.

/// A regex that is compiled when it is first used.
macro_rules! regex {
    ($pattern:literal) => {{
        static REGEX: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new($pattern).expect("a valid regex"));
        &*REGEX
    }};
}

mod ask;
mod entry;
mod flag;
mod kind;
mod layout;
mod page;
mod toml;
mod usage;
mod words;

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wsp_core::{Cancel, Config, Error, Method, Registry, Server, code};

use self::ask::{Help, Program};
use self::page::{Page, Subcommand};
use self::toml::comment;

/// How many levels of subcommands are followed, below the command that the user named.
const DEEPEST: usize = 3;
const MOST_SUBCOMMANDS: usize = 200;
/// After this long, no further subcommand is asked.
const TIME_ALLOWED: Duration = Duration::from_secs(60);

const PREFACE: &str = "\
# Before you serve it, delete the entries and params that callers should not have: a flag may
# write any file or run another program. Check each line marked \"Guess\", and add
# `read_only = true` to the entries that change nothing.
";

/// The `init` command of the `wsp` program.
pub fn init_command() -> Method {
    let schema = || {
        let program = json!({
            "type": "string",
            "description": "The program. Quote a command of several words: 'python3 tool.py'.",
            "x-wsp": { "position": 0 },
        });
        let subcommand = json!({
            "type": "array",
            "items": { "type": "string" },
            "default": [],
            "description": "Draft only this subcommand, and those below it.",
            "x-wsp": { "position": 1 },
        });
        let properties = json!({ "program": program, "subcommand": subcommand });
        json!({ "type": "object", "properties": properties, "required": ["program"] })
    };
    Method::new("init", |params, context| {
        let words = params["subcommand"].as_array().into_iter().flatten();
        let path: Vec<_> = words.filter_map(Value::as_str).map(String::from).collect();
        draft(params["program"].as_str().unwrap_or_default(), &path, context.cancel_token())
    })
    .with_description("Print a first draft of a config, from a program's --help.")
    .with_input_schema(schema)
}

/// The text of a config for `program`, or for the subcommand of it that `path` leads to.
fn draft(program: &str, path: &[String], cancel: &Cancel) -> Result<String, Error> {
    let program = Program::new(argv(program)?, cancel);
    let (path, help) = find(&program, path)?;
    let name = group_name(&program.argv);
    let text = comment(&format!("A draft by `wsp init`, from `{}`.", help.source))
        + PREFACE
        + &format!("\n[server]\nname = {}\n", toml::string(&name));
    let (deadline, deepest) = (Instant::now() + TIME_ALLOWED, path.len() + DEEPEST);
    let mut draft = Draft { program, name, text, subcommands: 0, deepest, deadline };
    draft.add(&path, &help)?;
    if !draft.text.contains("\n[handlers.") {
        draft.text += "\n[handlers]\n";
    }
    let loaded = Config::from_toml("the draft", &draft.text);
    match loaded.and_then(|config| Registry::new().with_config(config)) {
        Ok(_) => Ok(draft.text),
        Err(mistakes) => Err(Error::failed("invalid-config", mistakes.to_string())),
    }
}

/// The program, which may be quoted with its first arguments, as in `'python -m pip'`.
fn argv(program: &str) -> Result<Vec<String>, Error> {
    let words = if Path::new(program).is_file() { None } else { crate::sys::split_words(program) };
    let mut argv = words.unwrap_or_else(|| vec![program.into()]);
    let Some(first) = argv.first_mut() else {
        return Err(Error::new(code::INVALID_REQUEST, "Name a program, as in 'wsp init grep'"));
    };
    // A client starts a server in a folder of its own choice.
    if Path::new(first).components().count() > 1
        && let Ok(absolute) = std::path::absolute(&first)
    {
        *first = absolute.display().to_string();
    }
    Ok(argv)
}

/// The first part of each entry's name.
fn group_name(argv: &[String]) -> String {
    let word = argv.iter().rfind(|word| !word.starts_with('-')).unwrap_or(&argv[0]);
    let file = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
    let stem = regex!(r"\.(py|sh|js|rb|pl|exe)$").replace(&file, "");
    let name = regex!(r"[^\w-]+").replace_all(&stem, "_");
    let name = name.trim_matches(['_', '-']);
    let is_taken = Server::is_reserved(name)
        || crate::builtin::is_reserved(name)
        || matches!(name, "" | "backend" | "environment");
    if is_taken { format!("run_{name}").trim_end_matches('_').into() } else { name.into() }
}

/// Follows the user's words, each only once the help has shown that it is a subcommand. Anything
/// else could be an operand, and not every `rm FILE --help` spares the file.
fn find(program: &Program, words: &[String]) -> Result<(Vec<String>, Help), Error> {
    let mut path = Vec::new();
    let mut help = program.help(&path, program.usual_request())?;
    for word in words {
        let is_named = |one: &&Subcommand| one.name == *word || one.aliases.contains(word);
        let mut known = help.page.subcommands.clone();
        if path.is_empty() && !known.iter().any(|one| is_named(&one)) {
            known.extend(program.all_subcommands()?);
        }
        let Some(subcommand) = known.iter().find(is_named) else {
            return Err(not_a_subcommand(word, &help, &known));
        };
        path.push(subcommand.name.clone());
        let request = program.safe_request(&help).unwrap_or(program.usual_request());
        help = match &subcommand.usage {
            Some(page) => Help { page: page.clone(), ..help },
            None => program.help(&path, request)?,
        };
        describe(&mut help.page, subcommand);
    }
    Ok((path, help))
}

fn not_a_subcommand(word: &str, help: &Help, known: &[Subcommand]) -> Error {
    let message = format!(
        "'{word}' is not a subcommand that '{}' lists, so it was not run. If it belongs to the \
         command, quote it with the program, as in: wsp init 'python3 tool.py'",
        help.source
    );
    let error = Error::failed("unknown-subcommand", message);
    match wsp_core::nearest_name(word, known.iter().map(|one| one.name.as_str())) {
        Some(near) => error.with_field("suggestion", near),
        None => error,
    }
}

/// The line in the parent's list is a better summary than a page's first paragraph.
fn describe(page: &mut Page, subcommand: &Subcommand) {
    let is_cut = subcommand.description.ends_with("...") && !page.description.is_empty();
    if !subcommand.description.is_empty() && !is_cut {
        page.description.clone_from(&subcommand.description);
    }
}

struct Draft {
    program: Program,
    name: String,
    text: String,
    /// How many have been added.
    subcommands: usize,
    /// The longest path to follow.
    deepest: usize,
    deadline: Instant,
}

impl Draft {
    /// Adds the command at `path`, and its subcommands.
    fn add(&mut self, path: &[String], help: &Help) -> Result<(), Error> {
        let page = &help.page;
        if page.subcommands.is_empty() || !page.forms.is_empty() {
            self.add_entry(path, page);
        } else if page.flags.iter().any(|flag| !matches!(flag.name(), "--help" | "--version")) {
            let command = self.argv(path).join(" ");
            self.note(&format!("Left out: the flags that `{command}` takes before a subcommand."));
        }
        let request = self.program.safe_request(help);
        let mut beyond_limits = Vec::new();
        for subcommand in page.subcommands.iter().filter(|one| one.name != "help") {
            let path = [path, std::slice::from_ref(&subcommand.name)].concat();
            let command = self.argv(&path).join(" ");
            let is_late = Instant::now() > self.deadline;
            if path.len() > self.deepest || self.subcommands == MOST_SUBCOMMANDS || is_late {
                beyond_limits.push(subcommand.name.as_str());
                continue;
            }
            self.subcommands += 1;
            let answer = match (&subcommand.usage, request) {
                (Some(page), _) => {
                    self.add_entry(&path, page);
                    continue;
                }
                (None, Some(request)) => self.program.help(&path, request),
                (None, None) => Err(Error::failed("no-help", "asking for its help might run it")),
            };
            let why = match answer {
                Ok(own) if own.text == help.text => "it has no help of its own".into(),
                Ok(mut own) => {
                    describe(&mut own.page, subcommand);
                    self.add(&path, &own)?;
                    continue;
                }
                Err(error) if error == Error::cancelled() => return Err(error),
                Err(error) => error.message().to_owned(),
            };
            self.note(&format!("Left out: the params of `{command}`, since {why}."));
            let description = subcommand.description.clone();
            self.add_entry(&path, &Page { description, ..Page::default() });
        }
        if !beyond_limits.is_empty() {
            let (command, names) = (self.argv(path).join(" "), beyond_limits.join(", "));
            self.note(&format!(
                "Left out, at the limits of one draft: {names}. Use `wsp init {command} SUBCOMMAND`."
            ));
        }
        Ok(())
    }

    fn add_entry(&mut self, path: &[String], page: &Page) {
        let mut name = [std::slice::from_ref(&self.name), path].concat().join("/");
        // Under the name of its group, it would take its subcommands' names for operands.
        if !page.subcommands.is_empty() && page.forms.iter().any(|form| !form.operands.is_empty()) {
            let is_taken = page.subcommands.iter().any(|one| one.name == "main");
            name += if is_taken { "/_main" } else { "/main" };
        }
        self.text += &format!("\n{}", entry::write(&name, &self.argv(path), page));
    }

    fn note(&mut self, text: &str) {
        self.text += &format!("\n{}", comment(text));
    }

    fn argv(&self, path: &[String]) -> Vec<String> {
        [&self.program.argv, path].concat()
    }
}
