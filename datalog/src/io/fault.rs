//! Words for what is wrong with a line of a fact file, and for the likely cause.

use super::blocks::MAX_LINE;
use super::number::Misfit;
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::{Column, Relation};
use crate::value::Type;

const HEADER: &str = "this looks like a header or title row; remove it, as fact files have none";
const BARE_CR: &str = "lines end in a carriage return alone; save the file with LF or CRLF ends";

/// Names the format of a file that starts with these bytes, unless it can be plain text.
pub fn foreign_format(start: &[u8]) -> Option<&'static str> {
    match start {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, ..] | [_, 0, ..] => Some("UTF-16 or UTF-32"),
        [0x1f, 0x8b, ..] => Some("compressed with gzip"),
        [b'P', b'K', 3, 4, ..] => Some("a zip archive or a spreadsheet"),
        _ => None,
    }
}

/// The start of `text`, in backquotes, with invisible characters spelled out.
pub fn quoted(text: &[u8]) -> String {
    const SHOWN: usize = 60;
    let start = String::from_utf8_lossy(&text[..text.len().min(SHOWN)]);
    let mut shown = String::new();
    for c in start.chars() {
        match c {
            '"' | '\'' | '\\' => shown.push(c),
            _ => shown.extend(c.escape_debug()),
        }
    }
    let more = if text.len() > SHOWN { "…" } else { "" };
    format!("`{shown}{more}`")
}

/// A line of a fact file, without its line end.
pub struct Line<'a> {
    pub file: &'a str,
    pub relation: &'a Relation,
    pub number: usize,
    pub text: &'a [u8],
    /// Only blank lines come before it.
    pub is_first_row: bool,
}

impl<'a> Line<'a> {
    pub fn fields(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.text.split(|&byte| byte == b'\t')
    }

    pub fn repeats_column_names(&self) -> bool {
        let mut fields = self.fields().map(<[u8]>::trim_ascii);
        let mut names = self.relation.columns.iter().map(|c| c.name.as_bytes());
        names.len() > 0
            && names.all(|name| fields.next().is_some_and(|f| f.eq_ignore_ascii_case(name)))
    }

    pub fn foreign(&self, format: &str) -> Error {
        let message = format!("the file is {format}");
        self.error(0, message, Some("save it as tab-separated UTF-8 text"))
    }

    pub fn bare_cr(&self) -> Error {
        let message = "a carriage return without a line feed".to_owned();
        self.error(self.text.len(), message, Some(BARE_CR))
    }

    pub fn too_long(&self) -> Error {
        let text = &self.text[..60];
        let message = format!(
            "the line is longer than the limit of {} MiB",
            MAX_LINE >> 20
        );
        let cause = self.text[..MAX_LINE].contains(&b'\r').then_some(BARE_CR);
        Line { text, ..*self }.error(0, message, cause)
    }

    pub fn too_few_columns(&self) -> Error {
        let message = format!(
            "{}, but this line has {}",
            self.expected_columns(),
            self.fields().count()
        );
        let separator = self.other_separator();
        let cause = (self.open_quote().or(separator.as_deref())).or_else(|| self.not_a_row());
        self.error(self.text.len(), message, cause)
    }

    pub fn bad_field(&self, column: &Column, field: &[u8], at: usize, misfit: Misfit) -> Error {
        let (name, relation, ty) = (&column.name, &self.relation.name, column.ty);
        let place = format!("column `{name}` of `{relation}`");
        let found = quoted(field);
        if misfit == Misfit::OutOfRange {
            let range = match ty {
                Type::Unsigned => format!("`{ty}` holds 0 to {}", u64::MAX),
                _ => format!("`{ty}` holds {} to {}", i64::MIN, i64::MAX),
            };
            let message = format!("{found} is out of range for {place}");
            return self.error(at, message, Some(&range));
        }
        let separator = self.other_separator();
        let cause = (self.open_quote().or(separator.as_deref()))
            .or_else(|| self.is_title().then_some(HEADER))
            .or_else(|| misspelled_number(field.trim_ascii()))
            .or_else(|| self.not_a_row())
            .unwrap_or("to keep text in this column, declare it as `symbol`");
        let found = if field.is_empty() { "nothing" } else { &found };
        let message = format!("{place} has type `{ty}`, but this line has {found}");
        self.error(at, message, Some(cause))
    }

    pub fn blank_tuple(&self) -> Diagnostic {
        let message = format!("a blank line is a tuple of `{}`", self.relation.name);
        self.warning(0, message, "remove blank lines unless they are meant")
    }

    pub fn extra_columns(&self, at: usize) -> Diagnostic {
        let message = format!("{}; further ones are ignored", self.expected_columns());
        self.warning(at, message, "only the first such line is reported")
    }

    pub fn padded_symbol(&self, field: &[u8], at: usize) -> Diagnostic {
        let message = format!("the blanks around {} are part of the symbol", quoted(field));
        self.warning(at, message, "remove them unless they are meant")
    }

