//! Runs the tables that `ocamllex` and `ocamlyacc` make.

mod lexing;
mod parsing;

use super::external::{Convert, Value};
use crate::Step;
use crate::heap::Heap;
use crate::misshapen;
use crate::word;

externals! { rt;
    #[noalloc] "lex_engine"(tables: Value, state: i64, record: Value) => {
        let action = Automaton { heap: &mut rt.heap, tables, record }.lex(state, false)?;
        action.map_or_else(|| rt.fail(NO_TOKEN), Ok)?
    };
    #[noalloc] "new_lex_engine"(tables: Value, state: i64, record: Value) => {
        let action = Automaton { heap: &mut rt.heap, tables, record }.lex(state, true)?;
        action.map_or_else(|| rt.fail(NO_TOKEN), Ok)?
    };
    #[noalloc] "parse_engine"(tables: Value, record: Value, event: i64, arg: Value) => {
        Automaton { heap: &mut rt.heap, tables, record }.parse(event, arg)? as i64
    };
}

const NO_TOKEN: &str = "lexing: empty token";

/// Two records of the library: the tables, and a `lexbuf` or a `parser_env`.
struct Automaton<'a> {
    heap: &'a mut Heap,
    tables: Value,
    record: Value,
}

impl Automaton<'_> {
    /// An entry of a table, which is a string of 16-bit numbers.
    #[inline(always)]
    fn entry(&self, table: usize, index: i64) -> Step<i64> {
        let table = self.heap.field(self.tables, table)?;
        let (entries, _) = self.heap.bytes(table)?.as_chunks();
        let entry = entries.get(index as usize);
        entry.map_or_else(misshapen, |&bytes| Ok(i16::from_le_bytes(bytes).into()))
    }

    #[inline(always)]
    fn get(&self, field: usize) -> Step<i64> {
        let value = self.heap.field(self.record, field)?;
        i64::from_value(self.heap, value)
    }

    #[inline(always)]
    fn set(&mut self, field: usize, n: i64) -> Step<()> {
        self.heap.set_field(self.record, field, word::of_int(n))
    }

    /// An item of the array in a field.
    fn item(&self, field: usize, index: i64) -> Step {
        (self.heap).field(self.heap.field(self.record, field)?, index as usize)
    }

    fn set_item(&mut self, field: usize, index: i64, value: Value) -> Step<()> {
        (self.heap).set_field(self.heap.field(self.record, field)?, index as usize, value)
    }
}
