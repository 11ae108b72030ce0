//! Marking the values that sets of keys hold, a few steps at a time.
//!
//! Versions share most of their facts, so each set is traced only where it differs from the last
//! one of its kind. The steps thus depend on the facts, and not on the form of their tries.

use std::collections::VecDeque;
use std::sync::Arc;

use ahash::AHashMap;
use trielog_trie::{Set, TupleSet, Tuples};

use super::Cycle;
use crate::keys::Encoding;
use crate::keys::codec::code_of_number;
use crate::keys::storage::TableId;
use crate::keys::tables::NIL;
use crate::value::{RecordTypes, Shape, Type};

/// How to read each column of some tuples.
pub(crate) type ColumnTypes = Arc<[(Encoding, Option<Shape>)]>;

/// Sets of tuples whose values must stay.
#[derive(Default)]
pub(crate) struct Holdings {
    sets: VecDeque<Holding>,
    has_undecoded: bool,
}

struct Holding {
    types: ColumnTypes,
    facts: TupleSet,
    role: Role,
}

/// What a set is to its relation. Those of one role, in successive versions, differ little.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Stated,
    Given,
    GivenBefore,
    All,
    /// All pairs of an equivalence, whose first column has every value.
    Equivalence,
    Pending,
    Seen,
    Read,
    Pinned,
    File,
}

impl Holdings {
    /// Adds sets of one relation.
    pub fn add<const N: usize>(&mut self, types: &ColumnTypes, sets: [(Role, &TupleSet); N]) {
        if !has_codes(types) {
            return;
        }
        for (place, &(role, facts)) in sets.iter().enumerate() {
            if !facts.is_empty() && !sets[..place].iter().any(|(_, it)| it.ptr_eq(facts)) {
                let (types, facts) = (types.clone(), facts.clone());
                self.sets.push_back(Holding { types, facts, role });
            }
        }
    }

    /// Adds a set that a snapshot has yet to decode, and which may so hold any of its values.
    pub fn add_undecoded(&mut self, types: &ColumnTypes) {
        self.has_undecoded |= has_codes(types);
    }

    pub(super) fn len(&self) -> usize {
        self.sets.len() + usize::from(self.has_undecoded)
    }

    pub(super) fn append(&mut self, other: &mut Self) {
        self.sets.append(&mut other.sets);
        self.has_undecoded |= std::mem::take(&mut other.has_undecoded);
    }
}

fn has_codes(types: &ColumnTypes) -> bool {
    types.iter().any(|(encoding, _)| encoding.has_codes())
}

#[derive(Default)]
pub(super) struct Tracer {
    /// The codes that came from a snapshot, as a bound for each table, until they are marked.
    restored: Vec<(TableId, u64)>,
    pub waiting: Holdings,
    /// The last set of each kind, by the address of its types, which it keeps alive.
    traced: AHashMap<(usize, Role), Holding>,
    current: Option<(ColumnTypes, Scan)>,
    records: Records,
}

enum Scan {
    /// The tuples that are left, and the one before them.
    Tuples(Tuples, Vec<u64>),
    /// The first column of a set, from some key on.
    Firsts(TupleSet, u64),
}

/// The records whose fields are still to be traced.
#[derive(Default)]
struct Records {
    stack: Vec<(Shape, u64)>,
    /// The words that were met as each type. One row may be read as several types.
    met: AHashMap<(usize, usize), (RecordTypes, Set<u64>)>,
}

impl Tracer {
    pub fn new(restored: &[(TableId, u64)]) -> Self {
        Self {
            restored: restored.to_vec(),
            ..Self::default()
        }
    }

    /// Takes one step, unless nothing is left to trace.
    #[inline]
    pub fn step(&mut self, cycle: &Cycle) -> bool {
        if let Some((shape, word)) = self.records.stack.pop() {
            self.records.open(cycle, &shape, word);
        } else if std::mem::take(&mut self.waiting.has_undecoded) {
            (self.restored.drain(..)).for_each(|(id, bound)| cycle.mark_below(id, bound));
        } else if !self.scan(cycle) {
            let Some(holding) = self.waiting.sets.pop_front() else {
                self.current = None;
                return false;
            };
            self.begin(holding);
        }
        true
    }

