//! The arguments of `#[register(…)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, ItemFn, LitStr, Meta, Result};

use crate::keys::{self, Errors, Key};

type Read = fn(&Key) -> Result<TokenStream>;
type Fallback = fn(&ItemFn) -> TokenStream;

/// Each key, which is also a field of `Registration`; how it is read; and its value when absent.
const KEYS: &[(&str, Read, Fallback)] = &[
    ("name", name, |function| function.sig.ident.unraw().to_string().into_token_stream()),
    ("kind", kind, |_| quote!(::wsp_core::Kind::Command)),
    ("description", |key| Ok(key.value(r#""…""#)?.to_token_stream()), docs),
    ("steps", steps, |_| quote!(&[])),
    ("read_only", Key::flag, |_| quote!(false)),
    ("internal", Key::flag, |_| quote!(false)),
];

/// Each key that few methods have, which is a call of `Method::with_…`; and how it is read.
const SETTERS: &[(&str, Read)] = &[
    ("title", |key| key.string("A title")),
    ("destructive", Key::flag),
    ("idempotent", Key::flag),
    ("scope", |key| key.string("notes:write")),
    ("resource", |key| key.string("notes://{name}")),
    ("mime", |key| key.string("text/plain")),
    ("prompt", Key::flag),
    ("aliases", |key| key.strings(r#"["a-name", "another"]"#)),
    ("input_schema", |key| Ok(key.function()?.to_token_stream())),
];

/// Pairs of keys that contradict each other.
const EXCLUSIVE: [[&str; 2]; 2] = [["read_only", "destructive"], ["resource", "prompt"]];

/// What the arguments say.
pub(crate) struct Options {
    /// The fields of `Registration` that they set.
    pub(crate) fields: TokenStream,
    /// The function that shows the result to a person.
    pub(crate) text: Option<Expr>,
}

pub(crate) fn read(arguments: TokenStream, function: &ItemFn, errors: &mut Errors) -> Options {
    let name_first = |input: ParseStream<'_>| {
        let name = input.parse::<Option<LitStr>>()?.map(|name| quote!(name = #name));
        Ok(name.into_iter().chain([input.parse::<TokenStream>()?]).collect())
    };
    let arguments = errors.keep(name_first.parse2(arguments)).unwrap_or_default();
    let known: Vec<_> = (KEYS.iter().map(|(name, ..)| *name))
        .chain(SETTERS.iter().map(|(name, _)| *name))
        .chain(["text"])
        .collect();
    let given = keys::parse(vec![arguments], &known, errors);
    let find = |name: &str| given.iter().find(|key| key.name == name);
    for [one, other] in EXCLUSIVE {
        if let [Some(_), Some(key)] = [one, other].map(|name| find(name).filter(|key| key.is_on()))
        {
            errors.add(
                &key.name,
                format!("a method cannot be both `{one}` and `{other}`; remove one"),
            );
        }
    }
    let fields = KEYS.iter().map(|(name, read, fallback)| {
        let value = find(name).and_then(|key| errors.keep(read(key)));
        let (name, value) = (format_ident!("{name}"), value.unwrap_or_else(|| fallback(function)));
        quote!(#name: #value,)
    });
    let fields: TokenStream = fields.collect();
    let setters = SETTERS.iter().filter_map(|(name, read)| {
        let (setter, value) = (format_ident!("with_{name}"), errors.keep(read(find(name)?))?);
        Some(quote!(.#setter(#value)))
    });
    let setters: TokenStream = setters.collect();
    let finish = match setters.is_empty() {
        true => quote!(None),
        false => quote!(Some(|__wsp_method| __wsp_method #setters)),
    };
    let text = find("text").and_then(|key| errors.keep(key.function())).cloned();
    let has_text = text.is_some();
    let fields = quote!(#fields has_text: #has_text, finish: ::core::option::Option::#finish,);
    Options { fields, text }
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
