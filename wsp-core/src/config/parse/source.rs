//! A config's text, places in it, and the report of what is wrong at them.

use std::num::NonZeroU32;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::util::suggest::nearest;

/// Past this many mistakes, a report only counts them, so that its cost stays in step with the file.
const MAX_SHOWN: usize = 1000;

pub(crate) struct Source {
    pub(crate) label: String,
    pub(crate) text: String,
    line_starts: Vec<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Span {
    start: u32,
    end: u32,
    /// Where a string's content starts, if it is written with no escape.
    content: Option<NonZeroU32>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Diagnostic {
    /// `None` for the file as a whole.
    span: Option<Span>,
    message: String,
    help: Option<String>,
    /// Only one that will be shown is worth a search for a near name.
    is_shown: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Report(Vec<Diagnostic>);

impl Source {
    pub(crate) fn new(label: &str, mut text: String) -> Self {
        text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
        // Else a multi-line string's meaning would depend on the editor that saved it.
        if memchr::memchr(b'\r', text.as_bytes()).is_some() {
            text = text.replace("\r\n", "\n");
        }
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1);
        Self { label: label.into(), line_starts: [0].into_iter().chain(ends).collect(), text }
    }

    /// `file:line`.
    pub(crate) fn location(&self, span: Span) -> String {
        format!("{}:{}", self.label, self.line_number(span))
    }

    fn line_number(&self, span: Span) -> usize {
        self.line_starts.partition_point(|&start| start <= span.start())
    }

    /// The mistakes in the file's order, each with its line.
    pub(crate) fn render(&self, report: &Report) -> String {
        let mut sorted: Vec<_> = report.0.iter().collect();
        sorted.sort();
        sorted.dedup_by_key(|diagnostic| (diagnostic.span, &diagnostic.message));
        let shown = sorted.iter().take(MAX_SHOWN).map(|diagnostic| self.show(diagnostic));
        let rest =
            (sorted.len() > MAX_SHOWN).then(|| format!("and {} more", sorted.len() - MAX_SHOWN));
        shown.chain(rest).collect::<Vec<_>>().join("\n\n")
    }

    /// One line for each mistake, with none of the file's text, which a caller has no right to see.
    pub(crate) fn summarize(&self, report: &Report) -> String {
        let line = |Diagnostic { span, message, help, .. }: &Diagnostic| {
            let help = help.as_ref().map_or(String::new(), |help| format!("; {help}"));
            format!("{}: {message}{help}", self.location(span.unwrap_or_default()))
        };
        report.0.iter().take(MAX_SHOWN).map(line).collect::<Vec<_>>().join("\n")
    }

    fn show(&self, diagnostic: &Diagnostic) -> String {
        let title = Level::ERROR.primary_title(&diagnostic.message);
        let mut group = annotate_snippets::Group::with_title(title);
        if let Some(span) = diagnostic.span {
            let number = self.line_number(span);
            let start = self.line_starts[number - 1];
            let line = self.text[start..].split('\n').next().unwrap_or_default();
            let column = |offset: usize| line.floor_char_boundary(offset.saturating_sub(start));
            let mark =
                AnnotationKind::Primary.span(column(span.start())..column(span.end as usize));
            let snippet = Snippet::source(line).line_start(number).path(&self.label);
            group = group.element(snippet.annotation(mark));
        }
        if let Some(help) = &diagnostic.help {
            group = group.element(Level::HELP.message(help));
        }
        Renderer::plain().render(&[group])
    }
}

impl Span {
    pub(crate) fn new(range: Range<usize>) -> Self {
        let [start, end] = [range.start, range.end].map(|at| at.try_into().unwrap_or(u32::MAX));
        Self { start, end, content: None }
    }

    pub(crate) fn start(self) -> usize {
        self.start as usize
    }

    /// Notes where `content` lies, if the parser borrowed it from `text`.
    pub(crate) fn with_content(self, content: &str, text: &str) -> Self {
        let offset = content.as_ptr().addr().checked_sub(text.as_ptr().addr());
        let offset = offset.and_then(|offset| u32::try_from(offset).ok());
        let content = offset.filter(|offset| (self.start..self.end).contains(offset));
        Self { content: content.and_then(NonZeroU32::new), ..self }
    }

    /// The place of `range` of a string's content, or failing that of the string.
    pub(crate) fn part(self, range: Range<usize>) -> Self {
        let start = self.content.map(|start| start.get() as usize);
        start.map_or(self, |start| Self::new(start + range.start..start + range.end))
    }
}

impl Report {
    pub(crate) fn add(
        &mut self,
        span: impl Into<Option<Span>>,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        let is_shown = self.0.len() < MAX_SHOWN;
        self.0.push_mut(Diagnostic {
            span: span.into(),
            message: message.into(),
            help: None,
            is_shown,
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Diagnostic {
    pub(crate) fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = Some(help.into());
        self
    }

    /// Replaces the help, if one of `known` is near `name`.
    pub(crate) fn suggest<'a>(&mut self, name: &str, known: impl IntoIterator<Item = &'a str>) {
        if self.is_shown
            && let Some(near) = nearest(name, known)
        {
            self.help(format!("did you mean '{near}'?"));
        }
    }
}