    fn begin(&mut self, holding: Holding) {
        let (types, facts) = (holding.types.clone(), &holding.facts);
        let address = Arc::as_ptr(&types).addr();
        let traced = |role| Some(&self.traced.get(&(address, role))?.facts);
        let scan = match holding.role {
            Role::Equivalence if traced(holding.role).is_some_and(|it| it.ptr_eq(facts)) => None,
            Role::Equivalence => Some(Scan::Firsts(facts.clone(), 0)),
            role => {
                let related = traced(role).or_else(|| traced(Role::Given));
                let new = related.map_or_else(|| facts.clone(), |old| facts.difference(old));
                Some(Scan::Tuples(new.tuples(), Vec::new()))
            }
        };
        self.current = scan.map(|scan| (types, scan));
        if facts.len() > 1 {
            self.traced.insert((address, holding.role), holding);
        }
    }

    /// Traces the next tuple of the current set, if there is one.
    #[inline]
    fn scan(&mut self, cycle: &Cycle) -> bool {
        let Some((types, scan)) = &mut self.current else {
            return false;
        };
        let mut mark = |column: usize, key| {
            let (encoding, shape) = &types[column];
            let shape = shape.as_ref().map(|shape| (&shape.all, shape.position));
            self.records.mark(cycle, key, *encoding, shape);
        };
        match scan {
            Scan::Tuples(tuples, before) => {
                let Some(tuple) = tuples.advance() else {
                    return false;
                };
                let same = tuple.iter().zip(&*before).take_while(|(a, b)| a == b);
                (same.count()..tuple.len()).for_each(|column| mark(column, tuple[column]));
                tuple.clone_into(before);
            }
            Scan::Firsts(pairs, from) => {
                let Some(key) = pairs.view().cursor().seek(*from) else {
                    return false;
                };
                mark(0, key);
                *from = key + 1;
            }
        }
        true
    }
}

impl Records {
    /// Marks the rows that [`ValueTables::decode`](crate::keys::ValueTables::decode) would read.
    #[inline]
    fn mark(
        &mut self,
        cycle: &Cycle,
        key: u64,
        encoding: Encoding,
        shape: Option<(&RecordTypes, usize)>,
    ) {
        match (encoding.ty, shape) {
            (Type::Symbol, _) => cycle.mark(TableId::Symbols, key),
            (Type::Record, _) if key == NIL => {}
            (Type::Record, None) => cycle.mark(TableId::Untyped, key - 1),
            (Type::Record, Some((all, position))) => {
                let met = self.met.entry((Arc::as_ptr(all).addr(), position));
                if met
                    .or_insert_with(|| (all.clone(), Set::new()))
                    .1
                    .insert(key)
                {
                    let all = all.clone();
                    self.stack.push((Shape { all, position }, key));
                }
            }
            (Type::Number | Type::Unsigned, _) if encoding.is_coded => {
                if let Some(code) = code_of_number(key) {
                    cycle.mark(TableId::Numbers, code);
                }
            }
            (Type::Number | Type::Unsigned | Type::Float, _) => {}
        }
    }

    fn open(&mut self, cycle: &Cycle, Shape { all, position }: &Shape, word: u64) {
        let record = cycle.from.stored(word, all, *position);
        debug_assert!(record.is_some(), "a root holds a reclaimed record");
        let Some((record, (form, words))) = record.and_then(|it| Some((it, it.parts()?))) else {
            return;
        };
        (record.rows(form)).for_each(|(id, code)| cycle.mark(id, code));
        for (slot, &word) in form.fields.iter().zip(words) {
            let shape = slot.definition.map(|position| (all, position));
            self.mark(cycle, word, Encoding::plain(slot.ty), shape);
        }
    }
}
