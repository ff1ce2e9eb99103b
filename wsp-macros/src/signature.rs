//! What a handler's signature may be. Traits judge the types; this judges only the form.

use syn::{Error, FnArg, GenericParam, Result, Safety, Signature, Type};

pub(crate) struct Arguments<'a> {
    pub(crate) params: Option<&'a Type>,
    pub(crate) context: Option<&'a Type>,
}

pub(crate) fn check(signature: &Signature) -> Result<Arguments<'_>> {
    const GENERIC: &str = "a handler cannot be generic; name one type";
    if let Safety::Unsafe(token) = &signature.safety {
        return Err(Error::new_spanned(
            token,
            "a handler cannot be `unsafe`; wrap it in a safe function",
        ));
    }
    let mut generics = signature.generics.params.iter();
    if let Some(generic) = generics.find(|param| !matches!(param, GenericParam::Lifetime(_))) {
        return Err(Error::new_spanned(generic, GENERIC));
    }
    let mut arguments = Arguments { params: None, context: None };
    for input in &signature.inputs {
        let FnArg::Typed(argument) = input else {
            let message = "a handler cannot take `self`; make it a free function, and share data through `Context::state`";
            return Err(Error::new_spanned(input, message));
        };
        let refuse = |message| Err(Error::new_spanned(argument, message));
        match (ungrouped(&argument.ty), &arguments) {
            (Type::ImplTrait(_), _) => return refuse(GENERIC),
            (Type::Path(ty), Arguments { params: Some(_), context: None })
                if ty.path.segments.last().is_some_and(|last| last.ident == "Context") =>
            {
                return refuse("take the context by reference: `&Context`");
            }
            (_, Arguments { context: Some(_), .. }) => {
                return refuse(
                    "expected `(params: Params, context: &Context)`: the params come first, by value",
                );
            }
            (Type::Reference(_), _) => arguments.context = Some(&argument.ty),
            (_, Arguments { params: None, .. }) => arguments.params = Some(&argument.ty),
            _ => {
                return refuse(
                    "a handler takes one params argument; put them all in one `#[params]` struct",
                );
            }
        }
    }
    Ok(arguments)
}

/// A type that comes through `macro_rules!` is in an invisible group.
fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        _ => ty,
    }
}
