//! Primitives, and what each may do.

use trielog_runtime::heap::{Header, Shape};

use super::{Effect, Kind, Op};

/// An operation that calls nothing and raises nothing. It may trap, which ends the run.
///
/// One on values that is given a value of the wrong shape, such as a field of an integer or an index
/// out of bounds, traps at `-O0`. Passes may assume that this never happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Prim {
    /// Its operand, of any kind.
    Id,
    /// Nothing.
    Nop,
    /// An `i64` that a Bril program spells as a literal beyond 2^53. Bril's own interpreter rounds such
    /// a literal and others do not, so it is never folded, and is written back as it was read.
    WideLiteral(i64),
    /// An operation on two wrapping integers.
    Int(IntOp, Width),
    /// An operation with fixed kinds.
    Op(Op),
    /// A new block of its operands.
    MakeBlock {
        /// Its tag.
        tag: u8,
        /// Whether it may be written to.
        mutable: bool,
    },
    /// A field of a block.
    Field {
        /// From 0.
        index: u32,
        /// Whether the block may be a mutable one.
        mutable: bool,
    },
    /// Writes its second operand to a field of its first.
    SetField(u32),
    /// A new mutable array of its operands, which are floats.
    MakeFloats,
    /// Whether a value is an integer.
    IsInt,
    /// The tag of a block whose tag never changes.
    GetTag,
    /// A new value that holds a number.
    Box(Boxed),
    /// The number in a box.
    Unbox(Boxed),
    /// A value that holds an operand of any kind, and is good only for [`Prim::Unwrap`].
    Wrap,
    /// What was wrapped, which is of this kind.
    Unwrap(Kind),
    /// Reads a global variable, which holds a value of this kind.
    GetGlobal(u32, Kind),
    /// Writes a global variable. That happens at most once, and before any read.
    SetGlobal(u32),
    /// Bril's `alloc`, of cells of this kind.
    Alloc(Kind),
    /// Bril's `free`.
    Free,
    /// Bril's `load`.
    Load,
    /// Bril's `store`.
    Store,
    /// Bril's `ptradd`.
    PtrAdd,
    /// Bril's `print`, of operands of any kinds.
    Print,
}

/// An operation on two signed integers of one [`Width`]. A comparison gives a bool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum IntOp {
    /// `+`.
    Add,
    /// `-`.
    Sub,
    /// `*`.
    Mul,
    /// `/`, rounded towards zero. It traps on 0, and the least integer over -1 is itself.
    Div,
    /// The remainder of `Div`.
    Rem,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// `<<`. A shift reads the low 6 bits of its count, or 5 at 32 bits.
    Shl,
    /// `>>`, which keeps the sign.
    Shr,
    /// `>>`, which shifts in zeros.
    Ushr,
    /// `==`. On values that are not integers, it tells whether they are one object.
    Eq,
    /// The opposite of `Eq`.
    Ne,
    /// `<`.
    Lt,
    /// `<=`.
    Le,
    /// `>`.
    Gt,
    /// `>=`.
    Ge,
    /// `<`, with both read as unsigned.
    Ult,
}

/// The size of a wrapping integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Width {
    /// That of an integer in a [`Kind::VALUE`].
    I63,
    /// [`Kind::I64`].
    I64,
    /// [`Kind::I32`].
    I32,
}

/// What a box holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Boxed {
    /// OCaml's `float`.
    Float,
    /// OCaml's `int64`.
    Int64,
    /// OCaml's `int32`.
    Int32,
    /// OCaml's `nativeint`, of 64 bits.
    Native,
}

impl Prim {
    /// What passes may do with it.
    pub fn effect(self) -> Effect {
        match self {
            Self::Op(op) => op.effect(),
            Self::Int(IntOp::Div | IntOp::Rem, _) => Effect::MayTrap,
            Self::MakeBlock { .. } | Self::MakeFloats | Self::Box(_) | Self::Wrap => {
                Effect::Allocates
            }
            Self::Field { mutable: true, .. } | Self::Load => Effect::Reads,
            Self::SetField(_)
            | Self::SetGlobal(_)
            | Self::Alloc(_)
            | Self::Free
            | Self::Store
            | Self::Print => Effect::Writes,
            Self::Id
            | Self::Nop
            | Self::WideLiteral(_)
            | Self::Int(..)
            | Self::Field { .. }
            | Self::IsInt
            | Self::GetTag
            | Self::Unbox(_)
            | Self::Unwrap(_)
            | Self::GetGlobal(..)
            | Self::PtrAdd => Effect::Pure,
        }
    }

    /// Whether it does nothing but trap.
    pub(crate) fn always_traps(self) -> bool {
        matches!(self, Self::Op(Op::TrapUnset | Op::TrapNoResult))
    }

