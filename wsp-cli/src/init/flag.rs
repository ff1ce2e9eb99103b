//! A program's flag, read from the way that its help writes it: `-o, --output=FILE`.

use super::words::{enclosed, split, without_ellipsis};

/// Leaves room for a suffix within the 64 characters that MCP clients allow a param's name.
pub(super) const LONGEST_NAME: usize = 56;

#[derive(Clone, Default)]
pub(super) struct Flag {
    /// With their dashes. Never empty.
    pub(super) names: Vec<String>,
    pub(super) value: Option<Value>,
    /// It was written `--[no-]name`.
    pub(super) is_negatable: bool,
    pub(super) is_required: bool,
    pub(super) description: String,
}

#[derive(Clone)]
pub(super) struct Value {
    /// One for each word that the flag takes. Never empty.
    pub(super) placeholders: Vec<String>,
    /// What stands between the flag and the value, if they are one argument.
    pub(super) joint: Option<&'static str>,
    pub(super) is_optional: bool,
    /// It would take an operand that came next for a value, as `--tag [TAG]` would.
    pub(super) is_greedy: bool,
    pub(super) count: Count,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Count {
    Once,
    /// `--tag <TAG>...`: the flag is given again for each value.
    Repeated,
    /// `--tag TAG [TAG ...]`: the flag is given once, before all its values.
    Variadic,
}

impl Flag {
    /// The spelling to pass: the first long one, or else the longest.
    pub(super) fn name(&self) -> &str {
        let long = self.names.iter().find(|name| name.starts_with("--"));
        let longest = || self.names.iter().rev().max_by_key(|name| name.len());
        long.or_else(longest).map_or("", String::as_str)
    }

    pub(super) fn short(&self) -> Option<char> {
        self.names.iter().find(|name| name.len() == 2)?.chars().last()
    }

    /// Reads all of `head`. That is one flag, or two for a pair such as `--color / --no-color`.
    pub(super) fn parse(head: &str) -> Option<Vec<Self>> {
        // Such words, side by side, are different flags and not names of one.
        if regex!(r"(^| )-\w\w[\w-]*( [A-Z_]+)? -\w\w").is_match(head) {
            return None;
        }
        let mut flags: Vec<_> =
            head.splitn(2, " / ").map(Self::parse_one).collect::<Option<_>>()?;
        if let [flag] = &mut flags[..]
            && let Some(negative) = flag.take_negative()
        {
            flags.push(negative);
        }
        Some(flags)
    }

    fn parse_one(head: &str) -> Option<Self> {
        let head = regex!(r"([\w?])[,|/](--?\w)").replace_all(head, "$1 $2");
        let positive = regex!(r"--\[no-?\]").replace_all(&head, "--");
        let mut flag = Self { is_negatable: positive != head, ..Self::default() };
        let words = split(&positive, ' ').into_iter().map(|word| word.trim_end_matches(','));
        let words: Vec<_> = words.filter(|word| !matches!(*word, "" | "|" | "or")).collect();
        for spelling in words.chunk_by(|_, next| !next.starts_with('-')) {
            let name =
                regex!(r"^(--?[A-Za-z0-9]([\w-]|\.\w)*|-[?.#@:]$)").find(spelling[0])?.as_str();
            let attached = &spelling[0][name.len()..];
            // In `-NUM`, `-Olevel` and `--KIND-format`, a part of the name is a placeholder.
            let is_pattern = regex!(r"^--?[A-Z]{3,}(-[a-z]|$)|^-[A-Z][a-z]{2,}$").is_match(name);
            let is_syntax = regex!(r"^([=\[<]|\.\.\.$|:?$)").is_match(attached);
            if is_pattern || !is_syntax || name.len() > LONGEST_NAME {
                continue;
            }
            flag.names.push(name.into());
            // A name that shows no value still takes the one that another name shows.
            let value = Value::parse(name, attached, &spelling[1..]);
            let other = flag.value.take();
            flag.value = match flag.name() == name {
                true => value.or(other.map(|other| other.for_name(name))),
                false => other.or(value.map(|value| value.for_name(flag.name()))),
            };
        }
        (!flag.names.is_empty()).then_some(flag)
    }

