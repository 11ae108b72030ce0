//! Checks the stored form of tuple sets, whole and damaged.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use trielog_trie::wire::Address;
use trielog_trie::{Chunk, Encoder, TupleSet};

/// The bytes of a set, and its chunks.
#[derive(Debug, PartialEq)]
pub struct Stored(Vec<u8>, pub Vec<(Address, Vec<u8>)>);

impl Stored {
    pub fn of(set: &TupleSet) -> Self {
        let mut chunks = Vec::new();
        let bytes = Encoder::default().encode(set, &mut |chunk| {
            let address = BuildHasherDefault::<DefaultHasher>::new().hash_one(&chunk);
            chunks.push((address.into(), chunk));
            address.into()
        });
        chunks.sort();
        chunks.dedup();
        Self(bytes, chunks)
    }

    pub fn decode(&self, arity: usize) -> Option<TupleSet> {
        let chunk =
            |(address, bytes): &(Address, Vec<u8>)| (*address, Chunk::new(bytes[..].into()));
        let chunks: HashMap<_, _> = self.1.iter().map(chunk).collect();
        TupleSet::decode(&self.0, arity, &|address| chunks.get(&address))
    }
}

/// Panics unless `set` reads back, and is then written as the same bytes.
pub fn check_round_trip(set: &TupleSet) {
    let stored = Stored::of(set);
    let copy = stored.decode(set.arity()).expect("the set reads back");
    copy.validate().unwrap();
    assert_eq!((&copy, Stored::of(&copy)), (set, stored));
}

/// Stores a set that `seed` chooses, and overwrites a byte for each of `edits`: which string, where in
/// it, and with what. Panics unless that gives a valid set or none, and tells which.
pub fn check_damage(seed: u8, edits: &[[u8; 4]]) -> bool {
    let (arity, spread) = (usize::from(seed % 3) + 1, u64::from(seed / 3 % 8) * 2);
    let row = |n: u64| [n / 40, n % 5, (n * n % 701) << spread][3 - arity..].to_vec();
    let set: TupleSet = (0..u64::from(seed) * 8).map(row).collect();
    let mut stored = Stored::of(&set);
    for &[which, high, low, byte] in edits {
        let bytes = match usize::from(which) % (stored.1.len() + 1) {
            0 => &mut stored.0,
            chunk => &mut stored.1[chunk - 1].1,
        };
        let at = usize::from(u16::from_be_bytes([high, low])) % bytes.len();
        bytes[at] = byte;
    }
    let decoded = stored.decode(arity);
    decoded.inspect(|set| set.validate().unwrap()).is_some()
}
