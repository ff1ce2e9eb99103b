//! Help as a Markdown reference.

use std::fmt::Write;

use wsp_core::MethodInfo;

use super::authored;
use super::outline::{self, GROUPS, Outline, Row};
use crate::program::Program;
use crate::text;

/// How descriptions are read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Descriptions {
    /// The tool's author wrote them, in Markdown.
    Markdown,
    /// They come from another server, which must not put links or markup on the page.
    Text,
}

pub(super) fn reference(
    program: &Program,
    methods: &[MethodInfo],
    descriptions: Descriptions,
) -> String {
    let mut page = format!("# {} {}\n", prose(&program.name), prose(&program.version));
    paragraphs(&mut page, &program.description);
    for (kind, heading) in GROUPS {
        let mut group = methods.iter().filter(|method| method.kind == kind).peekable();
        if group.peek().is_some() {
            let _ = writeln!(page, "\n## {heading}");
        }
        group.for_each(|method| section(&mut page, program, method, descriptions));
    }
    page
}

fn section(page: &mut String, program: &Program, method: &MethodInfo, descriptions: Descriptions) {
    let outline = Outline::of(method);
    let _ = writeln!(page, "\n### {}", code(&method.name));
    if descriptions == Descriptions::Text {
        paragraphs(page, &method.description);
    } else if !method.description.trim().is_empty() {
        let _ = writeln!(page, "\n{}", authored::contained(&method.description).join("\n"));
    }
    let usage = [vec![program.name.clone(), method.name.clone()], outline.usage].concat();
    let _ = writeln!(page, "\nUsage: {} ({})", code(&usage.join(" ")), outline::kind_label(method));
    list(page, "Params", &outline.params, descriptions);
    list(page, "Result", &outline.result, descriptions);
    if !method.steps.is_empty() {
        *page += "\nSteps:\n\n";
    }
    for (step, number) in method.steps.iter().zip(1..) {
        let _ = writeln!(page, "{number}. {}", code(step));
    }
}

fn list(page: &mut String, heading: &str, rows: &[Row], descriptions: Descriptions) {
    if !rows.is_empty() {
        let _ = writeln!(page, "\n{heading}:\n");
    }
    for row in rows {
        let _ = write!(page, "{}- {}", "  ".repeat(row.depth), code(&row.label));
        if !row.facts.is_empty() {
            let _ = write!(page, " ({})", escape(&text::literal(&row.facts.join("; "))));
        }
        let lines = match descriptions {
            Descriptions::Markdown => authored::contained(&row.description),
            Descriptions::Text => vec![prose(&row.description)],
        };
        if let Some(first) = lines.first().filter(|first| !first.is_empty()) {
            let line_break = format!("\n{}", "  ".repeat(row.depth + 1));
            let is_inline = descriptions == Descriptions::Text || authored::is_prose(first);
            let start = if is_inline { " " } else { &line_break };
            let _ = write!(page, ":{start}{}", lines.join(&line_break));
        }
        page.push('\n');
    }
}

fn paragraphs(page: &mut String, description: &str) {
    for paragraph in text::lines(description).split("\n\n").map(prose) {
        if !paragraph.is_empty() {
            let _ = writeln!(page, "\n{paragraph}");
        }
    }
}

/// Text on one line that renders as itself, even at the start of a block.
fn prose(text: &str) -> String {
    let mut escaped = escape(&text::line(text));
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    let markers: &[char] = if digits == 0 { &['-', '+', '='] } else { &['.', ')'] };
    let rest = &escaped[digits..];
    if rest.starts_with(markers) && (digits == 0 || rest.len() == 1 || rest[1..].starts_with(' ')) {
        escaped.insert(digits, '\\');
    }
    escaped
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if "\\`*_[]<>|&~#${}".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// A code span, fenced with more backticks than the text has in a row.
fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", text::literal(text))
}
