//! The expansions of `#[params]` and `#[output]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, parse_quote};

use crate::{choice, field};

/// What the first of the two attributes on one type passes to the second, leaving it all the work.
const BOTH: &str = "__both";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Params,
    Output,
}

pub(crate) fn expand(role: Role, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let (name, other) =
        if role == Role::Params { ("params", "output") } else { ("output", "params") };
    let mut input: DeriveInput = match syn::parse2(item.clone()) {
        Ok(input) => input,
        Err(error) => {
            let error =
                Error::new(error.span(), format!("`#[{name}]` goes on a struct or an enum"));
            return error.into_compile_error().into_iter().chain(item).collect();
        }
    };
    let mut errors = Vec::new();
    let both = arguments.to_string() == BOTH;
    if !both && !arguments.is_empty() {
        errors.push(Error::new_spanned(arguments, format!("`#[{name}]` takes no arguments")));
    }
    let is_other = |path: &syn::Path| path.segments.last().is_some_and(|last| last.ident == other);
    let expansion = match input.attrs.iter_mut().find(|attribute| is_other(attribute.path())) {
        Some(sibling) => {
            let (path, both) = (sibling.path(), format_ident!("{BOTH}"));
            *sibling = parse_quote!(#[#path(#both)]);
            quote!(#input)
        }
        None => {
            derive(input, both || role == Role::Params, both || role == Role::Output, &mut errors)
        }
    };
    errors.into_iter().map(Error::into_compile_error).chain([expansion]).collect()
}

fn derive(
    mut input: DeriveInput,
    params: bool,
    output: bool,
    errors: &mut Vec<Error>,
) -> TokenStream {
    let (ident, (generics, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    let turbofish = arguments.as_turbofish();
    let fields: Vec<_> = match &mut input.data {
        Data::Struct(data) => data.fields.iter_mut().collect(),
        Data::Enum(data) => {
            data.variants.iter_mut().flat_map(|variant| &mut variant.fields).collect()
        }
        Data::Union(_) => Vec::new(),
    };
    let mut makers = Vec::new();
    for (index, field) in fields.into_iter().enumerate() {
        match field::rewrite(
            field,
            &quote!(#ident #turbofish),
            &format_ident!("__wsp_default_{index}"),
        ) {
            Ok(maker) => makers.extend(maker),
            Err(error) => errors.push(error),
        }
    }
    let makers = (!makers.is_empty()).then(|| {
        quote! {
            #[allow(dead_code, clippy::unnecessary_wraps)]
            impl #generics #ident #arguments #bounds { #(#makers)* }
        }
    });
    let namer = choice::namer(&input).filter(|_| params && !output);
    let deserialize = params.then(|| quote!(::wsp_core::__private::serde::Deserialize,));
    let serialize = output.then(|| quote!(::wsp_core::__private::serde::Serialize,));
    quote! {
        #[derive(#deserialize #serialize ::wsp_core::__private::schemars::JsonSchema)]
        #[serde(crate = "::wsp_core::__private::serde")]
        #[schemars(crate = "::wsp_core::__private::schemars")]
        #input
        #makers
        #namer
    }
}
