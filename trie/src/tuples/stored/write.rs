//! From a set to its stored form.

use std::collections::HashMap;
use std::ops::Range;

use super::{BARE, CHUNK, CHUNK_BYTES, ONE_DIGIT, RUN, SIBLING, TREE, WHOLE_WORD};
use crate::bits;
use crate::block::Kind;
use crate::tree::{Item, Node, Word};
use crate::tuples::{Repr, TupleSet};
use crate::wire::{Address, Writer};

/// A node with fewer tuples is quicker to write again than to look up.
const MIN_REMEMBERED: u64 = 32;

/// Writes sets, and visits a chunk that several of them share only once.
#[derive(Default)]
pub struct Encoder {
    /// The chunk of each node, by the node's place in memory.
    written: HashMap<usize, Address>,
    /// Every set so far, so that no other node takes the place of one of theirs.
    kept: Vec<TupleSet>,
}

impl Encoder {
    /// The bytes of `set`. `store` takes each chunk that they need, and gives its address.
    pub fn encode(&mut self, set: &TupleSet, store: &mut dyn FnMut(Vec<u8>) -> Address) -> Vec<u8> {
        self.kept.push(set.clone());
        let mut walk = Walk {
            written: &mut self.written,
            store,
            out: Vec::new(),
        };
        walk.set(set);
        walk.out
    }
}

struct Walk<'a> {
    written: &'a mut HashMap<usize, Address>,
    store: &'a mut dyn FnMut(Vec<u8>) -> Address,
    out: Vec<u8>,
}

impl Walk<'_> {
    fn set(&mut self, set: &TupleSet) {
        match &set.0 {
            Repr::Empty | Repr::Unit => self.out.number(set.len() << 2 | BARE),
            Repr::One(key) => self.run(&[*key], 1),
            Repr::Run(arity, _, cells) => self.run(cells.items(), (*arity).into()),
            Repr::Bits(node) => {
                self.out.number(TREE);
                self.node(node, 1, Self::words);
            }
            Repr::Nested(arity, node) => {
                self.out.number(TREE);
                self.node(node, (*arity).into(), Self::sets);
            }
        }
    }

    fn run(&mut self, cells: &[u64], arity: usize) {
        self.out.number(((cells.len() / arity) as u64) << 2 | RUN);
        // The rotation makes the keys of small signed numbers short too.
        for key in &cells[..arity] {
            self.out.number(key.rotate_left(1));
        }
        for (key, above) in cells[arity..].iter().zip(cells) {
            self.out.signed(key.wrapping_sub(*above));
        }
    }

    fn node<V: Item>(&mut self, node: &Node<V>, arity: usize, entries: fn(&mut Self, &[V])) {
        let (head, start) = (node.head(), self.out.len());
        let place = std::ptr::from_ref(head).addr();
        if head.weight >= MIN_REMEMBERED
            && let Some(&address) = self.written.get(&place)
        {
            return self.refer(address);
        }
        self.out.push(head.shift() as u8);
        let (top, rest) = (head.prefix() >> 63, head.prefix() & u64::MAX >> 1);
        self.out.number(rest >> head.shift() >> 6 << 1 | top);
        match node.items() {
            Kind::Leaf(items) => {
                self.word(head.mask);
                entries(self, items);
            }
            Kind::Branch(children) => {
                self.out.push(children.len() as u8);
                (children.iter()).for_each(|child| self.node(child, arity, entries));
            }
        }
        if self.out.len() - start >= CHUNK_BYTES {
            let mut chunk = Vec::with_capacity(self.out.len() - start + 2);
            chunk.count(arity);
            chunk.extend(self.out.drain(start..));
            let address = (self.store)(chunk);
            self.written.insert(place, address);
            self.refer(address);
        }
    }

    fn refer(&mut self, address: Address) {
        self.out.push(CHUNK);
        self.out.address(address);
    }

    /// Writes the entries of a leaf. One that repeats an earlier one, as in the classes of an
    /// equivalence, refers to it.
    fn sets(&mut self, sets: &[TupleSet]) {
        let mut distinct = Vec::<(u64, Range<usize>)>::new();
        let mut original = 0;
        for (position, set) in sets.iter().enumerate() {
            if set.len() == 1 {
                self.set(set);
                continue;
            } else if position == 0 || !set.ptr_eq(&sets[position - 1]) {
                let start = self.out.len();
                self.set(set);
                let is_same = |(_, bytes): &&(u64, Range<usize>)| {
                    self.out[bytes.clone()] == self.out[start..]
                };
                let Some(&(earlier, _)) = distinct.iter().find(is_same) else {
                    original = position as u64;
                    distinct.push((original, start..self.out.len()));
                    continue;
                };
                original = earlier;
                self.out.truncate(start);
            }
            self.out.number(original << 2 | SIBLING);
        }
    }

    fn words(&mut self, words: &[Word]) {
        words.iter().for_each(|word| self.word(word.0));
    }

    fn word(&mut self, word: u64) {
        match bits::count(word) as u8 {
            1 => self.out.push(ONE_DIGIT + bits::lowest(word) as u8),
            count @ ..WHOLE_WORD => {
                self.out.push(count);
                self.out.extend(bits::digits(word).map(|digit| digit as u8));
            }
            _ => {
                self.out.push(WHOLE_WORD);
                self.out.extend_from_slice(&word.to_le_bytes());
            }
        }
    }
}
