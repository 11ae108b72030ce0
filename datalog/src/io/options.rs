//! What the options of an `.input` or an `.output` ask for.

use std::path::{Path, PathBuf};

use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::{Directive, DirectiveKind, Relation};
use crate::value::Shape;

/// The most columns of a file that `columns` can reach.
const MAX_WIDTH: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// Delimited text without quoting.
    Plain,
    /// Delimited text with the quoting of RFC 4180.
    Csv,
    Json,
    #[cfg(feature = "sqlite")]
    Sqlite,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Options {
    pub format: Format,
    /// `None` for standard input or output.
    file: Option<String>,
    /// What frames and SQLite call the relation.
    pub name: String,
    pub delimiter: String,
    pub has_header: bool,
    /// The column of the file for each column of the relation, unless that is the same one.
    pub columns: Option<Vec<usize>>,
    pub is_compressed: bool,
    /// Whether JSON is written as objects, and not as arrays.
    pub has_keys: bool,
}

impl Options {
    /// Tab-separated text on a stream.
    pub fn plain(relation: &Relation) -> Self {
        Self {
            format: Format::Plain,
            file: None,
            name: relation.name.clone(),
            delimiter: "\t".to_owned(),
            has_header: false,
            columns: None,
            is_compressed: false,
            has_keys: false,
        }
    }

