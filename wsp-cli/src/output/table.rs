//! A list of objects as a table.

use std::borrow::Cow;

use unicode_width::UnicodeWidthStr;
use wsp_core::RawJson;

use super::people::cell;
use crate::terminal::{self, BOLD};
use crate::text;

const GAP: usize = 2;
/// A column is not cut to less than this.
const MIN_WIDTH: usize = 6;
/// Objects with more keys than this among them are maps, and not rows.
const MAX_COLUMNS: usize = 64;
/// A longer cell pushes its own row out of line, so that it does not make every row as long.
const MAX_PADDED: usize = 200;

pub(super) struct Table<'a> {
    columns: Vec<Column<'a>>,
    rows: usize,
}

struct Column<'a> {
    key: String,
    /// It may end before the last row.
    cells: Vec<Cow<'a, str>>,
    width: usize,
    is_numeric: bool,
}

impl<'a> Table<'a> {
    /// `None` if the objects have too many fields for a table of at most `width` columns.
    pub(super) fn new(objects: &[RawJson<'a>], width: Option<usize>) -> Option<Self> {
        let mut columns: Vec<Column> = Vec::new();
        for (row, object) in objects.iter().enumerate() {
            // A field that earlier rows left out belongs after the one that it follows here.
            let mut next = 0;
            for (key, value) in object.members()? {
                let mut known = (next..columns.len()).chain(0..next);
                let at = known.find(|&at| columns[at].key == key).unwrap_or_else(|| {
                    let width = text::literal(&key).width();
                    columns
                        .insert(next, Column { key, cells: Vec::new(), width, is_numeric: true });
                    next
                });
                columns[at].put(row, value);
                next = at + 1;
                if columns.len() > MAX_COLUMNS {
                    return None;
                }
            }
        }
        let mut table = Self { columns, rows: objects.len() };
        width.is_none_or(|width| table.narrow(width)).then_some(table)
    }

    /// Cuts the widest columns until all fit, and says whether they do.
    fn narrow(&mut self, width: usize) -> bool {
        let total = |cap: usize| -> usize {
            // A number that was cut would be another number.
            let width = |c: &Column| if c.is_numeric { c.width } else { c.width.min(cap) };
            self.columns.iter().map(|column| width(column) + GAP).sum()
        };
        let Some(cap) = (MIN_WIDTH..=width).rev().find(|&cap| total(cap) <= width + GAP) else {
            return false;
        };
        let words = self.columns.iter_mut().filter(|column| !column.is_numeric);
        words.for_each(|column| column.width = column.width.min(cap));
        true
    }

    /// Gives `print` the heading and then each row.
    pub(super) fn lines(&self, has_colour: bool, mut print: impl FnMut(&str)) {
        if self.columns.is_empty() {
            return;
        }
        let mut line = String::new();
        self.columns.iter().for_each(|column| column.write(&text::literal(&column.key), &mut line));
        let bold = if has_colour { BOLD } else { Default::default() };
        print(&format!("{bold}{}{bold:#}", line.trim_end()));
        for row in 0..self.rows {
            line.clear();
            for column in &self.columns {
                column.write(column.cells.get(row).map_or("", |cell| cell), &mut line);
            }
            print(line.trim_end());
        }
    }
}

impl<'a> Column<'a> {
    fn put(&mut self, row: usize, value: RawJson<'a>) {
        let text = cell(value);
        self.width = self.width.max(text.width());
        self.is_numeric &= value.as_str().starts_with(|c| matches!(c, '0'..='9' | '-' | 'n'));
        self.cells.resize(row, "".into());
        self.cells.push(text);
    }

    fn write(&self, text: &str, line: &mut String) {
        let text = terminal::fit(text, self.width);
        let padding = self.width.min(MAX_PADDED).saturating_sub(text.width());
        let before = if self.is_numeric { padding } else { 0 };
        line.extend(std::iter::repeat_n(' ', before));
        *line += &text;
        line.extend(std::iter::repeat_n(' ', padding - before + GAP));
    }
}
