//! The rows of a block of text as keys, made in two stages.
//!
//! Any thread may parse a block, hash its symbols and look up the values that have codes. The
//! values that are left get their codes from the thread that reads the file, in the order of the
//! file, so that no code depends on the number of threads.

use std::mem;
use std::ops::Range;

use ahash::AHashSet;
use trielog_trie::wire::{Reader, Writer};

use super::nested;
use super::plain::{self, Dialect};
use crate::keys::{Cell, Encoding, ValueTables};
use crate::program::Relation;
use crate::value::{Shape, Type};

/// Stands for a key that is pending. No symbol or record has this code.
const UNKNOWN: u64 = u64::MAX;
/// The lookups that wait for memory together.
const GROUP: usize = 32;
/// The marks in a list of new values.
const SYMBOL: u8 = 0;
const INTEGER: u8 = 1;

#[derive(Default)]
pub struct Batch {
    /// The rows of all runs, in stored form.
    keys: Vec<u64>,
    /// The keys that are not known yet, each with its position, in ascending order.
    pending: Vec<(usize, Pending)>,
    pub runs: Vec<Run>,
}

/// Consecutive lines that the fast path has accepted.
pub struct Run {
    pub text: Range<usize>,
    keys: Range<usize>,
}

/// A value whose key is wanted. A range is one of the block's text.
enum Pending {
    Symbol(Range<usize>, u64),
    Record(Range<usize>),
    /// A large number of a coded column.
    Integer(u64),
    /// The same text as in the row above, which is common in sorted files.
    Repeat,
}

impl Batch {
    /// `text` is whole lines.
    pub fn parse(text: &[u8], dialect: Dialect, relation: &Relation) -> Self {
        let (types, columns): (Vec<Type>, Vec<_>) = (
            relation.types().collect(),
            relation.stored_columns().collect(),
        );
        let tables = relation.value_tables();
        let (mut batch, mut rest) = (Self::default(), text);
        let [mut row, mut above] = [(); 2].map(|()| vec![Cell::Nil; types.len()]);
        while !rest.is_empty() {
            let (start, first_key) = (text.len() - rest.len(), batch.keys.len());
            above.fill(Cell::Nil);
            while let Some(after) = plain::row(rest, dialect, &types, &mut row)
                && batch.push(text, (&row, &above), &columns, &tables)
            {
                mem::swap(&mut row, &mut above);
                rest = after;
            }
            if batch.keys.len() > first_key {
                batch.runs.push(Run {
                    text: start..text.len() - rest.len(),
                    keys: first_key..batch.keys.len(),
                });
            }
            rest = memchr::memchr(b'\n', rest).map_or(&[], |end| &rest[end + 1..]);
        }
        batch
    }

    /// Adds a row whose cells borrow from `text`, unless one of its records is malformed.
    #[inline]
    fn push(
        &mut self,
        text: &[u8],
        (row, above): (&[Cell<'_>], &[Cell<'_>]),
        columns: &[(usize, Encoding, Option<&Shape>)],
        tables: &ValueTables,
    ) -> bool {
        let lengths = (self.keys.len(), self.pending.len());
        let range = |field: &[u8]| {
            let start = field.as_ptr().addr() - text.as_ptr().addr();
            start..start + field.len()
        };
        for &(column, encoding, shape) in columns {
            let key = match (row[column], shape) {
                // Long symbols tend to start alike, so the last byte tells them apart sooner.
                (Cell::Symbol(field), _)
                    if matches!(above[column], Cell::Symbol(other)
                        if field.last() == other.last() && field == other) =>
                {
                    Err(Pending::Repeat)
                }
                (Cell::Symbol(field), Some(shape)) => {
                    let Ok(word) = nested::word(field, shape, tables, false) else {
                        self.keys.truncate(lengths.0);
                        self.pending.truncate(lengths.1);
                        return false;
                    };
                    word.ok_or_else(|| Pending::Record(range(field)))
                }
                (Cell::Symbol(field), None) => {
                    Err(Pending::Symbol(range(field), tables.symbol_hash(field)))
                }
                (cell @ Cell::Number(n), _) => {
                    (tables.find(cell, encoding, None)).ok_or(Pending::Integer(n as u64))
                }
                (cell @ Cell::Unsigned(n), _) => {
                    (tables.find(cell, encoding, None)).ok_or(Pending::Integer(n))
                }
                (cell, _) => Ok(tables.encode(cell, encoding, None)),
            };
            let key = key.unwrap_or_else(|pending| {
                self.pending.push((self.keys.len(), pending));
                UNKNOWN
            });
            self.keys.push(key);
        }
        true
    }