    pub fn new(
        directive: &Directive,
        relation: &Relation,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self, Error> {
        let mut doubts = Vec::new();
        let options = Self::parse(directive, relation, &mut doubts);
        let diagnostic = |message| Diagnostic::at(&directive.span, message);
        warnings.extend(doubts.into_iter().map(|doubt| diagnostic(doubt).warning()));
        options.map_err(|fault| Error::new(ErrorKind::Program, diagnostic(fault)))
    }

    fn parse(
        directive: &Directive,
        relation: &Relation,
        doubts: &mut Vec<String>,
    ) -> Result<Self, String> {
        let is_input = directive.kind == DirectiveKind::Input;
        let mut options = Self::plain(relation);
        let (mut io, mut file, mut delimiter, mut is_csv) = ("file", None, None, false);
        for (key, value) in &directive.options {
            let mut choose = |yes: &str, no: &str| {
                if value != yes && value != no {
                    doubts.push(format!(
                        "`{key}` takes `{yes}` or `{no}`; `{value}` counts as `{no}`"
                    ));
                }
                value == yes
            };
            match key.as_str() {
                "IO" => io = value,
                "filename" | "dbname" => file = Some(value.clone()),
                "name" => options.name.clone_from(value),
                "delimiter" => delimiter = Some(value.as_str()),
                "headers" => options.has_header = choose("true", "false"),
                "rfc4180" => is_csv = choose("true", "false"),
                "format" => options.has_keys = choose("object", "list"),
                "compress" => options.is_compressed = true,
                "columns" if is_input => options.columns = Some(columns(value, relation, doubts)?),
                _ => doubts.push(format!(
                    "the option `{key}` means nothing here, and is ignored"
                )),
            }
        }

        let text = if is_csv { Format::Csv } else { Format::Plain };
        let extension;
        (options.format, extension) = match (io, is_input) {
            ("file", true) => (text, Some("facts")),
            ("file", false) if options.is_compressed => (text, Some("csv.gz")),
            ("file", false) => (text, Some("csv")),
            ("stdin", true) | ("stdout", false) => (text, None),
            ("json", _) => (Format::Json, None),
            ("jsonfile", _) => (Format::Json, Some("json")),
            #[cfg(feature = "sqlite")]
            ("sqlite", _) => (Format::Sqlite, Some("sqlite")),
            #[cfg(not(feature = "sqlite"))]
            ("sqlite", _) => return Err("`IO=sqlite` needs trielog's feature `sqlite`".to_owned()),
            _ => {
                let stream = if is_input { "stdin" } else { "stdout" };
                return Err(format!(
                    "`IO` must be `file`, `{stream}`, `json`, `jsonfile` or `sqlite`, not `{io}`"
                ));
            }
        };
        options.file = extension.map(|end| file.unwrap_or(format!("{}.{end}", options.name)));
        options.is_compressed &= io == "file";
        options.delimiter = match delimiter.unwrap_or(if is_csv { "," } else { "\t" }) {
            "" => return Err("the delimiter is empty".to_owned()),
            text if is_input && text.contains('\n') => {
                return Err("the delimiter holds a line break".to_owned());
            }
            text if is_csv && text.contains(['"', '\n']) => {
                return Err(
                    "with `rfc4180`, the delimiter cannot hold a quote or a line break".to_owned(),
                );
            }
            text => text.to_owned(),
        };
        let mut shapes = relation
            .columns
            .iter()
            .filter_map(|column| column.shape.as_ref());
        if options.format == Format::Json && shapes.any(has_branches) {
            return Err("JSON has no form for the branches of an algebraic data type".to_owned());
        }
        Ok(options)
    }

    /// The file, unless it is a standard stream.
    pub fn path(&self, dir: &Path) -> Option<PathBuf> {
        let file = Path::new(self.file.as_ref()?);
        Some(if self.is_uri(file) {
            file.to_owned()
        } else {
            dir.join(file)
        })
    }

    /// Whether the relation is one table of a database, and not a whole file.
    pub fn is_table(&self) -> bool {
        !matches!(self.format, Format::Plain | Format::Csv | Format::Json)
    }

    pub fn is_uri(&self, path: &Path) -> bool {
        self.is_table() && path.as_os_str().as_encoded_bytes().starts_with(b"file:")
    }

    /// The same rows as text below their column names, whatever the format was.
    pub fn framed(self) -> Self {
        let format = if self.format == Format::Csv {
            Format::Csv
        } else {
            Format::Plain
        };
        Self {
            format,
            file: None,
            has_header: true,
            is_compressed: false,
            ..self
        }
    }

    /// Whether a delimiter inside brackets is part of its field, as those of a record must be.
    pub fn keeps_brackets(&self, relation: &Relation) -> bool {
        let has_records = relation.columns.iter().any(|column| column.shape.is_some());
        self.delimiter.contains(',') || has_records && self.delimiter == " "
    }

    /// The column of the file that fills a column of the relation.
    pub fn source_of(&self, column: usize) -> usize {
        self.columns
            .as_ref()
            .map_or(column, |columns| columns[column])
    }

    /// The number of columns that the file needs.
    pub fn width(&self, relation: &Relation) -> usize {
        let sources = (0..relation.columns.len()).map(|column| self.source_of(column));
        sources.max().map_or(0, |last| last + 1)
    }
}

/// As in Soufflé, the columns past the end of the list keep their own positions.
fn columns(
    list: &str,
    relation: &Relation,
    doubts: &mut Vec<String>,
) -> Result<Vec<usize>, String> {
    let position = |text: &str| text.trim().parse().ok().filter(|&n: &usize| n < MAX_WIDTH);
    let listed = list
        .split_terminator(':')
        .map(position)
        .collect::<Option<Vec<_>>>();
    let mut columns = listed.ok_or_else(|| {
        format!("`columns` takes numbers below {MAX_WIDTH} with colons between, such as \"2:0\"")
    })?;
    let (arity, count) = (relation.columns.len(), columns.len());
    if count > arity {
        return Err(format!(
            "`columns` lists {count}, but `{}` has only {arity}",
            relation.name
        ));
    }
    if (1..arity).contains(&count) {
        doubts.push(format!(
            "`columns` lists {count} of the {arity} columns of `{}`; the others keep their positions",
            relation.name
        ));
    }
    columns.extend(count..arity);
    Ok(columns)
}

fn has_branches(shape: &Shape) -> bool {
    let (mut is_seen, mut frontier) = (vec![false; shape.all.len()], vec![shape.position]);
    while let Some(position) = frontier.pop() {
        if !std::mem::replace(&mut is_seen[position], true) {
            let Some(form) = shape.all[position].form(None) else {
                return true;
            };
            frontier.extend(form.fields.iter().filter_map(|slot| slot.definition));
        }
    }
    false
}