    /// Takes in a later row for the same name: `--time` and `--time=WORD` are `--time[=WORD]`.
    pub(super) fn merge(&mut self, later: Self) {
        if let (None, Some(value @ Value { joint: Some(_), .. })) = (&self.value, later.value) {
            self.value = Some(Value { is_optional: true, ..value });
            self.description = later.description;
        }
    }

    /// Splits `--color, --no-color`, whose names are opposites and not aliases.
    fn take_negative(&mut self) -> Option<Self> {
        let negative = format!("--no-{}", self.name().strip_prefix("--")?);
        let at = self.names.iter().position(|name| *name == negative)?;
        Some(Self { names: vec![self.names.remove(at)], ..Self::default() })
    }
}

impl Value {
    /// `attached` is what follows the name in the same word.
    fn parse(name: &str, attached: &str, words: &[&str]) -> Option<Self> {
        let (attached, _) = without_ellipsis(attached.trim_end_matches(':'));
        let single = |placeholder: &str, joint, is_optional| {
            // Go's libraries show a switch with its default.
            let is_switch = matches!(placeholder, "true" | "false");
            let placeholders = vec![placeholder.into()];
            (!is_switch).then_some(Self {
                placeholders,
                joint,
                is_optional,
                is_greedy: false,
                count: Count::Once,
            })
        };
        let tight = Some(if name.len() == 2 { "" } else { "=" });
        if let Some(inner) = enclosed(attached, '[') {
            let joint = if inner.starts_with('=') { Some("=") } else { tight };
            return single(inner.trim_start_matches('='), joint, true);
        } else if let Some(placeholder) = attached.strip_prefix('=') {
            let optional = optional_part(placeholder);
            let value = single(optional.unwrap_or(placeholder), Some("="), optional.is_some())?;
            return Some(Self { is_greedy: value.is_optional, ..value });
        } else if !attached.is_empty() {
            return single(attached, Some(""), false);
        }
        let first = *words.first()?;
        if let Some((kind, _)) = first.split_once("[=")
            && regex!(r#"^\w+\[=("|[a-z0-9])"#).is_match(first)
        {
            return single(kind, Some("="), true);
        }
        let is_variadic = words.iter().any(|word| regex!(r"(^|[^,])\.\.\.\]*$").is_match(word))
            && !first.contains(",...")
            && !first.contains("[,");
        let (first, _) = without_ellipsis(first);
        let optional = optional_part(first);
        if is_variadic && first.starts_with('<') {
            // Joined, so that it cannot take an operand for a further value.
            let value = single(first, name.starts_with("--").then_some("="), false)?;
            return Some(Self { count: Count::Repeated, ..value });
        } else if is_variadic {
            let placeholder = optional.map_or(first, |inner| without_ellipsis(inner).0.trim());
            let value = single(placeholder, None, optional.is_some())?;
            return Some(Self { is_greedy: true, count: Count::Variadic, ..value });
        } else if let Some(inner) = optional {
            let value = single(inner, name.starts_with("--").then_some("="), true)?;
            return Some(Self { is_greedy: true, ..value });
        } else if matches!(first, "count" | "bool") && words.len() == 1 && name.starts_with("--") {
            return None;
        }
        let is_separate = |word: &&&str| !word.starts_with(['[', '(']) && **word != "RANGE";
        let more = words[1..].iter().filter(is_separate).map(|word| word.to_string());
        let mut value = single(first, None, false)?;
        value.placeholders.extend(more);
        Some(value)
    }

    /// The same value, after another name of its flag.
    fn for_name(self, name: &str) -> Self {
        let is_joined = self.is_optional && self.count == Count::Once;
        let joint = name.starts_with("--").then_some("=").or(self.joint).filter(|_| is_joined);
        Self { joint, ..self }
    }
}

/// What square brackets mark as optional. Click also puts them around choices, which are not.
fn optional_part(word: &str) -> Option<&str> {
    enclosed(word, '[').filter(|inner| !inner.is_empty() && split(inner, '|').len() == 1)
}
