//! Help as text for a terminal, laid out by clap.

use std::fmt::Write;
use std::io;

use clap::Command;
use clap::builder::Styles;
use wsp_core::{Kind, MethodInfo};

use super::commands::{self, verbatim};
use super::outline::GROUPS;
use crate::builtin::{self, Builtin};
use crate::line::Line;
use crate::target::Entry;
use crate::terminal::{self, HEADING, LITERAL, VALUE};
use crate::{names, text};

const STYLES: Styles = Styles::plain().header(HEADING).literal(LITERAL).placeholder(VALUE);

/// The program's own page. `default` is the method that it calls when the line names none.
pub(super) fn overview(line: &Line, entries: &[Entry], default: Option<&MethodInfo>) -> String {
    let mut page = Page::new();
    page.prose(&text::literal(&format!("{} {}", line.program.name, line.program.version)));
    page.text.pop();
    let command = match default {
        Some(method) => commands::method(line, method, &method.name),
        None => commands::program(line),
    };
    page.head(&command);
    // The options come before the lists of commands, or else after them.
    let mut command = Some(command);
    if let Some(command) = command.take_if(|_| default.is_some()) {
        page.body(command);
    }
    let is_listed = |entry: &Entry| default.is_none_or(|method| method.name != entry.name);
    page.methods(entries, "", &is_listed);
    let own = line.program.commands.iter().filter(|_| line.options.origin.is_none());
    let own = own.map(Entry::of).map(|entry| (entry.name.into(), summary(&entry)));
    let builtins = builtin::ALL.iter().map(|command| (command.name.into(), command.about.into()));
    page.list("Built in", &mut own.chain(builtins));
    if let Some(command) = command {
        page.body(command);
    }
    page.see(line, "")
}

/// The methods in `group`, or those of one `kind`.
pub(super) fn listing(line: &Line, entries: &[Entry], group: &str, kind: Option<Kind>) -> String {
    let mut page = Page::new();
    let typed = if group.is_empty() { "".into() } else { names::as_typed(entries, group) + " " };
    page.usage(&text::literal(&format!("{} {typed}<COMMAND>", line.invocation())));
    page.methods(entries, group, &|entry| kind.is_none_or(|kind| kind == entry.kind));
    page.see(line, &typed)
}

pub(super) fn builtin(line: &Line, command: &Builtin) -> String {
    let (mut page, command) = (Page::new(), commands::builtin(line, command));
    page.head(&command);
    page.body(command);
    page.finish()
}

pub(super) fn method(line: &Line, entries: &[Entry], method: &MethodInfo) -> String {
    let mut page = Page::new();
    let command = commands::method(line, method, &names::as_typed(entries, &method.name));
    page.head(&command);
    page.body(command);
    // A group may have the method's name.
    page.methods(entries, &method.name, &|_| true);
    page.finish()
}

fn summary(entry: &Entry) -> String {
    let summary = text::summary(entry.description);
    match entry.aliases {
        [] => summary,
        aliases => format!("{summary} [alias: {}]", text::literal(&aliases.join(", "))),
    }
}

/// Blocks of text, each followed by an empty line.
struct Page {
    text: String,
    width: usize,
    has_colour: bool,
}

impl Page {
    fn new() -> Self {
        let columns =
            terminal_size::terminal_size_of(io::stdout()).map_or(80, |(width, _)| width.0);
        let has_colour = terminal::has_colour(&io::stdout());
        Self { text: String::new(), width: columns.clamp(40, 100).into(), has_colour }
    }

    fn render(&mut self, command: Command, template: String) {
        let styles = if self.has_colour { STYLES } else { Styles::plain() };
        let command = command.disable_help_flag(true).disable_help_subcommand(true).styles(styles);
        let block = command.term_width(self.width).help_template(template).render_help();
        let _ = match self.has_colour {
            true => writeln!(self.text, "{}", block.ansi()),
            false => writeln!(self.text, "{block}"),
        };
    }

    fn prose(&mut self, text: &str) {
        self.render(Command::new("").about(verbatim(text)), "{about}".into());
    }

    fn head(&mut self, command: &Command) {
        match command.get_about() {
            Some(about) => self.prose(&about.to_string()),
            None if !self.text.is_empty() => self.text.push('\n'),
            None => {}
        }
        self.usage(&command.get_overridden_usage().map(ToString::to_string).unwrap_or_default());
    }

    fn usage(&mut self, usage: &str) {
        self.prose(&format!("{HEADING}Usage:{HEADING:#} {usage}"));
    }

    fn body(&mut self, command: Command) {
        self.render(command, "{all-args}{after-help}".into());
    }

    /// The methods in `group` that are `wanted`, by kind.
    fn methods(&mut self, entries: &[Entry], group: &str, wanted: &dyn Fn(&Entry) -> bool) {
        let row = |entry: &Entry| {
            names::within(group, entry.name)?;
            let typed = names::as_typed(entries, entry.name);
            let in_group = typed.strip_prefix(&group.replace('/', " "));
            let name = in_group.and_then(|name| name.strip_prefix(' ')).unwrap_or(&typed);
            Some((text::literal(name), summary(entry)))
        };
        for (kind, heading) in GROUPS {
            let members = entries.iter().filter(|entry| entry.kind == kind && wanted(entry));
            self.list(heading, &mut members.filter_map(row));
        }
    }

    fn list(&mut self, heading: &str, rows: &mut dyn Iterator<Item = (String, String)>) {
        let rows = rows.map(|(name, about)| Command::new(name).about(verbatim(&about)));
        let list = Command::new("").subcommands(rows);
        if list.has_subcommands() {
            self.render(list, format!("{HEADING}{heading}:{HEADING:#}\n{{subcommands}}"));
        }
    }

    fn see(mut self, line: &Line, group: &str) -> String {
        let see = format!("See '{} help {group}<COMMAND>' for more on one.", line.invocation());
        self.prose(&text::literal(&see));
        self.finish()
    }

    fn finish(self) -> String {
        // Clap pads a name that has no description.
        self.text.trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
    }
}
