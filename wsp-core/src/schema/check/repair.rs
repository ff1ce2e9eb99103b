//! Reads what a model meant, where what it sent breaks the schema in one of its usual ways.

use std::ops::Range;

use super::Checker;
use super::node::Node;
use super::walker::{BrokenRule, ReadResult, Rule, Walker};
use crate::json::Reader;
use crate::schema::generate::formats::text_form;
use crate::util::sort::sort_by_key;

/// How many broken rules [`Checker::repair`] looks at, which bounds its memory.
const MAX_REPAIRS: usize = 100_000;

impl Checker {
    /// `json` without each optional param that is `null` or `""` and may not be, and with each string
    /// that stands where no string may replaced by the JSON written in it. Gives `None` if there is
    /// neither.
    pub(crate) fn repair(&self, json: &str, nesting: usize) -> Option<String> {
        let reader = Reader::new(json, nesting);
        let mut walker = Walker::new(reader, &self.roots, MAX_REPAIRS);
        walker.absent = Some(Vec::new());
        // A walk that stops early has still found something to mend.
        let _ = walker.check(&self.roots[0]);
        let removals = walker.absent.into_iter().flatten().filter_map(|at| {
            let mut after = reader.at(at);
            after.skip().ok()?;
            let comma = usize::from(after.peek() == b',');
            Some((key_start(json, at)?..after.offset() + comma, String::new()))
        });
        let mut edits: Vec<_> = removals.collect();
        edits.extend(walker.broken_rules.into_iter().filter_map(|f| unquoted(f, reader, nesting)));
        sort_by_key(&mut edits, |(span, _)| span.start);
        let (mut mended, mut copied) = (String::new(), 0);
        for (span, text) in edits {
            if span.start < copied {
                continue;
            }
            mended.extend([&json[copied..span.start], &text]);
            copied = span.end;
            // The last member leaves the comma before it.
            if text.is_empty() && reader.at(copied).peek() == b'}' {
                mended.truncate(mended.trim_end().trim_end_matches(',').len());
            }
        }
        (copied > 0).then(|| mended + &json[copied..])
    }
}

/// The span of the string that `broken_rule` is about, and the JSON in it, if that could stand there.
fn unquoted(
    BrokenRule { at, rule }: BrokenRule<'_>,
    reader: Reader<'_>,
    nesting: usize,
) -> Option<(Range<usize>, String)> {
    let mut value = reader.at(at);
    let text = value.string_or_skip().ok()??;
    let mut inner = Reader::new(&text, nesting);
    let fits = match (rule, inner.peek()) {
        (_, b'"') => false,
        (Rule::Type(_), _) | (Rule::Choice(_) | Rule::Allowed(_) | Rule::Shape(_), b'{' | b'[') => {
            true
        }
        _ => false,
    };
    let is_json = fits && inner.skip().and_then(|()| inner.end()).is_ok();
    is_json.then(|| (at..value.offset(), text.into_owned()))
}

/// The offset of the key of the member whose value is at `value`.
pub(super) fn key_start(json: &str, value: usize) -> Option<usize> {
    let before = json[..value].trim_end().strip_suffix(':')?.trim_end().strip_suffix('"')?;
    // A quote inside the key is escaped, and the one that opens it is not.
    before.rmatch_indices('"').map(|(at, _)| at).find(|&at| !before[..at].ends_with('\\'))
}

impl<'s> Walker<'_, 's> {
    /// Notes and skips the next value if it is as good as absent, and says whether it was.
    #[cold]
    pub(super) fn skip_absent(&mut self, node: &'s Node) -> ReadResult<bool> {
        let (at, mut after) = (self.reader.position(), self.reader);
        let is_empty = after.peek() == b'"' && after.string()?.is_empty();
        let is_absent = node.optional
            && (is_empty || self.reader.peek() == b'n')
            && ((is_empty && text_form(&node.format).is_some())
                || self.try_in_place(node).is_none());
        if is_absent {
            self.absent.get_or_insert_default().push(at);
            self.reader.skip()?;
        }
        Ok(is_absent)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Checker;

    #[test]
    fn null_and_empty_text_are_absent_where_they_are_optional_and_not_allowed() {
        let properties = json!({
            "times": { "type": "integer", "default": 1 },
            "a\"b": { "type": "string", "minLength": 1 },
            "id": { "type": ["string", "null"], "format": "uuid" },
            "note": { "type": ["string", "null"] },
            "name": { "type": "string", "minLength": 1 },
            "env": { "type": "object", "additionalProperties": { "type": "string" } },
            "more": { "type": "array", "items": { "$ref": "#" } },
        });
        let checker =
            Checker::new(&json!({ "properties": properties, "required": ["name"] })).unwrap();
        for (given, meant) in [
            (r#"{"times": null, "name": "a"}"#, Some(r#"{ "name": "a"}"#)),
            (r#"{"name": "a", "a\"b" : "" , "id": ""}"#, Some(r#"{"name": "a"}"#)),
            (
                r#"{"more": [{"times": ""}, {"times": "2"}]}"#,
                Some(r#"{"more": [{}, {"times": 2}]}"#),
            ),
            (r#"{"name": "", "note": "", "id": null, "env": {"A": null}}"#, None),
        ] {
            assert_eq!(checker.repair(given, 10).as_deref(), meant, "{given}");
        }
    }
}
