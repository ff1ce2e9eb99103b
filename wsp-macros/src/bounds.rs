//! Has traits judge a `#[params]` or `#[output]` type, so that a mistake is told in wsp's words.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Data, DeriveInput, Field, Fields};

use crate::field::conditions;
use crate::keys::Foreign;
use crate::tokens::{elide_lifetimes, mentions};

/// Requires `bound`, a trait, of the type of each field that serde and schemars take as it is.
pub(crate) fn field_checks(input: &DeriveInput, bound: &TokenStream) -> Option<TokenStream> {
    let is_generic = input.generics.params.len() > input.generics.lifetimes().count();
    let check = |outer: &[Attribute], field: &Field| {
        let (ty, outer, own) =
            (elide_lifetimes(&field.ty), conditions(outer), conditions(&field.attrs));
        let is_plain = !is_customised(&field.attrs) && !mentions(&ty, "Self");
        is_plain.then(|| quote!(#outer #own <#ty as ::wsp_core::__private::#bound>::check();))
    };
    let checks: TokenStream = match &input.data {
        _ if is_generic || is_customised(&input.attrs) => return None,
        Data::Struct(data) => data.fields.iter().filter_map(|field| check(&[], field)).collect(),
        Data::Enum(data) => (data.variants.iter().filter(|variant| !is_customised(&variant.attrs)))
            .flat_map(|variant| {
                variant.fields.iter().filter_map(|field| check(&variant.attrs, field))
            })
            .collect(),
        Data::Union(_) => return None,
    };
    (!checks.is_empty())
        .then(|| quote!(const _: () = { #[allow(dead_code)] fn __wsp_check() { #checks } };))
}

/// Whether these attributes may make serde or schemars use another type, or none.
fn is_customised(attributes: &[Attribute]) -> bool {
    const KEYS: &[&str] = &[
        "with",
        "serialize_with",
        "deserialize_with",
        "schema_with",
        "skip",
        "skip_serializing",
        "skip_deserializing",
        "from",
        "try_from",
        "into",
        "remote",
        "transparent",
    ];
    const HARMLESS: &[&str] =
        &["doc", "derive", "cfg", "allow", "expect", "serde", "schemars", "default"];
    ["serde", "schemars"].iter().any(|name| Foreign::of(attributes, name).has(KEYS))
        || attributes
            .iter()
            .any(|attribute| !HARMLESS.iter().any(|name| attribute.path().is_ident(name)))
}

/// Marks a type that JSON does not write as an object, so that no handler takes it as its params.
pub(crate) fn bare_value(input: &DeriveInput) -> Option<TokenStream> {
    let marker = quote!(::wsp_core::__private::BareValue);
    let condition = match &input.data {
        _ if is_customised(&input.attrs) || !input.generics.params.is_empty() => return None,
        Data::Struct(data) => match &data.fields {
            Fields::Named(_) => return None,
            Fields::Unnamed(fields) if fields.unnamed.len() == 1 => {
                let field = fields.unnamed.first().filter(|field| !is_customised(&field.attrs))?;
                // The unused lifetime allows a condition that never holds.
                let ty = &field.ty;
                quote!(where for<'__wsp> #ty: #marker)
            }
            _ => quote!(),
        },
        Data::Enum(data) => {
            let is_plain =
                data.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit));
            (is_plain && !Foreign::of(&input.attrs, "serde").has(&["tag"]))
                .then(TokenStream::new)?
        }
        Data::Union(_) => return None,
    };
    let ident = &input.ident;
    Some(quote!(impl #marker for #ident #condition {}))
}
