//! The expansion of `#[register]`.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Ident, ItemFn, ReturnType, Safety, TraitItemFn};

use crate::keys::Errors;
use crate::options::{self, Options};
use crate::signature::{self, Argument, NOT_FREE};
use crate::tokens::elide_lifetimes;

/// The function as it was written, even after a mistake, so that its callers add no more errors.
pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let function = syn::parse2::<ItemFn>(item.clone()).map_err(|error| {
        match syn::parse2::<TraitItemFn>(item.clone()) {
            Ok(method) => Error::new_spanned(method.sig.ident, NOT_FREE),
            Err(_) => Error::new(error.span(), "`#[register]` goes on a free function"),
        }
    });
    let registration = errors.keep(function).and_then(|function| {
        // One function may be registered under several names.
        let mut unique = DefaultHasher::new();
        arguments.to_string().hash(&mut unique);
        let options = options::read(arguments, &function, &mut errors);
        let arguments = signature::check(&function.sig, &mut errors)?;
        Some(registration(&function, &options, &arguments, unique.finish()))
    });
    quote!(#item #errors #registration)
}

fn registration(
    function: &ItemFn,
    Options { fields, text }: &Options,
    arguments: &[Argument<'_>],
    unique: u64,
) -> TokenStream {
    let (ident, private) = (&function.sig.ident, quote!(::wsp_core::__private));
    let plain_ident = ident.unraw().to_string();
    // Hygienic, so that a handler may itself be called `params` or `context`.
    let [params, context, out, value] = ["params", "context", "out", "value"]
        .map(|name| Ident::new(&format!("__wsp_{name}"), Span::mixed_site()));
    let (mut params_type, mut params_span) = (quote!(#private::NoParams), ident.span());
    let takes_context = function.sig.asyncness.is_some()
        || arguments.iter().any(|argument| matches!(argument, Argument::Context(_)));
    let arguments = arguments.iter().map(|argument| match argument {
        Argument::Params(ty) => {
            (params_type, params_span) = (elide_lifetimes(ty), ty.span());
            quote!(#params)
        }
        Argument::Context(ty) => {
            let ty = elide_lifetimes(ty);
            quote!(<#ty as #private::ContextArgument>::from_context(#context))
        }
        Argument::Mistaken => quote!(::core::option::Option::None.unwrap()),
    });
    let mut call = quote!(#ident(#(#arguments),*));
    if matches!(function.sig.safety, Safety::Unsafe(_)) {
        call = quote!(unsafe { #call });
    }
    let (run, awaited) = match function.sig.asyncness {
        Some(_) => (quote!(#private::block_on(#call, #context)?), quote!(.awaited())),
        None => (call.clone(), quote!()),
    };
    let returned = match &function.sig.output {
        ReturnType::Type(_, ty) => ty.span(),
        ReturnType::Default => ident.span(),
    };
    let (reply, show) = match text {
        Some(text) => {
            let shown = quote_spanned!(text.span()=> (#text)(#value));
            let show = quote!(#context, |#value| ::std::string::ToString::to_string(&#shown));
            ("reply_with_text", show)
        }
        None => ("reply", quote!()),
    };
    let reply = Ident::new(reply, returned);
    let reply = quote_spanned! {returned=>
        let #value = ::wsp_core::__private::TypeOf::of(&#value).result(#value);
        ::wsp_core::__private::#reply(::wsp_core::__private::TypeOf::of(&#value).convert_error(#value), #out, #show)
    };
    let has_named_fields = quote_spanned! {params_span=>
        <_ as ::wsp_core::__private::NamedFields<#params_type>>::check(::wsp_core::__private::TypeOf::<#params_type>::TYPE.shape());
    };
    // An `impl` allows named constants, but does not put them in scope. Where `marker` is in scope,
    // the pattern makes the number a `u8`; elsewhere it binds a variable, and leaves an `i32`.
    let marker = format_ident!("__wsp_free_{plain_ident}_{unique:x}");
    let holder = format_ident!("__wsp_register_{plain_ident}_{unique:x}");
    let is_free = quote_spanned! {ident.span()=>
        match 0 { number @ #marker => ::wsp_core::__private::FreeFunction::check(number), _ => {} }
    };

    quote! {
        #[allow(dead_code, non_upper_case_globals)]
        const #marker: ::core::primitive::u8 = 0;
        #[allow(dead_code, non_upper_case_globals)]
        const #holder: () = {
            #[allow(unused_imports)]
            use #private::TypeOfFallback as _;

            #[allow(unreachable_patterns, unused_variables, clippy::single_match)]
            fn __wsp_check() {
                #is_free
                #has_named_fields
            }

            #private::inventory::submit! {
                #private::Registration {
                    #fields
                    takes_context: #takes_context,
                    rust_path: ::core::concat!(::core::module_path!(), "::", #plain_ident),
                    location: ::core::concat!(::core::file!(), ":", ::core::line!()),
                    prepare: |#params| {
                        let #params = <#params_type as #private::HandlerParams>::read(#params)?;
                        ::core::result::Result::Ok(#private::prepared_call(move |#context, #out| {
                            let #value = #run;
                            #reply
                        }))
                    },
                    input_schema: || <#params_type as #private::HandlerParams>::schema(),
                    output_schema: || {
                        #private::TypeOf::returned_by(|#params: #params_type, #context| #call) #awaited.success().schema()
                    },
                }
            }
        };
    }
}
