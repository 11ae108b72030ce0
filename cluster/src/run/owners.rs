//! Which process owns a fact.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::ops::ControlFlow;

use trielog::Relation;
use trielog::shard::Translator;
use trielog_language::transform::partition::Placement;
use trielog_trie::{TupleBuilder, TupleSet, View};

/// A subtrie with more facts goes to its owner whole, and a smaller one row by row.
const MAX_LOOSE: u64 = 16;

/// A block is the keys of one word of a trie, or better those of one leaf, which is 64 words.
const WORD_BITS: u32 = 6;
const LEAF_BITS: u32 = 12;
/// The fewest blocks for each process that balance well enough.
const MIN_BLOCKS: usize = 4;

/// Values are owned by *blocks* of neighbouring keys, so that a word of 64 facts stays in one piece.
/// A made value has no agreed key, and is a block by itself.
#[derive(Clone, Copy)]
pub struct Owners {
    pub processes: usize,
    pub block_bits: u32,
}

/// The finaliser of SplitMix64.
pub fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

impl Owners {
    pub fn new(processes: usize) -> Self {
        let block_bits = WORD_BITS;
        Self {
            processes,
            block_bits,
        }
    }

    /// The larger blocks, if each sampled column of the inputs has enough of them to go round.
    pub fn suited_block_bits<'a>(self, columns: impl Iterator<Item = &'a Vec<u64>>) -> u32 {
        let has_enough = |column: &Vec<u64>| {
            let count = |bits: u32| BTreeSet::from_iter(column.iter().map(|it| it >> bits)).len();
            count(LEAF_BITS) >= count(WORD_BITS).min(MIN_BLOCKS * self.processes)
        };
        match columns
            .filter(|column| !column.is_empty())
            .map(has_enough)
            .min()
        {
            Some(true) => LEAF_BITS,
            _ => WORD_BITS,
        }
    }

    /// The block of the value that has this [identity](Translator::identity).
    fn block(self, identity: u64) -> u64 {
        identity >> self.block_bits
    }

    /// Each run of as many blocks as there are processes gives each one, starting at a random one.
    /// So dense keys are shared out exactly, and those with a stride by chance.
    fn of_block(self, block: u64) -> usize {
        let processes = self.processes as u64;
        ((block % processes + (mix(block / processes) >> 32)) % processes) as usize
    }

    /// For each process, the `facts` that it is to hold.
    pub fn split(
        self,
        translator: &mut Translator,
        (relation, placement): (&Relation, &Placement),
        facts: &TupleSet,
    ) -> Vec<TupleSet> {
        let mut parts = vec![TupleSet::new(); self.processes];
        let (column, heavy) = match placement {
            Placement::Copied => return vec![facts.clone(); self.processes],
            Placement::Leader => {
                parts[0] = facts.clone();
                return parts;
            }
            Placement::Divided(column) => (*column, &[][..]),
            Placement::Spread(column, heavy) | Placement::Meeting(column, heavy) => {
                (*column, &**heavy)
            }
        };
        let codings = relation.codings();
        let depth = codings
            .iter()
            .position(|it| it.0 == column)
            .expect("it is a column");
        let (mut builders, mut row) = (vec![TupleBuilder::new(); self.processes], Vec::new());
        let mut visit = |prefix: &[u64], rest: View<'_>| {
            let block = self.block(translator.identity(codings[depth].1, prefix[depth]));
            match (heavy.binary_search(&block), placement) {
                (Err(_), _) => add(&mut builders[self.of_block(block)], prefix, rest, &mut row),
                (Ok(_), Placement::Meeting(..)) => {
                    (builders.iter_mut()).for_each(|builder| add(builder, prefix, rest, &mut row));
                }
                // Any process will do for a fact that is spread, as long as it is just one.
                (Ok(_), _) => for_each_row(prefix, rest, &mut row, |row| {
                    let blocks = row.iter().map(|&key| self.block(key));
                    let hash = blocks.fold(0, |hash, block| mix(hash ^ block));
                    builders[(hash % self.processes as u64) as usize].push(row);
                }),
            }
            ControlFlow::<Infallible>::Continue(())
        };
        let ControlFlow::Continue(()) =
            facts
                .view()
                .try_for_each_prefix(&mut vec![0; depth + 1], 0, &mut visit);
        builders.iter_mut().map(TupleBuilder::finish).collect()
    }
}

/// Adds `prefix` followed by each of `rest`. `row` is a buffer.
pub fn add(builder: &mut TupleBuilder, prefix: &[u64], rest: View<'_>, row: &mut Vec<u64>) {
    match rest.len() > MAX_LOOSE {
        true => builder.push_all(prefix, &rest.to_set()),
        false => for_each_row(prefix, rest, row, |row| builder.push(row)),
    }
}

fn for_each_row(prefix: &[u64], rest: View<'_>, row: &mut Vec<u64>, mut visit: impl FnMut(&[u64])) {
    if rest.arity() == 0 {
        return visit(prefix);
    }
    let ControlFlow::Continue(()) = rest.try_for_each(|suffix| {
        row.clear();
        row.extend(prefix.iter().chain(suffix));
        visit(row);
        ControlFlow::<Infallible>::Continue(())
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dense_and_strided_blocks_are_shared_out_evenly() {
        for (processes, stride) in [(2, 1), (3, 1), (16, 1), (2, 2), (3, 3), (16, 1024)] {
            let owners = Owners::new(processes);
            let mut counts = vec![0; processes];
            (0..1000 * processes as u64).for_each(|at| counts[owners.of_block(at * stride)] += 1);
            let most = if stride == 1 { 1000 } else { 1120 };
            assert!(counts.iter().all(|&count| count <= most), "{counts:?}");
        }
    }
}
