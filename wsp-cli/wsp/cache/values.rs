//! Any variable's value may be a secret, so the cache notes where to find it and not what it is.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::PathBuf;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use crate::managers::Candidate;

/// A shorter variable turns up inside other values by chance, and would cut them into fragments.
const MIN_VARIABLE_BYTES: usize = 4;

/// A default in the middle of a value takes three. With many, any text could be spelt out, a secret
/// too, from the letters of a file that everyone can read.
const MAX_QUOTES: usize = 3;

/// The pieces of one value, in order.
#[derive(Deserialize, Serialize)]
pub(super) struct Recipe(Vec<Piece>);

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Piece {
    /// Text that is no secret, such as the project's path.
    Text(String),
    /// The value of one of wsp's own variables.
    Variable(String),
    /// These bytes of the settings file with this index.
    File(usize, Range<usize>),
}

impl Recipe {
    pub(super) fn plain(value: &str) -> Self {
        Recipe(vec![Piece::Text(value.into())])
    }
}

/// The settings files that a tool read, each loaded when it is first needed.
pub(super) struct Sources<'a>(Vec<(&'a PathBuf, OnceCell<String>)>);

impl<'a> Sources<'a> {
    pub(super) fn new(files: &'a [PathBuf]) -> Self {
        Sources(files.iter().map(|file| (file, OnceCell::new())).collect())
    }

    fn text(&self, index: usize) -> Option<&str> {
        let (file, text) = self.0.get(index)?;
        Some(text.get_or_init(|| fs::read_to_string(file).unwrap_or_default()))
    }

    pub(super) fn value(&self, recipe: &Recipe) -> Option<String> {
        let text = |piece: &Piece| match piece {
            Piece::Text(text) => Some(text.clone()),
            Piece::Variable(name) => env::var(name).ok(),
            Piece::File(index, range) => self.text(*index)?.get(range.clone()).map(String::from),
        };
        recipe.0.iter().map(text).collect()
    }

    /// `None` unless all of the value comes from the files, our variables and the candidate's names.
    pub(super) fn recipe(&self, value: &str, candidate: &Candidate) -> Option<Recipe> {
        if let Some(whole) = self.quote(value, 1) {
            return Some(Recipe(whole));
        }
        let paths = [&candidate.prefix, &candidate.project].into_iter().flatten();
        let public = paths.filter_map(|path| path.to_str()).chain([&*candidate.id]);
        let variables = env::vars_os()
            .filter_map(|(name, value)| Some((value.into_string().ok()?, name.into_string().ok()?)))
            .filter(|(text, _)| text.len() >= MIN_VARIABLE_BYTES || text == value);
        let known: Vec<(String, Piece)> = variables
            .map(|(text, name)| (text, Piece::Variable(name)))
            .chain(public.map(|text| (text.into(), Piece::Text(text.into()))))
            .filter(|(text, _)| !text.is_empty())
            .collect();

        let (mut pieces, mut rest) = (Vec::new(), value);
        loop {
            let found =
                known.iter().filter_map(|(text, piece)| Some((rest.find(text)?, text, piece)));
            let Some((start, text, piece)) =
                found.min_by_key(|(start, text, _)| (*start, !text.len()))
            else {
                pieces.extend(self.quote(rest, MAX_QUOTES)?);
                return Some(Recipe(pieces));
            };
            pieces
                .extend(self.quote(&rest[..start], MAX_QUOTES)?.into_iter().chain([piece.clone()]));
            rest = &rest[start + text.len()..];
        }
    }

    /// Where one file has this text, in at most so many parts.
    fn quote(&self, text: &str, most: usize) -> Option<Vec<Piece>> {
        let from_file = |index| {
            let (file, mut rest, mut pieces) = (self.text(index)?, text, Vec::new());
            while !rest.is_empty() && pieces.len() < most {
                let ends: Vec<_> = rest.char_indices().map(|(at, c)| at + c.len_utf8()).collect();
                let length =
                    *ends[..ends.partition_point(|&end| file.contains(&rest[..end]))].last()?;
                let start = file.find(&rest[..length])?;
                pieces.push(Piece::File(index, start..start + length));
                rest = &rest[length..];
            }
            rest.is_empty().then_some(pieces)
        };
        let found = (0..self.0.len()).filter_map(from_file).min_by_key(Vec::len);
        found.or(text.is_empty().then(Vec::new))
    }
}
