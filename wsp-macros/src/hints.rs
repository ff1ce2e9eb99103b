//! Tells the checker what serde accepts and schemars leaves out: aliases, skipped fields, and order.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Fields, Ident, parse_quote};

use crate::keys::Foreign;

pub(crate) fn add(input: &mut DeriveInput) {
    let serde = Foreign::of(&input.attrs, "serde");
    let variants = match &mut input.data {
        Data::Struct(data) => return add_to_fields(&mut data.fields, &mut input.attrs),
        Data::Enum(data) => &mut data.variants,
        Data::Union(_) => return,
    };
    let tag = serde.texts("tag").pop().map_or(quote!(None), |tag| quote!(Some(#tag)));
    for variant in variants {
        add_to_fields(&mut variant.fields, &mut variant.attrs);
        let own = Foreign::of(&variant.attrs, "serde");
        let (name, aliases) = (name(&own, &variant.ident), own.texts("alias"));
        if !aliases.is_empty() && !serde.has(&["untagged"]) {
            input.attrs.push(hint(&quote! {
                VariantAliases { tag: ::core::option::Option::#tag, name: #name, aliases: &[#(#aliases),*] }
            }));
        }
    }
}

/// Has each named field take a number, from which the order of their declaration is known.
pub(crate) fn number_fields(input: &mut DeriveInput) {
    let fields: Vec<_> = match &mut input.data {
        _ if Foreign::of(&input.attrs, "serde").has(&["transparent"]) => return,
        Data::Struct(data) => data.fields.iter_mut().collect(),
        Data::Enum(data) => {
            data.variants.iter_mut().flat_map(|variant| &mut variant.fields).collect()
        }
        Data::Union(_) => return,
    };
    for field in fields {
        if field.ident.is_some() && !Foreign::of(&field.attrs, "serde").has(&["flatten"]) {
            field.attrs.push(hint(&quote!(Field)));
        }
    }
}

fn add_to_fields(fields: &mut Fields, owner: &mut Vec<Attribute>) {
    const SKIPS: &[&str] = &["skip", "skip_deserializing"];
    let has_defaults = Foreign::of(owner, "serde").has(&["default"]);
    for field in fields {
        let (Some(ident), serde) = (&field.ident, Foreign::of(&field.attrs, "serde")) else {
            continue;
        };
        let aliases = serde.texts("alias");
        if Foreign::of(&field.attrs, "schemars").has(SKIPS) && !serde.has(SKIPS) {
            let names = aliases.into_iter().chain([name(&serde, ident)]);
            owner.extend(names.map(|name| hint(&quote!(Skipped(#name)))));
            // No caller can give it, so without a default no call could succeed.
            if !has_defaults && !serde.has(&["default", "flatten"]) {
                field.attrs.push(parse_quote!(#[serde(default)]));
            }
        } else if !aliases.is_empty() {
            field.attrs.push(hint(&quote!(Aliases(&[#(#aliases),*]))));
        }
    }
}

fn name(serde: &Foreign, ident: &Ident) -> String {
    serde.texts("rename").pop().unwrap_or_else(|| ident.unraw().to_string())
}

fn hint(variant: &TokenStream) -> Attribute {
    parse_quote!(#[schemars(transform = ::wsp_core::__private::Hint::#variant)])
}
