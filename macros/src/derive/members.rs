//! The fields of a struct or a variant, as the pieces of code that both derives need.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{Fields, LitStr, Result, Type};

use super::attributes::{datalog_name, expect_distinct};

/// Each list has an entry for each field.
pub struct Members {
    /// The names in Datalog.
    pub names: Vec<Option<LitStr>>,
    pub types: Vec<Type>,
    /// The variables that hold the fields or their values.
    pub variables: Vec<Ident>,
    /// The names or positions in Rust.
    accessors: Vec<syn::Member>,
}

impl Members {
    pub fn of(fields: &Fields) -> Result<Self> {
        let names = (fields.iter()).map(|it| datalog_name(&it.attrs, it.ident.as_ref()));
        let names: Vec<_> = names.collect::<Result<_>>()?;
        expect_distinct(names.iter().flatten())?;
        Ok(Self {
            names,
            types: fields.iter().map(|field| field.ty.clone()).collect(),
            variables: Vec::from_iter((0..fields.len()).map(|n| format_ident!("__field{n}"))),
            accessors: fields.members().collect(),
        })
    }

    /// The braces of a struct expression or pattern with these `parts`.
    pub fn braces(&self, parts: impl IntoIterator<Item = impl quote::ToTokens>) -> TokenStream {
        let (accessors, parts) = (&self.accessors, parts.into_iter());
        quote!({ #(#accessors: #parts),* })
    }

    /// The braces of a pattern that binds the variables.
    pub fn pattern(&self) -> TokenStream {
        self.braces(&self.variables)
    }

    /// An array of the values of the variables.
    pub fn values(&self) -> TokenStream {
        let variables = &self.variables;
        quote!([#(::trielog::Field::into_value(#variables)),*])
    }

    /// A `Vec<Member>`.
    pub fn schema(&self) -> TokenStream {
        let (types, names) = (&self.types, self.names.iter().map(Option::as_ref));
        let names = names.map(optional);
        quote!(::std::vec![#(::trielog::derived::Member::of::<#types>(#names)),*])
    }

    /// A constant expression that tells whether any can fail to decode.
    pub fn can_fail(&self) -> TokenStream {
        let types = &self.types;
        quote!(false #(|| <#types as ::trielog::Field>::CAN_FAIL)*)
    }
}

/// An `Option<&str>`, as an expression or a pattern.
pub fn optional(name: Option<&LitStr>) -> TokenStream {
    match name {
        Some(name) => quote!(::std::option::Option::Some(#name)),
        None => quote!(::std::option::Option::None),
    }
}
