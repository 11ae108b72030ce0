//! The option or the spelling that would mend a bad line of a fact file.

use super::Format;
use super::fault::Line;
use crate::value::Type;

const HEADER: &str = "if this is a header, `headers=true` skips it; a title or a comment must go";
const SECOND_HEADER: &str =
    "if this is the header, remove the title above it: `headers=true` skips only one row";

impl Line<'_> {
    /// Advice on a field that does not have its column's type.
    pub fn cause_of_misfit(&self, field: &[u8], ty: Type) -> String {
        let spelling = match (field.trim_ascii(), ty) {
            ([], _) => "fact files have no missing values, and one delimiter between columns",
            ([b'"', .., b'"'], _) => "remove the quotes, or read the file with `rfc4180=true`",
            (_, Type::Float) => {
                "write a number such as `-1234.5` or `1e3`, with no decimal comma or grouping"
            }
            _ => {
                "write a whole number in ASCII digits, or declare the column as `float` or `symbol`"
            }
        };
        self.cause_in_layout()
            .unwrap_or_else(|| match self.header_cause() {
                Some(header) => format!("{spelling}; or, {header}"),
                None => spelling.to_owned(),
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
        if width < 2 || self.fields.len() >= width {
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
            "the columns seem to be separated by {name}; give `{}` an `.input` with the option `{option}`",
            self.relation.name
        ))
    }

    /// Advice if a quoted field was cut short at a delimiter or a line break.
    fn open_quote(&self) -> Option<&'static str> {
        let is_open = |field: &[u8]| matches!(field, [b'"', rest @ ..] if !rest.contains(&b'"'));
        (self.options.format == Format::Plain && self.texts().any(is_open)).then_some(
            "a quoted value can hold the delimiter or a line break only with `rfc4180=true`",
        )
    }

    /// Advice if the line may be a header: it has the column names, or comes first and has no number.
    pub fn header_cause(&self) -> Option<&'static str> {
        let is_numeric = |text: &[u8]| {
            text.iter().any(u8::is_ascii_digit) && !text.iter().any(u8::is_ascii_alphabetic)
        };
        let is_wordy = self.is_first_row && !self.texts().any(is_numeric);
        (is_wordy || self.repeats_column_names()).then(|| self.header_advice())
    }
}
