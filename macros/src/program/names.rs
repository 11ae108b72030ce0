//! Rust identifiers for Datalog's names, which may hold `.` and `?`, or be keywords of Rust.

use std::collections::HashSet;

use heck::ToUpperCamelCase;
use proc_macro2::Ident;

/// The identifiers of one Rust namespace. A name that is taken gets `_` added until it is free.
#[derive(Default)]
pub struct Names(HashSet<String>);

impl Names {
    /// For a type or a variant.
    pub fn camel_case(&mut self, name: &str) -> Ident {
        self.verbatim(&name.to_upper_camel_case())
    }

    /// For a field.
    pub fn verbatim(&mut self, name: &str) -> Ident {
        let name = name.trim_start_matches('?');
        let mut name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if name.starts_with(|c: char| c.is_ascii_digit()) {
            name.insert(0, '_');
        }
        loop {
            // `syn` does not know that the edition of 2024 reserves `gen`.
            let plain = syn::parse_str(&name).ok().filter(|_| name != "gen");
            let identifier = plain.or_else(|| raw(&name));
            match identifier {
                Some(identifier) if self.0.insert(name.clone()) => return identifier,
                _ => name.push('_'),
            }
        }
    }
}

/// The raw identifier for a keyword, which a few of them lack.
fn raw(name: &str) -> Option<Ident> {
    let has_none = matches!(name, "" | "_" | "crate" | "self" | "Self" | "super");
    (!has_none).then(|| Ident::new_raw(name, proc_macro2::Span::call_site()))
}
