//! Help as a man page, written by clap_mangen.

use std::fmt::Write;
use std::io;

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold};
use wsp_core::MethodInfo;

use super::commands;
use crate::line::Line;
use crate::target::Entry;
use crate::{builtin, names, text};

/// A longer word may be broken, since man warns of one that does not fit a line.
const MAX_WORD: usize = 24;

/// The program's page, with a part for each of `methods`.
pub(super) fn page(line: &Line, entries: &[Entry], methods: &[MethodInfo]) -> String {
    let program = line.program;
    let is_default = |method: &&MethodInfo| program.default_method.as_ref() == Some(&method.name);
    let own = match methods.iter().find(is_default) {
        Some(method) => commands::method(line, method, &program.name),
        None => commands::program(line),
    };
    let mut page = head(line, &own);
    page += &section(|out| Man::new(own).render_options_section(out));
    page += ".SH COMMANDS\n";
    for method in methods.iter().filter(|method| !is_default(method)) {
        let typed = names::as_typed(entries, &method.name);
        page += &part(commands::method(line, method, &typed));
    }
    page.extend(builtin::ALL.iter().map(|command| part(commands::builtin(line, command))));
    portable(&page)
}

/// The page of one method, which would be saved as `tool-note-write.1`.
pub(super) fn method(line: &Line, entries: &[Entry], method: &MethodInfo) -> String {
    let command = commands::method(line, method, &names::as_typed(entries, &method.name));
    let name = format!("{}-{}", line.program.name, method.name.replace('/', "-"));
    let command = command.name(text::literal(&name));
    let mut page = head(line, &command);
    page += &section(|out| Man::new(command.clone()).render_options_section(out));
    portable(&(page + &after(&command)))
}

/// The title, name, synopsis and description.
fn head(line: &Line, command: &Command) -> String {
    // The title's arguments are not escaped.
    let plain = |text: &str| text::literal(text).replace(['"', '\\'], "");
    let (title, version) = (plain(command.get_name()).to_uppercase(), plain(&line.program.version));
    let source = plain(&line.program.name);
    let mut page = Roff::new().render();
    let _ = writeln!(page, ".TH \"{title}\" 1 \"\" \"{source} {version}\"\n.nh\n.ad l");
    let about = command.get_about().map(|about| text::summary(&about.to_string()));
    let brief = Command::new(command.get_name().to_owned());
    let brief = about.into_iter().fold(brief, |brief, about| brief.about(about));
    page += &section(|out| Man::new(brief).render_name_section(out));
    let man = Man::new(command.clone());
    page += &section(|out| man.render_synopsis_section(out));
    if command.get_about().is_some() {
        page += &section(|out| man.render_description_section(out));
    }
    page
}

/// A command within the program's page, without the options that every command has.
fn part(command: Command) -> String {
    let mut part = ".SS\n".to_owned() + &Roff::new().text([bold(command.get_name())]).to_roff();
    let is_global = |arg: &clap::Arg| arg.get_help_heading() == Some(commands::GLOBAL);
    let command = command.mut_args(|arg| if is_global(&arg) { arg.hide(true) } else { arg });
    let man = Man::new(command.clone());
    for render in
        [Man::render_synopsis_section, Man::render_description_section, Man::render_options_section]
    {
        let section = section(|out| render(&man, out));
        let body: Vec<_> = section.lines().filter(|line| !line.starts_with(".SH")).collect();
        if body.first().is_some_and(|first| *first != ".TP") && !part.ends_with("\\fR\n") {
            part += ".PP\n";
        }
        part.extend(body.into_iter().flat_map(|line| [line, "\n"]));
    }
    part + &after(&command)
}

/// The result, the steps and the like.
fn after(command: &Command) -> String {
    let mut roff = Roff::new();
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    for paragraph in text.split("\n\n").filter(|paragraph| !paragraph.is_empty()) {
        roff.control("PP", []).text([paragraph.into()]);
    }
    roff.to_roff()
}

/// What `render` writes, without the preamble that the page already has.
fn section(render: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> String {
    let mut out = Vec::new();
    let _ = render(&mut out);
    let text = String::from_utf8_lossy(&out);
    text.strip_prefix(&Roff::new().render()).unwrap_or(&text).into()
}

/// In ASCII, with long words breakable.
fn portable(page: &str) -> String {
    let mut ascii = String::with_capacity(page.len());
    for line in page.lines() {
        let (mut length, mut in_escape) = (0, 0_u8);
        for c in line.chars() {
            length = if c == ' ' { 0 } else { length + 1 };
            if length > MAX_WORD && in_escape == 0 && !line.starts_with('.') {
                ascii += "\\:";
                length = 0;
            }
            // No escape that is written here is longer than `\*(Aq`.
            in_escape = if c == '\\' && in_escape < 4 { 4 } else { in_escape.saturating_sub(1) };
            let _ = match c.is_ascii() {
                true => ascii.write_char(c),
                false => write!(ascii, "\\[u{:04X}]", u32::from(c)),
            };
        }
        ascii.push('\n');
    }
    ascii
}
