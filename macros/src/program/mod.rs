//! `include_program!`.

mod arguments;
mod names;
mod types;

use std::cell::Cell;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use trielog_language::check::{self, Dialect, HostSignatures, Scope};
use trielog_language::{Error, Text, ir};

use self::arguments::Arguments;
use self::names::Names;
use self::types::Types;

pub fn expand(arguments: &Arguments) -> syn::Result<TokenStream> {
    let text = arguments.read();
    let checked = text.and_then(|text| Ok((checked(&text)?, text)));
    let (program, text) = checked.map_err(|error| {
        // The compiler starts the message with the same word.
        let message = error.to_string();
        syn::Error::new(arguments.span, message.trim_start_matches("error: "))
    })?;

    let files = text.files().filter_map(|file| file.canonicalize().ok());
    let files = files.map(|file| file.to_string_lossy().into_owned());
    let snapshot = Literal::byte_string(&text.to_bytes());
    let types = Types::new(&program.types);
    let (definitions, relations) = (types.definitions(), relations(&program, &types));
    Ok(quote! {
        // The compiler tells Cargo of included files, so that a change to one builds the crate again.
        #(const _: &[::std::primitive::u8] = ::std::include_bytes!(#files);)*

        /// The program's text, preprocessed. Messages and proofs name its original files and lines.
        #[allow(dead_code)]
        pub fn text() -> ::trielog::Text {
            ::trielog::Text::from_bytes(#snapshot).expect("the same version of trielog wrote it")
        }

        /// The program. One that calls functors needs a `Builder` with its [`text`] instead.
        #[allow(dead_code)]
        pub fn program() -> ::std::result::Result<::trielog::Program, ::trielog::Error> {
            ::trielog::Program::parse(text())
        }

        /// The program's record types and algebraic data types.
        #[allow(dead_code, non_camel_case_types, non_snake_case, clippy::all)]
        pub mod types {
            #definitions
        }

        #relations
    })
}

/// The program of `text`, with only the relations that have handles.
fn checked(text: &Text) -> Result<ir::Program, Error> {
    // The host binds functors later, so their declarations are all that there is to check against.
    let host = HostSignatures {
        links_declared: true,
        ..HostSignatures::default()
    };
    let (scope, count) = (Scope::new(host, Dialect::default()), Cell::new(0));
    let fresh_id = |_: &ir::Relation| ir::RelationId(count.replace(count.get() + 1));
    let check::Addition {
        mut added, scope, ..
    } = check::check(std::slice::from_ref(text), &scope, &fresh_id)?;
    added.strata()?;
    (added.relations).retain(|relation| scope.stored(&relation.name).is_ok());
    Ok(added)
}

/// The module `rows` and the struct `Relations`.
fn relations(program: &ir::Program, types: &Types<'_>) -> TokenStream {
    let names = Vec::from_iter(program.relations.iter().map(|it| it.name.as_str()));
    let (mut row_names, mut handle_names) = (Names::default(), Names::default());
    let rows = Vec::from_iter(names.iter().map(|name| row_names.camel_case(name)));
    let handles = Vec::from_iter(names.iter().map(|name| handle_names.verbatim(name)));
    let structs = (program.relations.iter().zip(&rows)).map(|(it, name)| types.row(it, name));
    let docs = names.iter().map(|name| format!("The relation `{name}`."));
    quote! {
        /// A struct for the facts of each relation.
        #[allow(dead_code, non_camel_case_types, non_snake_case, clippy::all)]
        pub mod rows {
            #(#structs)*
        }

        /// A typed handle for each relation.
        #[allow(dead_code, non_snake_case)]
        #[derive(Clone, Debug)]
        pub struct Relations {
            #(#[doc = #docs] pub #handles: ::trielog::Relation<rows::#rows>,)*
        }

        #[allow(dead_code, unused_variables)]
        impl Relations {
            /// The relations of `program`, which must declare them as the included file does.
            pub fn of(program: &::trielog::Program) -> ::std::result::Result<Self, ::trielog::Error> {
                ::std::result::Result::Ok(Self { #(#handles: program.typed(#names)?,)* })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// The expansion for a file `main.dl` that includes `inner.dl`, or the error.
    fn expansion(inner: &str) -> Result<String, String> {
        let folder = tempfile::tempdir().unwrap();
        let main = folder.path().join("main.dl");
        fs::write(&main, ".decl a(x: number)\n#include \"inner.dl\"\n").unwrap();
        fs::write(folder.path().join("inner.dl"), inner).unwrap();
        let main = main.to_str().unwrap();
        let expanded = expand(&syn::parse_quote!(#main));
        expanded
            .map(|it| it.to_string())
            .map_err(|it| it.to_string())
    }

    #[test]
    fn an_error_names_the_file_the_line_and_the_cause() {
        for (inner, cause) in [
            ("\na(1", "expected"),
            ("\na(x) :- b(x).", "`b` is not declared"),
            ("\na(\"one\").", "symbol"),
            ("\na(1) :- !a(2).", "through negation"),
            ("\na(@f(1)).", "functor `f`"),
            ("\n#include \"absent.dl\"", "cannot find"),
        ] {
            let error = expansion(inner).unwrap_err();
            assert!(
                error.contains("inner.dl:2:") && error.contains(cause),
                "{error}"
            );
        }
    }

    #[test]
    fn the_compiler_hears_of_a_file_that_only_defines_macros() {
        let expanded = expansion("#define N 1").unwrap();
        for file in ["main.dl", "inner.dl"] {
            let mut includes = expanded.split("include_bytes").skip(1);
            assert!(includes.any(|rest| rest.split(';').next().unwrap().contains(file)));
        }
    }

    #[test]
    fn a_missing_file_or_an_unknown_option_is_an_error() {
        let error = expand(&syn::parse_quote!("absent.dl")).unwrap_err();
        assert!(
            error.to_string().contains("cannot read absent.dl"),
            "{error}"
        );
        assert!(syn::parse_str::<Arguments>(r#""a.dl", include = "b""#).is_err());
    }
}
