//! Reads one file of a program.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::token::{Kind, Token};
use crate::error::{Error, ErrorKind};
use crate::source::{MAX_TEXT, SQLITE_MAGIC, Source, Text};

impl Text {
    /// The contents of a file, which must be UTF-8 outside its comments.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let name = path.display().to_string();
        let unreadable = |cause: &dyn fmt::Display| {
            Error::plain(ErrorKind::Io, format!("cannot read {name}: {cause}"))
        };
        File::open(path)
            .and_then(|file| file.take(MAX_TEXT as u64 + 1).read_to_end(&mut bytes))
            .map_err(|cause| unreadable(&cause))?;
        if bytes.len() > MAX_TEXT {
            let limit = MAX_TEXT >> 20;
            return Err(unreadable(&format_args!(
                "it is longer than the limit of {limit} MiB"
            )));
        }
        if bytes.starts_with(SQLITE_MAGIC) {
            return Err(unreadable(
                &"it is a SQLite database and no program; open a snapshot with `--open`, or `Database::open`",
            ));
        }
        let (text, is_utf8) = match String::from_utf8(bytes) {
            Ok(text) => (text, true),
            Err(error) => (
                String::from_utf8_lossy(error.as_bytes()).into_owned(),
                false,
            ),
        };
        let text = Self(Source::new(name, Some(path.to_owned()), 1, text));
        if !is_utf8 && let Some(at) = find_outside_comments(text.0.text(), '\u{fffd}') {
            let fault = text.diagnostic(at..at + 1, "this is not UTF-8");
            return Err(Error::new(
                ErrorKind::Program,
                fault.help("save the file as UTF-8"),
            ));
        }
        Ok(text)
    }
}

/// The offset of the first `mark` in `text` that is not in a comment.
fn find_outside_comments(text: &str, mark: char) -> Option<usize> {
    let mut start = 0;
    Token::all(text).find_map(|token| {
        let found = token.text.find(mark).map(|at| start + at);
        start += token.text.len();
        found.filter(|_| token.kind != Kind::Comment)
    })
}
