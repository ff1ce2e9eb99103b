//! The mistakes in what a method says about itself.

use crate::error::Error;
use crate::method::Method;
use crate::schema::view::{JsonType, SchemaView};

impl Method {
    /// Fails if its metadata contradicts itself. This makes no schema.
    pub(crate) fn check_metadata(&self) -> Result<(), Error> {
        let is_in_scope = |byte: u8| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\');
        let mistake = if self.is_read_only() && self.is_destructive() {
            "is both `read_only` and `destructive`; remove one"
        } else if self.is_prompt() && self.resource().is_some() {
            "is both a `resource` and a `prompt`; remove one"
        } else if self.scope().is_some_and(|s| s.is_empty() || !s.bytes().all(is_in_scope)) {
            "needs one OAuth scope, such as \"notes:write\", without spaces or quotes"
        } else {
            return Ok(());
        };
        Err(self.mistake(mistake))
    }

    /// Fails if its params cannot be checked, or do not fit its metadata.
    pub(crate) fn check_params(&self) -> Result<(), Error> {
        self.checker()?;
        if self.metadata.is_none() {
            return Ok(());
        }
        let params = SchemaView::new(self.input_schema()).fields();
        let is_param = |name: &str| params.iter().any(|param| param.name == name);
        if let Some((name, _)) = self.metadata().completers.iter().find(|(name, _)| !is_param(name))
        {
            return Err(self.mistake(&format!("has a completer for '{name}', which is no param")));
        }
        let is_word = |view: &SchemaView<'_>| {
            view.allows(JsonType::String)
                || !(view.allows(JsonType::Array) || view.allows(JsonType::Object))
        };
        if let Some(param) = params.iter().find(|p| self.is_prompt() && !is_word(&p.schema)) {
            let name = param.name;
            return Err(self.mistake(&format!(
                "is a prompt, whose arguments are text, so '{name}' cannot be a list or an object"
            )));
        }
        let Some(uri) = self.resource() else { return Ok(()) };
        let variables = variables(uri).ok_or_else(|| {
            self.mistake(&format!("needs a URI such as \"notes://{{name}}\", and not \"{uri}\""))
        })?;
        if let Some(name) = variables.iter().find(|name| !is_param(name)) {
            return Err(self.mistake(&format!("has {{{name}}} in its URI, but no such param")));
        }
        match params.iter().find(|param| param.is_required && !variables.contains(&param.name)) {
            Some(param) => Err(self.mistake(&format!(
                "requires '{0}', so its URI must have {{{0}}} in it",
                param.name
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn mistake(&self, predicate: &str) -> Error {
        Error::internal(format!("'{}' at {} {predicate}", self.name, self.location))
    }
}

/// The variables of an RFC 6570 template, or `None` if it has no scheme or its braces do not pair.
fn variables(template: &str) -> Option<Vec<&str>> {
    let mut parts = template.split('{');
    parts.next().filter(|start| start.find(':') > Some(0) && !start.contains('}'))?;
    let mut names = Vec::new();
    for part in parts {
        let (expression, _) = part.split_once('}').filter(|(_, after)| !after.contains('}'))?;
        let list =
            expression.strip_prefix(['+', '#', '.', '/', ';', '?', '&']).unwrap_or(expression);
        names.extend(list.split(',').filter_map(|variable| variable.split(['*', ':']).next()));
    }
    Some(names)
}
