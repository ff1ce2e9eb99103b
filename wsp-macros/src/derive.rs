//! The expansions of `#[params]` and `#[output]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Attribute, Data, DeriveInput, Error, parse_quote};

use crate::keys::{Errors, Foreign};
use crate::tokens::mentions;
use crate::{bounds, choice, clashes, debug, field, hints};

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
    let mut errors = Errors::default();
    let both = arguments.to_string() == BOTH;
    if !both && !arguments.is_empty() {
        let advice = "put options in `#[serde(…)]` below it, or `#[param(…)]` on a field";
        errors.add(arguments, format!("`#[{name}]` takes no arguments; {advice}"));
    }
    let is_called = |attribute: &Attribute, name| {
        attribute.path().segments.last().is_some_and(|last| last.ident == name)
    };
    input.attrs.retain(|attribute| !is_called(attribute, name));
    let expansion = match input.attrs.iter_mut().find(|attribute| is_called(attribute, other)) {
        Some(sibling) => {
            let (path, both) = (sibling.path(), format_ident!("{BOTH}"));
            *sibling = parse_quote!(#[#path(#both)]);
            quote!(#input)
        }
        None => {
            derive(input, both || role == Role::Params, both || role == Role::Output, &mut errors)
        }
    };
    quote!(#errors #expansion)
}

fn derive(mut input: DeriveInput, params: bool, output: bool, errors: &mut Errors) -> TokenStream {
    let debug = debug::replace_derive(&mut input);
    let default_fns = rewrite_fields(&mut input, errors);
    hints::number_fields(&mut input);
    if params {
        hints::add(&mut input);
    }
    let private = quote!(::wsp_core::__private);
    let derives = [
        ("Deserialize", params, quote!(#private::serde::Deserialize)),
        ("Serialize", output, quote!(#private::serde::Serialize)),
        ("JsonSchema", true, quote!(#private::schemars::JsonSchema)),
    ];
    let own = || input.attrs.iter().filter(|attribute| attribute.path().is_ident("derive"));
    let derives = (derives.into_iter())
        .filter(|(name, is_needed, _)| *is_needed && !own().any(|derive| mentions(derive, name)))
        .map(|(.., path)| path)
        .collect::<Vec<_>>();
    let choice_method = choice::choice_method(&input).filter(|_| params && !output);
    let bare_value = bounds::bare_value(&input).filter(|_| params);
    let bound = if params { quote!(ParamsField) } else { quote!(OutputField) };
    let field_checks = bounds::field_checks(&input, &bound);
    // These go last, because a helper attribute must follow its derive, which may be the author's.
    for name in ["serde", "schemars"] {
        if !Foreign::of(&input.attrs, name).has(&["crate"]) {
            let (helper, path) =
                (format_ident!("{name}"), format!("::wsp_core::__private::{name}"));
            input.attrs.push(parse_quote!(#[#helper(crate = #path)]));
        }
    }
    quote! {
        #field_checks
        #[derive(#(#derives),*)]
        #input
        #debug
        #default_fns
        #choice_method
        #bare_value
    }
}

/// Rewrites each `#[param]`, and gives the `impl` of the functions that make defaults.
fn rewrite_fields(input: &mut DeriveInput, errors: &mut Errors) -> Option<TokenStream> {
    let (ident, (generics, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    let mut refuse_param = |attributes: &mut Vec<Attribute>| {
        for attribute in field::take_param_attributes(attributes) {
            errors.add(attribute, "`#[param]` goes on a field, as in `Count(#[param(min = 1)] u32)`; for a default variant, put `#[param(default = …)]` on the field that holds the enum");
        }
    };
    refuse_param(&mut input.attrs);
    let has_defaults = Foreign::of(&input.attrs, "serde").has(&["default"]);
    let mut groups = Vec::new();
    match &mut input.data {
        Data::Struct(data) => groups.push(&mut data.fields),
        Data::Enum(data) => data.variants.iter_mut().for_each(|variant| {
            refuse_param(&mut variant.attrs);
            groups.push(&mut variant.fields);
        }),
        Data::Union(_) => {}
    }
    let turbofish = arguments.as_turbofish();
    let (owner, mut default_fns, mut indices) = (quote!(#ident #turbofish), quote!(), 0_usize..);
    for fields in groups {
        let mut params = Vec::new();
        for (field, index) in fields.iter_mut().zip(&mut indices) {
            let default_fn = format_ident!("__wsp_default_{index}");
            let (keys, items) = field::rewrite(field, &owner, &default_fn, errors);
            default_fns.extend(items);
            params.push(clashes::Param { field, keys });
        }
        clashes::check(&params, has_defaults, errors);
    }
    (!default_fns.is_empty()).then(|| {
        quote! {
            #[allow(dead_code, clippy::unnecessary_wraps)]
            impl #generics #ident #arguments #bounds { #default_fns }
        }
    })
}
