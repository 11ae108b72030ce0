//! Reads tab-separated fact files into the vectors that Ascent takes.

use std::fs;
use std::path::PathBuf;

use ahash::AHashMap;
use anyhow::{Context, Result, bail};

/// A directory of fact files, and the symbols read from it so far.
pub struct Facts {
    dir: PathBuf,
    symbols: Symbols,
}

impl Facts {
    pub fn new(dir: PathBuf) -> Self {
        let symbols = Symbols::default();
        Self { dir, symbols }
    }

    /// The distinct rows of `relation`. Ascent would keep repeats and join each of them.
    pub fn read<R: Row>(&mut self, relation: &str) -> Result<Vec<R>> {
        let path = self.dir.join(format!("{relation}.facts"));
        let text =
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut rows = Vec::new();
        let mut fields = Vec::new();
        // `lines` also strips the carriage return of a CRLF line end.
        for (line, number) in text.lines().zip(1_usize..) {
            fields.clear();
            fields.extend(line.split('\t'));
            let row = R::parse(&fields, &mut self.symbols);
            rows.push(row.with_context(|| format!("{}:{number}", path.display()))?);
        }
        rows.sort_unstable();
        rows.dedup();
        Ok(rows)
    }
}

/// An interned string.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);

type Symbols = AHashMap<Box<str>, Symbol>;

/// A value that one column can hold.
trait Field: Ord + Sized {
    fn parse(text: &str, symbols: &mut Symbols) -> Result<Self>;
}

impl Field for Symbol {
    fn parse(text: &str, symbols: &mut Symbols) -> Result<Self> {
        if let Some(&symbol) = symbols.get(text) {
            return Ok(symbol);
        }
        let symbol = Self(symbols.len().try_into().context("too many symbols")?);
        symbols.insert(text.into(), symbol);
        Ok(symbol)
    }
}

impl Field for u32 {
    fn parse(text: &str, _: &mut Symbols) -> Result<Self> {
        text.parse()
            .with_context(|| format!("`{text}` is not an unsigned 32-bit number"))
    }
}

/// A tuple that one line can hold.
pub trait Row: Ord + Sized {
    fn parse(fields: &[&str], symbols: &mut Symbols) -> Result<Self>;
}

macro_rules! tuple_row {
    ($arity:literal; $($field:ident: $ty:ident),+) => {
        impl<$($ty: Field),+> Row for ($($ty,)+) {
            fn parse(fields: &[&str], symbols: &mut Symbols) -> Result<Self> {
                let [$($field),+] = fields else {
                    bail!("found {} columns instead of {}", fields.len(), $arity);
                };
                Ok(($($ty::parse($field, symbols)?,)+))
            }
        }
    };
}

tuple_row!(1; a: A);
tuple_row!(2; a: A, b: B);
tuple_row!(3; a: A, b: B, c: C);
tuple_row!(4; a: A, b: B, c: C, d: D);
