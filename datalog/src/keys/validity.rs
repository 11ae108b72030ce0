//! Whether a word from a functor or a cast is the code of a value, down to the last field.
//!
//! Records carry no types, so a word that is read as another type than it was made for may hold
//! codes of nothing, or lead back to itself. A depth-first search finds both. A record that has
//! passed stays valid until the next collection, and is searched once for each type that it is read as.

use std::sync::{Arc, Mutex, PoisonError};

use ahash::AHashMap;

use super::ValueTables;
use super::storage::TableId;
use super::tables::NIL;
use crate::value::{RecordTypes, Shape, Type, deeply};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Unknown,
    /// On the path of the search.
    Entered,
    Valid,
}

/// A mark for each word of one type.
#[derive(Clone)]
enum Words {
    Dense(Vec<Mark>),
    /// After a collection, the codes may be far higher than they are many.
    Sparse(AHashMap<u64, Mark>),
}

impl Words {
    fn get(&self, word: u64) -> Mark {
        let found = match self {
            Self::Dense(marks) => usize::try_from(word).ok().and_then(|at| marks.get(at)),
            Self::Sparse(marks) => marks.get(&word),
        };
        found.copied().unwrap_or(Mark::Unknown)
    }

    fn set(&mut self, word: u64, mark: Mark) {
        match self {
            Self::Dense(marks) => {
                marks.resize(marks.len().max(word as usize + 1), Mark::Unknown);
                marks[word as usize] = mark;
            }
            Self::Sparse(marks) => _ = marks.insert(word, mark),
        }
    }
}

/// The marks of each type, by its position.
type Marks = Vec<Words>;

/// The marks for each list of types that is in use.
#[derive(Default)]
pub(super) struct CheckedRecords(Mutex<Vec<(RecordTypes, Marks)>>);

impl ValueTables {
    /// Whether a value of this type has the word. Amortised O(1) for each new record.
    pub(crate) fn has_whole_word(&self, word: u64, ty: Type, shape: Option<&Shape>) -> bool {
        let Some(Shape { all, position }) = shape else {
            return self.has_shapeless_word(word, ty);
        };
        let mut lists = (self.checked.0.lock()).unwrap_or_else(PoisonError::into_inner);
        let found = lists.iter().rposition(|(types, _)| Arc::ptr_eq(types, all));
        let index = found.unwrap_or_else(|| {
            lists.retain(|(types, _)| Arc::strong_count(types) > 1);
            let blank = match self.storage.has_gaps {
                true => Words::Sparse(AHashMap::new()),
                false => Words::Dense(Vec::new()),
            };
            lists.push((all.clone(), vec![blank; all.len()]));
            lists.len() - 1
        });
        self.has_record_word(word, all, *position, &mut lists[index].1)
    }

    fn has_shapeless_word(&self, word: u64, ty: Type) -> bool {
        match ty {
            Type::Symbol => self.claim(TableId::Symbols, word),
            Type::Record => word == NIL || self.claim(TableId::Untyped, word - 1),
            Type::Number | Type::Unsigned | Type::Float => true,
        }
    }

    fn has_record_word(
        &self,
        word: u64,
        all: &RecordTypes,
        position: usize,
        marks: &mut Marks,
    ) -> bool {
        match marks[position].get(word) {
            Mark::Valid => return true,
            Mark::Entered => return false,
            Mark::Unknown => {}
        }
        let record = self.stored(word, all, position);
        let Some((record, (form, words))) = record.and_then(|it| Some((it, it.parts()?))) else {
            return word == NIL && all[position].form(None).is_some();
        };
        if !record.rows(form).all(|(id, code)| self.claim(id, code)) {
            return false;
        }
        marks[position].set(word, Mark::Entered);
        let is_valid = (form.fields.iter().zip(words)).all(|(slot, &word)| match slot.definition {
            Some(inner) => deeply(|| self.has_record_word(word, all, inner, marks)),
            None => self.has_shapeless_word(word, slot.ty),
        });
        // A code that is missing now may be given out later.
        marks[position].set(word, if is_valid { Mark::Valid } else { Mark::Unknown });
        is_valid
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::build::Builder;
    use crate::keys::{Functor, ValueTables};
    use crate::{Database, Error};

    struct Maker(fn(&ValueTables) -> u64);

    impl Functor for Maker {
        fn call(&self, tables: &ValueTables, _: &[u64]) -> Result<u64, String> {
            Ok(self.0(tables))
        }
    }

    /// The number of lists that a rule derives from the result of `make`.
    fn count(make: fn(&ValueTables) -> u64) -> Result<u64, Error> {
        let mut builder = Builder::new();
        builder.text(
            ".type List = [head: symbol, tail: List] .functor make(n: number): List stateful
             .decl r(list: List) r(@make(n)) :- n = range(0, 2).",
        );
        builder.link_word_functors(move |_| Arc::new(Maker(make)));
        let program = builder.build()?;
        Database::new(&program).len(&program.relation("r")?)
    }

    fn cons(tables: &ValueTables, tail: u64) -> u64 {
        tables.pack(&[tables.encode_symbol(b"a"), tail])
    }

    #[test]
    fn the_result_of_a_functor_is_checked_to_its_last_field() {
        let long = |tables: &ValueTables| (0..50_000).fold(0, |tail, _| cons(tables, tail));
        assert_eq!(count(long).unwrap(), 1);
        let faulty: [fn(&ValueTables) -> u64; 3] = [
            |tables| cons(tables, cons(tables, 99)),
            |tables| cons(tables, tables.pack(&[99, 0])),
            // The first record gets the code 1, and so is its own tail.
            |tables| cons(tables, 1),
        ];
        for make in faulty {
            let error = count(make).unwrap_err().to_string();
            assert!(error.contains("the code of no record"), "{error}");
        }
    }
}
