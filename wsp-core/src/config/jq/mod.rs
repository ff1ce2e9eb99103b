//! jq filters, compiled by jaq when first needed.

mod run;
mod value;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use jaq_core::Compiler;
use jaq_core::compile::Undefined;
use jaq_core::load::lex::{Lexer, StrPart, Tok, Token};
use jaq_core::load::{self, Arena, File, Loader};
use jaq_json::Val;

use self::run::{Bounds, Compiled, DEFINITIONS, Stop, natives};
use crate::error::{Error, clip};
use crate::method::context::Context;
use crate::task::cancel::Cancel;
use crate::util::suggest::nearest;

/// A generator may yield one value for each this many bytes of the limit on output.
const BYTES_PER_VALUE: usize = 16;
const TAKE_A_REGEX: [&str; 7] = ["test", "match", "capture", "scan", "splits", "sub", "gsub"];

pub(super) struct Filter {
    code: String,
    /// The outer variables that it mentions, each with its `$`.
    variables: Vec<String>,
    compiled: OnceLock<Box<Result<Compiled, Vec<Diagnostic>>>>,
}

/// A mistake in a filter's code.
pub(super) struct Diagnostic {
    /// Where in the code it is.
    pub(super) range: Range<usize>,
    pub(super) message: String,
    pub(super) help: Option<String>,
}

impl Filter {
    pub(super) fn new(code: String) -> Self {
        Self { code, variables: Vec::new(), compiled: OnceLock::new() }
    }

    /// The outer variables that it reads, each without its `$`.
    pub(super) fn variables(&self) -> impl Iterator<Item = &str> {
        self.words_after("$")
    }

    /// The keys of `$params` that it reads, and where in the code each is.
    pub(super) fn params(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        self.words_after("$params.").map(|name| (name, load::span(&self.code, name)))
    }

    /// The word after each `prefix`, found without the cost of parsing.
    fn words_after<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        let words = self.code.split(prefix).skip(1).map(|rest| {
            &rest[..rest
                .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .unwrap_or(rest.len())]
        });
        words.filter(|word| !word.is_empty())
    }

    fn diagnostic(&self, part: &str, message: String, help: Option<String>) -> Diagnostic {
        Diagnostic { range: load::span(&self.code, part), message, help }
    }

    /// Declares those of the variables it mentions that exist.
    pub(super) fn bind(&mut self, exists: impl Fn(&str) -> bool) {
        let names = self.words_after("$").filter(|name| exists(name));
        let mut variables: Vec<_> = names.map(|name| format!("${name}")).collect();
        variables.sort();
        variables.dedup();
        self.variables = variables;
    }

    pub(super) fn diagnostics(&self) -> &[Diagnostic] {
        self.compiled().as_ref().err().map_or(&[], Vec::as_slice)
    }

    fn compiled(&self) -> &Result<Compiled, Vec<Diagnostic>> {
        self.compiled.get_or_init(|| {
            let mut mistakes = Vec::new();
            let compiled = self.compile(&mut mistakes);
            self.check_regexes(&Lexer::new(&self.code).lex().unwrap_or_default(), &mut mistakes);
            Box::new(compiled.filter(|_| mistakes.is_empty()).ok_or(mistakes))
        })
    }

    fn compile(&self, mistakes: &mut Vec<Diagnostic>) -> Option<Compiled> {
        let arena = Arena::default();
        let loader = Loader::new(DEFINITIONS.iter().cloned());
        let modules = loader.load(&arena, File { code: &*self.code, path: () }).map_err(|errors| {
            errors.into_iter().for_each(|(_, error)| self.report_syntax(error, mistakes));
        });
        let compiler = Compiler::default().with_funs(natives());
        let compiler = compiler.with_global_vars(self.variables.iter().map(String::as_str));
        let compiled = compiler.compile(modules.ok()?).map_err(|errors| {
            for (name, what) in errors.into_iter().flat_map(|(_, errors)| errors) {
                self.report_undefined(name, &what, mistakes);
            }
        });
        compiled.ok()
    }

    fn report_syntax(&self, error: load::Error<&str>, mistakes: &mut Vec<Diagnostic>) {
        // Later errors tend to follow from the first.
        let first = match &error {
            load::Error::Io(errors) => errors.first().map(|(path, _)| ("no import", *path)),
            load::Error::Lex(errors) => {
                errors.first().map(|(wanted, rest)| (wanted.as_str(), &rest[..0]))
            }
            load::Error::Parse(errors) => errors.first().map(|(wanted, at)| (wanted.as_str(), *at)),
        };
        let (wanted, found) = first.unwrap_or(("term", &self.code));
        mistakes.push(self.diagnostic(
            found,
            format!("syntax error in a filter: expected {wanted}"),
            None,
        ));
    }

    fn report_undefined(&self, name: &str, what: &Undefined, mistakes: &mut Vec<Diagnostic>) {
        let meant = |near| format!("did you mean '{near}'?");
        mistakes.push(match what {
            Undefined::Filter(arity) => {
                let defined = DEFINITIONS.iter().map(|definition| definition.name);
                let known = defined.chain(natives().map(|(name, ..)| name));
                let known = known.filter(|known| *known != name && !known.starts_with('_'));
                let message = format!("jq has no function '{name}' with {arity} argument(s)");
                self.diagnostic(name, message, nearest(name, known).map(meant))
            }
            _ => {
                let general = "a filter has $params, and $name for each earlier step with 'as'";
                let help = nearest(name, ["$params"]).map_or(general.into(), meant);
                let message = format!("undefined {} '{name}' in a filter", what.as_str());
                self.diagnostic(name, message, Some(help))
            }
        });
    }

    /// jaq compiles a regex only when it reaches it, so try each literal one now.
    fn check_regexes(&self, tokens: &[Token<&str>], mistakes: &mut Vec<Diagnostic>) {
        for (index, Token(_, token)) in tokens.iter().enumerate() {
            let Tok::Block(inside) = token else { continue };
            self.check_regexes(inside, mistakes);
            if index > 0
                && TAKE_A_REGEX.contains(&tokens[index - 1].0)
                && let [Token(written, Tok::Str(parts)), Token(";" | ")", _), ..] = &inside[..]
                && let Some(why) = literal(parts).and_then(regex_fault)
            {
                mistakes.push(self.diagnostic(written, why, None));
            }
        }
    }

    /// Takes and gives JSON text. `variable` gives a variable, named without its `$`.
    pub(super) fn apply<'a>(
        &self,
        input: &str,
        variable: impl Fn(&str) -> Cow<'a, str>,
        time: Option<Duration>,
        context: &Context,
    ) -> Result<String, Error> {
        let compiled = self
            .compiled()
            .as_ref()
            .map_err(|mistakes| failed(format!("does not compile: {}", mistakes[0].message)))?;
        let variables = self.variables.iter().map(|name| value::from_json(&variable(&name[1..])));
        let input = value::from_json(input)?;
        let (nesting, values) =
            (context.limits().nesting, context.limits().output_bytes / BYTES_PER_VALUE);
        let bounds = Bounds { values, time, cancel: &context.cancel };
        let outputs = run::run(compiled, input, variables.collect::<Result<_, _>>()?, &bounds)
            .map_err(|why| stopped(why, &bounds))?
            .map_err(|thrown| {
                own_error(&thrown, nesting)
                    .unwrap_or_else(|| failed(format!("failed: {}", describe(&thrown))))
            })?;
        match &outputs[..] {
            [] => Err(failed("gave no value; end it with `// null` to allow that")),
            [value] => value::to_json(value, nesting)
                .map_err(|what| failed(format!("gave {what}, which JSON cannot hold"))),
            _ => Err(failed("gave more than one value; wrap it in [ ] to get a list")),
        }
    }
}

