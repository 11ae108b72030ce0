//! Guesses at why a line of a fact file is wrong.

use super::Format;
use super::fault::Line;
use crate::value::Type;

const HEADER: &str = "this looks like a header or title row; `headers=true` skips the first row";
const SECOND_HEADER: &str = "`headers=true` skips only one row; remove any title above the header";

impl Line<'_> {
    /// The likely cause of a field that does not have its column's type.
    pub fn cause_of_misfit(&self, field: &[u8], ty: Type) -> String {
        self.cause_in_layout().unwrap_or_else(|| {
            (self.is_title().then(|| self.header_advice()))
                .or_else(|| misspelled_number(field.trim_ascii(), ty))
                .or_else(|| self.not_a_row())
                .unwrap_or("to keep text in this column, declare it as `symbol`")
                .to_owned()
        })
    }

    /// The likely cause of fields that begin and end in the wrong places.
    pub fn cause_in_layout(&self) -> Option<String> {
        self.open_quote()
            .map(str::to_owned)
            .or_else(|| self.other_separator())
    }

    pub fn header_advice(&self) -> &'static str {
        if self.options.has_header {
            SECOND_HEADER
        } else {
            HEADER
        }
    }

    pub fn repeats_column_names(&self) -> bool {
        let is_named = |(position, column): (usize, &crate::ir::Column)| {
            self.fields
                .get(self.options.source_of(position))
                .is_some_and(|field| {
                    matches!(field.text.trim_ascii(), [b'"', name @ .., b'"'] | name
                    if name.eq_ignore_ascii_case(column.name.as_bytes()))
                })
        };
        !self.relation.columns.is_empty() && self.relation.columns.iter().enumerate().all(is_named)
    }

    /// Advice if another delimiter would give the line enough columns.
    pub fn other_separator(&self) -> Option<String> {
        let width = self.options.width(self.relation);
        if width < 2 || self.fields.len() >= width || self.is_comment() {
            return None;
        }
        let parts = |separator| {
            let parts = self.text.split(move |&byte| byte == separator);
            parts.filter(|part| !part.is_empty()).count()
        };
        let fits = |&(mark, _): &(u8, &str)| match mark {
            _ if self.options.delimiter.as_bytes() == [mark] => false,
            // Any title has spaces, so they count only if they fit exactly.
            b' ' => self.fields.len() < 2 && parts(mark) == width,
            _ => parts(mark) >= width,
        };
        let marks = [
            (b'\t', "tabs"),
            (b';', "semicolons"),
            (b'|', "`|`"),
            (b',', "commas"),
            (b' ', "spaces"),
        ];
        let (mark, name) = marks.into_iter().find(fits)?;
        let option = match (mark, self.options.format) {
            (b',', Format::Plain) if self.options.delimiter == "\t" => "rfc4180=true".to_owned(),
            _ => format!("delimiter=\"{}\"", mark.escape_ascii()),
        };
        Some(format!(
            "the columns seem to be separated by {name}; give the `.input` the option `{option}`"
        ))
    }

    /// Advice if a quoted field was cut short at a delimiter or a line break.
    pub fn open_quote(&self) -> Option<&'static str> {
        let is_open = |field: &[u8]| matches!(field, [b'"', rest @ ..] if !rest.contains(&b'"'));
        (self.options.format == Format::Plain && self.texts().any(is_open)).then_some(
            "a quoted value can hold the delimiter or a line break only with `rfc4180=true`",
        )
    }

    /// Whether this is a spreadsheet's title: words in the first cell, and the others empty.
    fn is_title(&self) -> bool {
        let mut fields = self.texts();
        self.is_first_row
            && fields.next().is_some_and(|first| !is_numeric(first))
            && self.fields.len() > 2
            && fields.all(<[u8]>::is_empty)
    }

    /// Whether this is the row with which a spreadsheet sums up its numbers.
    pub fn is_total(&self) -> bool {
        let delimiter = self.options.delimiter.as_bytes();
        let first = memchr::memmem::find(self.text, delimiter).map(|end| &self.text[..end]);
        let ([b'"', label @ .., b'"'] | label) = first.unwrap_or_default();
        matches!(label, b"Total" | b"TOTAL" | b"Totals" | b"Grand Total")
            && self
                .relation
                .columns
                .iter()
                .any(|column| column.ty != Type::Symbol)
    }

    fn is_comment(&self) -> bool {
        matches!(self.text, [b'#' | b'%', ..] | [b'/', b'/', ..])
    }

    pub fn not_a_row(&self) -> Option<&'static str> {
        if self.is_comment() {
            Some("this looks like a comment; remove it, as fact files have none")
        } else if self.repeats_column_names() || self.is_first_row && !self.texts().any(is_numeric)
        {
            Some(self.header_advice())
        } else {
            None
        }
    }
}

/// Whether the text is digits with the marks that people put among them.
fn is_numeric(text: &[u8]) -> bool {
    let is_mark = |c| "+-−－.．,，'’_eE \u{a0}\u{202f}".contains(c);
    let text = String::from_utf8_lossy(text);
    text.contains(char::is_numeric) && text.chars().all(|c| c.is_numeric() || is_mark(c))
}

/// Whether the text is what spreadsheets and data tools write where they have no number.
fn is_placeholder(text: &[u8]) -> bool {
    let words = ["-", "?", "\\N", "#N/A", "N/A", "NA", "NaN", "None", "null"];
    matches!(text, [b'#', .., b'!' | b'?'])
        || (words.iter()).any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

fn misspelled_number(field: &[u8], ty: Type) -> Option<&'static str> {
    Some(match field {
        [] => "fact files have no missing values, and one delimiter between columns",
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] if is_numeric(inner) => {
            "remove the quotes, or read the file with `rfc4180=true`"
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
        _ if !field.is_ascii() => "write a number with only the ASCII digits, `-` and `.`",
        _ if ty == Type::Float && field.contains(&b',') => {
            "the comma may be a decimal comma or group thousands; write `1234.5`, with a point"
        }
        _ if ty == Type::Float => "write a number such as `1234.5` or `1e3`, with no grouping",
        _ if field.contains(&b',') => {
            "the comma may be a decimal comma, group thousands, or separate columns; \
             write whole numbers in plain digits"
        }
        _ => {
            "write a whole number in plain digits, with no grouping, or declare the column as `float`"
        }
    })
}
