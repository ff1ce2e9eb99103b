//! The `key` and `key = value` lists of attributes, read past their mistakes.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, Expr, Ident, Lit, LitStr, Meta, Result, Token};

/// The mistakes found in one item, so that one compile shows them all.
#[derive(Default)]
pub(crate) struct Errors(Vec<Error>);

impl Errors {
    pub(crate) fn add(&mut self, tokens: impl ToTokens, message: impl std::fmt::Display) {
        self.0.push(Error::new_spanned(tokens, message));
    }

    pub(crate) fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(Error::to_compile_error));
    }
}

pub(crate) struct Key {
    pub(crate) name: Ident,
    pub(crate) value: Option<Expr>,
    /// What is between the brackets of `key(…)`.
    pub(crate) list: Option<TokenStream>,
}

impl Key {
    /// The value, or an error that shows `example` for one.
    pub(crate) fn value(&self, example: &str) -> Result<&Expr> {
        self.value.as_ref().ok_or_else(|| self.expected(example))
    }

    pub(crate) fn text(&self) -> Option<&LitStr> {
        text(self.value.as_ref()?)
    }

    /// Whether it is anything but `key = false`.
    pub(crate) fn is_on(&self) -> bool {
        !matches!(self.value.as_ref().and_then(literal), Some(Lit::Bool(flag)) if !flag.value)
    }

    /// The value of a key that may stand alone for `true`.
    pub(crate) fn flag(&self) -> Result<TokenStream> {
        match self.value.as_ref().map(literal) {
            None | Some(Some(Lit::Bool(_))) => Ok(self.is_on().to_token_stream()),
            Some(_) => Err(self.expected("true")),
        }
    }

    /// A string, which may be a constant.
    pub(crate) fn string(&self, example: &str) -> Result<TokenStream> {
        let example = format!("{example:?}");
        let value = self.value(&example)?;
        match literal(value) {
            None | Some(Lit::Str(_)) => Ok(value.to_token_stream()),
            Some(_) => Err(self.expected(&example)),
        }
    }

    /// One string or a list of them, as a list.
    pub(crate) fn strings(&self, example: &str) -> Result<TokenStream> {
        match self.value.as_ref().map(ungrouped) {
            Some(Expr::Array(list)) if list.elems.iter().all(|item| text(item).is_some()) => {
                Ok(list.to_token_stream())
            }
            Some(one) if text(one).is_some() => Ok(quote::quote!([#one])),
            _ => Err(self.expected(example)),
        }
    }

    /// A function, by its name or as a closure.
    pub(crate) fn function(&self) -> Result<&Expr> {
        let value = self.value.as_ref().filter(|value| literal(value).is_none());
        value.ok_or_else(|| self.expected("a_function"))
    }

    /// An error at the value, or else at the key, that says to write `key = example`.
    pub(crate) fn expected(&self, example: &str) -> Error {
        let tokens = self.value.as_ref().map_or(self.name.to_token_stream(), Expr::to_token_stream);
        Error::new_spanned(tokens, format!("expected `{} = {example}`", self.name))
    }
}

/// The keys of one of our attributes that are among `known`, each once.
pub(crate) fn parse(lists: Vec<TokenStream>, known: &[&str], errors: &mut Errors) -> Vec<Key> {
    let mut keys: Vec<Key> = Vec::new();
    for key in lists.into_iter().flat_map(split) {
        let Some(key) = errors.keep(key) else { continue };
        let name = &key.name;
        if !known.iter().any(|known| name == known) {
            errors.add(name, format!("unknown key `{name}`; expected `{}`", known.join("`, `")));
        } else if keys.iter().any(|other| other.name == *name) {
            errors.add(name, format!("`{name}` is given twice; remove one"));
        } else if key.list.is_some() {
            errors.add(name, format!("expected `{name} = …`, without round brackets"));
        } else {
            keys.push(key);
        }
    }
    keys
}

/// The keys of another crate's attributes, such as serde's. Their mistakes are that crate's to report.
pub(crate) struct Foreign(Vec<Key>);

impl Foreign {
    pub(crate) fn of(attributes: &[Attribute], name: &str) -> Self {
        let lists = attributes.iter().filter_map(|attribute| match &attribute.meta {
            Meta::List(list) if list.path.is_ident(name) => Some(list.tokens.clone()),
            _ => None,
        });
        Self(lists.flat_map(split).flatten().collect())
    }

    pub(crate) fn has(&self, names: &[&str]) -> bool {
        self.0.iter().any(|key| names.iter().any(|name| key.name == name))
    }

    /// The strings given for `name`, as `name = "…"` or `name(deserialize = "…")`.
    pub(crate) fn texts(&self, name: &str) -> Vec<String> {
        let texts = self.0.iter().filter(|key| key.name == name).flat_map(|key| match &key.list {
            Some(list) => {
                Self(split(list.clone()).into_iter().flatten().collect()).texts("deserialize")
            }
            None => key.text().map(LitStr::value).into_iter().collect(),
        });
        texts.collect()
    }
}

fn split(tokens: TokenStream) -> Vec<Result<Key>> {
    let parser = |input: ParseStream<'_>| {
        let mut keys = Vec::new();
        while !input.is_empty() {
            let ahead = input.fork();
            let key = key(&ahead);
            if key.is_ok() {
                input.advance_to(&ahead);
            }
            keys.push(key);
            while !input.is_empty() && input.parse::<Option<Token![,]>>()?.is_none() {
                input.parse::<TokenTree>()?;
            }
        }
        Ok(keys)
    };
    parser.parse2(tokens).unwrap_or_else(|error| vec![Err(error)])
}

fn key(input: ParseStream<'_>) -> Result<Key> {
    let name =
        Ident::parse_any(input).map_err(|_| input.error("expected `key` or `key = value`"))?;
    let mut key = Key { name, value: None, list: None };
    if input.parse::<Option<Token![=]>>()?.is_some() {
        key.value = Some(input.parse()?);
    } else if input.peek(syn::token::Paren) {
        key.list = Some(input.parse::<proc_macro2::Group>()?.stream());
    }
    match input.is_empty() || input.peek(Token![,]) {
        true => Ok(key),
        false => Err(input.error("expected `key = value`, then a comma")),
    }
}

/// An expression that comes through `macro_rules!` is in an invisible group.
pub(crate) fn ungrouped(expression: &Expr) -> &Expr {
    match expression {
        Expr::Group(group) => ungrouped(&group.expr),
        _ => expression,
    }
}

pub(crate) fn literal(expression: &Expr) -> Option<&Lit> {
    if let Expr::Lit(literal) = ungrouped(expression) { Some(&literal.lit) } else { None }
}

pub(crate) fn text(expression: &Expr) -> Option<&LitStr> {
    if let Lit::Str(text) = literal(expression)? { Some(text) } else { None }
}