fn failed(why: impl std::fmt::Display) -> Error {
    Error::failed("transform-failed", format!("the transform {why}"))
}

fn stopped(why: Stop, bounds: &Bounds<'_>) -> Error {
    match why {
        Stop::Cancelled => Error::cancelled(),
        Stop::TooDeep => failed("recursed too deeply, and may have no end"),
        Stop::Endless => failed(format_args!(
            "seems endless: one generator gave more than {} values, which is all that the limit \
             'output-bytes' allows",
            bounds.values
        )),
        Stop::TimedOut(limit) => {
            failed(format_args!("ran past its timeout of {} s", limit.as_secs_f64()))
                .with_field("reason", "timeout")
        }
    }
}

/// The error that `error({code, message, data})` asks for.
fn own_error(thrown: &Val, nesting: usize) -> Option<Error> {
    let Val::Obj(_) = thrown else { return None };
    crate::schema::from_json(&value::to_json(thrown, nesting).ok()?).ok()
}

fn describe(thrown: &Val) -> String {
    let why = match thrown {
        Val::TStr(text) => String::from_utf8_lossy(text).into_owned(),
        other => other.to_string(),
    };
    // jaq quotes whole values, with the reason after them.
    let (head, tail) = (clip(&why), why.ceil_char_boundary(why.len().saturating_sub(100)));
    if tail > head.len() { format!("{head} … {}", &why[tail..]) } else { why }
}

/// A jq string's text, unless it has an interpolation.
fn literal<T>(parts: &[StrPart<&str, T>]) -> Option<String> {
    let parts = parts.iter().map(|part| match part {
        StrPart::Str(text) => Some((*text).to_owned()),
        StrPart::Char(character) => Some(character.to_string()),
        StrPart::Term(_) => None,
    });
    parts.collect()
}

fn regex_fault(regex: String) -> Option<String> {
    // The flag `x` changes what is valid.
    const CODE: &str = r#". as $regex | "" | try test($regex; "x") catch ("" | test($regex))"#;
    static PROBE: LazyLock<Option<Compiled>> =
        LazyLock::new(|| Filter::new(CODE.into()).compile(&mut Vec::new()));
    let bounds = Bounds { values: usize::MAX, time: None, cancel: &Cancel::new() };
    run::run(PROBE.as_ref()?, regex.into(), Vec::new(), &bounds).ok()?.err().as_ref().map(describe)
}
