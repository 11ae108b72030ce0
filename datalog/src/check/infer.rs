//! The primitive type of each expression of a rule, by unification.

use std::fmt;

use petgraph::unionfind::UnionFind;

use crate::value::Type;

/// In the order in which they are preferred where several would do.
const PRIMITIVES: [Type; 3] = [Type::Number, Type::Unsigned, Type::Symbol];

/// The primitive types that an expression could still have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Kinds(u8);

impl Kinds {
    pub const ANY: Self = Self(u8::MAX);
    pub const NUMERIC: Self = Self(Self::of(Type::Number).0 | Self::of(Type::Unsigned).0);

    pub const fn of(ty: Type) -> Self {
        Self(1 << ty as u8)
    }

    fn first(self) -> Type {
        PRIMITIVES
            .into_iter()
            .find(|&ty| self.0 & Self::of(ty).0 != 0)
            .expect("unification leaves a type")
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.first() {
            Type::Number => "a number",
            Type::Unsigned => "an unsigned number",
            Type::Symbol => "a symbol",
            Type::Float => "a float",
            Type::Record => "a record",
        })
    }
}

/// Stands for the type of an expression.
#[derive(Clone, Copy)]
pub(super) struct Slot(usize);

/// What is known of each slot.
///
/// A rule is walked twice. The first walk gathers the constraints; the second, after
/// [`Inference::rewind`], is handed the same slots with their final types.
pub(super) struct Inference {
    classes: UnionFind<usize>,
    kinds: Vec<Kinds>,
    next: usize,
}

impl Inference {
    pub fn new() -> Self {
        Self {
            classes: UnionFind::new_empty(),
            kinds: Vec::new(),
            next: 0,
        }
    }

    pub fn rewind(&mut self) {
        self.next = 0;
    }

    pub fn slot(&mut self, kinds: Kinds) -> Slot {
        if self.next == self.kinds.len() {
            self.classes.new_set();
            self.kinds.push(kinds);
        }
        self.next += 1;
        Slot(self.next - 1)
    }

    pub fn kinds(&self, slot: Slot) -> Kinds {
        self.kinds[self.classes.find(slot.0)]
    }

    pub fn ty(&self, slot: Slot) -> Type {
        self.kinds(slot).first()
    }

    /// Keeps a slot within `kinds`, unless that would leave it no type.
    pub fn narrow(&mut self, slot: Slot, kinds: Kinds) -> bool {
        let known = &mut self.kinds[self.classes.find_mut(slot.0)];
        let fits = known.0 & kinds.0 != 0;
        if fits {
            known.0 &= kinds.0;
        }
        fits
    }

    /// Gives two slots one type, if they can have one.
    pub fn unify(&mut self, a: Slot, b: Slot) -> bool {
        let fits = self.narrow(a, self.kinds(b)) && self.narrow(b, self.kinds(a));
        if fits {
            self.classes.union(a.0, b.0);
        }
        fits
    }
}
