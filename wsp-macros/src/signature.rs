//! What a handler's signature may be. Traits judge the types; this judges only the form.

use quote::quote;
use syn::{FnArg, GenericParam, PatType, Safety, Signature, Type};

use crate::keys::Errors;
use crate::tokens::mentions;

pub(crate) const NOT_FREE: &str = "a handler must be a free function; move it out of the `impl` or `trait`, and share data through `Context::state`";

/// What each argument of a handler is for.
pub(crate) enum Argument<'a> {
    Params(&'a Type),
    Context(&'a Type),
    /// It has been reported.
    Mistaken,
}

/// The arguments, unless the function cannot be called from where it is registered.
pub(crate) fn check<'a>(
    signature: &'a Signature,
    errors: &mut Errors,
) -> Option<Vec<Argument<'a>>> {
    const GENERIC: &str =
        "a handler cannot be generic; name one type, such as a `#[params]` struct";
    if let Safety::Unsafe(token) = &signature.safety {
        errors.add(token, "a handler cannot be `unsafe`; wrap it in a safe function");
    }
    let generics = signature.generics.params.iter();
    let mut generics =
        generics.filter(|param| !matches!(param, GenericParam::Lifetime(_))).peekable();
    let mut is_callable = generics.peek().is_none();
    generics.for_each(|generic| errors.add(generic, GENERIC));
    let mut typed = Vec::new();
    for input in &signature.inputs {
        match input {
            FnArg::Typed(argument) if mentions(&argument.ty, "impl") => {
                errors.add(&argument.ty, GENERIC);
                is_callable = false;
            }
            FnArg::Typed(argument) => typed.push(argument),
            FnArg::Receiver(receiver) => errors.add(receiver, NOT_FREE),
        }
    }
    if signature.receiver().is_none() && mentions(signature, "Self") {
        errors.add(&signature.ident, NOT_FREE);
    }
    let arguments = roles(&typed, errors);
    (is_callable && signature.receiver().is_none() && !mentions(signature, "Self"))
        .then_some(arguments)
}

fn roles<'a>(arguments: &[&'a PatType], errors: &mut Errors) -> Vec<Argument<'a>> {
    match arguments {
        [] => return Vec::new(),
        [only] if is_reference(&only.ty) => return vec![Argument::Context(&only.ty)],
        [only] => return vec![Argument::Params(&only.ty)],
        [first, last] if !is_reference(&first.ty) || is_reference(&last.ty) => {
            return vec![Argument::Params(&first.ty), Argument::Context(&last.ty)];
        }
        [_, _] => errors.add(
            quote!(#(#arguments),*),
            "expected `(params: Params, context: &Context)`: one `#[params]` struct by value, then the context if it is needed",
        ),
        _ => errors.add(
            quote!(#(#arguments),*),
            "a handler takes all its params as one argument; make them the fields of a `#[params]` struct, and write `(params: Params, context: &Context)`",
        ),
    }
    arguments.iter().map(|_| Argument::Mistaken).collect()
}

fn is_reference(ty: &Type) -> bool {
    match ty {
        // A type that comes through `macro_rules!` is in an invisible group.
        Type::Group(group) => is_reference(&group.elem),
        other => matches!(other, Type::Reference(_)),
    }
}
