//! What the options of an `.input` or an `.output` ask for.

use std::path::{Path, PathBuf};

use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::{Directive, DirectiveKind, Relation};
use crate::value::Shape;

/// The most columns of a file that `columns` can reach.
const MAX_WIDTH: usize = 1 << 16;

/// The options that some directive takes.
const KEYS: [&str; 10] = [
    "IO",
    "filename",
    "dbname",
    "name",
    "delimiter",
    "headers",
    "rfc4180",
    "format",
    "compress",
    "columns",
];

/// The formats that the library has only with the Cargo feature of that name.
const FEATURES: [&str; 3] = ["jsonl", "parquet", "sqlite"];

/// File names that stand for standard input.
const STDIN: [&str; 3] = ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// Delimited text without quoting.
    Plain,
    /// Delimited text with the quoting of RFC 4180.
    Csv,
    Json,
    #[cfg(feature = "jsonl")]
    JsonLines,
    #[cfg(feature = "parquet")]
    Parquet,
    #[cfg(feature = "sqlite")]
    Sqlite,
    /// The name and the number of rows, as `.printsize` prints them.
    Size,
}

impl Format {
    /// Whether it is JSON or JSON Lines.
    pub fn is_json(self) -> bool {
        self == Self::Json || self.is_json_lines()
    }

    pub fn is_json_lines(self) -> bool {
        match self {
            #[cfg(feature = "jsonl")]
            Self::JsonLines => true,
            _ => false,
        }
    }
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
        let (mut database, mut has_keys) = (None, None);
        for (key, value) in &directive.options {
            let choose = |yes: &str, no: &str| match value == yes || value == no {
                true => Ok(value == yes),
                false => Err(format!("`{key}` takes `{yes}` or `{no}`, not `{value}`")),
            };
            match key.as_str() {
                "IO" => io = value,
                "filename" => file = Some(value.clone()),
                "dbname" => database = Some(value.clone()),
                "name" => options.name.clone_from(value),
                "delimiter" => delimiter = Some(unescape(value)),
                "headers" => options.has_header = choose("true", "false")?,
                "rfc4180" => is_csv = choose("true", "false")?,
                "format" => has_keys = Some(choose("object", "list")?),
                "compress" => options.is_compressed = choose("true", "false")?,
                "columns" if is_input => options.columns = columns(value, relation)?,
                _ => doubts.push(unknown_option(key)),
            }
        }
        // An input that ignored an option would misread its file.
        if is_input && !doubts.is_empty() {
            return Err(std::mem::take(doubts).join("; "));
        }

