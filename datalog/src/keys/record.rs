//! Records and branches in the tables. They carry no types, so reading one takes its
//! [`Shape`](crate::value::Shape).

use std::slice;

use smallvec::SmallVec;

use super::storage::TableId;
use super::tables::NIL;
use super::{Cell, Parts, ValueTables};
use crate::value::{Form, RecordTypes, deeply};

/// How the fields of a record type or of one branch become a word. This is Soufflé's layout, on
/// which C++ functors rely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Constructor {
    Record,
    /// A branch of a type whose branches all lack fields, which is just its ordinal.
    Enumerator(u64),
    /// The record of the ordinal and the only field, or of the ordinal and the record of the fields.
    Branch(u64),
}

impl Constructor {
    /// That of a branch of the type at `position`, or with `None` of its records.
    pub fn of(all: &RecordTypes, position: usize, branch: Option<&str>) -> Option<Self> {
        let definition = &all[position];
        let ordinal = definition.ordinal(branch)? as u64;
        Some(match branch {
            None => Self::Record,
            Some(_) if definition.is_enumeration => Self::Enumerator(ordinal),
            Some(_) => Self::Branch(ordinal),
        })
    }

    /// The word of the value with these fields. `code` numbers each record that it is made of.
    #[inline]
    pub fn build(self, fields: &[u64], code: impl Fn(&[u64]) -> Option<u64>) -> Option<u64> {
        match (self, fields) {
            (Self::Record, _) => code(fields),
            (Self::Enumerator(ordinal), _) => Some(ordinal),
            (Self::Branch(ordinal), &[only]) => code(&[ordinal, only]),
            (Self::Branch(ordinal), _) => code(&[ordinal, code(fields)?]),
        }
    }

    /// The word of the value with these fields, which is added to the tables if it is new.
    #[inline]
    pub fn pack(self, tables: &ValueTables, fields: &[u64]) -> u64 {
        let word = self.build(fields, |words| Some(tables.pack(words)));
        word.expect("each record gets a code")
    }

    /// The `arity` fields of a value, if this constructor made it.
    #[inline]
    pub fn unpack(self, tables: &ValueTables, word: u64, arity: usize) -> Option<&[u64]> {
        match self {
            Self::Record => tables.unpack(word, arity),
            Self::Enumerator(ordinal) => (word == ordinal).then_some(&[]),
            Self::Branch(ordinal) => match tables.unpack(word, 2)? {
                [found, _] if *found != ordinal => None,
                [_, only] if arity == 1 => Some(slice::from_ref(only)),
                [_, fields] => tables.unpack(*fields, arity),
                _ => None,
            },
        }
    }
}

/// A record or a branch in the tables, with its type.
#[derive(Clone, Copy)]
pub(crate) struct StoredRecord<'a> {
    tables: &'a ValueTables,
    all: &'a RecordTypes,
    /// The position of its type above its word. A small record keeps a `Cell` small.
    id: u64,
}

/// A table that gave out 100,000 codes a second would fill these bits in five years.
const WORD_BITS: u32 = 44;

impl<'a> StoredRecord<'a> {
    #[inline]
    fn word(self) -> u64 {
        self.id & ((1 << WORD_BITS) - 1)
    }

    /// The rows of the tables that hold it, apart from those of its fields. `form` is its own.
    pub(super) fn rows(self, form: &Form) -> impl Iterator<Item = (TableId, u64)> {
        let (word, arity) = (self.word(), form.fields.len());
        let rows = match form.branch {
            None => [Some((arity, word)), None],
            Some(_) if self.all[(self.id >> WORD_BITS) as usize].is_enumeration => [None; 2],
            Some(_) => {
                let outer = self.tables.unpack(word, 2).filter(|_| arity != 1);
                [Some((2, word)), outer.map(|outer| (arity, outer[1]))]
            }
        };
        (rows.into_iter().flatten()).map(|(arity, word)| (TableId::Records(arity), word - 1))
    }

    /// The form of the value and the words of its fields, unless no such value has this word.
    #[inline]
    pub(super) fn parts(self) -> Option<(&'a Form, &'a [u64])> {
        let (definition, word) = (&self.all[(self.id >> WORD_BITS) as usize], self.word());
        let (ordinal, constructor) = match &definition.forms[..] {
            [Form { branch: None, .. }] => (0, Constructor::Record),
            _ if definition.is_enumeration => (word, Constructor::Enumerator(word)),
            _ => {
                let ordinal = self.tables.unpack(word, 2)?[0];
                (ordinal, Constructor::Branch(ordinal))
            }
        };
        let form = definition.forms.get(usize::try_from(ordinal).ok()?)?;
        Some((
            form,
            constructor.unpack(self.tables, word, form.fields.len())?,
        ))
    }

    /// What tells it from the other records of its tables and types.
    pub fn id(self) -> u64 {
        self.id
    }

    /// The name of the branch, and the fields.
    #[inline]
    pub fn open(self) -> (Option<&'a str>, StoredFields<'a>) {
        let (form, words) = self.parts().expect("the word was checked");
        let fields = StoredFields {
            record: self,
            form,
            words,
        };
        (form.branch.as_deref(), fields)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct StoredFields<'a> {
    record: StoredRecord<'a>,
    form: &'a Form,
    words: &'a [u64],
}

impl<'a> StoredFields<'a> {
    pub fn len(self) -> usize {
        self.words.len()
    }

    #[inline]
    pub fn get(self, position: usize) -> Cell<'a> {
        let (StoredRecord { tables, all, .. }, slot) = (self.record, &self.form.fields[position]);
        match slot.definition {
            Some(definition) => tables.decode_record(self.words[position], all, definition),
            None => tables.decode_word(self.words[position], slot.ty),
        }
    }
}

impl ValueTables {
    /// The value of the type at `position` that has this word. A word that no value has shows as
    /// the number it is.
    #[inline]
    pub(super) fn decode_record<'a>(
        &'a self,
        word: u64,
        all: &'a RecordTypes,
        position: usize,
    ) -> Cell<'a> {
        match self.stored(word, all, position) {
            Some(record) => Cell::Record(Parts::Stored(record)),
            None if word == NIL => Cell::Nil,
            None => Cell::Number(word as i64),
        }
    }

    /// The word of a value that fits the type at `position`. With `adds`, its parts get codes if
    /// they have none.
    pub(super) fn record_word(
        &self,
        parts: Parts<'_>,
        (all, position): (&RecordTypes, usize),
        adds: bool,
    ) -> Option<u64> {
        let (branch, fields) = parts.open();
        let slots = &all[position].form(branch)?.fields;
        let word = |(cell, slot): (Cell<'_>, &crate::value::Slot)| match (cell, slot.definition) {
            (Cell::Record(inner), Some(definition)) => {
                deeply(|| self.record_word(inner, (all, definition), adds))
            }
            _ => self.word(cell, adds),
        };
        let words: SmallVec<[u64; 8]> = fields.zip(slots).map(word).collect::<Option<_>>()?;
        Constructor::of(all, position, branch)?.build(&words, |words| match adds {
            true => Some(self.pack(words)),
            false => self.find_record(words),
        })
    }

    #[inline]
    pub(super) fn stored<'a>(
        &'a self,
        word: u64,
        all: &'a RecordTypes,
        position: usize,
    ) -> Option<StoredRecord<'a>> {
        let record = StoredRecord {
            tables: self,
            all,
            id: (position as u64) << WORD_BITS | word,
        };
        let fits = word >> WORD_BITS == 0 && position >> (64 - WORD_BITS) == 0;
        (fits && record.parts().is_some()).then_some(record)
    }
}
