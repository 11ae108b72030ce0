//! The sizes and the samples that all processes plan by.

use trielog::Error;
use trielog::shard::Shard;
use trielog_language::ir::RelationId;
use trielog_trie::wire::{Reader, Writer};

use super::courier::{Courier, malformed};
use super::owners::mix;
use crate::net::Mesh;

/// About how many facts of a relation are sampled. A block is heavy at half a process's share, so
/// larger clusters need more.
const MIN_SAMPLE: u64 = 512;
const SAMPLE_PER_PROCESS: u64 = 64;

/// An epoch in which each process tells all as many numbers. Returns each number from all processes.
pub fn gather_numbers(mesh: &mut Mesh, own: &[u64]) -> Result<Vec<Vec<u64>>, Error> {
    let mut letter = Vec::new();
    own.iter().for_each(|&number| letter.number(number));
    let mut all = vec![Vec::new(); own.len()];
    for (peer, letter) in mesh.gather(letter)?.iter().enumerate() {
        let mut input = Reader(letter);
        for numbers in &mut all {
            numbers.push(input.number().ok_or_else(|| malformed(peer))?);
        }
    }
    Ok(all)
}

/// For each column of a relation, the identities of its values in some facts.
pub type Sample = Vec<Vec<u64>>;

/// A sample of some relations, given how many facts of each count on each process.
pub fn sample(
    shard: &Shard,
    courier: &mut Courier,
    relations: &[(RelationId, &[u64])],
) -> Result<Vec<Sample>, Error> {
    let (own, processes) = (courier.mesh.index(), courier.mesh.processes());
    let wanted = MIN_SAMPLE.max(SAMPLE_PER_PROCESS * processes as u64);
    let quota = |sizes: &[u64], process: usize| {
        let total = u128::from(sizes.iter().sum::<u64>().max(wanted));
        (u128::from(sizes[process]) * u128::from(wanted)).div_ceil(total) as u64
    };
    let (mut letter, mut row) = (Vec::new(), Vec::new());
    for &(id, sizes) in relations {
        let (codings, count) = (shard.relation(id).codings(), quota(sizes, own));
        for number in 0..count {
            // One fact at random from each of so many equal ranges.
            let stride = sizes[own] / count;
            let start = (u128::from(number) * u128::from(sizes[own]) / u128::from(count)) as u64;
            row.clear();
            shard
                .facts(id)
                .view()
                .nth(start + mix(number) % stride, &mut row);
            for (&key, &(_, coding)) in row.iter().zip(&codings) {
                letter.number(courier.translator.identity(coding, key).rotate_left(1));
            }
        }
    }
    let is_any = relations
        .iter()
        .any(|(_, sizes)| sizes.iter().any(|&size| size > 0));
    let letters = match is_any && processes > 1 {
        true => courier.mesh.gather(letter)?,
        false => Vec::new(),
    };
    let mut inputs = Vec::from_iter(letters.iter().map(|letter| Reader(letter)));
    let of_relation = |&(id, sizes): &(RelationId, &[u64])| {
        let codings = shard.relation(id).codings();
        let mut columns = vec![Vec::new(); codings.len()];
        for (peer, input) in inputs.iter_mut().enumerate() {
            for &(column, _) in (0..quota(sizes, peer)).flat_map(|_| &codings) {
                let identity = input
                    .number()
                    .ok_or_else(|| malformed(peer))?
                    .rotate_right(1);
                columns[column].push(identity);
            }
        }
        Ok(columns)
    };
    relations.iter().map(of_relation).collect()
}
