//! The inclusion constraints, and their solution by propagating one member at a time.

use std::ops::Range;

use ahash::AHashMap;
use smallvec::{SmallVec, smallvec};

/// A set with more members becomes [`UNKNOWN`]. This bounds the work for each constraint.
const MAX_MEMBERS: usize = 12;

/// A set of values: those of a variable, a field or a result.
pub(super) type Node = u32;
/// An index into [`Graph::objects`].
pub(super) type Member = u32;

/// Each of the first members has a node of the same number, which holds only that member.
pub(super) const UNKNOWN: u32 = 0;
pub(super) const INTEGER: u32 = 1;
pub(super) const FLOAT: u32 = 2;
pub(super) const BYTES: u32 = 3;
pub(super) const LEAVES: u32 = 4;

/// All the values that come from one place.
#[derive(Clone)]
pub(super) enum Object {
    Leaf,
    Block {
        /// If there is one node, it stands for every index.
        fields: Range<Node>,
        /// For an array, the item that it was made from. If that is a float, the array is unboxed.
        seed: Option<Node>,
    },
    /// A function, with the parameters that it still lacks. Its next partial application is the next object.
    Closure {
        params: SmallVec<[Node; 4]>,
        results: Range<Node>,
    },
}

/// What is done with each member of a node.
#[derive(Clone, Copy)]
pub(super) enum Use {
    Copy(Node),
    /// With the index, if that is known.
    Load(Option<u32>, Node),
    Store(Option<u32>, Node),
    /// An index into [`Graph::calls`], and how many of its arguments have been consumed.
    Call(u32, u32),
}

struct Call {
    args: SmallVec<[Node; 4]>,
    results: SmallVec<[Node; 2]>,
}

#[derive(Clone, Default)]
struct Set {
    members: SmallVec<[Member; 4]>,
    uses: Vec<Use>,
}

#[derive(Default)]
pub(super) struct Graph {
    sets: Vec<Set>,
    /// With whether each has escaped.
    objects: Vec<(Object, bool)>,
    calls: Vec<Call>,
    /// For a call with too many arguments, the functions that take those from some position on.
    later_callees: AHashMap<(u32, u32), Node>,
    todo: Vec<(Use, Member)>,
}

impl Graph {
    pub fn new() -> Self {
        let mut graph = Self::default();
        for leaf in graph.nodes(LEAVES as usize) {
            graph.sets[leaf as usize].members.push(leaf);
            graph.object(Object::Leaf);
        }
        graph
    }

    pub fn nodes(&mut self, count: usize) -> Range<Node> {
        let first = self.sets.len();
        self.sets.resize(first + count, Set::default());
        first as Node..self.sets.len() as Node
    }

    pub fn object(&mut self, object: Object) -> Member {
        self.objects.push((object, false));
        self.objects.len() as Member - 1
    }

    pub fn members(&self, node: Node) -> &[Member] {
        &self.sets[node as usize].members
    }

    pub fn describe(&self, member: Member) -> &Object {
        &self.objects[member as usize].0
    }

    pub fn insert(&mut self, node: Node, member: Member) {
        self.todo.push((Use::Copy(node), member));
    }

    /// Whatever is copied to the node [`UNKNOWN`] escapes.
    pub fn copy(&mut self, from: Node, to: Node) {
        self.constrain(from, Use::Copy(to));
    }

    pub fn constrain(&mut self, node: Node, using: Use) {
        let set = &mut self.sets[node as usize];
        (self.todo).extend(set.members.iter().map(|&member| (using, member)));
        if set.members[..] != [UNKNOWN] && node >= LEAVES {
            set.uses.push(using);
        }
    }

    pub fn call(&mut self, callee: Node, args: &[Node], results: &[Node]) {
        let (args, results) = (args.into(), results.into());
        self.calls.push(Call { args, results });
        self.constrain(callee, Use::Call(self.calls.len() as u32 - 1, 0));
    }

    pub fn solve(&mut self) {
        while let Some((using, member)) = self.todo.pop() {
            match using {
                Use::Copy(to) => self.add(to, member),
                Use::Load(index, to) => {
                    (self.fields(member, index)).for_each(|it| self.copy(it, to))
                }
                Use::Store(index, from) => {
                    (self.fields(member, index)).for_each(|it| self.copy(from, it))
                }
                Use::Call(call, consumed) => self.apply(member, call, consumed),
            }
        }
    }

    fn add(&mut self, node: Node, member: Member) {
        let set = &mut self.sets[node as usize];
        if set.members[..] == [UNKNOWN] {
            self.escape(member);
        } else if set.members.contains(&member) {
        } else if member != UNKNOWN && set.members.len() < MAX_MEMBERS {
            set.members.push(member);
            (self.todo).extend(set.uses.iter().map(|&using| (using, member)));
        } else {
            let lost = std::mem::replace(&mut set.members, smallvec![UNKNOWN]);
            let uses = std::mem::take(&mut set.uses);
            (self.todo).extend(uses.into_iter().map(|using| (using, UNKNOWN)));
            (lost.into_iter().chain([member])).for_each(|lost| self.escape(lost));
        }
    }

    /// From now on, unknown code may read, write or call the object.
    fn escape(&mut self, member: Member) {
        let (object, has_escaped) = &mut self.objects[member as usize];
        if std::mem::replace(has_escaped, true) {
            return;
        }
        let (written, read) = match object.clone() {
            Object::Leaf => return,
            Object::Block { fields, .. } => (fields.collect(), 0..0),
            Object::Closure { params, results } => (params, results),
        };
        (written.into_iter()).for_each(|node| self.insert(node, UNKNOWN));
        read.for_each(|node| self.copy(node, UNKNOWN));
    }

    /// The nodes that an access may touch. One of a value of the wrong shape is undefined, and touches none.
    fn fields(&self, member: Member, index: Option<u32>) -> Range<Node> {
        match (self.describe(member), index) {
            _ if member == UNKNOWN => UNKNOWN..UNKNOWN + 1,
            (Object::Block { fields, .. }, Some(index)) if fields.len() > 1 => {
                let field = fields.start.saturating_add(index).min(fields.end);
                field..fields.end.min(field + 1)
            }
            (Object::Block { fields, .. }, _) => fields.clone(),
            _ => 0..0,
        }
    }

    fn apply(&mut self, callee: Member, call: u32, consumed: u32) {
        let site = &self.calls[call as usize];
        let args: SmallVec<[Node; 4]> = site.args[consumed as usize..].into();
        let mut takers = site.results.clone();
        let Object::Closure { params, results } = self.describe(callee).clone() else {
            if callee == UNKNOWN {
                args.into_iter().for_each(|arg| self.copy(arg, UNKNOWN));
                (takers.into_iter()).for_each(|taker| self.insert(taker, UNKNOWN));
            }
            return;
        };
        (args.iter().zip(&params)).for_each(|(&arg, &param)| self.copy(arg, param));
        if args.len() < params.len() {
            let partial = callee + args.len() as Member;
            return (takers.into_iter()).for_each(|taker| self.insert(taker, partial));
        } else if args.len() > params.len() {
            takers = smallvec![self.later_callee(call, consumed + params.len() as u32)];
        }
        (results.zip(takers)).for_each(|(result, taker)| self.copy(result, taker));
    }

    fn later_callee(&mut self, call: u32, consumed: u32) -> Node {
        if let Some(&known) = self.later_callees.get(&(call, consumed)) {
            return known;
        }
        let node = self.nodes(1).start;
        self.later_callees.insert((call, consumed), node);
        self.constrain(node, Use::Call(call, consumed));
        node
    }
}
