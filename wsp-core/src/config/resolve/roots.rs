//! The folders that an entry's paths must stay inside.

use std::path::Path;

use super::params::CONFIG_DIR;
use super::resolver::{Accepts, IfAbsent, Resolver};
use super::template::{Reference, Template, Token, tokens};
use crate::config::parse::read::Spanned;

impl Resolver<'_> {
    /// A folder's name, where `~` alone is the home folder too.
    pub(super) fn folder(&mut self, Spanned { value, span }: &Spanned<String>) -> Template {
        let value = if value == "~" { "~/".into() } else { value.clone() };
        self.path(&Spanned { value, span: *span }, IfAbsent::Tolerated, Accepts::Text)
    }

    /// The `cwd` of `[defaults]`, if it is the same for every call.
    pub(super) fn fixed_default_cwd(&mut self) -> Option<Template> {
        self.defaults.cwd.as_ref().filter(|raw| is_fixed(raw)).map(|raw| self.folder(raw))
    }

    /// Fills in each `root`. Gives the folder where the paths that `cwd` names start, if any does.
    pub(super) fn roots(&mut self, cwd: Option<&Template>) -> Option<String> {
        let paths = self.params.by_name.iter().filter(|(_, param)| param.holds_paths());
        let paths: Vec<_> =
            paths.map(|(name, param)| (name.clone(), param.declared.root.clone())).collect();
        let references = || cwd.into_iter().flat_map(Template::references);
        let mut default_cwd = None;
        for (name, raw) in paths {
            let root = match raw {
                Some(raw) if is_fixed(&raw) => self.folder(&raw).as_literal().map(String::from),
                Some(raw) => {
                    let message = "a root can hold no placeholder but {config_dir}";
                    self.report.add(raw.span, message);
                    continue;
                }
                None => None,
            };
            let in_cwd = references().any(|reference| reference.path == name);
            let is_absolute = root.as_ref().is_some_and(|root| Path::new(root).is_absolute());
            if in_cwd {
                default_cwd =
                    self.fixed_default_cwd().and_then(|cwd| cwd.as_literal().map(Into::into));
            } else if let Some(free) = references().find(|at| !is_absolute && !self.is_bounded(at))
            {
                let message =
                    format!("the root of '{name}' would be wherever {{{}}} says", free.path);
                let help = "give it an absolute 'root', or make what 'cwd' names a path too";
                self.report
                    .add(self.params.by_name[&name].declared.keys.span_of("type"), message)
                    .help(help);
            }
            self.params
                .by_name
                .entry(name)
                .and_modify(|param| (param.root, param.in_cwd) = (root, in_cwd));
        }
        default_cwd
    }

    /// Whether the author has limited the folders that `reference` can name.
    fn is_bounded(&self, reference: &Reference) -> bool {
        let param = self.params.by_name.get(&reference.path);
        param.is_some_and(|param| param.holds_paths() || param.declared.choices.is_some())
    }
}

fn is_fixed(raw: &Spanned<String>) -> bool {
    !tokens(&raw.value)
        .any(|(token, _)| matches!(token, Token::Placeholder(path) if path != CONFIG_DIR))
}
