//! Publishes a default that is a variant of a plain `#[params]` enum.
//!
//! schemars can publish only a default that is `Serialize`. So such an enum gets a method that
//! names its value, and a trait gives every other type one of the same name that does not.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Fields};

/// The method, if `input` is an enum without fields. It asks serde, which knows of any renaming.
pub(crate) fn choice_method(input: &DeriveInput) -> Option<TokenStream> {
    let Data::Enum(data) = &input.data else { return None };
    let is_plain = data.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit));
    let ident = &input.ident;
    (is_plain && input.generics.params.is_empty()).then(|| {
        quote! {
            #[allow(dead_code)]
            impl #ident {
                #[doc(hidden)]
                pub fn __wsp_choice(&self) -> ::core::option::Option<::wsp_core::__private::serde_json::Value> {
                    use ::core::mem::discriminant;
                    use ::wsp_core::__private::{schemars, serde, serde_json::Value};
                    let mut generator = schemars::SchemaGenerator::default();
                    let schema = <Self as schemars::JsonSchema>::json_schema(&mut generator).to_value();
                    let mut choices = schema["oneOf"].as_array().into_iter().flatten().chain([&schema]).flat_map(|part| {
                        part["enum"].as_array().into_iter().flatten().chain(part.get("const"))
                    });
                    let is_self = |choice: &&Value| {
                        <Self as serde::Deserialize>::deserialize(*choice)
                            .is_ok_and(|other| discriminant(&other) == discriminant(self))
                    };
                    choices.find(is_self).cloned()
                }
            }
        }
    })
}

/// A schemars transform that publishes the expression `default`, if its value has a name.
pub(crate) fn default_transform(default: &TokenStream) -> TokenStream {
    quote! {
        |schema: &mut ::wsp_core::__private::schemars::Schema| {
            #[allow(dead_code)]
            trait Unnamed {
                fn __wsp_choice(&self) -> ::core::option::Option<::wsp_core::__private::serde_json::Value> {
                    ::core::option::Option::None
                }
            }
            impl<T> Unnamed for T {}
            #[allow(unused_imports)]
            use ::wsp_core::__private::TypeOfFallback as _;
            let default = #default;
            let value = ::wsp_core::__private::TypeOf::of(&default).present(&default);
            if let ::core::option::Option::Some(choice) = value.and_then(|value| value.__wsp_choice()) {
                schema.ensure_object().entry("default").or_insert(choice);
            }
        }
    }
}
