//! The expansion of `#[register]`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, Ident, ItemFn, Lit, Meta, Result, ReturnType};

use crate::options::Options;
use crate::signature;

/// The function as it was written, even after a mistake, so that its callers add no more errors.
pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let registration =
        registration(arguments, item.clone()).unwrap_or_else(Error::into_compile_error);
    quote!(#item #registration)
}

fn registration(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let function: ItemFn = syn::parse2(item)
        .map_err(|error| Error::new(error.span(), "`#[register]` goes on a function"))?;
    let (options, arguments) =
        match (syn::parse2::<Options>(arguments), signature::check(&function.sig)) {
            (Ok(options), Ok(arguments)) => (options, arguments),
            (Err(mut first), Err(second)) => {
                return Err({
                    first.combine(second);
                    first
                });
            }
            (Err(error), _) | (_, Err(error)) => return Err(error),
        };

    let ident = &function.sig.ident;
    let plain_ident = ident.unraw().to_string();
    let name = options.name.map_or(plain_ident.clone(), |name| name.value());
    let kind = options.kind.unwrap_or(Ident::new("Command", Span::call_site()));
    let description =
        options.description.map_or_else(|| docs(&function.attrs), Expr::into_token_stream);
    let steps = options.steps.unwrap_or_default();
    let (read_only, internal) = (options.read_only == Some(true), options.internal == Some(true));

    // Hygienic, so that a handler may itself be called `params` or `context`.
    let [params, context, out, value] = ["params", "context", "out", "value"]
        .map(|name| Ident::new(&format!("__wsp_{name}"), Span::mixed_site()));
    let private = quote!(::wsp_core::__private);
    let params_type =
        arguments.params.map_or(quote!(#private::NoParams), |ty| elide(ty.to_token_stream()));
    let params_argument = arguments.params.map(|_| quote!(#params,));
    let context_argument = arguments.context.map(|ty| {
        let ty = elide(ty.to_token_stream());
        quote!(<#ty as #private::Borrowed>::from_context(#context))
    });
    let call = quote!(#ident(#params_argument #context_argument));
    let (run, awaited) = match function.sig.asyncness {
        Some(_) => (quote!(#private::block_on(#call, #context)?), quote!(.awaited())),
        None => (call.clone(), quote!()),
    };
    let returned = match &function.sig.output {
        ReturnType::Type(_, ty) => ty.span(),
        ReturnType::Default => ident.span(),
    };
    let reply = quote_spanned!(returned=> ::wsp_core::__private::reply(::wsp_core::__private::Probe::of(&#value).result(#value), #out));

    Ok(quote! {
        const _: () = {
            #[allow(unused_imports)]
            use #private::Otherwise as _;

            #private::inventory::submit! {
                #private::Registration {
                    name: #name,
                    kind: ::wsp_core::Kind::#kind,
                    description: #description,
                    steps: &[#(#steps),*],
                    read_only: #read_only,
                    internal: #internal,
                    rust_path: ::core::concat!(::core::module_path!(), "::", #plain_ident),
                    location: ::core::concat!(::core::file!(), ":", ::core::line!()),
                    prepare: |#params| {
                        let #params = <#params_type as #private::Input>::read(#params)?;
                        ::core::result::Result::Ok(#private::job(move |#context, #out| {
                            let #value = #run;
                            #reply
                        }))
                    },
                    input_schema: || <#params_type as #private::Input>::schema(),
                    output_schema: || {
                        #private::Probe::returned_by(|#params: #params_type, #context| #call) #awaited.success().schema()
                    },
                }
            }
        };
    })
}

/// A type with its lifetimes left to inference, since the function's own are not in scope.
fn elide(tokens: TokenStream) -> TokenStream {
    use proc_macro2::{Group, TokenTree};

    let mut after_quote = false;
    let elide_one = |token| {
        let is_quote = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        match (std::mem::replace(&mut after_quote, is_quote), token) {
            (true, TokenTree::Ident(name)) if name != "static" => {
                Ident::new("_", name.span()).into()
            }
            (_, TokenTree::Group(group)) => {
                let mut elided = Group::new(group.delimiter(), elide(group.stream()));
                elided.set_span(group.span());
                elided.into()
            }
            (_, token) => token,
        }
    };
    tokens.into_iter().map(elide_one).collect()
}

/// The doc comment, without the space that follows each `///`.
fn docs(attributes: &[Attribute]) -> TokenStream {
    let mut lines = Vec::new();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("doc")) {
        let Meta::NameValue(doc) = &attribute.meta else { continue };
        lines.push(match &doc.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => {
                let text = text.value();
                text.strip_prefix(' ').unwrap_or(&text).trim_end().to_token_stream()
            }
            computed => computed.to_token_stream(),
        });
    }
    quote!(::core::concat!(#(#lines, "\n",)*).trim_ascii())
}
