//! Looking into a type's tokens.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;

/// Whether `word` is among the identifiers of `tokens`.
pub(crate) fn mentions(tokens: &impl ToTokens, word: &str) -> bool {
    any(
        tokens.to_token_stream(),
        &|token| matches!(token, TokenTree::Ident(ident) if ident == word),
    )
}

pub(crate) fn has_lifetime(tokens: &impl ToTokens) -> bool {
    any(tokens.to_token_stream(), &is_quote) && !mentions(tokens, "static")
}

fn is_quote(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == '\'')
}

fn any(tokens: TokenStream, test: &dyn Fn(&TokenTree) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => any(group.stream(), test),
        other => test(&other),
    })
}

/// A type with its lifetimes left to inference, for a place where they are not in scope.
pub(crate) fn elide_lifetimes(tokens: &impl ToTokens) -> TokenStream {
    let mut after_quote = false;
    let elide_one = |token| match (std::mem::replace(&mut after_quote, is_quote(&token)), token) {
        (true, TokenTree::Ident(name)) if name != "static" => Ident::new("_", name.span()).into(),
        (_, TokenTree::Group(group)) => {
            let mut elided = Group::new(group.delimiter(), elide_lifetimes(&group.stream()));
            elided.set_span(group.span());
            TokenTree::from(elided)
        }
        (_, token) => token,
    };
    tokens.to_token_stream().into_iter().map(elide_one).collect()
}
