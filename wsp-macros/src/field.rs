//! `#[param(…)]` on a field, rewritten as serde's and schemars' own attributes.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Field, Ident, Lit, Result, Token, parse_quote};

use crate::choice;
use crate::options::{name_of, once};

#[derive(Default)]
struct Param {
    /// The inner `None` is a bare `default`, which means the type's own.
    default: Option<Option<Expr>>,
    min: Option<Expr>,
    max: Option<Expr>,
    pattern: Option<Expr>,
}

/// Rewrites `field`. Where it has a default, gives the function `maker` of the type `owner`.
pub(crate) fn rewrite(
    field: &mut Field,
    owner: &TokenStream,
    maker: &Ident,
) -> Result<Option<TokenStream>> {
    let mut param = Param::default();
    let ours: Vec<_> =
        field.attrs.extract_if(.., |attribute| attribute.path().is_ident("param")).collect();
    for attribute in ours {
        attribute.parse_nested_meta(|key| match name_of(&key).as_str() {
            "default" if !key.input.peek(Token![=]) => once(&mut param.default, None, &key),
            "default" => once(&mut param.default, Some(key.value()?.parse()?), &key),
            "min" => once(&mut param.min, key.value()?.parse()?, &key),
            "max" => once(&mut param.max, key.value()?.parse()?, &key),
            "pattern" => once(&mut param.pattern, key.value()?.parse()?, &key),
            other => Err(key.error(format!(
                "unknown key `{other}`; expected `default`, `min`, `max` or `pattern`"
            ))),
        })?;
    }
    for (key, value) in [("min", param.min), ("max", param.max), ("pattern", param.pattern)] {
        field.attrs.extend(value.map(widen).map(|value| {
            parse_quote!(#[schemars(transform = ::wsp_core::__private::Constraint::new(#key, #value))])
        }));
    }
    let says_borrow = |token| matches!(token, TokenTree::Ident(word) if word == "borrow");
    let mut serde = field.attrs.iter().filter(|attribute| attribute.path().is_ident("serde"));
    if has_lifetime(field.ty.to_token_stream())
        && !serde.any(|a| any_token(a.to_token_stream(), &says_borrow))
    {
        field.attrs.push(parse_quote!(#[serde(borrow)]));
    }
    let Some(default) = param.default else { return Ok(None) };
    if !matches!(default, Some(Expr::Lit(_))) {
        let ty = &field.ty;
        let value = match default {
            Some(_) => quote!(#owner::#maker()),
            None => quote!(<#ty as ::core::default::Default>::default()),
        };
        let publisher = choice::publisher(ty, &value);
        field.attrs.push(parse_quote!(#[schemars(transform = #publisher)]));
    }
    let Some(default) = default else {
        field.attrs.push(parse_quote!(#[serde(default)]));
        return Ok(None);
    };
    let path = quote!(#owner::#maker).to_string();
    field.attrs.push(parse_quote!(#[serde(default = #path)]));
    let (ty, span) = (&field.ty, default.span());
    let default = match &default {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => {
            quote_spanned!(span=> ::wsp_core::__private::Text(#text))
        }
        other => other.to_token_stream(),
    };
    let body = quote_spanned!(span=> ::wsp_core::__private::DefaultFor::into_field(#default));
    Ok(Some(quote!(fn #maker() -> #ty { #body })))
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

fn has_lifetime(ty: TokenStream) -> bool {
    any_token(
        ty.clone(),
        &|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == '\''),
    ) && !any_token(ty, &|token| matches!(token, TokenTree::Ident(word) if word == "static"))
}

fn any_token(tokens: TokenStream, test: &dyn Fn(TokenTree) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => any_token(group.stream(), test),
        other => test(other),
    })
}
