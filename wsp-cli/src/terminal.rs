//! Colours, and the width of text.

use std::borrow::Cow;

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const HEADING: Style = AnsiColor::Green.on_default().bold();
pub(crate) const LITERAL: Style = AnsiColor::Cyan.on_default().bold();
pub(crate) const VALUE: Style = AnsiColor::Cyan.on_default();
pub(crate) const ERROR: Style = AnsiColor::Red.on_default().bold();

/// Whether to write colour to `stream`, going by what it is and by `NO_COLOR` and its kin.
pub(crate) fn has_colour(stream: &(impl RawStream + 'static)) -> bool {
    AutoStream::choice(stream) != ColorChoice::Never && crate::sys::enable_escapes()
}

pub(crate) fn without_escapes(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// `text`, cut to at most `width` columns with an ellipsis. A path keeps its end.
pub(crate) fn fit(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 1;
    let is_over = |c: char| {
        // This selector widens the character before it.
        used += if c == '\u{fe0f}' { 1 } else { c.width().unwrap_or(0) };
        used > width
    };
    // Paths differ at their ends.
    if std::path::Path::new(text).is_absolute() {
        return ["…", text.rsplit(is_over).next().unwrap_or_default()].concat().into();
    }
    [&text[..text.find(is_over).unwrap_or(text.len())], "…"].concat().into()
}

#[cfg(test)]
mod tests {
    use super::fit;

    #[test]
    fn a_path_keeps_its_end_and_other_text_its_start() {
        let path = std::env::temp_dir().join("a-long-name").display().to_string();
        assert_eq!((&*fit(&path, 5), &*fit("a-long-name", 5)), ("…name", "a-lo…"));
    }
}
