//! Codes between processes that each have tables of their own.
//!
//! The symbols and large numbers of the program and of its input files are *agreed*: every process
//! gives them the same codes. Any other value is *made*, and has a code only where it has been. Before
//! a made value first goes to a peer, the sender defines its code, and the receiver remembers which of
//! its own codes that stands for. So a record that many facts share travels once.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use smallvec::SmallVec;
use trielog_trie::wire::{Reader, Writer};
use twox_hash::XxHash3_128;

use super::codec::key_of_code;
use super::storage::TableId;
use super::{Constructor, Encoding, ValueTables};
use crate::value::{Form, RecordTypes, Shape, Slot, Type, deeply};

/// What the keys of a column are codes of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Coding {
    /// They mean the same everywhere.
    Plain,
    /// Of symbols.
    Symbols,
    /// Of large numbers, unless they are small enough to stand for themselves.
    Numbers,
    /// Of the type at this position.
    Records(usize),
}

impl Coding {
    pub(crate) fn of(encoding: Encoding, shape: Option<&Shape>) -> Self {
        match shape {
            _ if encoding.is_coded => Self::Numbers,
            _ if encoding.ty == Type::Symbol => Self::Symbols,
            Some(shape) if !shape.definition().is_enumeration => Self::Records(shape.position),
            _ => Self::Plain,
        }
    }

    fn tag(self) -> usize {
        match self {
            Self::Plain => 0,
            Self::Symbols => 1,
            Self::Numbers => 2,
            Self::Records(position) => 3 + position,
        }
    }

    fn from_tag(tag: usize) -> Self {
        match tag {
            0 => Self::Plain,
            1 => Self::Symbols,
            2 => Self::Numbers,
            _ => Self::Records(tag - 3),
        }
    }
}

/// Translates the made values of one process to and from those of its peers.
pub struct Translator {
    tables: Arc<ValueTables>,
    types: RecordTypes,
    agreed_symbols: u64,
    agreed_numbers: u64,
    /// For each peer, the codes that it has been told of, and the meanings of its own.
    told: Vec<AHashSet<(Coding, u64)>>,
    learnt: Vec<AHashMap<(Coding, u64), u64>>,
    record_hashes: AHashMap<(usize, u64), u64>,
}

impl Translator {
    /// The symbols and numbers that `tables` has by now must be agreed.
    pub(crate) fn new(tables: Arc<ValueTables>, types: RecordTypes, processes: usize) -> Self {
        let agreed_numbers = tables.listed_words(TableId::Numbers).1;
        Self {
            agreed_symbols: tables.symbol_count(),
            agreed_numbers,
            tables,
            types,
            told: vec![AHashSet::new(); processes],
            learnt: vec![AHashMap::new(); processes],
            record_hashes: AHashMap::new(),
        }
    }

    /// A hash of all values so far and their codes. At first it shows whether processes do agree.
    pub fn digest(&self) -> u128 {
        let mut hasher = XxHash3_128::new();
        for (_, text) in self.tables.listed_symbols().0 {
            hasher.write(&(text.len() as u64).to_le_bytes());
            hasher.write(text);
        }
        for table in self.tables.word_tables() {
            let words = self.tables.listed_words(table).0.flat_map(|(_, row)| row);
            words.for_each(|word| hasher.write(&word.to_le_bytes()));
        }
        hasher.finish_128()
    }

    /// The least key that stands for a made value, if any can.
    #[inline]
    pub fn first_made(&self, coding: Coding) -> Option<u64> {
        match coding {
            Coding::Plain => None,
            Coding::Symbols => Some(self.agreed_symbols),
            Coding::Numbers => Some(key_of_code(self.agreed_numbers)),
            Coding::Records(_) => Some(1),
        }
    }

    /// Whether this process may have a made value of that coding.
    pub fn has_made(&self, coding: Coding) -> bool {
        match coding {
            Coding::Plain => false,
            Coding::Symbols => self.tables.symbol_count() > self.agreed_symbols,
            Coding::Numbers => self.tables.listed_words(TableId::Numbers).1 > self.agreed_numbers,
            Coding::Records(_) => true,
        }
    }

    /// Whether `key` stands for a made value.
    #[inline]
    pub fn is_made(&self, coding: Coding, key: u64) -> bool {
        self.first_made(coding).is_some_and(|first| key >= first)
    }

