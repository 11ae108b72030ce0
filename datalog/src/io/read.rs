//! Decides what each line of a fact file means.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::blocks::{Block, Blocks};
use super::fault::{self, Line};
use super::{BYTE_ORDER_MARK, number, plain};
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::Relation;
use crate::value::{Cell, Type};

/// Calls `row` for each tuple in the file, in order, repeats included.
///
/// It stops at the first bad line, by which time `row` has seen the lines before it. `proceed`
/// is asked before each block of the file.
pub(crate) fn read_facts(
    path: &Path,
    relation: &Relation,
    warnings: &mut Vec<Diagnostic>,
    proceed: impl FnMut() -> Result<(), Error>,
    row: impl FnMut(&[Cell<'_>]),
) -> Result<(), Error> {
    let name = path.display().to_string();
    let file = File::open(path).map_err(|error| unreadable(&name, relation, &error))?;
    read_stream(file, &name, relation, warnings, proceed, row)
}

pub(super) fn read_stream(
    input: impl Read,
    file: &str,
    relation: &Relation,
    warnings: &mut Vec<Diagnostic>,
    mut proceed: impl FnMut() -> Result<(), Error>,
    mut row: impl FnMut(&[Cell<'_>]),
) -> Result<(), Error> {
    let types: Vec<Type> = relation.columns.iter().map(|column| column.ty).collect();
    let mut reader = Reader {
        file,
        relation,
        warnings,
        past_first_row: false,
        warned_of_blank: false,
        warned_of_extra: false,
        warned_of_padding: false,
    };
    let mut blocks = Blocks::new(input);
    let mut number = 0;
    loop {
        proceed()?;
        let block = blocks.next();
        let mut text = match block.map_err(|error| unreadable(file, relation, &error))? {
            Block::Lines(text) => text,
            Block::TooLong(start) => return Err(reader.line(number + 1, start).too_long()),
            Block::End => return Ok(()),
        };
        if number == 0 {
            text = reader.start(text)?;
        }
        let mut cells = vec![Cell::Number(0); types.len()];
        while !text.is_empty() {
            number += 1;
            if reader.past_first_row
                && let Some(rest) = plain::row(text, &types, &mut cells)
            {
                text = rest;
            } else {
                let line;
                (line, text) = split_line(text);
                if !reader.row(number, line, &mut cells)? {
                    continue;
                }
            }
            row(&cells);
        }
    }
}

fn unreadable(file: &str, relation: &Relation, error: &io::Error) -> Error {
    let name = &relation.name;
    let message = format!("cannot read the facts of `{name}` from {file}: {error}");
    Error::new(ErrorKind::Io, Diagnostic::new(message))
}

/// The first line without its line end, and the text after it.
fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    let end = memchr::memchr(b'\n', text).expect("a block ends in a line feed");
    let mut line = &text[..end];
    while let [before @ .., b'\r'] = line {
        line = before;
    }
    (line, &text[end + 1..])
}

/// Reads any line, however odd, and gives each kind of warning once.
struct Reader<'a> {
    file: &'a str,
    relation: &'a Relation,
    warnings: &'a mut Vec<Diagnostic>,
    past_first_row: bool,
    warned_of_blank: bool,
    warned_of_extra: bool,
    warned_of_padding: bool,
}

impl<'a> Reader<'a> {
    fn line<'t>(&self, number: usize, text: &'t [u8]) -> Line<'t>
    where
        'a: 't,
    {
        Line {
            file: self.file,
            relation: self.relation,
            number,
            text,
            is_first_row: !self.past_first_row,
        }
    }

    /// Checks that the first block is lines of text, and returns it without a byte-order mark.
    fn start<'t>(&self, text: &'t [u8]) -> Result<&'t [u8], Error> {
        if let Some(format) = fault::foreign_format(text) {
            return Err(self.line(1, b"").foreign(format));
        }
        let text = match text.strip_prefix(BYTE_ORDER_MARK) {
            // An empty file with a mark has no line, not a blank one.
            Some(b"\n") => return Ok(b""),
            Some(rest) => rest,
            None => text,
        };
        let (first, rest) = split_line(text);
        match memchr::memchr(b'\r', first) {
            Some(at) if rest.trim_ascii().is_empty() => Err(self.line(1, &first[..at]).bare_cr()),
            _ => Ok(text),
        }
    }

    /// Fills `cells` from one line, and says whether the line is a tuple.
    #[inline(never)]
    fn row<'t>(
        &mut self,
        number: usize,
        text: &'t [u8],
        cells: &mut [Cell<'t>],
    ) -> Result<bool, Error>
    where
        'a: 't,
    {
        let line = self.line(number, text);
        let columns = &self.relation.columns;
        let is_blank = text.trim_ascii().is_empty();
        if is_blank {
            let could_be_tuple = columns.iter().all(|column| column.ty == Type::Symbol)
                && line.fields().count() >= columns.len();
            if !could_be_tuple {
                return Ok(false);
            }
            if !std::mem::replace(&mut self.warned_of_blank, true) {
                self.warnings.push(line.blank_tuple());
            }
        }

        let mut fields = line.fields();
        let mut offset = 0;
        for (column, cell) in columns.iter().zip(cells) {
            let field = fields.next().ok_or_else(|| line.too_few_columns())?;
            *cell = number::parse(field, column.ty)
                .map_err(|misfit| line.bad_field(column, field, offset, misfit))?;
            let is_padded = column.ty == Type::Symbol && field.trim_ascii().len() < field.len();
            if is_padded && !is_blank && !std::mem::replace(&mut self.warned_of_padding, true) {
                self.warnings.push(line.padded_symbol(field, offset));
            }
            offset += field.len() + 1;
        }

        let extra = text.get(offset..).unwrap_or_default().trim_ascii();
        let is_empty_tuple = columns.is_empty() && extra == b"()";
        if !self.warned_of_extra && !extra.is_empty() && !is_empty_tuple {
            self.warned_of_extra = true;
            self.warnings.push(line.extra_columns(offset));
        }
        if line.is_first_row && line.repeats_column_names() {
            self.warnings.push(line.header_as_tuple());
        }
        self.past_first_row |= !is_blank;
        Ok(true)
    }
}
