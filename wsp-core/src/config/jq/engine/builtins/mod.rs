//! jq's built-in functions. Those that take a filter or give many values are in `library.jq`.

mod collections;
mod dates;
mod formats;
mod math;
pub(super) mod regex;
mod strings;

use std::io::Write;
use std::sync::LazyLock;

use jaq_core::load::parse::Def;

use super::expr::Expr;
use super::{Result, Stop, Value, json};

/// Takes the input and the arguments' values, and gives one value.
pub(super) type Native = fn(Value, &[Value]) -> Result;

/// Each function's name, number of arguments and code.
type Table = &'static [(&'static str, usize, Native)];

const GENERAL: Table = &[
    ("null", 0, |_, _| Ok(Value::Null)),
    ("true", 0, |_, _| Ok(true.into())),
    ("false", 0, |_, _| Ok(false.into())),
    ("not", 0, |input, _| Ok((!input.is_true()).into())),
    ("type", 0, |input, _| Ok(input.type_name().into())),
    ("error", 0, |input, _| Err(Stop::Error(input))),
    ("stderr", 0, |input, _| Ok(print(&input.to_text(), input))),
    ("debug", 0, |input, _| {
        Ok(print(&format!("[\"DEBUG:\",{}]\n", json::to_string(&input)), input))
    }),
];

static LIBRARY: LazyLock<Vec<Def>> = LazyLock::new(|| {
    jaq_core::load::parse(include_str!("library.jq"), |parser| parser.defs())
        .expect("the library is valid jq")
});

fn print(text: &str, input: Value) -> Value {
    // A closed stderr is no reason to fail the call.
    let _ = std::io::stderr().write_all(text.as_bytes());
    input
}

fn natives() -> impl Iterator<Item = &'static (&'static str, usize, Native)> {
    [
        GENERAL,
        collections::TABLE,
        strings::TABLE,
        formats::TABLE,
        regex::TABLE,
        math::TABLE,
        dates::TABLE,
    ]
    .into_iter()
    .flatten()
}

/// A call of a function that is written in Rust. Gives the arguments back if there is none.
pub(super) fn primitive(name: &str, args: Vec<Expr>) -> std::result::Result<Expr, Vec<Expr>> {
    let only = |mut args: Vec<Expr>| Box::new(args.remove(0));
    Ok(match (name, args.len()) {
        ("empty", 0) => Expr::Empty,
        ("path", 1) => Expr::Path(only(args)),
        ("getpath", 1) => Expr::GetPath(only(args)),
        ("while" | "until", 2) => {
            Expr::Loop { operands: args.try_into()?, is_until: name == "until" }
        }
        ("_range", 2) => Expr::Range(args.try_into()?),
        ("_window", 3) => Expr::Window(args.try_into()?),
        signature => match natives().find(|(name, arity, _)| (*name, *arity) == signature) {
            Some((.., native)) => Expr::Native(*native, args),
            None => return Err(args),
        },
    })
}

pub(super) fn definition(name: &str, arity: usize) -> Option<&'static Def> {
    LIBRARY.iter().find(|definition| definition.name == name && definition.args.len() == arity)
}

/// The names to suggest for a misspelt one.
pub(super) fn names<'a>() -> impl Iterator<Item = &'a str> {
    let names =
        natives().map(|(name, ..)| *name).chain(LIBRARY.iter().map(|definition| definition.name));
    names
        .chain(["empty", "path", "getpath", "while", "until"])
        .filter(|name| !name.starts_with('_'))
}
