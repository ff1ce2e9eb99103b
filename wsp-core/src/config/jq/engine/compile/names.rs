//! Binding names, and finding what each refers to.

use jaq_core::load::parse::{self, Def};
use jaq_core::load::span;

use super::super::builtins;
use super::super::expr::{Expr, Pattern};
use super::{Compiler, Name, Term, constant};
use crate::util::suggest::nearest;

impl<'a> Compiler<'a> {
    /// The names that `compile` adds go out of scope after it.
    pub(super) fn scoped<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let compiled = compile(self);
        self.scope.truncate(outer);
        compiled
    }

    /// The innermost name that fits, and how many bindings were made after it.
    pub(super) fn find(&self, fits: impl Fn(Name<'a>) -> bool) -> Option<(Name<'a>, usize)> {
        let position = self.scope.iter().rposition(|&name| fits(name))?;
        let later = self.scope[position + 1..].iter();
        Some((
            self.scope[position],
            later.filter(|name| !matches!(name, Name::Function { .. })).count(),
        ))
    }

    pub(super) fn variable(&mut self, variable: &'a str) -> Expr {
        if let Some((_, distance)) = self.find(|name| name == Name::Bound(variable)) {
            return Expr::Bound(distance);
        }
        let known = &mut self.outline.variables;
        Expr::Outer(known.iter().position(|(name, _)| *name == variable[1..]).unwrap_or_else(
            || {
                known.push((variable[1..].into(), span(self.code, variable)));
                known.len() - 1
            },
        ))
    }

    pub(super) fn note_param(&mut self, target: &Term<'a>, key: &Term<'a>) {
        if let Term::Var(variable @ "$params") = target
            && self.find(|name| name == Name::Bound(variable)).is_none()
        {
            self.outline.params.extend(self.literal(key, variable));
        }
    }

    /// Brings the pattern's variables into scope.
    pub(super) fn pattern(&mut self, pattern: &parse::Pattern<&'a str>) -> Pattern {
        let first = self.scope.len();
        let mut variables = Vec::new();
        let compiled = self.pattern_parts(pattern, &mut variables);
        for (position, &variable) in variables.iter().enumerate() {
            if variables[..position].contains(&variable) {
                self.mistake(variable, format!("a pattern binds '{variable}' twice"), None);
            }
            self.scope[first + position] = Name::Bound(variable);
        }
        compiled
    }

    fn pattern_parts(
        &mut self,
        pattern: &parse::Pattern<&'a str>,
        variables: &mut Vec<&'a str>,
    ) -> Pattern {
        Pattern::Parts(match pattern {
            parse::Pattern::Var(name) => {
                // Nameless for now: a later key of the pattern does not see it.
                self.scope.push(Name::Bound(""));
                variables.push(name);
                return Pattern::Variable;
            }
            // jq takes an array apart from its end.
            parse::Pattern::Arr(items) => {
                let items = items.iter().enumerate().rev();
                items
                    .map(|(index, item)| (constant(index), self.pattern_parts(item, variables)))
                    .collect()
            }
            parse::Pattern::Obj(entries) => entries
                .iter()
                .map(|(key, value)| (self.term(key), self.pattern_parts(value, variables)))
                .collect(),
        })
    }

    /// Every argument is a filter. One written `$name` is also bound to each of its outputs.
    pub(super) fn body(&mut self, definition: &Def<&'a str>) -> Expr {
        self.scoped(|this| {
            this.scope
                .extend(definition.args.iter().map(|arg| Name::Bound(arg.trim_start_matches('$'))));
            let mut sources = Vec::new();
            for variable in definition.args.iter().filter(|arg| arg.starts_with('$')) {
                sources.push(this.call(&variable[1..], &[]));
                this.scope.push(Name::Bound(variable));
            }
            let bind = |body, source| Expr::Bind(Pattern::Variable, Box::new([source, body]));
            sources.into_iter().rfold(this.term(&definition.body), bind)
        })
    }

    pub(super) fn call(&mut self, called: &'a str, terms: &[Term<'a>]) -> Expr {
        let args: Vec<_> = terms.iter().map(|arg| self.term(arg)).collect();
        let found = self.find(|name| match name {
            Name::Bound(name) => name == called && args.is_empty(),
            Name::Function { name, arity, .. } => name == called && arity == args.len(),
            Name::Label(_) => false,
        });
        match found {
            Some((Name::Function { function, .. }, skipped)) => {
                Expr::Call { function, skipped, args }
            }
            Some((_, distance)) => Expr::Bound(distance),
            None => {
                if builtins::regex::takes_regex(called, args.len()) {
                    self.outline.regexes.extend(self.literal(&terms[0], called));
                }
                self.builtin(called, args)
            }
        }
    }

    pub(super) fn builtin(&mut self, name: &'a str, args: Vec<Expr>) -> Expr {
        let arity = args.len();
        let args = match builtins::primitive(name, args) {
            Ok(primitive) => return primitive,
            Err(args) => args,
        };
        let Some(definition) = builtins::definition(name, arity) else {
            let near = nearest(name, builtins::names().filter(|known| *known != name));
            let message = format!("a filter has no function '{name}' with {arity} argument(s)");
            return self.mistake(name, message, near.map(|near| format!("did you mean '{near}'?")));
        };
        let function = *self.library.entry((name, arity)).or_insert_with(|| {
            self.uncompiled.push((definition, self.functions.len()));
            self.functions.push(Expr::Empty);
            self.functions.len() - 1
        });
        Expr::Call { function, skipped: 0, args }
    }
}
