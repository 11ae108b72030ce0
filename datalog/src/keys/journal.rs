//! The values that tables gain, as bytes from which another run gives them the same codes.

use std::collections::BTreeMap;
use std::sync::Arc;

use trielog_trie::wire::{Reader, Writer};

use super::ValueTables;
use super::storage::TableId;

/// Follows tables from which nothing is reclaimed.
pub struct ValueJournal {
    tables: Arc<ValueTables>,
    /// The codes of each table that need no writing.
    written: BTreeMap<TableId, u64>,
}

impl ValueJournal {
    pub(crate) fn new(tables: Arc<ValueTables>) -> Self {
        let written = sizes(&tables);
        Self { tables, written }
    }

    /// The values that were added since the last call, and how far `autoinc()` has counted.
    pub fn additions(&mut self) -> Vec<u8> {
        let (mut out, sizes) = (Vec::new(), sizes(&self.tables));
        out.number(self.tables.shared.counters.next());
        for (&id, &size) in &sizes {
            let codes = self.written.get(&id).copied().unwrap_or(0)..size;
            if codes.is_empty() {
                continue;
            }
            out.count(match id {
                TableId::Records(arity) => 2 + arity,
                _ => usize::from(id == TableId::Numbers),
            });
            out.number(codes.start);
            out.number(codes.end);
            for code in codes {
                match id {
                    TableId::Symbols => out.string(self.tables.text(code)),
                    _ => (self.tables.row::<u64>(id, code).into_iter().flatten())
                        .for_each(|&word| out.number(word)),
                }
            }
        }
        self.written = sizes;
        out
    }

    /// Adds values again. It fails unless each gets the code that it had.
    pub fn replay(&mut self, additions: &[u8]) -> Option<()> {
        let input = &mut Reader(additions);
        self.tables.shared.counters.skip_to(input.number()?);
        while !input.0.is_empty() {
            let table = input
                .count()
                .filter(|&it| it <= 2 + ValueTables::MAX_FIELDS)?;
            for code in input.number()?..input.number()? {
                let given = match table {
                    0 => self.tables.encode_symbol(input.string()?),
                    1 => {
                        self.tables
                            .code::<u64>(TableId::Numbers, &[input.number()?], None, true)?
                    }
                    _ => {
                        let words: Vec<u64> =
                            (2..table).map(|_| input.number()).collect::<Option<_>>()?;
                        self.tables.pack(&words) - 1
                    }
                };
                (given == code).then_some(())?;
            }
        }
        self.written = sizes(&self.tables);
        Some(())
    }
}

fn sizes(tables: &ValueTables) -> BTreeMap<TableId, u64> {
    let words = tables
        .word_tables()
        .into_iter()
        .map(|id| (id, tables.listed_words(id).1));
    words
        .chain([(TableId::Symbols, tables.symbol_count())])
        .collect()
}
