//! The sets of facts, each stored whole or as a patch to an earlier set of its relation.
//!
//! Chunks alone would share too little between versions: one new tuple copies each chunk on its path.
//! A patch costs only its tuples, and applying it gives a set that shares all else with its base.
//!
//! The sets are a list, and are numbered from 1, since 0 is the empty set. Each has its arity, the
//! number of its base, a blob with the tuples that it lacks unless that base is 0, and a blob with the
//! tuples that it adds. The blobs are of [`Encoder`].

use std::sync::{Arc, OnceLock};

use ahash::AHashMap;
use trielog_trie::wire::{Reader, Writer};
use trielog_trie::{Encoder, TupleSet};

use super::chunks::{Blobs, Nodes, Sink, read_list};
use crate::ir::RelationId;
use crate::store::Change;

const EMPTY: usize = 0;
/// How many of the latest sets of a relation are tried as a base, beside its first.
const RECENT_BASES: usize = 8;
/// A patch has at most one tuple for so many of its set.
const PATCH_SHARE: u64 = 4;

#[derive(Default)]
pub(super) struct SetWriter {
    encoder: Encoder,
    /// The sets so far, by their relation and their arity.
    by_relation: AHashMap<(RelationId, usize), Vec<(usize, TupleSet)>>,
    count: usize,
    entries: Vec<u8>,
}

impl SetWriter {
    /// The number of `set`. Without `may_patch`, it is stored whole unless it is a clone of an earlier one.
    pub fn add(
        &mut self,
        relation: RelationId,
        set: &TupleSet,
        may_patch: bool,
        sink: &mut Sink,
    ) -> usize {
        if set.is_empty() {
            return EMPTY;
        }
        let earlier = self.by_relation.entry((relation, set.arity())).or_default();
        let (base, change) = match nearest(earlier, set, may_patch) {
            Some((base, change)) if change.is_empty() => return base,
            Some(patch) => patch,
            None => (EMPTY, Change::between(&TupleSet::new(), set)),
        };
        self.count += 1;
        earlier.push((self.count, set.clone()));
        self.entries.count(set.arity());
        self.entries.count(base);
        let removed = Some(&change.removed).filter(|_| base != EMPTY);
        for part in removed.into_iter().chain([&change.added]) {
            let bytes = self.encoder.encode(part, &mut |chunk| sink.store(chunk));
            sink.blob(&bytes, &mut self.entries);
        }
        self.count
    }

    pub fn finish(self, out: &mut Vec<u8>) {
        out.count(self.count);
        out.extend(self.entries);
    }
}

/// The number of the base with the smallest patch to `set`, and that patch.
fn nearest(
    earlier: &[(usize, TupleSet)],
    set: &TupleSet,
    may_patch: bool,
) -> Option<(usize, Change)> {
    let (older, recent) = earlier.split_at(earlier.len().saturating_sub(RECENT_BASES));
    let mut limit = if may_patch {
        set.len() / PATCH_SHARE
    } else {
        0
    };
    let mut best = None;
    for (number, base) in recent.iter().rev().chain(older.first()) {
        if base.len().abs_diff(set.len()) > limit || !may_patch && !base.ptr_eq(set) {
            continue;
        }
        let change = Change::between(base, set);
        let size = change.removed.len() + change.added.len();
        if size <= limit {
            best = Some((*number, change));
            let Some(less) = size.checked_sub(1) else {
                break;
            };
            limit = less;
        }
    }
    best
}

/// The sets of an opened snapshot, each of which is decoded on first use.
pub(super) struct Sets {
    nodes: Arc<Nodes>,
    entries: Vec<Entry>,
}

struct Entry {
    arity: usize,
    base: usize,
    removed: Option<Box<[u8]>>,
    added: Box<[u8]>,
    decoded: OnceLock<TupleSet>,
}

impl Sets {
    pub fn read<'a>(input: &mut Reader<'a>, blobs: &'a Blobs, nodes: Arc<Nodes>) -> Option<Self> {
        let entries = read_list(input, |input| {
            let (arity, base) = (input.count()?, input.count()?);
            Some(Entry {
                arity,
                base,
                removed: match base {
                    EMPTY => None,
                    _ => Some(blobs.read(input)?.into()),
                },
                added: blobs.read(input)?.into(),
                decoded: OnceLock::new(),
            })
        })?;
        let sets = Self { nodes, entries };
        let mut entries = sets.entries.iter().enumerate();
        let is_sound = entries.all(|(at, it)| it.base <= at && sets.has(it.base, it.arity));
        is_sound.then_some(sets)
    }

    /// Reads the number of a set that has `arity` columns.
    pub fn number(&self, input: &mut Reader<'_>, arity: usize) -> Option<usize> {
        input.count().filter(|&number| self.has(number, arity))
    }

    pub fn get(&self, mut number: usize) -> TupleSet {
        let (mut set, mut patches) = (TupleSet::new(), Vec::new());
        while number != EMPTY {
            let entry = &self.entries[number - 1];
            if let Some(decoded) = entry.decoded.get() {
                set = decoded.clone();
                break;
            }
            patches.push(entry);
            number = entry.base;
        }
        for entry in patches.into_iter().rev() {
            if let Some(removed) = &entry.removed {
                set.remove_all(&self.decode(removed, entry.arity));
            }
            set.add_all(&[], &self.decode(&entry.added, entry.arity));
            set = entry.decoded.get_or_init(|| set).clone();
        }
        set
    }

    fn has(&self, number: usize, arity: usize) -> bool {
        number == EMPTY || (self.entries.get(number - 1)).is_some_and(|entry| entry.arity == arity)
    }

    fn decode(&self, bytes: &[u8], arity: usize) -> TupleSet {
        let set = TupleSet::decode(bytes, arity, &|address| self.nodes.get(&address));
        set.expect("the checksum shows that these are the bytes that were saved")
    }
}
