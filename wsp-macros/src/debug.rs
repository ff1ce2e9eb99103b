//! A `Debug` that leaves out secrets, in place of the derived one.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Data, DeriveInput, Field, Fields, Ident, Path, Token, parse_quote};

use crate::field::conditions;
use crate::keys::Foreign;

/// If `input` has a secret and derives `Debug`, takes that derive away and gives an `impl`.
pub(crate) fn replace_derive(input: &mut DeriveInput) -> Option<TokenStream> {
    let forms: Vec<_> = match &input.data {
        Data::Struct(data) => vec![(quote!(Self), &input.ident, &data.fields)],
        Data::Enum(data) => (data.variants.iter())
            .map(|variant| {
                let (conditions, name) = (conditions(&variant.attrs), &variant.ident);
                (quote!(#conditions Self::#name), name, &variant.fields)
            })
            .collect(),
        Data::Union(_) => return None,
    };
    forms.iter().flat_map(|(.., fields)| fields.iter()).find(|field| is_secret(field))?;
    let arms: Vec<_> = forms.iter().map(|(path, name, fields)| arm(path, name, fields)).collect();

    let is_debug = |path: &Path| path.segments.last().is_some_and(|last| last.ident == "Debug");
    let derives = input.attrs.iter_mut().filter(|attribute| attribute.path().is_ident("derive"));
    let (derive, paths) = { derives }.find_map(|derive| {
        let paths = derive.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated).ok()?;
        paths.iter().any(is_debug).then_some((derive, paths))
    })?;
    let others = paths.iter().filter(|path| !is_debug(path));
    *derive = parse_quote!(#[derive(#(#others),*)]);

    let (ident, mut generics) = (&input.ident, input.generics.clone());
    generics.type_params_mut().for_each(|ty| ty.bounds.push(parse_quote!(::core::fmt::Debug)));
    let (generics, arguments, bounds) = generics.split_for_impl();
    Some(quote! {
        impl #generics ::core::fmt::Debug for #ident #arguments #bounds {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                match self { #(#arms)* }
            }
        }
    })
}

fn is_secret(field: &Field) -> bool {
    Foreign::of(&field.attrs, "param").has(&["secret"])
}

fn arm(path: &TokenStream, name: &Ident, fields: &Fields) -> TokenStream {
    let (mut bindings, mut entries) = (quote!(), quote!());
    for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
        let (conditions, value) = (conditions(&field.attrs), format_ident!("__wsp_{index}"));
        let label = field.ident.iter().map(|ident| ident.unraw().to_string());
        let shown = match is_secret(field) {
            true => quote!(&::wsp_core::__private::MASK),
            false => quote!(#value),
        };
        bindings.extend(quote!(#conditions #member: #value,));
        entries.extend(quote!(#conditions f.field(#(#label,)* #shown);));
    }
    let name = name.unraw().to_string();
    let start = match fields {
        Fields::Named(_) => quote!(debug_struct),
        _ => quote!(debug_tuple),
    };
    quote!(#path { #bindings } => { let f = &mut f.#start(#name); #entries f.finish() })
}
