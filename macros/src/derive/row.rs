//! `#[derive(Row)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, Result, parse_quote};

use super::attributes::for_each_option;
use super::generics_of;
use super::members::Members;

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        let message =
            "only a struct can derive `Row`; derive `Field`, which is also a row of one column";
        return Err(Error::new(input.ident.span(), message));
    };
    for_each_option(&input.attrs, |it| {
        Err(it.error("this is no option of a row"))
    })?;
    let members = Members::of(&data.fields)?;
    let (types, variables) = (&members.types, &members.variables);
    let (pattern, values) = (members.pattern(), members.values());
    let (schema, can_fail, arity) = (members.schema(), members.can_fail(), types.len());
    let decoded =
        members.braces(
            members
                .names
                .iter()
                .zip(variables)
                .map(|(name, variable)| match name {
                    Some(name) => quote!(::trielog::derived::column(#name, #variable)?),
                    None => quote!(::trielog::derived::field(#variable)?),
                }),
        );
    let (name, generics) = (&input.ident, generics_of(input));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let from_tuple = from_tuple(input, &members);
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::trielog::Row for #name #arguments #bounds {
            fn types() -> ::std::option::Option<::std::vec::Vec<::trielog::Type>> {
                ::std::option::Option::Some(::std::vec![#(<#types as ::trielog::Field>::TYPE),*])
            }

            fn can_fail() -> ::std::primitive::bool {
                #can_fail
            }

            fn into_values(self) -> ::std::vec::Vec<::trielog::Value> {
                let Self #pattern = self;
                ::std::vec::Vec::from(#values)
            }

            fn from_values(__values: ::std::vec::Vec<::trielog::Value>) -> Self {
                ::trielog::derived::expect_fit(<Self as ::trielog::Row>::try_from_values(__values))
            }

            fn try_from_values(
                __values: ::std::vec::Vec<::trielog::Value>,
            ) -> ::std::result::Result<Self, ::std::string::String> {
                let [#(#variables),*] = ::trielog::derived::columns::<Self, #arity>(__values)?;
                ::std::result::Result::Ok(Self #decoded)
            }

            fn members() -> ::std::option::Option<::std::vec::Vec<::trielog::derived::Member>> {
                ::std::option::Option::Some(#schema)
            }
        }

        #[automatically_derived]
        impl #parameters ::trielog::IntoRow<Self> for #name #arguments #bounds {
            fn into_row(self) -> Self {
                self
            }
        }

        #from_tuple
    })
}

/// Lets a tuple of the fields be passed for the row.
fn from_tuple(input: &DeriveInput, members: &Members) -> TokenStream {
    let passed = Vec::from_iter((0..members.types.len()).map(|n| format_ident!("__Passed{n}")));
    let (name, variables, mut generics) = (&input.ident, &members.variables, generics_of(input));
    for (passed, ty) in passed.iter().zip(&members.types) {
        (generics.params).push(parse_quote!(#passed: ::trielog::IntoField<#ty>));
    }
    let (parameters, _, bounds) = generics.split_for_impl();
    let (_, arguments, _) = input.generics.split_for_impl();
    let fields = variables.iter();
    let fields = members.braces(fields.map(|it| quote!(::trielog::IntoField::into_field(#it))));
    quote! {
        #[automatically_derived]
        impl #parameters ::trielog::IntoRow<#name #arguments> for (#(#passed,)*) #bounds {
            fn into_row(self) -> #name #arguments {
                let (#(#variables,)*) = self;
                #name #fields
            }
        }
    }
}