    /// Fills in the symbols that have codes by now, which leaves less to [`Batch::rows`].
    pub fn look_up(&mut self, text: &[u8], relation: &Relation) {
        resolve(&mut self.keys, &self.pending, text, relation, false);
        self.pending.retain(|&(at, _)| self.keys[at] == UNKNOWN);
    }

    /// The batch of `text`, with its values looked up, if the fast path accepts every line.
    pub fn routine(text: &[u8], dialect: Dialect, relation: &Relation) -> Option<Self> {
        let mut batch = Self::parse(text, dialect, relation);
        let accepted: usize = batch.runs.iter().map(|run| run.text.len()).sum();
        batch.look_up(text, relation);
        (accepted == text.len()).then_some(batch)
    }

    /// Appends for [`add_values`] the symbols and numbers that have no codes, in order.
    pub fn list_new_values(&self, text: &[u8], out: &mut Vec<u8>) {
        let mut listed = AHashSet::new();
        for (_, value) in &self.pending {
            match value {
                Pending::Symbol(range, _) if listed.insert(&text[range.clone()]) => {
                    out.push(SYMBOL);
                    out.string(&text[range.clone()]);
                }
                Pending::Integer(bits) => {
                    out.push(INTEGER);
                    out.number(*bits);
                }
                _ => {}
            }
        }
    }

    /// The rows of a run, whose new values get their codes now.
    pub fn rows(
        &mut self,
        run: &Run,
        text: &[u8],
        relation: &Relation,
    ) -> impl ExactSizeIterator<Item = &[u64]> {
        let [start, end] = [run.keys.start, run.keys.end]
            .map(|bound| self.pending.partition_point(|&(at, _)| at < bound));
        let pending = &self.pending[start..end];
        resolve(&mut self.keys, pending, text, relation, true);
        self.keys[run.keys.clone()].chunks_exact(relation.arity())
    }
}

/// Gives codes to the values that [`Batch::list_new_values`] has listed.
pub fn add_values(mut list: Reader<'_>, relation: &Relation) {
    let tables = relation.value_tables();
    while let Some(kind) = list.byte() {
        _ = match kind {
            SYMBOL => list.string().map(|text| tables.encode_symbol(text)),
            _ => (list.number()).and_then(|bits| tables.number_code(bits as i64, true)),
        };
    }
}

/// Sets the `pending` keys. With `adds`, values that have no code get one.
fn resolve(
    keys: &mut [u64],
    pending: &[(usize, Pending)],
    text: &[u8],
    relation: &Relation,
    adds: bool,
) {
    let (tables, arity) = (&*relation.value_tables(), relation.arity());
    let column = |at: usize| {
        let found = relation.stored_columns().nth(at % arity);
        found.expect("the position is below the arity")
    };
    for group in pending.chunks(GROUP) {
        let symbols = group.iter().filter_map(|(_, value)| match value {
            Pending::Symbol(range, hash) => Some((*hash, range.len())),
            _ => None,
        });
        tables.prefetch_symbols(symbols);
        for &(at, ref value) in group {
            let key = match (value, adds) {
                (Pending::Repeat, _) => Some(keys[at - arity]),
                (Pending::Symbol(range, hash), _) => {
                    tables.hashed_symbol(&text[range.clone()], *hash, adds)
                }
                // Parsing has looked these up already.
                (Pending::Record(_) | Pending::Integer(_), false) => None,
                (Pending::Record(range), true) => {
                    let shape = column(at).2.expect("the column holds records");
                    let word = nested::word(&text[range.clone()], shape, tables, true);
                    Some(word.ok().flatten().expect("the record has parsed before"))
                }
                (Pending::Integer(bits), true) => tables.number_code(*bits as i64, true),
            };
            keys[at] = key.unwrap_or(UNKNOWN);
        }
    }
}
