//! Colour refinement: classes of nodes are split until no class can be told apart by its neighbours.
//!
//! The numbers of the classes depend on the graph alone, not on the numbers of its nodes. As in
//! Hopcroft's algorithm the largest part of a split is not looked at again, so that all the refining
//! together visits each link O(log n) times.

use std::collections::VecDeque;

use ahash::AHashMap;

use super::digest::Digest;

pub type Node = usize;

/// For each node its neighbours, each with the role that the node has for it.
pub type Links = [Vec<(Node, Digest)>];

pub struct Partition<'a> {
    links: &'a Links,
    classes: Vec<Class>,
    /// The class of each node, and its position among the members.
    places: Vec<(usize, usize)>,
    /// The classes that may yet split others.
    queue: VecDeque<usize>,
}

struct Class {
    members: Vec<Node>,
    is_queued: bool,
}

impl<'a> Partition<'a> {
    pub fn new(links: &'a Links) -> Self {
        Self {
            links,
            classes: vec![Class {
                members: (0..links.len()).collect(),
                is_queued: true,
            }],
            places: (0..links.len()).map(|node| (0, node)).collect(),
            queue: VecDeque::from([0]),
        }
    }

    pub fn class(&self, node: Node) -> usize {
        self.places[node].0
    }

    /// Parts nodes whose marks differ, and then all that this tells apart.
    pub fn refine<M: Ord>(&mut self, marks: impl IntoIterator<Item = (Node, M)>) {
        self.split(marks);
        while let Some(class) = self.queue.pop_front() {
            self.classes[class].is_queued = false;
            let mut roles: AHashMap<Node, Digest> = AHashMap::new();
            for &(neighbour, role) in self.classes[class]
                .members
                .iter()
                .flat_map(|&node| &self.links[node])
            {
                if self.classes[self.class(neighbour)].members.len() > 1 {
                    let sum = roles.entry(neighbour).or_default();
                    *sum = sum.plus(role);
                }
            }
            self.split(roles);
        }
    }

    /// Gives each node a class of its own. Nodes that are still together are almost always images of
    /// each other under a symmetry, and then it does not matter which is singled out first.
    pub fn separate(&mut self) {
        let mut class = 0;
        while class < self.classes.len() {
            match self.classes[class].members[..] {
                [_, .., last] => self.refine([(last, ())]),
                _ => class += 1,
            }
        }
    }

    fn split<M: Ord>(&mut self, marks: impl IntoIterator<Item = (Node, M)>) {
        let mut marked: Vec<_> = marks
            .into_iter()
            .map(|(node, mark)| (self.class(node), mark, node))
            .collect();
        marked.sort_unstable();
        for of_class in marked.chunk_by(|a, b| a.0 == b.0) {
            let (old, first_new) = (of_class[0].0, self.classes.len());
            let all_are_marked = of_class.len() == self.classes[old].members.len();
            for part in of_class
                .chunk_by(|a, b| a.1 == b.1)
                .skip(all_are_marked.into())
            {
                self.move_out(part.iter().map(|&(_, _, node)| node).collect());
            }
            let parts = (first_new..self.classes.len()).chain([old]);
            let largest = parts
                .clone()
                .max_by_key(|&part| self.classes[part].members.len());
            let spared = largest.filter(|_| !self.classes[old].is_queued);
            for part in parts.filter(|&part| Some(part) != spared) {
                if !std::mem::replace(&mut self.classes[part].is_queued, true) {
                    self.queue.push_back(part);
                }
            }
        }
    }

    fn move_out(&mut self, members: Vec<Node>) {
        for (position, &node) in members.iter().enumerate() {
            let (class, slot) =
                std::mem::replace(&mut self.places[node], (self.classes.len(), position));
            let rest = &mut self.classes[class].members;
            rest.swap_remove(slot);
            if let Some(&moved) = rest.get(slot) {
                self.places[moved].1 = slot;
            }
        }
        self.classes.push(Class {
            members,
            is_queued: false,
        });
    }
}
