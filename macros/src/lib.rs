//! The macros of trielog: rows and fields of your own types, and programs checked at compile time.
//!
//! Use the crate `trielog` with its feature `macros`, which re-exports them. The code that they
//! write names that crate as `::trielog`.

mod derive;
mod program;

use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Makes a struct stand for the facts of a relation, or the parameters or answers of a query.
///
/// Its fields must have the names, the order and the types of the columns, which `Program::typed`
/// and `Program::query` check. `#[trielog(rename = "name")]` on a field gives the name of its column.
/// A tuple struct is matched by position. A tuple of the fields can be passed for the struct.
#[proc_macro_derive(Row, attributes(trielog))]
pub fn derive_row(input: TokenStream) -> TokenStream {
    finish(derive::row(&parse_macro_input!(input)))
}

/// Makes a type stand for the values of a column, and so for a row of one column.
///
/// | Rust | Datalog |
/// |---|---|
/// | A tuple struct with one field | The type of that field |
/// | Any other struct | A record type. `Option` of the struct also holds `nil`. |
/// | An enum | An algebraic data type with a branch for each variant |
/// | An enum with `#[trielog(symbol)]` | The symbols that name its variants |
/// | A type with `#[trielog(via = T)]` | The type of the field `T`, through `Into<T>` and `TryFrom<T>` |
///
/// `#[trielog(rename = "name")]` on a field or a variant gives its name in Datalog.
#[proc_macro_derive(Field, attributes(trielog))]
pub fn derive_field(input: TokenStream) -> TokenStream {
    finish(derive::field(&parse_macro_input!(input)))
}

/// Checks a Datalog file at compile time, embeds it, and declares a Rust type for each relation.
///
/// The arguments are a path from the folder of `Cargo.toml`, and then any number of
/// `include_dir = "folder"` and `define = "NAME=body"`. Call it in a module of its own, which gets:
///
/// | Item | Is |
/// |---|---|
/// | `program()` | The `Program` |
/// | `text()` | Its preprocessed `Text`, for a `Builder` that binds functors or merges |
/// | `Relations` | A typed handle for each relation, from `Relations::of(&program)` |
/// | `rows` | A module with a struct for each relation |
/// | `types` | A module with a struct for each record type and an enum for each algebraic data type |
#[proc_macro]
pub fn include_program(input: TokenStream) -> TokenStream {
    finish(program::expand(&parse_macro_input!(input)))
}

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    (expansion.unwrap_or_else(syn::Error::into_compile_error)).into()
}
