//! The arguments of `include_program!`, and the text that they name.

use std::env;
use std::path::PathBuf;

use proc_macro2::Span;
use syn::parse::{Parse, ParseStream};
use syn::{Ident, LitStr, Token};
use trielog_language::{Error, Preprocessor, Text};

pub struct Arguments {
    /// Where the path is written.
    pub span: Span,
    path: PathBuf,
    preprocessor: Preprocessor,
}

impl Arguments {
    /// The preprocessed text.
    pub fn read(&self) -> Result<Text, Error> {
        Ok(self.preprocessor.expand(Text::from_file(&self.path)?)?.0)
    }
}

impl Parse for Arguments {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (path, mut preprocessor): (LitStr, _) = (input.parse()?, Preprocessor::new());
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let option: Ident = input.parse()?;
            input.parse::<Token![=]>()?;
            let value = input.parse::<LitStr>()?.value();
            preprocessor = if option == "include_dir" {
                preprocessor.include_dir(in_package(&value))
            } else if option == "define" {
                let (name, body) = value.split_once('=').unwrap_or((&value, "1"));
                preprocessor.define(name, body)
            } else {
                let message = "expected `include_dir` or `define`";
                return Err(syn::Error::new(option.span(), message));
            };
        }
        Ok(Self {
            span: path.span(),
            path: in_package(&path.value()),
            preprocessor,
        })
    }
}

/// Resolves a path from the folder of the caller's `Cargo.toml`. The result is embedded as the name
/// of a text, so like `file!()` it is relative to the compiler's working folder if it lies there.
fn in_package(path: &str) -> PathBuf {
    let path = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(path);
    let working = env::current_dir().unwrap_or_default();
    path.strip_prefix(working).unwrap_or(&path).to_owned()
}
