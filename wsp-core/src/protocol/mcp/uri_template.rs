//! Matching a URI against an RFC 6570 template: `{name}`, `{+path}` and a last `{?a,b}`.

use std::sync::OnceLock;

use percent_encoding::percent_decode_str;
use regex_lite::Regex;
use serde_json::{Map, Value};

#[derive(Default)]
pub(super) struct UriTemplate {
    /// What every URI that matches begins with.
    prefix: String,
    pattern: String,
    regex: OnceLock<Option<Regex>>,
    /// One for each group of the pattern, with whether it may hold slashes.
    variables: Vec<(String, bool)>,
    query: Vec<String>,
}

impl UriTemplate {
    /// The error completes a sentence about the template.
    pub(super) fn parse(template: &str) -> Result<Self, &'static str> {
        const UNSUPPORTED: &str = "may have only {name}, {+name} and, at its end, {?name,name}";
        let mut parts = template.split('{');
        let prefix = parts.next().unwrap_or_default();
        let mut this = Self { prefix: prefix.into(), ..Self::default() };
        for part in parts {
            let (expression, literal) =
                part.split_once('}').ok_or("has a '{' that is not closed")?;
            let (operator, names) = expression.split_at(expression.starts_with(['+', '?']).into());
            let is_name = |name: &str| {
                !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            };
            match operator {
                _ if !this.query.is_empty() || literal.contains('}') => return Err(UNSUPPORTED),
                "?" if literal.is_empty() && names.split(',').all(is_name) => {
                    this.query.extend(names.split(',').map(String::from));
                }
                "" | "+" if is_name(names) => {
                    this.pattern += if operator == "+" { "([^?#]+)" } else { "([^/?#]+)" };
                    this.pattern += &regex_lite::escape(literal);
                    this.variables.push((names.into(), operator == "+"));
                }
                _ => return Err(UNSUPPORTED),
            }
        }
        Ok(this)
    }

    /// The value of each variable, if `uri` matches. So that a value is safe to put after a folder's
    /// path, none that leads out of one matches.
    pub(super) fn capture(&self, uri: &str) -> Option<Map<String, Value>> {
        let rest = uri.strip_prefix(&self.prefix).filter(|_| !self.prefix.is_empty())?;
        let (path, query) = match rest.split_once('?') {
            Some(parts) if !self.query.is_empty() => parts,
            _ => (rest, ""),
        };
        let regex = self.regex.get_or_init(|| Regex::new(&format!("^{}$", self.pattern)).ok());
        let (groups, mut values) = (regex.as_ref()?.captures(path)?, Map::new());
        let decode = |text| percent_decode_str(text).decode_utf8().ok();
        for ((name, is_path), group) in self.variables.iter().zip(groups.iter().skip(1)) {
            let value = decode(group?.as_str()).filter(|value| stays_inside(value, *is_path))?;
            values.insert(name.clone(), value.into());
        }
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            let name = self.query.iter().find(|known| *known == name)?;
            values.insert(name.clone(), decode(value)?.into());
        }
        Some(values)
    }
}

fn stays_inside(value: &str, is_path: bool) -> bool {
    let mut parts = value.split(['/', '\\']);
    let is_one_part = parts.clone().count() == 1;
    !value.starts_with(['/', '\\'])
        && !value.contains('\0')
        && (is_path || is_one_part)
        && parts.all(|part| part != "..")
}
