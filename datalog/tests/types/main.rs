//! Rust types of a user's own, and programs that are checked at compile time.

mod decoding;
mod derived;
mod included;

use trielog::{Database, Error, ErrorKind, Program, Text};

fn database(text: &str) -> Database {
    Database::new(&Program::parse(Text::new("test.dl", text)).unwrap())
}

/// The first message of a failure of that kind.
#[track_caller]
fn refusal<T>(result: Result<T, Error>, kind: ErrorKind) -> String {
    let error = result.err().expect("a failure");
    assert_eq!(error.kind(), kind, "{error}");
    error.diagnostics()[0].message().to_owned()
}
