//! Cuts help text into its usage, its prose and the rows of its tables, by indentation.

use crate::{terminal, text};

/// Anything longer is not a line of help.
const LONGEST_LINE: usize = 4000;

#[derive(Default)]
pub(super) struct Layout {
    /// Each way to write the command, on one line.
    pub(super) usage: Vec<String>,
    /// The paragraphs before the first row.
    pub(super) prose: Vec<String>,
    pub(super) rows: Vec<Row>,
}

/// A flag, an operand or a subcommand, with its description.
pub(super) struct Row {
    /// The heading above it, in lower case.
    pub(super) section: String,
    /// The first line, without its indent.
    pub(super) line: String,
    pub(super) indent: usize,
    /// The further lines of its description, with an empty one between paragraphs.
    pub(super) more: Vec<String>,
    /// A line that is indented by this much or more belongs to it.
    body_indent: usize,
}

impl Row {
    pub(super) fn is_flag(&self) -> bool {
        is_flag(&self.line)
    }

    /// The first line, before and after the gap between the table's columns.
    pub(super) fn columns(&self) -> (&str, &str) {
        // Some tables give each name of a flag, and its type, a column of its own.
        let names = regex!(
            r"^(?:--?[\w-]+,? {2,})*--?[\w-]+(?: +(?:[A-Z][A-Z_]+|<\S+>|\[\S+\|\S+\])(?:  |$))?"
        );
        let from = names.find(&self.line).map_or(0, |names| names.as_str().trim_end().len());
        let is_whole = self.line[from..].is_empty() || self.line[from..].starts_with("  ");
        let gap = regex!(r" +[:-] +| {2,}").find_at(&self.line, if is_whole { from } else { 0 });
        gap.map_or((&self.line, ""), |gap| (&self.line[..gap.start()], &self.line[gap.end()..]))
    }

    /// Where the second column begins.
    pub(super) fn description_column(&self) -> Option<usize> {
        let (_, description) = self.columns();
        (!description.is_empty()).then(|| self.indent + self.line.len() - description.len())
    }

    fn new(section: &str, line: &str, indent: usize) -> Self {
        let (section, line) = (section.into(), line.into());
        let mut row = Self { section, line, indent, more: Vec::new(), body_indent: indent + 1 };
        if row.is_flag() {
            // A flag with no short name lines up with the long name of this one.
            let long = regex!(r"^-\w,? +").find(&row.line).map_or(0, |short| short.end());
            let aligned = indent + long.min(4) + 1;
            row.body_indent = row.description_column().map_or(aligned, |at| at.min(indent + 9));
        }
        row
    }

    /// Whether the flag's names go on in the next line.
    fn has_more_names(&self) -> bool {
        self.is_flag() && self.more.is_empty() && regex!(r"^(\S| \S){1,200},$").is_match(&self.line)
    }

    fn holds(&self, line: &str, indent: usize) -> bool {
        if self.is_flag() {
            let is_first_below = self.more.is_empty() && self.description_column().is_none();
            return indent >= self.body_indent
                || (indent > self.indent && is_first_below && !is_flag(line));
        }
        // argparse lists subcommands under a row that stands for all of them.
        let is_nested = indent == self.indent + 2 && self.description_column() != Some(indent);
        let is_own_flag = is_flag(line) && self.description_column().is_none_or(|at| indent < at);
        indent > self.indent && !is_nested && !(is_own_flag && self.more.is_empty())
    }
}

