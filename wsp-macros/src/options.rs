//! The arguments of `#[register(…)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, ItemFn, Lit, LitStr, Meta, Result};

use crate::keys::{self, Errors, Key};

type Read = fn(&Key) -> Result<TokenStream>;
type Fallback = fn(&ItemFn) -> TokenStream;

/// Each key, which is also a field of `Registration`; how it is read; and its value when absent.
const KEYS: &[(&str, Read, Fallback)] = &[
    ("name", name, |function| function.sig.ident.unraw().to_string().into_token_stream()),
    ("kind", kind, |_| quote!(::wsp_core::Kind::Command)),
    ("description", |key| Ok(key.value(r#""…""#)?.to_token_stream()), docs),
    ("steps", steps, |_| quote!(&[])),
    ("read_only", flag, |_| quote!(false)),
    ("internal", flag, |_| quote!(false)),
];

/// The fields of `Registration` that the arguments set.
pub(crate) fn fields(
    arguments: TokenStream,
    function: &ItemFn,
    errors: &mut Errors,
) -> TokenStream {
    let name_first = |input: ParseStream<'_>| {
        let name = input.parse::<Option<LitStr>>()?.map(|name| quote!(name = #name));
        Ok(name.into_iter().chain([input.parse::<TokenStream>()?]).collect())
    };
    let arguments = errors.keep(name_first.parse2(arguments)).unwrap_or_default();
    let known: Vec<_> = KEYS.iter().map(|(name, ..)| *name).collect();
    let given = keys::parse(vec![arguments], &known, errors);
    let fields = KEYS.iter().map(|(name, read, fallback)| {
        let value =
            given.iter().find(|key| key.name == name).and_then(|key| errors.keep(read(key)));
        let (name, value) = (format_ident!("{name}"), value.unwrap_or_else(|| fallback(function)));
        quote!(#name: #value,)
    });
    fields.collect()
}

fn name(key: &Key) -> Result<TokenStream> {
    key.text().map(LitStr::to_token_stream).ok_or_else(|| key.expected(r#""a/name""#))
}

fn kind(key: &Key) -> Result<TokenStream> {
    match key.text().map(LitStr::value).as_deref() {
        Some("command") => Ok(quote!(::wsp_core::Kind::Command)),
        Some("composite") => Ok(quote!(::wsp_core::Kind::Composite)),
        Some("workflow") => Ok(quote!(::wsp_core::Kind::Workflow)),
        _ => Err(key.expected(r#""command"`, `"composite"` or `"workflow""#)),
    }
}

fn steps(key: &Key) -> Result<TokenStream> {
    match key.value.as_ref().map(keys::ungrouped) {
        Some(Expr::Array(list)) if list.elems.iter().all(|step| keys::text(step).is_some()) => {
            Ok(quote!(&#list))
        }
        _ => Err(key.expected(r#"["one/method", "another"]"#)),
    }
}

fn flag(key: &Key) -> Result<TokenStream> {
    match key.value.as_ref().map(keys::literal) {
        None => Ok(quote!(true)),
        Some(Some(Lit::Bool(value))) => Ok(value.to_token_stream()),
        Some(_) => Err(key.expected("true")),
    }
}

/// The doc comment, without the space that follows each `///`.
fn docs(function: &ItemFn) -> TokenStream {
    let mut lines = Vec::new();
    for attribute in function.attrs.iter().filter(|attribute| attribute.path().is_ident("doc")) {
        let Meta::NameValue(doc) = &attribute.meta else { continue };
        lines.push(match keys::text(&doc.value).map(LitStr::value) {
            Some(text) => text.strip_prefix(' ').unwrap_or(&text).trim_end().to_token_stream(),
            None => doc.value.to_token_stream(),
        });
    }
    quote!(::core::concat!(#(#lines, "\n",)*).trim_ascii())
}
