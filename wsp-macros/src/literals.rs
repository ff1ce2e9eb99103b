//! The mistakes that show in the literals of `#[param(…)]`. `Registry::check` finds the others.

use syn::{Expr, Lit, UnOp};

use crate::keys::{self, Errors, Key};

pub(crate) fn check(keys: &[Key], errors: &mut Errors) {
    let value = |name| keys.iter().find(|key| key.name == name)?.value.as_ref();
    let [min, max] = ["min", "max"].map(|name| number(value(name)?));
    if min.zip(max).is_some_and(|(min, max)| min > max) {
        errors.add(value("min"), "`min` is more than `max`, so no value fits; swap them");
    } else if let Some(default) = value("default") {
        let length = keys::text(default).map(|text| text.value().chars().count() as f64);
        let (size, is) = (number(default).or(length), length.map_or("is", |_| "has a length"));
        let is_below = size.zip(min).is_some_and(|(size, min)| size < min);
        if is_below || size.zip(max).is_some_and(|(size, max)| size > max) {
            let side = if is_below { "below `min`" } else { "above `max`" };
            errors.add(default, format!("the default {is} {side}; change one of them"));
        }
    }
    if let Some(pattern) = value("pattern").and_then(keys::text)
        && let Some(mistake) = pattern_mistake(&pattern.value())
    {
        errors.add(pattern, format!("this is not a valid pattern: {mistake}"));
    }
}

fn number(expression: &Expr) -> Option<f64> {
    match (keys::ungrouped(expression), keys::literal(expression)) {
        (Expr::Unary(unary), _) if matches!(unary.op, UnOp::Neg(_)) => Some(-number(&unary.expr)?),
        (_, Some(Lit::Int(int))) => int.base10_parse().ok(),
        (_, Some(Lit::Float(float))) => float.base10_parse().ok(),
        _ => None,
    }
}

/// The usual mistakes. A whole regex parser would slow every build.
fn pattern_mistake(pattern: &str) -> Option<&'static str> {
    let (mut groups, mut classes, mut characters) = (0_usize, 0_usize, pattern.chars());
    // In verbose mode, a comment may hold any bracket.
    if pattern.contains("(?x") {
        return None;
    }
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        match character {
            '\\' => match characters.next() {
                None => return Some(r"it ends in a backslash; write `\\` for one"),
                Some('1'..='9') => {
                    return Some("there are no back-references; check that in the handler");
                }
                Some(_) => {}
            },
            '[' => {
                classes += 1;
                // A class may begin with a plain `]`.
                let first = rest.strip_prefix('^').unwrap_or(rest);
                characters = first.strip_prefix(']').unwrap_or(first).chars();
            }
            ']' => classes = classes.saturating_sub(1),
            _ if classes > 0 => {}
            '(' if ["?=", "?!", "?<=", "?<!"].iter().any(|start| rest.starts_with(start)) => {
                return Some("there is no look-around; check that in the handler");
            }
            '(' => groups += 1,
            ')' if groups == 0 => {
                return Some(r"a `)` closes nothing; write `\)` for the character");
            }
            ')' => groups -= 1,
            _ => {}
        }
    }
    match (groups, classes) {
        (0, 0) if pattern.starts_with(['*', '+', '?']) => {
            Some("it repeats nothing; write `.*` for any text")
        }
        (0, 0) => None,
        (_, 0) => Some(r"a `(` is not closed; write `\(` for the character"),
        _ => Some(r"a `[` is not closed; write `\[` for the character"),
    }
}
