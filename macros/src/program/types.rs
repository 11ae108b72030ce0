//! The Rust types for a program's record types, algebraic data types and relations.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use trielog_language::value::{Form, RecordType};
use trielog_language::{Type, ir};

use super::names::Names;

/// The name and the primitive of a column or a field, and the position of its record type.
type Place<'a> = (&'a str, Type, Option<usize>);

/// Each list has an entry for each declared type.
pub struct Types<'a> {
    declared: &'a [RecordType],
    names: Vec<Ident>,
    /// Whether it contains each type at any depth, or is that type.
    contains: Vec<Vec<bool>>,
}

impl<'a> Types<'a> {
    pub fn new(declared: &'a [RecordType]) -> Self {
        let contained = |start| {
            let (mut is_reached, mut open) = (vec![false; declared.len()], vec![start]);
            while let Some(position) = open.pop() {
                if !std::mem::replace(&mut is_reached[position], true) {
                    open.extend(all_places(&declared[position]).filter_map(|place| place.2));
                }
            }
            is_reached
        };
        let mut names = Names::default();
        Self {
            declared,
            names: Vec::from_iter(declared.iter().map(|it| names.camel_case(&it.name))),
            contains: (0..declared.len()).map(contained).collect(),
        }
    }

    /// A struct for each record type, and an enum for each algebraic data type.
    pub fn definitions(&self) -> TokenStream {
        let definition = |(position, declared): (usize, &RecordType)| {
            let (name, doc) = (
                &self.names[position],
                format!("The type `{}`.", declared.name),
            );
            let item = match declared.form(None) {
                Some(form) => {
                    let fields = self.fields(places(form), Some(position), &quote!(pub));
                    quote!(pub struct #name #fields)
                }
                None => {
                    let mut names = Names::default();
                    let variants = declared.forms.iter();
                    let variants = variants.map(|form| self.variant(form, position, &mut names));
                    quote!(pub enum #name { #(#variants,)* })
                }
            };
            let traits = self.standard_traits(all_places(declared));
            quote!(#[doc = #doc] #[derive(::trielog::Field, #traits)] #item)
        };
        self.declared.iter().enumerate().map(definition).collect()
    }

    /// The struct `name` for the facts of `relation`.
    pub fn row(&self, relation: &ir::Relation, name: &Ident) -> TokenStream {
        let columns = (relation.columns.iter())
            .map(|it| (&*it.name, it.ty, it.shape.as_ref().map(|it| it.position)));
        let traits = self.standard_traits(columns.clone());
        let fields = self.fields(columns, None, &quote!(pub));
        let doc = format!("A fact of `{}`.", relation.name);
        quote!(#[doc = #doc] #[derive(::trielog::Row, #traits)] pub struct #name #fields)
    }

    fn variant(&self, form: &Form, owner: usize, names: &mut Names) -> TokenStream {
        let branch = form.branch.as_deref().unwrap_or_default();
        let (name, doc) = (names.camel_case(branch), format!("The branch `${branch}`."));
        let fields = (!form.fields.is_empty())
            .then(|| self.fields(places(form), Some(owner), &TokenStream::new()));
        quote!(#[doc = #doc] #[trielog(rename = #branch)] #name #fields)
    }

    /// Named fields in braces, for the type at `owner` or else for a row.
    fn fields<'p>(
        &self,
        places: impl Iterator<Item = Place<'p>>,
        owner: Option<usize>,
        visibility: &TokenStream,
    ) -> TokenStream {
        let mut names = Names::default();
        let fields = places.map(|place| {
            let (name, ty) = (names.verbatim(place.0), self.rust_type(place, owner));
            let (declared, doc) = (place.0, format!("`{}`.", place.0));
            quote!(#[doc = #doc] #[trielog(rename = #declared)] #visibility #name: #ty)
        });
        quote!({ #(#fields,)* })
    }

    fn rust_type(&self, (_, ty, position): Place<'_>, owner: Option<usize>) -> TokenStream {
        let position = match (ty, position) {
            (Type::Number, _) => return quote!(::std::primitive::i64),
            (Type::Unsigned, _) => return quote!(::std::primitive::u64),
            (Type::Float, _) => return quote!(::std::primitive::f64),
            (Type::Symbol, _) => return quote!(::std::string::String),
            (Type::Record, position) => position.expect("a declared record has a type"),
        };
        let name = &self.names[position];
        let mut rust = quote!(super::types::#name);
        if owner.is_some_and(|owner| self.contains[position][owner]) {
            rust = quote!(::std::boxed::Box<#rust>);
        }
        match self.declared[position].form(None) {
            Some(_) => quote!(::std::option::Option<#rust>),
            None => rust,
        }
    }

    /// The traits to derive for a type with these fields. A float at any depth rules out three.
    fn standard_traits<'p>(&self, mut places: impl Iterator<Item = Place<'p>>) -> TokenStream {
        let is_float = |place: Place<'_>| place.1 == Type::Float;
        let holds_float = |position: usize| {
            let mut types = self.declared.iter().zip(&self.contains[position]);
            types.any(|(inner, &is_inside)| is_inside && all_places(inner).any(is_float))
        };
        match places.any(|place| is_float(place) || place.2.is_some_and(holds_float)) {
            true => quote!(Clone, Debug, PartialEq, PartialOrd),
            false => quote!(Clone, Debug, PartialEq, PartialOrd, Eq, Ord, Hash),
        }
    }
}

fn places(form: &Form) -> impl Iterator<Item = Place<'_>> {
    (form.fields.iter()).map(|slot| (slot.name.as_str(), slot.ty, slot.definition))
}

fn all_places(declared: &RecordType) -> impl Iterator<Item = Place<'_>> {
    declared.forms.iter().flat_map(places)
}
