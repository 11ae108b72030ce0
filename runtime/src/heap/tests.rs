//! The collector against a model in which objects are indexes, and never move or die.

use std::collections::{HashMap, HashSet};

use super::{ABSENT, Collection, Header, Heap, Shape, is_object};
use crate::word::of_int;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Plain {
    Int(i64),
    Object(usize),
    Absent,
}

struct Node {
    shape: Shape,
    fields: Vec<Plain>,
}

struct Pair {
    heap: Heap,
    roots: Vec<u64>,
    nodes: Vec<Node>,
    plain_roots: Vec<Plain>,
}

impl Pair {
    fn make(&mut self, dice: &mut fastrand::Rng) {
        let shape = [Shape::Block, Shape::Block, Shape::Floats, Shape::Ephemeron][dice.usize(..4)];
        let length = 2 + [dice.usize(..3), dice.usize(..3), dice.usize(..150)][dice.usize(..3)];
        let mut fields = Vec::new();
        for index in 0..length {
            let (root, n) = (dice.usize(..self.roots.len()), dice.i64(..99));
            fields.push(match shape {
                Shape::Ephemeron if index == 0 => (ABSENT, Plain::Absent),
                Shape::Floats => (of_int(n >> 1), Plain::Int(n >> 1)),
                _ => (self.roots[root], self.plain_roots[root]),
            });
        }
        let root = dice.usize(..self.roots.len());
        self.roots[root] =
            (self.heap).object(Header::new(shape, length), fields.iter().map(|it| it.0));
        self.plain_roots[root] = Plain::Object(self.nodes.len());
        let fields = fields.iter().map(|it| it.1).collect();
        self.nodes.push(Node { shape, fields });
    }

    fn write(&mut self, dice: &mut fastrand::Rng) {
        let [to, from] = [(); 2].map(|()| dice.usize(..self.roots.len()));
        let Plain::Object(id) = self.plain_roots[to] else {
            return;
        };
        let Node { shape, fields } = &mut self.nodes[id];
        let (object, value, at) = (
            self.roots[to],
            self.roots[from],
            dice.usize(1..fields.len()),
        );
        match (*shape, dice.u8(..3)) {
            (Shape::Floats, _) => {}
            (_, 0) => {
                self.heap.fill(object, at..fields.len(), value).unwrap();
                fields[at..].fill(self.plain_roots[from]);
            }
            (_, 1) => {
                self.heap
                    .copy_words(object, at..fields.len(), object, 1)
                    .unwrap();
                fields.copy_within(at.., 1);
            }
            _ => {
                self.heap.set_word(object, *shape, at, value).unwrap();
                fields[at] = self.plain_roots[from];
            }
        }
    }

    /// Clears the model's ephemerons by their definition, and gives the words that are live.
    fn clear_model(&mut self) -> usize {
        let mut live = HashSet::new();
        let is_live = |live: &HashSet<usize>, it: &Plain| !matches!(it, Plain::Object(id) if !live.contains(id));
        loop {
            let mut reached = self.plain_roots.clone();
            for &id in &live {
                let Node { shape, fields } = &self.nodes[id];
                if *shape != Shape::Ephemeron {
                    reached.extend(fields);
                } else if fields[2..].iter().all(|key| is_live(&live, key)) {
                    reached.push(fields[1]);
                }
            }
            let before = live.len();
            live.extend(reached.iter().filter_map(|it| match it {
                Plain::Object(id) => Some(*id),
                _ => None,
            }));
            if live.len() == before {
                break;
            }
        }
        for node in self
            .nodes
            .iter_mut()
            .filter(|it| it.shape == Shape::Ephemeron)
        {
            for key in 2..node.fields.len() {
                if !is_live(&live, &node.fields[key]) {
                    (node.fields[1], node.fields[key]) = (Plain::Absent, Plain::Absent);
                }
            }
        }
        live.iter().map(|&id| 1 + self.nodes[id].fields.len()).sum()
    }

    fn assert_alike(&self) {
        let (mut objects, mut todo) = (HashMap::new(), Vec::new());
        todo.extend(self.roots.iter().zip(&self.plain_roots));
        while let Some((&value, &plain)) = todo.pop() {
            match plain {
                Plain::Int(n) => assert_eq!(value, of_int(n)),
                Plain::Absent => assert_eq!(value, ABSENT),
                Plain::Object(id) if let Some(known) = objects.insert(id, value) => {
                    assert_eq!(known, value)
                }
                Plain::Object(id) => {
                    assert!(is_object(value) && value != ABSENT);
                    let Node { shape, fields } = &self.nodes[id];
                    let words = self.heap.contents(value, *shape).unwrap();
                    assert_eq!(words.len(), fields.len());
                    todo.extend(words.iter().zip(fields));
                }
            }
        }
    }
}

#[test]
fn collections_keep_just_what_is_reachable() {
    for seed in 0..40 {
        let mut dice = fastrand::Rng::with_seed(seed);
        let mut pair = Pair {
            // SAFETY: every value that the test keeps is among the roots.
            heap: unsafe { Heap::new(1 << 20) }.unwrap(),
            roots: vec![0; 12],
            nodes: Vec::new(),
            plain_roots: vec![Plain::Int(0); 12],
        };
        for _ in 0..600 {
            match dice.u8(..20) {
                0..8 => pair.make(&mut dice),
                8..14 => pair.write(&mut dice),
                14..18 => {
                    let root = dice.usize(..12);
                    (pair.roots[root], pair.plain_roots[root]) = (of_int(7), Plain::Int(7));
                }
                choice => {
                    let live = (choice == 19).then(|| pair.clear_model());
                    if live.is_some() {
                        pair.heap.request(Collection::Major);
                    }
                    (pair.heap).collect(0, &mut |visit| pair.roots.iter_mut().for_each(visit));
                    assert!(live.is_none_or(|words| words == pair.heap.old_words()));
                    pair.assert_alike();
                    // Without the nursery, new objects go to the old space.
                    if dice.u8(..4) == 0 {
                        pair.heap.lend();
                    }
                }
            }
        }
    }
}

#[test]
fn a_field_that_is_written_again_and_again_is_remembered_in_bounded_room() {
    // SAFETY: the one value that outlives a collection is its root.
    let mut heap = unsafe { Heap::new(1 << 20) }.unwrap();
    let mut cell = heap.block(0, [0]);
    heap.collect(0, &mut |visit| visit(&mut cell));
    let young = heap.block(0, [0]);
    for value in [young, 0].into_iter().cycle().take(1 << 19) {
        heap.set_field(cell, 0, value).unwrap();
    }
    assert!(heap.remembered.len() <= super::policy::MIN_REMEMBERED);
}
