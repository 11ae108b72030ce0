//! `#[derive(Row)]` and `#[derive(Field)]`.

mod attributes;
mod field;
mod members;
mod row;

pub use field::expand as field;
pub use row::expand as row;
use syn::{DeriveInput, Generics, parse_quote};

/// The generics of `input`, where each type must be a field.
fn generics_of(input: &DeriveInput) -> Generics {
    let mut generics = input.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::trielog::Field));
    }
    generics
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_derived_is_refused_with_its_cause() {
        let rows = [
            ("enum E { A }", "derive `Field`"),
            ("#[trielog(symbol)] struct S;", "no option of a row"),
            (r#"struct S { #[trielog(name = "x")] a: i64 }"#, "`rename`"),
            (
                r#"struct S { #[trielog(rename = "b")] a: i64, b: i64 }"#,
                "two are called `b`",
            ),
        ];
        let fields = [
            ("union U { a: i64 }", "a struct or an enum"),
            ("enum E {}", "at least one variant"),
            ("#[trielog(symbol)] struct S;", "only an enum"),
            ("#[trielog(symbol)] enum E { A(i64) }", "cannot have fields"),
            ("#[trielog(symbol, via = i64)] enum E { A }", "only one of"),
            ("#[trielog(sybmol)] enum E { A }", "`symbol` or `via`"),
            (
                r#"enum E { #[trielog(rename = "B")] A, B }"#,
                "two are called `B`",
            ),
            (r#"struct S(#[trielog(rename = "x")] i64);"#, "a newtype"),
        ];
        for (derive, cases) in [(row as fn(&_) -> _, &rows[..]), (field, &fields)] {
            for (item, cause) in cases {
                let error = derive(&syn::parse_str(item).unwrap()).unwrap_err();
                assert!(error.to_string().contains(cause), "{item}: {error}");
            }
        }
    }
}