impl Layout {
    pub(super) fn of(help: &str) -> Self {
        let lines = clean_lines(help);
        let mut lines = lines.iter().map(|line| (line.trim_start(), indent_of(line))).peekable();
        let mut layout = Self::default();
        let mut section = String::new();
        // Whether the last row may go on, and the indent of the line above if that is prose.
        let (mut is_row_open, mut prose_indent) = (false, None);
        while let Some((line, indent)) = lines.next() {
            let open_row = layout.rows.last_mut().filter(|_| is_row_open);
            if let Some(row) = open_row.filter(|row| line.is_empty() || row.holds(line, indent)) {
                if !line.is_empty() {
                    row.body_indent = row.body_indent.min(indent);
                }
                row.more.push(line.into());
                continue;
            }
            if let Some(row) = layout.rows.last_mut().filter(|_| is_row_open && is_flag(line))
                && row.has_more_names()
            {
                *row = Row::new(&section, &format!("{} {line}", row.line), row.indent);
                continue;
            }
            is_row_open = false;
            let above = prose_indent.take();
            if line.is_empty() {
                continue;
            } else if let Some(label) = regex!(r"(?i)^(usage|synopsis)( of \S+)?(:|$)").find(line)
                && layout.usage.is_empty()
            {
                let first = line[label.end()..].trim();
                layout.usage.extend((!first.is_empty()).then(|| first.into()));
                let is_usage = |(line, at): &(&str, usize), is_first: bool| {
                    let is_row = is_flag(line) && (*at < indent + 7 || line.contains("  "));
                    let is_more = *at > indent || line.starts_with("or:");
                    if line.is_empty() { is_first } else { is_more && !is_row && !is_heading(line) }
                };
                while let Some((line, at)) =
                    lines.next_if(|at| is_usage(at, layout.usage.is_empty()))
                {
                    layout.add_usage(line, at);
                }
                section.clear();
            } else if is_flag(line) && above != Some(indent) {
                layout.rows.push(Row::new(&section, line, indent));
                is_row_open = true;
            } else if is_heading(line) && indent <= 2 {
                section = line.trim_end_matches(':').to_lowercase();
            } else if indent > 0 && !section.is_empty() && section != "description" {
                layout.rows.push(Row::new(&section, line, indent));
                is_row_open = true;
            } else {
                prose_indent = Some(indent).filter(|_| !line.ends_with(':'));
                match layout.prose.last_mut().filter(|_| above.is_some()) {
                    _ if !layout.rows.is_empty() => {}
                    Some(paragraph) => *paragraph += &format!(" {line}"),
                    None => layout.prose.push(line.into()),
                }
            }
        }
        layout
    }

    fn add_usage(&mut self, line: &str, indent: usize) {
        let program = self.usage.first().and_then(|first| first.split(' ').next());
        let other = regex!(r"(?i)^(or|usage):? +").find(line).map(|label| &line[label.end()..]);
        let is_new = program.is_none_or(|program| line.split(' ').next() == Some(program));
        match self.usage.last_mut() {
            _ if line.is_empty() => {}
            Some(form) if other.is_none() && !is_new => {
                // Click puts the description here, and ripgrep a pipeline.
                if indent >= 7 || line.starts_with(['[', '<']) {
                    *form += &format!(" {line}");
                }
            }
            _ => self.usage.push(other.unwrap_or(line).into()),
        }
    }
}

fn is_flag(line: &str) -> bool {
    regex!(r"^--?[^\s-]").is_match(line)
}

fn is_heading(line: &str) -> bool {
    regex!(r"^([A-Za-z](\S| \S){0,80}:|[A-Z]{4,}( [A-Z]+){0,4})$").is_match(line)
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The lines as a terminal would show them, without colours, frames and control characters.
fn clean_lines(help: &str) -> Vec<String> {
    let clean = |line: &str| {
        // A manual page makes a letter bold by printing it twice, with a backspace between.
        let line = &terminal::without_escapes(&regex!(r".\x08").replace_all(line, ""));
        if let Some(title) = regex!(r"^╭─+ (.*?) ─").captures(line) {
            return clean_line(&format!("{}:", &title[1]));
        }
        // In a frame, a star marks what is required.
        clean_line(&regex!(r"^│ \*").replace(line, "   "))
    };
    let lines = help.trim_start_matches('\u{feff}').lines();
    lines.filter(|line| line.len() <= LONGEST_LINE).map(clean).collect()
}

fn clean_line(line: &str) -> String {
    let mut shown = String::new();
    for c in line.chars() {
        match c {
            '\t' => shown += &" ".repeat(8 - shown.len() % 8),
            '…' => shown += "...",
            '─'..='╿' => shown.push(' '),
            _ if c.is_whitespace() => shown.push(' '),
            _ if text::is_unprintable(c) => {}
            _ => shown.push(c),
        }
    }
    shown.trim_end().into()
}
