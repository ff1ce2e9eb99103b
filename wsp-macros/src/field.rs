//! `#[param(…)]` on a field, rewritten as serde's and schemars' own attributes.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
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

/// Rewrites `field`, and gives the associated items that `owner` then needs.
pub(crate) fn rewrite(
    field: &mut Field,
    owner: &TokenStream,
    default_fn: &Ident,
    errors: &mut Errors,
) -> TokenStream {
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
        return TokenStream::new();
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
    rewrite.items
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
