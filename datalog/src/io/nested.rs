//! Records and branches as fact files write them: `[1, [a, nil]]` and `$Leaf(x, 1)`.

use smallvec::SmallVec;

use super::number::{self, Misfit};
use crate::error::quoted;
use crate::keys::{Cell, Constructor, ValueTables};
use crate::value::{Form, Record, RecordTypes, Shape, Type, Value, deeply};

/// How deep the records of a fact may nest.
pub const MAX_DEPTH: usize = 1_000_000;

/// Where in a field it stops being a value of its type, and why.
pub struct Flaw {
    pub at: usize,
    pub why: String,
}

pub fn parse(text: &[u8], shape: &Shape) -> Result<Value, Flaw> {
    parse_with(text, shape, Values)
}

/// The word of the value. With `adds`, its parts get codes if they have none; otherwise it has no
/// word then.
pub fn word(
    text: &[u8],
    shape: &Shape,
    tables: &ValueTables,
    adds: bool,
) -> Result<Option<u64>, Flaw> {
    let all = &shape.all;
    parse_with(text, shape, Words { tables, all, adds })
}

fn parse_with<B: Build>(text: &[u8], shape: &Shape, build: B) -> Result<B::Value, Flaw> {
    let mut parser = Parser {
        rest: text,
        all: &shape.all,
        build,
    };
    let value = parser.record(shape.position, 0).and_then(|value| {
        parser.skip_blanks();
        match parser.rest {
            [] => Ok(value),
            _ => Err("expected nothing more".to_owned()),
        }
    });
    value.map_err(|why| Flaw {
        at: text.len() - parser.rest.len(),
        why,
    })
}

/// The length, with both quotes, of the quoted symbol that starts `text`.
pub fn quoted_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *text.get(at)? != b'"' {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

/// Whether a symbol inside a record might not read back unless it is quoted.
pub fn needs_quotes(symbol: &[u8]) -> bool {
    symbol
        .first()
        .is_some_and(|&first| first == b'"' || first.is_ascii_whitespace())
        || symbol
            .iter()
            .any(|byte| matches!(byte, b',' | b'[' | b']' | b'(' | b')'))
}

/// Appends a symbol inside a record so that it reads back.
pub fn print_exactly(symbol: &[u8], out: &mut Vec<u8>) {
    if !needs_quotes(symbol) {
        return out.extend_from_slice(symbol);
    }
    out.push(b'"');
    for &byte in symbol {
        out.extend(b"\"\\".contains(&byte).then_some(b'\\'));
        out.push(byte);
    }
    out.push(b'"');
}

pub fn too_deep() -> String {
    format!("records nest deeper than the limit of {MAX_DEPTH}")
}

type Fields<V> = SmallVec<[V; 4]>;

/// What a parser makes of the parts of a value.
trait Build {
    type Value;
    fn scalar(&self, cell: Cell<'_>) -> Self::Value;
    /// A record or a branch of the type at `position`.
    fn record(
        &self,
        position: usize,
        branch: Option<&str>,
        fields: Fields<Self::Value>,
    ) -> Self::Value;
}

struct Values;

impl Build for Values {
    type Value = Value;

    fn scalar(&self, cell: Cell<'_>) -> Value {
        cell.to_value()
    }

    fn record(&self, _: usize, branch: Option<&str>, fields: Fields<Value>) -> Value {
        Value::Record(match branch {
            None => Record::new(fields),
            Some(name) => Record::of_branch(name, fields),
        })
    }
}

struct Words<'a> {
    tables: &'a ValueTables,
    all: &'a RecordTypes,
    adds: bool,
}

impl Build for Words<'_> {
    type Value = Option<u64>;

    fn scalar(&self, cell: Cell<'_>) -> Option<u64> {
        self.tables.word(cell, self.adds)
    }

    fn record(
        &self,
        position: usize,
        branch: Option<&str>,
        fields: Fields<Option<u64>>,
    ) -> Option<u64> {
        let words: Fields<u64> = fields.into_iter().collect::<Option<_>>()?;
        let constructor = Constructor::of(self.all, position, branch)?;
        match self.adds {
            true => Some(constructor.pack(self.tables, &words)),
            false => constructor.build(&words, |words| self.tables.find_record(words)),
        }
    }
}

