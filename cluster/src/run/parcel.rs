//! Facts as bytes. A trie travels in its stored form, node by node, so 64 facts stay in one word.

use std::convert::Infallible;
use std::ops::ControlFlow;

use trielog::Relation;
use trielog::shard::{Coding, Translator};
use trielog_language::ir::RelationId;
use trielog_trie::wire::{Reader, Writer};
use trielog_trie::{Chunk, Encoder, TupleBuilder, TupleSet, View};

use super::owners;

pub fn read_id(input: &mut Reader<'_>) -> Option<RelationId> {
    input.number()?.try_into().ok().map(RelationId)
}

/// Appends a set, whose keys stay as they are. A chunk's address is its position.
pub fn write_set(facts: &TupleSet, out: &mut Vec<u8>) {
    let mut chunks = 0;
    let root = Encoder::default().encode(facts, &mut |chunk| {
        out.string(&chunk);
        chunks += 1;
        chunks - 1
    });
    out.string(&[]);
    out.string(&root);
}

pub fn read_set(input: &mut Reader<'_>, arity: usize) -> Option<TupleSet> {
    let mut chunks = Vec::new();
    while let bytes @ [_, ..] = input.string()? {
        chunks.push(Chunk::new(bytes.into()));
    }
    TupleSet::decode(input.string()?, arity, &|address| {
        chunks.get(usize::try_from(address).ok()?)
    })
}

/// Appends facts for `peer`, after the definitions of the made values that are new to it.
pub fn pack(
    translator: &mut Translator,
    peer: usize,
    relation: &Relation,
    facts: &TupleSet,
    out: &mut Vec<u8>,
) {
    let mut codings = Vec::from_iter(relation.codings().into_iter().map(|it| it.1));
    let deepest = codings
        .iter()
        .rposition(|&coding| translator.has_made(coding));
    codings.truncate(deepest.map_or(0, |depth| depth + 1));
    let mut definitions = Vec::new();
    let width = define(translator, peer, facts.view(), &codings, &mut definitions);
    out.count(width);
    out.string(&definitions);
    write_set(facts, out);
}

/// Defines the made values of `facts`, and returns how many first columns it takes to cover them all.
fn define(
    translator: &mut Translator,
    peer: usize,
    facts: View<'_>,
    codings: &[Coding],
    out: &mut Vec<u8>,
) -> usize {
    let Some((&coding, deeper)) = codings.split_first() else {
        return 0;
    };
    let has_made =
        (facts.last_key_until(u64::MAX)).is_some_and(|last| translator.is_made(coding, last));
    let mut width = usize::from(has_made);
    if has_made || !deeper.is_empty() {
        let ControlFlow::Continue(()) = facts.try_for_each_child(|key, child| {
            translator.define(peer, coding, key, out);
            if let below @ 1.. = define(translator, peer, child, deeper, out) {
                width = width.max(below + 1);
            }
            ControlFlow::<Infallible>::Continue(())
        });
    }
    width
}

/// The facts that `peer` has packed, in this process's codes.
pub fn unpack(
    translator: &mut Translator,
    peer: usize,
    relation: &Relation,
    input: &mut Reader<'_>,
) -> Option<TupleSet> {
    let width = input.count().filter(|&width| width <= relation.arity())?;
    translator.learn(peer, input.string()?)?;
    let facts = read_set(input, relation.arity())?;
    if width == 0 {
        return Some(facts);
    }
    let (codings, mut builder) = (relation.codings(), TupleBuilder::new());
    let (mut keys, mut row) = (vec![0; width], Vec::new());
    let translated =
        facts
            .view()
            .try_for_each_prefix(&mut vec![0; width], 0, &mut |prefix, rest| {
                for ((ours, &theirs), &(_, coding)) in keys.iter_mut().zip(prefix).zip(&codings) {
                    match translator.translate(peer, coding, theirs) {
                        Some(key) => *ours = key,
                        None => return ControlFlow::Break(()),
                    }
                }
                owners::add(&mut builder, &keys, rest, &mut row);
                ControlFlow::Continue(())
            });
    translated.is_continue().then(|| builder.finish())
}

/// Cuts large sets into pieces that pack into about half a mebibyte each, however dense they are.
pub struct Cutter {
    facts: u64,
}

impl Default for Cutter {
    fn default() -> Self {
        Self { facts: 1 << 16 }
    }
}

impl Cutter {
    /// A letter of over twice this would make timely double its buffers, and keep them so.
    const BYTES: usize = 1 << 19;

    /// Takes the next piece out of `facts`. It has all facts of each of its first keys.
    pub fn take(&self, facts: &mut TupleSet) -> Option<TupleSet> {
        match facts.view().key_at(self.facts) {
            Some(last) => Some(facts.take_slice(0..=last)),
            None => Some(std::mem::take(facts)).filter(|rest| !rest.is_empty()),
        }
    }

    /// Learns from the bytes that a piece of so many facts took.
    pub fn note(&mut self, facts: u64, bytes: usize) {
        if bytes > 2 * Self::BYTES {
            self.facts = self.facts.div_ceil(2);
        } else if facts >= self.facts && (1..Self::BYTES / 2).contains(&bytes) {
            self.facts = self.facts.saturating_mul(2);
        }
    }
}