        let text = if is_csv { Format::Csv } else { Format::Plain };
        let extension;
        (options.format, extension) = match (io, is_input) {
            ("file", true) => (text, Some("facts")),
            ("file", false) if options.is_compressed => (text, Some("csv.gz")),
            ("file", false) => (text, Some("csv")),
            ("stdin", true) | ("stdout", false) => (text, None),
            ("stdoutprintsize", false) => (Format::Size, None),
            ("json", _) => (Format::Json, None),
            ("jsonfile", _) => (Format::Json, Some("json")),
            #[cfg(feature = "sqlite")]
            ("sqlite", _) => (Format::Sqlite, Some("sqlite")),
            #[cfg(feature = "jsonl")]
            ("jsonl", false) if options.is_compressed => (Format::JsonLines, Some("jsonl.gz")),
            #[cfg(feature = "jsonl")]
            ("jsonl", _) => (Format::JsonLines, Some("jsonl")),
            #[cfg(feature = "parquet")]
            ("parquet", _) => (Format::Parquet, Some("parquet")),
            _ if FEATURES.contains(&io) => return Err(missing_feature(io)),
            _ => {
                let stream = if is_input {
                    "stdin"
                } else {
                    "stdout`, `stdoutprintsize"
                };
                return Err(format!(
                    "`IO` must be `file`, `{stream}`, `json`, `jsonfile`, `jsonl`, `parquet` or `sqlite`, not `{io}`"
                ));
            }
        };
        if !is_input
            && database.is_some()
            && file.is_none()
            && extension.is_some()
            && io != "sqlite"
        {
            return Err("`dbname` needs `IO=sqlite`; any other file takes `filename`".to_owned());
        }
        let file = file.or(database);
        options.file = extension.map(|end| file.unwrap_or(format!("{}.{end}", options.name)));
        let can_stream = is_input && !matches!(io, "sqlite" | "parquet");
        (options.file).take_if(|file| can_stream && STDIN.contains(&file.as_str()));
        options.is_compressed &= matches!(io, "file" | "jsonl");
        options.has_keys = has_keys.unwrap_or(options.format.is_json_lines());
        options.delimiter = match delimiter
            .as_deref()
            .unwrap_or(if is_csv { "," } else { "\t" })
        {
            "" => return Err("the delimiter is empty".to_owned()),
            text if is_csv && text.contains(['"', '\n']) => {
                return Err(
                    "with `rfc4180`, the delimiter cannot hold a quote or a line break".to_owned(),
                );
            }
            text => text.to_owned(),
        };
        options.check(relation).map(|()| options)
    }

    fn check(&self, relation: &Relation) -> Result<(), String> {
        let mut shapes = (relation.columns.iter()).filter_map(|column| column.shape.as_ref());
        #[cfg(feature = "parquet")]
        if self.format == Format::Parquet && relation.columns.is_empty() {
            return Err("Parquet has no form for a relation without columns".to_owned());
        } else if self.format == Format::Parquet && self.is_compressed {
            return Err("Parquet compresses its own pages, and cannot be gzipped".to_owned());
        }
        if !self.format.is_json() {
            Ok(())
        } else if shapes.any(has_branches) {
            Err("JSON has no form for the branches of an algebraic data type".to_owned())
        } else if self.columns.is_some() {
            Err("`columns` does not apply to JSON".to_owned())
        } else {
            Ok(())
        }
    }

    /// The options for a file that the caller has chosen: those of the directive that names it, or
    /// else of the first directive whose format suits its extension.
    pub fn for_file(directives: &[Self], relation: &Relation, path: &Path) -> Result<Self, Error> {
        let names_it = |options: &&Self| {
            let file = options.file.as_ref();
            file.is_some_and(|file| Path::new(file).file_name() == path.file_name())
        };
        if let Some(options) = directives.iter().find(names_it) {
            return Ok(options.clone());
        }
        let name = path.to_string_lossy().to_lowercase();
        let stem = name.strip_suffix(".gz");
        let implied = match stem.unwrap_or(&name).rsplit('.').next() {
            Some("json") => Some(Format::Json),
            #[cfg(feature = "sqlite")]
            Some("sqlite" | "sqlite3" | "db") => Some(Format::Sqlite),
            #[cfg(feature = "jsonl")]
            Some("jsonl" | "ndjson") => Some(Format::JsonLines),
            #[cfg(feature = "parquet")]
            Some("parquet") => Some(Format::Parquet),
            Some("csv" | "tsv" | "facts" | "txt") => Some(Format::Plain),
            Some(format) if matches!(format, "jsonl" | "parquet") => {
                return Err(Error::plain(ErrorKind::Program, missing_feature(format)));
            }
            _ => None,
        };
        let suits = |options: &&Self| match (options.format, implied) {
            (Format::Size, _) => false,
            (Format::Csv, Some(Format::Plain)) | (_, None) => true,
            (format, Some(implied)) => format == implied,
        };
        let mut options = directives.iter().find(suits).cloned().unwrap_or(Self {
            format: implied.unwrap_or(Format::Plain),
            has_keys: implied.is_some_and(Format::is_json_lines),
            ..Self::plain(relation)
        });
        options.is_compressed = stem.is_some() || options.is_compressed && implied.is_none();
        let checked = options.check(relation).map(|()| options);
        checked.map_err(|fault| Error::plain(ErrorKind::Program, fault))
    }

    /// Whether the two give a file the same contents, whatever they call it.
    pub fn writes_like(&self, other: &Self) -> bool {
        let renamed = Self {
            file: other.file.clone(),
            name: other.name.clone(),
            ..self.clone()
        };
        renamed == *other
    }

    pub fn is_stream(&self) -> bool {
        self.file.is_none()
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
        match self.format {
            #[cfg(feature = "sqlite")]
            Format::Sqlite => true,
            _ => false,
        }
    }

    /// The table that it names, if any. SQLite ignores the case of names.
    pub fn table(&self) -> Option<String> {
        self.is_table().then(|| self.name.to_ascii_lowercase())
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

fn missing_feature(format: &str) -> String {
    format!("`IO={format}` needs trielog's feature `{format}`")
}

fn unknown_option(key: &str) -> String {
    let is_near = |known: &&str| {
        (1..3).contains(&strsim::damerau_levenshtein(known, key))
            || known.to_lowercase() == key.to_lowercase() && *known != key
    };
    match KEYS.into_iter().find(is_near) {
        Some(known) => format!("there is no option `{key}`; did you mean `{known}`?"),
        None => format!("this directive has no option `{key}`"),
    }
}

/// Soufflé reads the escapes of a delimiter twice, so `"\\t"` is a tab as `"\t"` is.
fn unescape(delimiter: &str) -> String {
    let escapes = [("\\\"", "\""), ("\\t", "\t"), ("\\r", "\r"), ("\\n", "\n")];
    (escapes.into_iter()).fold(delimiter.to_owned(), |text, (from, to)| {
        text.replace(from, to)
    })
}

/// An empty list keeps the order of the file.
fn columns(list: &str, relation: &Relation) -> Result<Option<Vec<usize>>, String> {
    let position = |text: &str| text.trim().parse().ok().filter(|&n: &usize| n < MAX_WIDTH);
    let listed = list
        .split_terminator(':')
        .map(position)
        .collect::<Option<Vec<_>>>();
    let columns = listed.ok_or_else(|| {
        format!("`columns` takes numbers below {MAX_WIDTH} with colons between, such as \"2:0\"")
    })?;
    let (arity, count) = (relation.columns.len(), columns.len());
    if count != 0 && count != arity {
        let name = &relation.name;
        return Err(format!("`columns` lists {count}, but `{name}` has {arity}"));
    }
    Ok((count != 0).then_some(columns))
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
