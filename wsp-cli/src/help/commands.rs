//! Methods and built-in commands as the clap commands that help and man pages are made from.

use std::fmt::Write;

use clap::{Arg, ArgAction, Command};
use unicode_width::UnicodeWidthStr;
use wsp_core::MethodInfo;

use super::outline::{self, Outline, Row};
use crate::builtin::Builtin;
use crate::flags::{self, Flag, Form};
use crate::line::{Line, Owner, Part};
use crate::terminal::HEADING;
use crate::{limits, text};

pub(super) const GLOBAL: &str = "Global options";
/// The options that only the program's own page lists.
const SELDOM_USED: [&str; 7] =
    ["params-json", "raw", "config", "adapter", "tool", "limit", "version"];

/// The program, with its options.
pub(super) fn program(line: &Line) -> Command {
    let program = line.program;
    let about = [program.description.trim(), program.instructions.trim()].join("\n\n");
    let usage = format!("{} [OPTIONS] <COMMAND>", program.name);
    page(&program.name, &about, &usage).args(options(line, Part::Options, &[]))
}

pub(super) fn builtin(line: &Line, command: &Builtin) -> Command {
    let usage = format!("{} {} [OPTIONS] {}", line.program.name, command.name, command.operand);
    page(command.name, command.about, usage.trim_end()).args(options(
        line,
        Part::Builtin(command),
        &[],
    ))
}

/// `typed` is the method's name as a person writes it.
pub(super) fn method(line: &Line, method: &MethodInfo, typed: &str) -> Command {
    let (outline, flags) = (Outline::of(method), flags::of(&method.input_schema));
    let is_default = line.program.default_method.as_ref() == Some(&method.name);
    let mut usage = vec![line.invocation()];
    usage.extend((!is_default).then(|| typed.into()).into_iter().chain(outline.usage));
    let about = Some(method.description.as_str()).filter(|text| !text.is_empty());
    let about = about.or(method.title.as_deref()).unwrap_or_default();

    let mut options = options(line, Part::Method(&flags), &flags);
    options.retain(|arg| is_default || !SELDOM_USED.contains(&arg.get_id().as_str()));
    let steps =
        method.steps.iter().zip(1..).map(|(step, n)| format!("\n  {n}. {}", text::line(step)));
    let mut after = String::new();
    for (heading, body) in [
        ("Result", indented(&outline.result, 1)),
        ("Steps", steps.collect()),
        (
            "Aliases",
            text::literal(&method.aliases.iter().fold(String::new(), |all, a| all + " " + a)),
        ),
        ("Kind", format!(" {}", outline::kind_label(method))),
    ] {
        if !body.is_empty() {
            let _ = write!(after, "{HEADING}{heading}:{HEADING:#}{}\n\n", verbatim(&body));
        }
    }
    let page = page(typed, about, &usage.join(" ")).args(positionals(&flags)).args(options);
    page.after_help(after.trim_end().to_owned())
}

fn page(name: &str, description: &str, usage: &str) -> Command {
    let about = verbatim(&unwrapped(&text::lines(description.trim())));
    let command = Command::new(text::literal(name)).override_usage(text::literal(usage));
    let command = command.disable_help_flag(true).disable_help_subcommand(true);
    if about.is_empty() { command } else { command.about(about) }
}

fn positionals(flags: &[Flag]) -> Vec<Arg> {
    let mut words = flags::positionals(flags);
    words.extend(flags::rest(flags).filter(|rest| rest.options.rest));
    let mut is_required = true;
    let arg = |(at, flag): (usize, &&Flag)| {
        // Clap allows no required word after an optional one, and few lists before the last.
        is_required &= flag.is_needed();
        let name = if flag.is_positional() { flag.value_name() } else { outline::value_name(flag) };
        let arg = Arg::new(format!("#{at}")).value_name(text::literal(&name)).help(about(flag));
        let arg = arg.required(is_required).hide(flag.options.hidden);
        if flag.is_repeated() && at + 1 == words.len() { arg.num_args(1..) } else { arg }
    };
    words.iter().enumerate().map(arg).collect()
}

