//! The shell's standard output: aligned tables for a terminal, and tab-separated rows for all else.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::ops::Range;

use indicatif::HumanCount;
use trielog::{Limits, Proof, Value};
use unicode_width::UnicodeWidthStr;

use super::line::{Line, Part};
use super::table::Table;
use trielog::command::console::Console;
use trielog::command::failure::Failure;
use trielog::command::style::{self, Colour, Style, visible};

/// The rows of a result that a terminal shows, until `:rows` says otherwise.
const MAX_ROWS: usize = 40;

/// A wider value does not widen its column.
const MAX_WIDTH: usize = 60;

#[derive(Clone, Copy)]
pub struct Screen<'a> {
    console: &'a Console,
    style: Style,
    max_rows: usize,
}

impl<'a> Screen<'a> {
    pub fn new(console: &'a Console) -> Self {
        Self {
            console,
            style: Style::of(&io::stdout()),
            max_rows: MAX_ROWS,
        }
    }

    pub fn max_rows(self) -> usize {
        match self.style.is_terminal {
            true => self.max_rows,
            false => usize::MAX,
        }
    }

    pub fn set_max_rows(&mut self, count: Part<'_>) -> Result<(), Failure> {
        self.max_rows = match count.text {
            "all" => usize::MAX,
            _ => count.count()?,
        };
        Ok(())
    }

    /// Prints `text` and a line end.
    pub fn print(self, text: impl Display) -> Result<(), Failure> {
        self.print_marked(text, |_| None)
    }

    pub fn print_each(self, mut lines: impl Iterator<Item = impl Display>) -> Result<(), Failure> {
        lines.try_for_each(|line| self.print(line))
    }

    /// Prints a remark that only a person needs.
    pub fn note(self, text: impl Display) -> Result<(), Failure> {
        match self.style.is_terminal {
            true => self.print_marked(text, |line| Some((0..line.len(), style::FAINT))),
            false => Ok(()),
        }
    }

    pub fn print_proof(self, proof: &Proof) -> Result<(), Failure> {
        self.print_marked(proof, |line| {
            let source = line.rfind(")  [")? + 1;
            Some((source..line.len(), style::FAINT))
        })
    }

    fn print_marked(
        self,
        text: impl Display,
        mark: impl Fn(&str) -> Option<(Range<usize>, Colour)>,
    ) -> Result<(), Failure> {
        let mut out = self.open();
        let written = match self.style.is_terminal {
            true => out.write_all(self.style.lines(&text.to_string(), mark).as_bytes()),
            false => writeln!(out, "{text}"),
        };
        written.and_then(|()| out.flush()).map_err(Failure::Stdout)
    }

    /// Only `interrupt` stops it.
    pub fn print_tables(
        self,
        tables: &[Table],
        line: &Line,
        interrupt: &Limits,
    ) -> Result<(), Failure> {
        if self.style.is_terminal {
            return (tables.iter()).try_for_each(|table| self.print_aligned(table, interrupt));
        }
        let (mut out, mut is_ambiguous) = (self.open(), false);
        for table in tables {
            for row in &table.rows {
                interrupt.check()?;
                is_ambiguous |= row.iter().any(holds_separator);
                write_row(&mut out, table.label.as_deref(), row).map_err(Failure::Stdout)?;
            }
        }
        out.flush().map_err(Failure::Stdout)?;
        if is_ambiguous {
            self.console.caution(format_args!(
                "a symbol in the result of {} holds a tab or a line break, and was printed as it is",
                line.location()
            ));
        }
        Ok(())
    }

    fn print_aligned(self, table: &Table, interrupt: &Limits) -> Result<(), Failure> {
        let mut widths = Vec::from_iter(table.columns.iter().map(|name| name.width()));
        for row in &table.rows {
            interrupt.check()?;
            for (most, value) in widths.iter_mut().zip(row) {
                let width = cell(value).width();
                *most = if width > MAX_WIDTH {
                    *most
                } else {
                    width.max(*most)
                };
            }
        }
        let is_number =
            |it: &Value| matches!(it, Value::Number(_) | Value::Unsigned(_) | Value::Float(_));
        let is_numeric = Vec::from_iter(table.rows.iter().take(1).flatten().map(is_number));
        let align = |cells: &[String]| {
            let pad = |(column, text): (usize, &String)| {
                let gap = " ".repeat(widths[column].saturating_sub(text.width()));
                match is_numeric[column] {
                    true => gap + text,
                    false if column + 1 == widths.len() => text.clone(),
                    false => format!("{text}{gap}"),
                }
            };
            match cells {
                [] => "()".to_owned(),
                _ => Vec::from_iter(cells.iter().enumerate().map(pad)).join("  "),
            }
        };

        let (label, colour) = match &table.label {
            Some(label) if label.starts_with('+') => (format!("{label}  "), style::GAIN),
            Some(label) => (format!("{label}  "), style::LOSS),
            None => (String::new(), style::PLAIN),
        };
        let mut out = self.open();
        let mut put = |colour, text: String| {
            writeln!(out, "{}", self.style.paint(colour, &text)).map_err(Failure::Stdout)
        };
        if !table.rows.is_empty() && !table.columns.is_empty() {
            put(
                style::HEADING,
                " ".repeat(label.len()) + &align(&table.columns),
            )?;
        }
        for row in &table.rows {
            interrupt.check()?;
            put(
                colour,
                label.clone() + &align(&Vec::from_iter(row.iter().map(cell))),
            )?;
        }
        put(style::FAINT, footer(table))?;
        out.flush().map_err(Failure::Stdout)
    }

    fn open(self) -> impl Write {
        self.console.end_status();
        BufWriter::new(io::stdout().lock())
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Symbol(text) => visible(text),
        _ => visible(value.to_string().as_bytes()),
    }
}

fn footer(table: &Table) -> String {
    let (shown, all) = (table.rows.len(), table.rows.len() + table.hidden);
    let rows = format!(
        "{} {}",
        HumanCount(all as u64),
        if all == 1 { "row" } else { "rows" }
    );
    match table.hidden {
        0 => format!("({rows})"),
        _ => format!("(the first {shown} of {rows}; `:rows all` shows all)"),
    }
}

fn holds_separator(value: &Value) -> bool {
    matches!(value, Value::Symbol(text) if memchr::memchr3(b'\t', b'\n', b'\r', text).is_some())
}

fn write_row(out: &mut impl Write, label: Option<&str>, row: &[Value]) -> io::Result<()> {
    let mut separator = "";
    if let Some(label) = label {
        out.write_all(label.as_bytes())?;
        separator = "\t";
    }
    if row.is_empty() {
        write!(out, "{separator}()")?;
    }
    for value in row {
        out.write_all(separator.as_bytes())?;
        match value {
            Value::Symbol(text) => out.write_all(text)?,
            _ => write!(out, "{value}")?,
        }
        separator = "\t";
    }
    out.write_all(b"\n")
}