struct Parser<'a, B> {
    rest: &'a [u8],
    all: &'a RecordTypes,
    build: B,
}

impl<B: Build> Parser<'_, B> {
    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_ascii_start();
    }

    fn eat<const N: usize>(&mut self, word: &[u8; N]) -> bool {
        self.skip_blanks();
        let is_next = self.rest.first_chunk() == Some(word);
        if is_next {
            self.rest = &self.rest[N..];
        }
        is_next
    }

    fn expect(&mut self, mark: u8) -> Result<(), String> {
        let missing = || format!("expected `{}`", char::from(mark));
        self.eat(&[mark]).then_some(()).ok_or_else(missing)
    }

    fn record(&mut self, position: usize, depth: usize) -> Result<B::Value, String> {
        let definition = &self.all[position];
        if depth > MAX_DEPTH {
            return Err(too_deep());
        } else if let Some(form) = definition.form(None) {
            if self.eat(b"nil") {
                return Ok(self.build.scalar(Cell::Nil));
            }
            let fields = self.fields(form, *b"[]", depth)?;
            return Ok(self.build.record(position, None, fields));
        }
        self.expect(b'$')?;
        let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_?.".contains(byte);
        let (name, rest) = self
            .rest
            .split_at(self.rest.iter().take_while(is_in_name).count());
        let name = str::from_utf8(name).unwrap_or_default();
        let form = (definition.form(Some(name))).ok_or_else(|| {
            format!(
                "`{}` has no branch {}",
                definition.name,
                quoted(name.as_bytes())
            )
        })?;
        self.rest = rest;
        let fields = match (&form.fields[..], rest) {
            ([], [b'(', ..]) => return Err(format!("write `${name}` without brackets")),
            ([], _) => Fields::new(),
            _ => self.fields(form, *b"()", depth)?,
        };
        Ok(self.build.record(position, Some(name), fields))
    }

    fn fields(
        &mut self,
        form: &Form,
        [open, close]: [u8; 2],
        depth: usize,
    ) -> Result<Fields<B::Value>, String> {
        self.expect(open)?;
        let mut fields = Fields::new();
        for slot in &form.fields {
            if !fields.is_empty() {
                self.expect(b',')?;
            }
            fields.push(match slot.definition {
                Some(inner) => deeply(|| self.record(inner, depth + 1))?,
                None => self.scalar(slot.ty, close)?,
            });
        }
        self.expect(close).map(|()| fields)
    }

    fn scalar(&mut self, ty: Type, close: u8) -> Result<B::Value, String> {
        self.skip_blanks();
        if ty == Type::Symbol && self.rest.starts_with(b"\"") {
            let length = quoted_length(self.rest).ok_or("the quote is never closed")?;
            let (mut bytes, mut symbol) = (self.rest[1..length - 1].iter(), Vec::new());
            while let Some(byte) = bytes.next() {
                symbol.extend(if *byte == b'\\' {
                    bytes.next()
                } else {
                    Some(byte)
                });
            }
            self.rest = &self.rest[length..];
            return Ok(self.build.scalar(Cell::Symbol(&symbol)));
        }
        let length = memchr::memchr2(b',', close, self.rest).unwrap_or(self.rest.len());
        let (text, rest) = self.rest.split_at(length);
        let cell = number::parse(text, ty).map_err(|misfit| match misfit {
            Misfit::Malformed => format!("expected a value of type `{ty}`"),
            Misfit::OutOfRange => format!("{} is out of range for `{ty}`", quoted(text)),
        })?;
        self.rest = rest;
        Ok(self.build.scalar(cell))
    }
}
