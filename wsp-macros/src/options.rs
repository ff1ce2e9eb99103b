//! The arguments of `#[register(…)]`.

use proc_macro2::TokenStream;
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Error, Expr, Ident, LitStr, Result, Token, bracketed};

#[derive(Default)]
pub(crate) struct Options {
    pub(crate) name: Option<LitStr>,
    /// A variant of `wsp_core::Kind`.
    pub(crate) kind: Option<Ident>,
    pub(crate) description: Option<Expr>,
    pub(crate) steps: Option<Vec<LitStr>>,
    pub(crate) read_only: Option<bool>,
    pub(crate) internal: Option<bool>,
}

impl Parse for Options {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut options = Self { name: input.parse()?, ..Self::default() };
        if options.name.is_some() && !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        let rest: TokenStream = input.parse()?;
        syn::meta::parser(|key| options.set(&key)).parse2(rest)?;
        Ok(options)
    }
}

impl Options {
    fn set(&mut self, key: &ParseNestedMeta<'_>) -> Result<()> {
        match name_of(key).as_str() {
            "name" => once(&mut self.name, key.value()?.parse()?, key),
            "kind" => once(&mut self.kind, kind(key)?, key),
            "description" => once(&mut self.description, key.value()?.parse()?, key),
            "steps" => once(&mut self.steps, steps(key.value()?)?, key),
            "read_only" => once(&mut self.read_only, flag(key)?, key),
            "internal" => once(&mut self.internal, flag(key)?, key),
            other => Err(key.error(format!(
                "unknown key `{other}`; expected `name`, `kind`, `description`, `steps`, `read_only` or `internal`"
            ))),
        }
    }
}

pub(crate) fn name_of(key: &ParseNestedMeta<'_>) -> String {
    key.path.get_ident().map(Ident::to_string).unwrap_or_default()
}

pub(crate) fn once<T>(slot: &mut Option<T>, value: T, key: &ParseNestedMeta<'_>) -> Result<()> {
    match slot.replace(value) {
        None => Ok(()),
        Some(_) => Err(key.error(format!("`{}` is given twice; remove one", name_of(key)))),
    }
}

fn kind(key: &ParseNestedMeta<'_>) -> Result<Ident> {
    const EXPECTED: &str = r#"expected `kind = "command"`, `"composite"` or `"workflow"`"#;
    let kind: LitStr = key.value()?.parse().map_err(|error| Error::new(error.span(), EXPECTED))?;
    let variant = match kind.value().as_str() {
        "command" => "Command",
        "composite" => "Composite",
        "workflow" => "Workflow",
        _ => return Err(Error::new(kind.span(), EXPECTED)),
    };
    Ok(Ident::new(variant, kind.span()))
}

fn steps(input: ParseStream<'_>) -> Result<Vec<LitStr>> {
    let list;
    bracketed!(list in input);
    Ok(list.parse_terminated(<LitStr as Parse>::parse, Token![,])?.into_iter().collect())
}

fn flag(key: &ParseNestedMeta<'_>) -> Result<bool> {
    if key.input.peek(Token![=]) {
        Ok(key.value()?.parse::<syn::LitBool>()?.value)
    } else {
        Ok(true)
    }
}