/// The flags of `part`, each with the spellings that are left to it. `flags` are a method's.
fn options(line: &Line, part: Part, flags: &[Flag]) -> Vec<Arg> {
    let is_first = matches!(part, Part::Options);
    let shown = |arg: Arg| {
        let find = |owner: Owner, flags| -> Option<&Flag> {
            <[Flag]>::iter(flags).find(|flag| *arg.get_id() == owner.id(flag))
        };
        let is_own = matches!(part, Part::Builtin(command)
            if (command.flags)().iter().any(|own| own.get_id() == arg.get_id()));
        let global = (!is_first && !is_own).then_some(GLOBAL);
        match (find(Owner::Method, flags), find(Owner::Tool, line.own.flags)) {
            (Some(flag), _) if flag.is_positional() || flag.options.rest => None,
            (Some(flag), _) => Some(param(&arg, flag, None)),
            (_, Some(flag)) => Some(param(&arg, flag, global)),
            _ if arg.get_id() == "limit" => {
                let help = format!("{} [names: {}]", arg.get_help()?, limits::names().join(", "));
                Some(arg.help(help).help_heading(global))
            }
            _ => Some(arg.help_heading(global)),
        }
    };
    line.syntax(part).args.into_iter().filter(|arg| !arg.is_hide_set()).filter_map(shown).collect()
}

/// `parsed` is how clap reads `flag`.
fn param(parsed: &Arg, flag: &Flag, heading: Option<&str>) -> Arg {
    let arg = Arg::new(parsed.get_id()).long(text::literal(&outline::long_name(flag)));
    let arg = arg.short(parsed.get_short().filter(|&short| !text::is_unprintable(short)));
    let heading = flag.options.help_heading.as_deref().or(heading).map(text::literal);
    let arg = match heading {
        Some(heading) => arg.help(about(flag)).help_heading(heading),
        None => arg.help(about(flag)),
    };
    let value = text::literal(&outline::value_name(flag));
    match flag.form {
        Form::Switch => arg.action(ArgAction::SetTrue),
        Form::Count => arg.action(ArgAction::Count),
        Form::Words { .. } => arg.value_names(value.split(' ').map(String::from)),
        Form::Rest(_) => arg.value_name(value).num_args(1..),
        _ if flag.takes_many_words() => {
            arg.value_name(value.trim_end_matches('.').to_owned()).num_args(1..)
        }
        _ if parsed.is_require_equals_set() => {
            arg.value_name(value).num_args(0..=1).require_equals(true)
        }
        _ => arg.value_name(value),
    }
}

fn about(flag: &Flag) -> String {
    let mut rows = outline::rows(flag);
    if flag.is_positional() {
        // Its brackets say so.
        rows[0].facts.retain(|fact| fact != "required");
    }
    verbatim((rows[0].about() + &indented(&rows[1..], 0)).trim_start())
}

/// Each row on a new line.
fn indented(rows: &[Row], margin: usize) -> String {
    let label = |row: &Row| "  ".repeat(margin + row.depth) + &text::literal(&row.label);
    let column = rows.iter().map(|row| label(row).width()).filter(|&width| width <= 28).max();
    let line = |row| {
        let padding = column.unwrap_or(0).saturating_sub(label(row).width());
        format!("\n{}{:padding$}  {}", label(row), "", row.about()).trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// Clap takes `{n}` for a line break, unless a style lies within it.
pub(super) fn verbatim(text: &str) -> String {
    text.replace("{n}", "{\x1b[mn}")
}

/// Joins the lines of each paragraph, which a doc comment breaks at its own width. List items and
/// indented or fenced examples keep their lines.
fn unwrapped(description: &str) -> String {
    let mut joined = String::new();
    let (mut is_open, mut is_fenced) = (false, false);
    for line in description.lines() {
        let is_fence = line.starts_with("```");
        is_fenced ^= is_fence;
        let is_prose = !(is_fence || is_fenced || line.is_empty() || line.starts_with([' ', '\t']));
        let is_item = line.split_once(' ').is_some_and(|(marker, _)| {
            matches!(marker, "-" | "*" | "|") || marker.trim_end_matches('.').parse::<u8>().is_ok()
        });
        if !joined.is_empty() {
            joined.push(if is_open && is_prose && !is_item { ' ' } else { '\n' });
        }
        joined += line;
        is_open = is_prose;
    }
    joined
}
