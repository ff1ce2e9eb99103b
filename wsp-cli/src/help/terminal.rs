//! Help as text for a terminal.

use std::fmt::Write;

use console::{Term, measure_text_width, style};
use wsp_core::{Kind, MethodInfo};

use super::outline::{self, GROUPS, Outline, Row};
use crate::grammar::{BuiltinCommand, BuiltinFlag, COMMANDS, Program};
use crate::target::Entry;
use crate::{limits, text};

/// A label wider than this has its text on the next line.
const MAX_LABEL: usize = 28;

pub(super) fn listing(program: &Program, entries: &[Entry], only: Option<Kind>) -> String {
    let mut page = Page::new();
    let name = &program.name;
    page.title(name, &program.version, &program.description);
    page.usage(name, &["[OPTIONS]", "METHOD", "[--PARAM VALUE]..."]);
    for (kind, heading) in GROUPS.into_iter().filter(|(kind, _)| only.is_none_or(|k| k == *kind)) {
        let group = entries.iter().filter(|entry| entry.kind == kind);
        page.table(heading, group.map(|e| (0, e.name.into(), text::summary(e.description))));
    }
    if only.is_none() {
        let row = |c: &BuiltinCommand| (0, format!("{} {}", c.name, c.operand), c.about.into());
        page.table("Built in", COMMANDS.iter().map(row));
        page.flags(program, program.global_flags());
    }
    page.text.push('\n');
    let see = format!("See '{} help METHOD' for a method's params.", program.invocation);
    page.wrap(&text::literal(&see), "");
    page.text
}

pub(super) fn command(program: &Program, command: &BuiltinCommand) -> String {
    let mut page = Page::new();
    page.title(command.name, "(built in)", command.about);
    page.usage(&program.name, &[command.name, command.operand, "[OPTIONS]"]);
    page.flags(program, program.flags(Some(command)));
    page.text
}

pub(super) fn method(program: &Program, method: &MethodInfo) -> String {
    let outline = Outline::of(method);
    let mut page = Page::new();
    page.title(&method.name, &format!("({})", outline::kind_label(method)), &method.description);
    let usage = [&method.name].into_iter().chain(&outline.usage);
    page.usage(&program.invocation, &usage.map(String::as_str).collect::<Vec<_>>());
    page.table("Params", outline.params.into_iter().map(cells));
    page.table("Result", outline.result.into_iter().map(cells));
    let steps = method.steps.iter().zip(1..);
    page.table("Steps", steps.map(|(step, n)| (0, format!("{n}."), text::line(step))));
    page.text
}

/// A table row: its depth, its label, and text that is already safe to show.
type Cells = (usize, String, String);

fn cells(row: Row) -> Cells {
    let mut about = text::line(&row.description);
    if !row.facts.is_empty() {
        let _ = write!(about, " [{}]", text::literal(&row.facts.join("; ")));
    }
    (row.depth, row.label, about.trim_start().into())
}

struct Page {
    text: String,
    width: usize,
}

impl Page {
    fn new() -> Self {
        let columns = Term::stdout().size_checked().map_or(80, |(_, columns)| columns.into());
        Self { text: String::new(), width: columns.clamp(40, 100) }
    }

    fn title(&mut self, name: &str, note: &str, description: &str) {
        let _ = writeln!(self.text, "{} {}", style(text::literal(name)).bold(), text::line(note));
        for line in unwrapped(&text::lines(description.trim())).lines() {
            self.wrap(line, "");
        }
    }

    fn usage(&mut self, program: &str, parts: &[&str]) {
        let _ = write!(self.text, "\n{}", style("Usage:").bold());
        let mut column = "Usage:".len();
        for part in [program].iter().chain(parts).filter(|part| !part.is_empty()) {
            let part = text::literal(part);
            let width = measure_text_width(&part) + 1;
            if column + width > self.width {
                self.text += "\n        ";
                column = 8;
            }
            let _ = write!(self.text, " {part}");
            column += width;
        }
        self.text.push('\n');
    }

    fn flags<'a>(&mut self, program: &Program, flags: impl IntoIterator<Item = &'a BuiltinFlag>) {
        let row = |flag: &BuiltinFlag| {
            let (noun, values) = match flag.name {
                "limit" => ("names", limits::names()),
                name => ("choices", program.choices(name)),
            };
            let facts = (!values.is_empty()).then(|| format!("{noun}: {}", values.join(", ")));
            cells(Row {
                depth: 0,
                label: format!("--{} {}", flag.name, flag.value),
                description: flag.about.into(),
                facts: facts.into_iter().collect(),
            })
        };
        self.table("Options", flags.into_iter().map(row));
    }

    fn table(&mut self, heading: &str, rows: impl Iterator<Item = Cells>) {
        let indented = |(depth, label, about): Cells| {
            let label = "  ".repeat(depth + 1) + &text::literal(label.trim_end());
            (measure_text_width(&label), label, about)
        };
        let rows: Vec<_> = rows.map(indented).collect();
        if rows.is_empty() {
            return;
        }
        let widest = MAX_LABEL.min(self.width / 3 + 2);
        let fitting = rows.iter().map(|(width, ..)| *width).filter(|&width| width <= widest);
        let margin = " ".repeat(fitting.max().unwrap_or(4) + 2);
        let _ = writeln!(self.text, "\n{}", style(format!("{heading}:")).bold());
        for (width, label, about) in rows {
            let _ = write!(self.text, "{}", style(label).cyan());
            if about.is_empty() || width > widest {
                self.text.push('\n');
            }
            if !about.is_empty() {
                let start = self.text.len();
                self.wrap(&about, &margin);
                // The label already fills that much of the first line's margin.
                self.text.drain(start..start + if width > widest { 0 } else { width });
            }
        }
    }

    fn wrap(&mut self, line: &str, margin: &str) {
        let options = textwrap::Options::new(self.width)
            .initial_indent(margin)
            .subsequent_indent(margin)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        self.text += &textwrap::fill(line, options);
        self.text.push('\n');
    }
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
