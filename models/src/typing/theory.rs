//! The schemas that the oracles use, and what their functions mean.

use std::sync::LazyLock;

use trielog_typing::{Domain, Env, Function, Ints, Lattice, Schema, Tags};

/// A client's domain: a set of up to four marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marks(pub u8);

impl Domain for Marks {
    const SPELLINGS: &[(&str, usize)] = &[("only", 1)];

    fn spelled(_: &str, arguments: &[i64]) -> Option<Self> {
        Self::top().meet(&Self(arguments[0] as u8))
    }

    fn top() -> Self {
        Self(0b1111)
    }

    fn meet(&self, other: &Self) -> Option<Self> {
        Some(Self(self.0 & other.0)).filter(|both| both.0 != 0)
    }

    fn join(&self, other: &Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    F,
    G,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
    Lt,
    Le,
    Eq,
    Ult,
}

impl Op {
    pub const ALL: [Self; 17] = {
        use Op::*;
        [
            F, G, Add, Sub, Mul, Div, Rem, Shl, Shr, Ushr, And, Or, Xor, Lt, Le, Eq, Ult,
        ]
    };

    pub fn arity(self) -> usize {
        if self == Self::F { 1 } else { 2 }
    }

    /// `None` where it is not defined. `free` stands in for a result that could be anything.
    pub fn evaluate(self, width: u32, a: i64, b: i64, free: i64) -> Option<i64> {
        let size = 1 << width;
        let unsigned = |n: i64| n.rem_euclid(size);
        let exact = match self {
            Self::F | Self::G => return Some(free),
            Self::Shl | Self::Shr | Self::Ushr if !(0..width.into()).contains(&b) => free,
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a.checked_div(b)?,
            Self::Rem => a.checked_rem(b)?,
            Self::Shl => a << b,
            Self::Shr => a >> b,
            Self::Ushr => unsigned(a) >> b,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Lt => (a < b).into(),
            Self::Le => (a <= b).into(),
            Self::Eq => (a == b).into(),
            Self::Ult => (unsigned(a) < unsigned(b)).into(),
        };
        Some(unsigned(exact + size / 2) - size / 2)
    }
}

pub const DEPTH: usize = 3;

/// With no triggers and no splits.
pub static PLAIN: LazyLock<Theory> =
    LazyLock::new(|| Theory::new(None, |_, schema| schema.limits().splits = 0));
pub static VARIANTS: LazyLock<Theory> = LazyLock::new(|| Theory::new(None, |_, _| {}));
pub static INTEGERS: LazyLock<[Theory; 2]> =
    LazyLock::new(|| [4, 5].map(|width| Theory::new(Some(width), |_, _| {})));

pub struct Theory {
    pub empty: Env,
    pub width: u32,
    pub ints: Option<Ints>,
    /// In the order of [`Op::ALL`].
    pub functions: Vec<Function>,
    /// Of one key, and of two.
    pub marks: [Lattice<Marks>; 2],
    pub tags: Lattice<Tags, 1>,
    /// Joins ignore it. Its rows make a class large, and so the root of its next union.
    pub padding: Function<2>,
}

impl Theory {
    pub fn new(width: Option<u32>, finish: impl FnOnce(&Self, &mut Schema)) -> Self {
        let mut schema = Schema::new();
        let ints = width.map(|width| schema.ints_of_width(width));
        let mut functions = vec![
            schema.function_of_arity("f", 1),
            schema.function_of_arity("g", 2),
        ];
        if let Some(i) = ints {
            let tables = [
                i.add, i.sub, i.mul, i.div, i.rem, i.shl, i.shr, i.ushr, i.and, i.or, i.xor, i.lt,
                i.le, i.eq, i.ult,
            ];
            functions.extend(tables.map(Function::erased));
        }
        let mut theory = Self {
            empty: Schema::new().build(),
            width: width.unwrap_or(4),
            ints,
            functions,
            marks: [1, 2].map(|arity| schema.lattice_of_arity("marks", arity)),
            tags: schema.tags(),
            padding: schema.function("padding"),
        };
        schema.drop_from_joins("padding");
        finish(&theory, &mut schema);
        theory.empty = schema.build();
        theory
    }

    pub fn function(&self, op: Op) -> Function {
        self.functions[op as usize]
    }

    pub fn operations(&self) -> impl Iterator<Item = (Op, Function)> {
        Op::ALL.into_iter().zip(self.functions.iter().copied())
    }
}