    /// Whether it has a trap that passes must keep, and keep in order with other traps.
    pub fn can_trap(self) -> bool {
        self.effect() == Effect::MayTrap
            || self.always_traps()
            || matches!(self, Self::Alloc(_) | Self::Free | Self::Load | Self::Store)
    }

    /// Whether it relies on the shape of a value, which only the tests above it may ensure.
    pub fn needs_guard(self) -> bool {
        match self {
            Self::Op(op) => op.params().contains(&Kind::VALUE),
            Self::Int(op, width) => width == Width::I63 && !matches!(op, IntOp::Eq | IntOp::Ne),
            _ => matches!(
                self,
                Self::Field { .. }
                    | Self::GetTag
                    | Self::Unbox(_)
                    | Self::Unwrap(_)
                    | Self::GetGlobal(..)
            ),
        }
    }

    /// Whether its two operands may be swapped.
    pub fn is_commutative(self) -> bool {
        use IntOp::{Add, And, Eq, Mul, Ne, Or, Xor};
        matches!(self, Self::Int(Add | Mul | And | Or | Xor | Eq | Ne, _))
            || matches!(self, Self::Op(op) if op.is_commutative())
    }

    /// The kind of its result, if it has one. Fails, with what it expects, on wrong operands.
    pub(crate) fn result(self, args: &[Kind]) -> Result<Option<Kind>, String> {
        let (value, first) = (Kind::VALUE, args.first().copied().unwrap_or(Kind::VALUE));
        let cell = || first.pointee().ok_or("a pointer first");
        let all = |kind| vec![kind; args.len()];
        let (params, result) = match self {
            Self::Id => (vec![first], Some(first)),
            Self::Nop => (Vec::new(), None),
            Self::WideLiteral(_) => (Vec::new(), Some(Kind::I64)),
            Self::Int(op, width) => (
                vec![width.kind(); 2],
                Some(if op.is_comparison() {
                    Kind::BOOL
                } else {
                    width.kind()
                }),
            ),
            Self::Op(op) => (op.params().to_vec(), op.result()),
            Self::MakeBlock { .. } => (all(value), Some(value)),
            Self::MakeFloats => (all(Kind::F64), Some(value)),
            Self::Field { .. } | Self::GetTag => (vec![value], Some(value)),
            Self::SetField(_) => (vec![value; 2], None),
            Self::IsInt => (vec![value], Some(Kind::BOOL)),
            Self::Box(boxed) => (vec![boxed.kind()], Some(value)),
            Self::Unbox(boxed) => (vec![value], Some(boxed.kind())),
            Self::Wrap => (vec![first], Some(value)),
            Self::Unwrap(kind) => (vec![value], Some(kind)),
            Self::GetGlobal(_, kind) => (Vec::new(), Some(kind)),
            Self::SetGlobal(_) => (vec![first], None),
            Self::Alloc(kind) => (
                vec![Kind::I64],
                Some(kind.pointer().ok_or("fewer levels of pointers")?),
            ),
            Self::Free => cell().map(|_| (vec![first], None))?,
            Self::Load => (vec![first], Some(cell()?)),
            Self::Store => (vec![first, cell()?], None),
            Self::PtrAdd => cell().map(|_| (vec![first, Kind::I64], Some(first)))?,
            Self::Print => (args.to_vec(), None),
        };
        if Kind::all_fit(args, &params) {
            Ok(result)
        } else {
            Err(Kind::list(&params))
        }
    }
}

impl IntOp {
    /// Whether it gives a bool.
    pub fn is_comparison(self) -> bool {
        self >= Self::Eq
    }
}

impl Width {
    /// The kind of its integers.
    pub fn kind(self) -> Kind {
        match self {
            Self::I63 => Kind::VALUE,
            Self::I64 => Kind::I64,
            Self::I32 => Kind::I32,
        }
    }

    /// The number of bits.
    pub fn bits(self) -> u32 {
        match self {
            Self::I63 => 63,
            Self::I64 => 64,
            Self::I32 => 32,
        }
    }
}

impl Boxed {
    /// The kind of the number.
    pub fn kind(self) -> Kind {
        match self {
            Self::Float => Kind::F64,
            Self::Int64 | Self::Native => Kind::I64,
            Self::Int32 => Kind::I32,
        }
    }

    pub(crate) fn shape(self) -> Shape {
        match self {
            Self::Float => Shape::Float,
            Self::Int64 => Shape::Int64,
            Self::Int32 => Shape::Int32,
            Self::Native => Shape::Native,
        }
    }

    /// The tag of the box, as OCaml numbers them.
    pub(crate) fn tag(self) -> u8 {
        Header::new(self.shape(), 1).tag()
    }
}
