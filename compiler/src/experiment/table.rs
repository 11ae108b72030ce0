//! The result of an experiment.

use std::fmt::Display;

#[derive(Default)]
pub struct Table {
    /// The headings of the label and the summary, which come first in each row.
    pub(super) summary: Vec<String>,
    /// The headings of the rest.
    pub(super) matrix: Vec<String>,
    pub(super) rows: Vec<Vec<Cell>>,
    pub notes: Vec<String>,
    /// The same findings in Graphviz's language.
    pub dot: Option<String>,
}

#[derive(Clone, Default)]
pub struct Cell {
    pub text: String,
    pub tone: Tone,
    /// Shown only on the page.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    #[default]
    Plain,
    Quiet,
    Good,
    Slower,
    Unknown,
    Error,
    Bad,
}

impl Cell {
    pub fn new(text: impl Display, tone: Tone) -> Self {
        Self {
            text: text.to_string(),
            tone,
            detail: String::new(),
        }
    }

    pub fn plain(text: impl Display) -> Self {
        Self::new(text, Tone::Plain)
    }

    /// It has its tone only if it is not empty.
    pub fn list(items: impl IntoIterator<Item = impl Display>, tone: Tone) -> Self {
        let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
        Self::new(
            items.join(", "),
            if items.is_empty() { Tone::Plain } else { tone },
        )
    }
}

impl Table {
    pub(super) fn new(summary: &[&str], matrix: Vec<String>, notes: Vec<String>) -> Self {
        Self {
            summary: summary.iter().map(|&heading| heading.into()).collect(),
            matrix,
            notes,
            ..Self::default()
        }
    }

    pub(super) fn push(
        &mut self,
        summary: impl IntoIterator<Item = Cell>,
        matrix: impl IntoIterator<Item = Cell>,
    ) {
        let mut row: Vec<Cell> = summary.into_iter().chain(matrix).collect();
        row.resize(self.summary.len() + self.matrix.len(), Cell::default());
        self.rows.push(row);
    }

    pub fn to_tsv(&self) -> String {
        let header = line(self.summary.iter().chain(&self.matrix));
        let rows = self
            .rows
            .iter()
            .map(|row| line(row.iter().map(|cell| &cell.text)));
        std::iter::once(header).chain(rows).collect()
    }
}

fn line<'a>(fields: impl Iterator<Item = &'a String>) -> String {
    let field = |text: &String| {
        // A spreadsheet would take such a name for a formula, or for the start of a quotation.
        let guard = if text.starts_with(['=', '+', '-', '@', '"']) {
            "'"
        } else {
            ""
        };
        let escaped = text
            .replace('\\', "\\\\")
            .replace('\t', "\\t")
            .replace('\n', "\\n")
            .replace('\r', "\\r");
        format!("{guard}{escaped}")
    };
    fields.map(field).collect::<Vec<_>>().join("\t") + "\n"
}
