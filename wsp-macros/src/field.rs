//! `#[param(…)]` on a field, rewritten as serde's and schemars' own attributes.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Field, Ident, Lit, Result, parse_quote};

use crate::keys::{self, Errors, Foreign, Key};
use crate::tokens::has_lifetime;
use crate::{choice, literals};

type Apply = fn(&mut Rewrite<'_>, &Key) -> Result<()>;

/// Each key, and what it does to the field.
const KEYS: &[(&str, Apply)] = &[
    ("min", |rewrite, key| rewrite.constrain(key, "1")),
    ("max", |rewrite, key| rewrite.constrain(key, "10")),
    ("pattern", |rewrite, key| rewrite.constrain(key, r#""^[a-z]+$""#)),
    ("default", |rewrite, key| rewrite.set_default(key)),
    ("positional", |rewrite, key| rewrite.switch(key)),
    ("rest", |rewrite, key| rewrite.switch(key)),
    ("short", |rewrite, key| rewrite.set_character(key, rewrite.name().chars().next(), "'f'")),
    ("long", |rewrite, key| rewrite.set_string(key, "a-flag")),
    ("aliases", |rewrite, key| rewrite.set_strings(key, r#"["a-flag", "another"]"#)),
    ("count", |rewrite, key| rewrite.switch(key)),
    ("env", |rewrite, key| rewrite.set_string(key, "A_VARIABLE")),
    ("secret", |rewrite, key| rewrite.switch(key)),
    ("stdin", |rewrite, key| rewrite.switch(key)),
    ("complete", |rewrite, key| rewrite.set_completer(key)),
    ("conflicts_with", |rewrite, key| rewrite.set_strings(key, r#"["a_param", "another"]"#)),
    ("requires", |rewrite, key| rewrite.set_strings(key, r#"["a_param", "another"]"#)),
    ("value_name", |rewrite, key| rewrite.set_string(key, "FILE")),
    ("hidden", |rewrite, key| rewrite.switch(key)),
    ("delimiter", |rewrite, key| rewrite.set_character(key, None, "','")),
    ("default_missing_value", |rewrite, key| rewrite.set_string(key, "auto")),
    ("help_heading", |rewrite, key| rewrite.set_string(key, "Output")),
    ("header", |rewrite, key| rewrite.set_string(key, "Region")),
];

struct Rewrite<'a> {
    field: &'a mut Field,
    /// The type that has the field, as an expression names it.
    owner: &'a TokenStream,
    /// The name for a function that makes the default.
    default_fn: &'a Ident,
    /// Associated items for the owner.
    items: TokenStream,
}

/// Rewrites `field`, and gives its keys and the associated items that `owner` then needs.
pub(crate) fn rewrite(
    field: &mut Field,
    owner: &TokenStream,
    default_fn: &Ident,
    errors: &mut Errors,
) -> (Vec<Key>, TokenStream) {
    let lists = take_param_attributes(&mut field.attrs).into_iter().filter_map(|attribute| {
        let list = attribute.meta.require_list().map(|list| list.tokens.clone());
        list.map_err(|_| errors.add(attribute, "expected keys, as in `#[param(min = 1)]`")).ok()
    });
    let (lists, known) = (lists.collect(), KEYS.iter().map(|(name, _)| *name).collect::<Vec<_>>());
    let given = keys::parse(lists, &known, errors);
    literals::check(&given, errors);
    let serde = Foreign::of(&field.attrs, "serde");
    if let Some(key) = given.first().filter(|_| serde.has(&["flatten"])) {
        errors.add(
            &key.name,
            "`#[param]` has no effect on a flattened field; put it on that type's own fields",
        );
        return Default::default();
    }
    if has_lifetime(&field.ty) && !serde.has(&["borrow"]) {
        field.attrs.push(parse_quote!(#[serde(borrow)]));
    }
    let mut rewrite = Rewrite { field, owner, default_fn, items: TokenStream::new() };
    for (name, apply) in KEYS {
        if let Some(key) = given.iter().find(|key| key.name == name) {
            errors.keep(apply(&mut rewrite, key));
        }
    }
    (given, rewrite.items)
}

pub(crate) fn take_param_attributes(attributes: &mut Vec<Attribute>) -> Vec<Attribute> {
    attributes.extract_if(.., |attribute| attribute.path().is_ident("param")).collect()
}

/// The `#[cfg]`s among `attributes`, which the compiler has not yet applied to fields and variants.
pub(crate) fn conditions(attributes: &[Attribute]) -> TokenStream {
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    quote!(#(#conditions)*)
}

impl Rewrite<'_> {
    fn name(&self) -> String {
        self.field.ident.as_ref().map(|ident| ident.unraw().to_string()).unwrap_or_default()
    }

    /// Sets one of the param's options in its schema.
    fn set(&mut self, option: &str, value: &TokenStream) {
        self.field.attrs.push(parse_quote! {
            #[schemars(transform = ::wsp_core::__private::ParamOption::new(#option, #value))]
        });
    }

    fn switch(&mut self, key: &Key) -> Result<()> {
        let value = key.flag()?;
        if key.is_on() {
            self.set(&key.name.to_string(), &value);
        }
        Ok(())
    }

    fn set_string(&mut self, key: &Key, example: &str) -> Result<()> {
        let value = key.string(example)?;
        self.set(&key.name.to_string(), &quote!(::core::convert::identity::<&str>(#value)));
        Ok(())
    }

    fn set_strings(&mut self, key: &Key, example: &str) -> Result<()> {
        let list = key.strings(example)?;
        self.set(&key.name.to_string(), &quote!(::core::convert::identity::<&[&str]>(&#list)));
        Ok(())
    }

    /// `implied` is the value of the key alone.
    fn set_character(&mut self, key: &Key, implied: Option<char>, example: &str) -> Result<()> {
        let character = match key.value.as_ref().map(keys::literal) {
            None => implied,
            Some(Some(Lit::Char(character))) => Some(character.value()),
            Some(_) => None,
        };
        let text = character.ok_or_else(|| key.expected(example))?.to_string();
        self.set(&key.name.to_string(), &text.to_token_stream());
        Ok(())
    }

    fn set_completer(&mut self, key: &Key) -> Result<()> {
        let function = key.function()?;
        self.set("has_completer", &quote!(true));
        self.field.attrs.push(parse_quote! {
            #[schemars(transform = ::wsp_core::__private::Completer(#function))]
        });
        Ok(())
    }

    fn constrain(&mut self, key: &Key, example: &str) -> Result<()> {
        let (name, value) = (key.name.to_string(), key.value(example)?);
        if keys::literal(value)
            .is_some_and(|value| matches!(value, Lit::Str(_)) != (name == "pattern"))
        {
            return Err(key.expected(example));
        }
        let value = widen(value.clone());
        self.field.attrs.push(parse_quote! {
            #[schemars(transform = ::wsp_core::__private::Constraint::new(#name, #value))]
        });
        Ok(())
    }

    fn set_default(&mut self, key: &Key) -> Result<()> {
        let Self { field: Field { attrs, ty, .. }, owner, default_fn, items } = self;
        if Foreign::of(attrs, "serde").has(&["default"]) {
            let message = "this field has `#[serde(default)]` too; remove one";
            return Err(syn::Error::new_spanned(&key.name, message));
        }
        if key.value.as_ref().and_then(keys::literal).is_none() {
            let value = match key.value {
                Some(_) => quote!(#owner::#default_fn()),
                None => quote!(<#ty as ::core::default::Default>::default()),
            };
            let default_transform = choice::default_transform(&value);
            attrs.push(parse_quote!(#[schemars(transform = #default_transform)]));
        }
        let Some(default) = &key.value else {
            attrs.push(parse_quote!(#[serde(default)]));
            return Ok(());
        };
        let path = quote!(#owner::#default_fn).to_string();
        attrs.push(parse_quote!(#[serde(default = #path)]));
        let (span, conditions) = (default.span(), conditions(attrs));
        let default = match keys::text(default) {
            Some(text) => quote_spanned!(span=> ::wsp_core::__private::StrLiteral(#text)),
            None => default.to_token_stream(),
        };
        let body = quote_spanned!(span=> ::wsp_core::__private::DefaultFor::into_field(#default));
        items.extend(quote!(#conditions fn #default_fn() -> #ty { #body }));
        Ok(())
    }
}

/// An integer literal would be taken for an `i32`, so one too large for that is given a type.
fn widen(bound: Expr) -> Expr {
    match bound {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(int), .. }) if int.suffix().is_empty() => {
            let suffix = if int.base10_parse::<i64>().is_ok() { "i64" } else { "u64" };
            let int = syn::LitInt::new(&format!("{int}_{suffix}"), int.span());
            parse_quote!(#int)
        }
        Expr::Unary(mut negative) => {
            *negative.expr = widen(*negative.expr);
            Expr::Unary(negative)
        }
        other => other,
    }
}