    /// A number that is the same for this value in every process: its key, or if it is made, a hash.
    pub fn identity(&mut self, coding: Coding, key: u64) -> u64 {
        let hash = |bytes: &[u8]| XxHash3_128::oneshot(bytes) as u64;
        match coding {
            _ if !self.is_made(coding, key) => key,
            Coding::Plain => key,
            Coding::Symbols => hash(self.tables.text(key)),
            Coding::Numbers => hash(&self.tables.coded_number(key).to_le_bytes()),
            Coding::Records(position) => {
                if let Some(&known) = self.record_hashes.get(&(position, key)) {
                    return known;
                }
                let (ordinal, fields) = self.open(position, key);
                let mut bytes = SmallVec::<[u8; 64]>::from_slice(&(ordinal as u64).to_le_bytes());
                for (coding, word) in fields {
                    bytes.extend(deeply(|| self.identity(coding, word)).to_le_bytes());
                }
                *self
                    .record_hashes
                    .entry((position, key))
                    .or_insert(hash(&bytes))
            }
        }
    }

    /// Appends to `out` what `peer` has yet to be told in order to understand `key`.
    pub fn define(&mut self, peer: usize, coding: Coding, key: u64, out: &mut Vec<u8>) {
        if !self.is_made(coding, key) || !self.told[peer].insert((coding, key)) {
            return;
        }
        let record = match coding {
            Coding::Records(position) => Some(self.open(position, key)),
            _ => None,
        };
        for &(coding, word) in record.iter().flat_map(|(_, fields)| fields) {
            deeply(|| self.define(peer, coding, word, out));
        }
        out.count(coding.tag());
        out.number(key);
        match record {
            Some((ordinal, fields)) => {
                out.count(ordinal);
                fields.into_iter().for_each(|(_, word)| out.number(word));
            }
            None if coding == Coding::Symbols => out.string(self.tables.text(key)),
            None => out.number(self.tables.coded_number(key) as u64),
        }
    }

    /// Takes in the definitions that `peer` has written, unless they are malformed.
    pub fn learn(&mut self, peer: usize, definitions: &[u8]) -> Option<()> {
        let input = &mut Reader(definitions);
        while !input.0.is_empty() {
            let (coding, theirs) = (Coding::from_tag(input.count()?), input.number()?);
            let ours = match coding {
                Coding::Plain => return None,
                Coding::Symbols => self.tables.encode_symbol(input.string()?),
                Coding::Numbers => self.tables.number_code(input.number()? as i64, true)?,
                Coding::Records(position) => {
                    let form = self.types.get(position)?.forms.get(input.count()?)?;
                    let field = |slot| self.translate(peer, self.coding_of(slot), input.number()?);
                    let words: SmallVec<[u64; 8]> =
                        form.fields.iter().map(field).collect::<Option<_>>()?;
                    Constructor::of(&self.types, position, form.branch.as_deref())?
                        .pack(&self.tables, &words)
                }
            };
            self.learnt[peer].insert((coding, theirs), ours);
        }
        Some(())
    }

    /// This process's key for a key of `peer`, unless that was never defined.
    #[inline]
    pub fn translate(&self, peer: usize, coding: Coding, key: u64) -> Option<u64> {
        match self.is_made(coding, key) {
            true => self.learnt[peer].get(&(coding, key)).copied(),
            false => Some(key),
        }
    }

    /// The position of a record's form, and its fields.
    fn open(&self, position: usize, word: u64) -> (usize, SmallVec<[(Coding, u64); 8]>) {
        let record = self.tables.stored(word, &self.types, position);
        let (form, words): (&Form, _) =
            (record.and_then(|it| it.parts())).expect("a fact's record is whole");
        let ordinal = self.types[position].ordinal(form.branch.as_deref());
        let codings = form.fields.iter().map(|slot| self.coding_of(slot));
        (
            ordinal.expect("the form is of its type"),
            codings.zip(words.iter().copied()).collect(),
        )
    }

    fn coding_of(&self, slot: &Slot) -> Coding {
        match slot.definition {
            Some(position) if !self.types[position].is_enumeration => Coding::Records(position),
            _ if slot.ty == Type::Symbol => Coding::Symbols,
            _ => Coding::Plain,
        }
    }
}
