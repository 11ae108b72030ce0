//! The memory of sets that share nodes.

use std::collections::HashSet;

use super::{Repr, TupleSet};
use crate::block::Kind;
use crate::tree::Node;

/// Adds up the memory of sets, and counts each node once, for the first set that has it.
///
/// ```
/// use trielog_trie::{Census, TupleSet};
///
/// let old: TupleSet = (0..10_000).map(|n| [n, n]).collect();
/// let mut new = old.clone();
/// new.insert(&[7, 0]);
/// let mut census = Census::new();
/// assert!(census.count(&old) > 50 * census.count(&new));
/// ```
#[derive(Debug, Default)]
pub struct Census {
    /// The addresses of the nodes that have several owners. The others are reached only once.
    shared: HashSet<usize>,
    /// These keep those addresses from being used again.
    counted: Vec<TupleSet>,
}

impl Census {
    /// A census that has counted nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The bytes that `set` has asked of the allocator, less those of nodes that were counted before.
    /// It costs O(1) for each node that it counts.
    pub fn count(&mut self, set: &TupleSet) -> usize {
        self.counted.push(set.clone());
        self.set(set)
    }

    fn set(&mut self, set: &TupleSet) -> usize {
        match &set.0 {
            Repr::Empty | Repr::Unit | Repr::One(_) => 0,
            Repr::Run(.., run) if self.is_new(run.is_shared(), run.address()) => run.bytes(),
            Repr::Run(..) => 0,
            Repr::Bits(node) => self.node(node, &|_, _| 0),
            Repr::Nested(_, node) => self.node(node, &Self::set),
        }
    }

    fn node<V>(&mut self, node: &Node<V>, item: &impl Fn(&mut Self, &V) -> usize) -> usize {
        if !self.is_new(node.is_shared(), node.address()) {
            return 0;
        }
        let below: usize = match node.items() {
            Kind::Leaf(items) => items.iter().map(|it| item(self, it)).sum(),
            Kind::Branch(children) => children.iter().map(|it| self.node(it, item)).sum(),
        };
        node.bytes() + below
    }

    fn is_new(&mut self, is_shared: bool, address: usize) -> bool {
        !is_shared || self.shared.insert(address)
    }
}