    pub fn header_as_tuple(&self) -> Diagnostic {
        let name = &self.relation.name;
        let message = format!("this line repeats the column names, but is a tuple of `{name}`");
        self.warning(0, message, HEADER)
    }

    fn expected_columns(&self) -> String {
        let count = self.relation.columns.len();
        let plural = if count == 1 { "" } else { "s" };
        format!("`{}` has {count} column{plural}", self.relation.name)
    }

    /// Advice if something other than a tab would give the line enough columns.
    fn other_separator(&self) -> Option<String> {
        let arity = self.relation.columns.len();
        if arity < 2 || self.text.contains(&b'\t') || self.is_comment() {
            return None;
        }
        let parts = |separator| {
            let parts = self.text.split(move |&byte| byte == separator);
            parts.filter(|part| !part.is_empty()).count()
        };
        let marks = [(b';', "semicolons"), (b'|', "`|`"), (b',', "commas")];
        let name = match marks.into_iter().find(|&(mark, _)| parts(mark) >= arity) {
            Some((_, name)) => name,
            // Any title has spaces, so they count only if they fit exactly.
            None if parts(b' ') == arity => "spaces",
            None => return None,
        };
        Some(format!(
            "the columns seem to be separated by {name}; fact files use one tab"
        ))
    }

    /// Advice if a quoted field was cut short at a tab or a line break.
    fn open_quote(&self) -> Option<&'static str> {
        let is_open = |field: &[u8]| matches!(field, [b'"', rest @ ..] if !rest.contains(&b'"'));
        self.fields()
            .any(is_open)
            .then_some("fact files have no quoting, so a value cannot hold a tab or a line break")
    }

    /// Whether this is a spreadsheet's title: words in the first cell, and the others empty.
    fn is_title(&self) -> bool {
        let mut fields = self.fields();
        self.is_first_row
            && fields.next().is_some_and(|first| !is_numeric(first))
            && self.text.ends_with(b"\t\t")
            && fields.all(<[u8]>::is_empty)
    }

    fn is_comment(&self) -> bool {
        matches!(self.text, [b'#' | b'%', ..] | [b'/', b'/', ..])
    }

    fn not_a_row(&self) -> Option<&'static str> {
        if self.is_comment() {
            Some("this looks like a comment; remove it, as fact files have none")
        } else if self.repeats_column_names() {
            Some(HEADER)
        } else if self.is_first_row && !self.fields().any(is_numeric) {
            Some("if this is a header or title row, remove it, as fact files have none")
        } else {
            None
        }
    }

    fn diagnostic(&self, at: usize, message: String) -> Diagnostic {
        Diagnostic::in_data(self.file, self.number, self.text, at, message)
    }

    fn warning(&self, at: usize, message: String, help: &str) -> Diagnostic {
        self.diagnostic(at, message).warning().help(help)
    }

    fn error(&self, at: usize, message: String, cause: Option<&str>) -> Error {
        let mut diagnostic = self.diagnostic(at, message);
        if let Some(cause) = cause {
            diagnostic = diagnostic.help(cause);
        }
        Error::new(ErrorKind::Fact, diagnostic)
    }
}

/// Whether the text is digits with the marks that people put among them.
fn is_numeric(text: &[u8]) -> bool {
    let is_mark = |c| "+-−.,'’_eE \u{a0}\u{202f}".contains(c);
    let text = String::from_utf8_lossy(text);
    text.contains(char::is_numeric) && text.chars().all(|c| c.is_numeric() || is_mark(c))
}

/// Whether the text is what spreadsheets and data tools write where they have no number.
fn is_placeholder(text: &[u8]) -> bool {
    let words = ["-", "?", "\\N", "#N/A", "N/A", "NA", "NaN", "None", "null"];
    matches!(text, [b'#', .., b'!' | b'?'])
        || (words.iter()).any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

fn misspelled_number(field: &[u8]) -> Option<&'static str> {
    Some(match field {
        [] => "fact files have no missing values, and one tab between columns",
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] if is_numeric(inner) => {
            "fact files have no quoting; remove the quotes"
        }
        [b'0', b'x' | b'b', ..] => {
            "only `unsigned` takes `0x` or `0b`, and then digits of that base"
        }
        [b'(', inner @ .., b')'] | [inner @ .., b'-'] if is_numeric(inner) => {
            "write a negative number with `-` before its digits"
        }
        _ if is_placeholder(field) => {
            "fact files have no missing values; give a number or remove the line"
        }
        _ if !is_numeric(field) => return None,
        _ if !field.is_ascii() => "write a whole number with only the ASCII digits and `-`",
        _ if field.contains(&b',') => {
            "the comma may be a decimal comma, group thousands, or separate columns; \
             write whole numbers in plain digits, with tabs between them"
        }
        _ => "write a whole number in plain digits, with no fraction, exponent or grouping",
    })
}
