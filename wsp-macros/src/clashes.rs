//! The clashes between fields that show in their attributes. `Registry::check` finds the others.

use syn::ext::IdentExt;
use syn::{Expr, Field, Lit, Type};

use crate::keys::{self, Errors, Foreign, Key};

/// A field, and the keys of its `#[param]`.
pub(crate) struct Param<'a> {
    pub(crate) field: &'a Field,
    pub(crate) keys: Vec<Key>,
}

impl Param<'_> {
    fn key(&self, name: &str) -> Option<&Key> {
        self.keys.iter().find(|key| key.name == name && key.is_on())
    }

    fn name(&self) -> String {
        self.field.ident.as_ref().map(|ident| ident.unraw().to_string()).unwrap_or_default()
    }

    fn serde(&self) -> Foreign {
        Foreign::of(&self.field.attrs, "serde")
    }

    fn short(&self) -> Option<char> {
        match self.key("short")?.value.as_ref().map(keys::literal) {
            None => self.name().chars().next(),
            Some(Some(Lit::Char(letter))) => Some(letter.value()),
            Some(_) => None,
        }
    }

    fn type_is(&self, names: &str) -> bool {
        let Type::Path(ty) = &self.field.ty else { return false };
        ty.path.segments.last().is_some_and(|last| names.split(' ').any(|name| last.ident == name))
    }

    fn is_optional(&self) -> bool {
        self.type_is("Option")
            || self.key("default").or(self.key("env")).is_some()
            || self.serde().has(&["default"])
    }

    /// Any other type may be an alias of an `Option` or a list.
    fn is_surely_required(&self) -> bool {
        let scalars = "String PathBuf char f32 f64 i8 i16 i32 i64 isize u8 u16 u32 u64 usize";
        self.type_is(scalars) && !self.is_optional() && self.key("stdin").is_none()
    }
}

/// Checks the fields of one struct or variant. `has_defaults` is its `#[serde(default)]`.
pub(crate) fn check(all: &[Param<'_>], has_defaults: bool, errors: &mut Errors) {
    // Two fields under `#[cfg]` may never be there together.
    let is_certain = |param: &&Param<'_>| crate::field::conditions(&param.field.attrs).is_empty();
    let params: Vec<_> = all.iter().filter(is_certain).collect();
    for (index, param) in params.iter().enumerate() {
        let earlier = || params[..index].iter();
        if let Some((key, letter)) = param.key("short").zip(param.short())
            && let Some(other) = earlier().find(|other| other.short() == Some(letter))
        {
            let other = other.name();
            errors.add(&key.name, format!("`{other}` has `-{letter}` too; choose another letter"));
        }
        for name in ["rest", "stdin"] {
            let other = earlier().find(|other| other.key(name).is_some());
            if let Some((key, other)) = param.key(name).zip(other) {
                let other = other.name();
                errors.add(
                    &key.name,
                    format!("`{other}` is `{name}` too, and only one param can be"),
                );
            }
        }
        if let Some(key) = param.key("positional").filter(|_| param.is_surely_required())
            && let Some(other) =
                earlier().find(|other| other.key("positional").is_some() && other.is_optional())
            && !has_defaults
        {
            let other = other.name();
            errors.add(
                &key.name,
                format!(
                    "a required positional param cannot follow the optional `{other}`; swap them"
                ),
            );
        }
        if let Some((key, _)) = param.key("header").zip(param.key("secret")) {
            errors.add(&key.name, "a secret cannot be a `header`, which every proxy sees");
        }
    }
    if !all.iter().any(|param| param.serde().has(&["flatten"])) {
        all.iter().for_each(|param| check_names(param, all, errors));
    }
}

fn check_names(param: &Param<'_>, all: &[Param<'_>], errors: &mut Errors) {
    // `rename_all` may change a name's style.
    let plain = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    let name = |param: &Param<'_>| param.serde().texts("rename").pop().unwrap_or(param.name());
    let others: Vec<_> = all.iter().map(name).filter(|other| *other != name(param)).collect();
    let values = ["conflicts_with", "requires"].map(|name| param.key(name)?.value.as_ref());
    let named = values.into_iter().flatten().flat_map(|value| match keys::ungrouped(value) {
        Expr::Array(list) => list.elems.iter().collect(),
        one => vec![one],
    });
    for text in named.filter_map(keys::text) {
        if !others.iter().any(|other| plain(other) == plain(&text.value())) {
            let known = match others.is_empty() {
                true => String::new(),
                false => format!("; expected `{}`", others.join("`, `")),
            };
            errors.add(text, format!("no other param is called `{}`{known}", text.value()));
        }
    }
}
