//! An author's Markdown, made safe to put inside a page.

use crate::text;

/// The page's own headings have levels 1 to 3.
const HEADING_OFFSET: usize = 3;
/// A line that is indented this far begins no block of its own.
const CODE_INDENT: usize = 4;

/// An open code fence.
struct Fence {
    indent: usize,
    marks: String,
}

/// The lines of `markdown`, changed only so that they cannot reach outside their section: headings
/// rank below the page's, code fences are closed, and no block of HTML begins.
pub(super) fn contained(markdown: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut fence: Option<Fence> = None;
    for line in text::lines(markdown.trim()).lines() {
        if let Some(open) = &fence {
            let is_closing = open.is_closed_by(line);
            // With less indentation, a line would end a list item that holds the fence.
            let padding = " ".repeat(open.indent.saturating_sub(indent(line)));
            lines.push(if is_closing { open.closing() } else { padding + line });
            fence = fence.filter(|_| !is_closing);
            continue;
        }
        let content = line.trim_start_matches([' ', '\t']);
        let line = line[..line.len() - content.len()].replace('\t', "    ") + content;
        let (prefix, content) = line.split_at(prefix_length(&line));
        fence = Fence::opened_by(prefix, content);
        if indent(&line) >= CODE_INDENT {
            lines.push(line);
        } else if let Some(level) = underline_level(&line)
            && let Some(above) = lines.last_mut().filter(|above| !above.trim().is_empty())
        {
            if is_prose(above) {
                *above = format!("{} {above}", "#".repeat(level + HEADING_OFFSET));
            } else {
                lines.extend([String::new(), line]);
            }
        } else if let Some(level) = heading_level(content) {
            let marks = "#".repeat((level + HEADING_OFFSET).min(6));
            lines.push([prefix, &marks, &content[level..]].concat());
        } else if content.starts_with('<') && !content.starts_with("<http") {
            lines.push([prefix, "\\", content].concat());
        } else {
            lines.push(line);
        }
    }
    lines.extend(fence.map(|open| open.closing()));
    lines
}

/// Whether a line is plain text, and so may follow other text on the same line.
pub(super) fn is_prose(line: &str) -> bool {
    prefix_length(line) == 0
        && heading_level(line).is_none()
        && Fence::opened_by("", line).is_none()
        && !line.starts_with('|')
}

impl Fence {
    /// A fence in a block quote is not tracked, since it ends with the quote.
    fn opened_by(prefix: &str, content: &str) -> Option<Self> {
        let mark = content.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let info = content.trim_start_matches(mark);
        let marks = &content[..content.len() - info.len()];
        let is_fence = marks.len() >= 3 && !(mark == '`' && info.contains('`'));
        (is_fence && !prefix.contains('>'))
            .then(|| Self { indent: prefix.len(), marks: marks.into() })
    }

    fn is_closed_by(&self, line: &str) -> bool {
        let content = line.trim();
        indent(line) < self.indent + CODE_INDENT
            && content.starts_with(&self.marks)
            && content.chars().all(|mark| self.marks.starts_with(mark))
    }

    fn closing(&self) -> String {
        " ".repeat(self.indent) + &self.marks
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The length of the indentation, list markers and quote marks that a line begins with.
fn prefix_length(line: &str) -> usize {
    let mut rest = line;
    loop {
        rest = rest.trim_start_matches([' ', '>']);
        let after_digits = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let markers: &[char] = if after_digits == rest { &['-', '+', '*'] } else { &['.', ')'] };
        match after_digits.strip_prefix(markers).filter(|after| after.starts_with(' ')) {
            Some(after) => rest = after,
            None => return line.len() - rest.len(),
        }
    }
}

fn heading_level(content: &str) -> Option<usize> {
    let title = content.trim_start_matches('#');
    let level = content.len() - title.len();
    ((1..=6).contains(&level) && (title.is_empty() || title.starts_with([' ', '\t'])))
        .then_some(level)
}

/// The level of the heading that a line of `=` or `-` makes of the text above it.
fn underline_level(line: &str) -> Option<usize> {
    let line = line.trim();
    let level = ['=', '-'].iter().position(|&mark| line.chars().all(|c| c == mark))?;
    (!line.is_empty()).then_some(level + 1)
}
