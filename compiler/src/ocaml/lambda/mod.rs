//! OCaml's Lambda language, read from the dumps of `ocamlc` and reduced to a small core.

mod atomics;
mod bigarrays;
mod constants;
mod cursor;
mod forms;
mod operations;
mod primitives;
mod reader;

use std::ops::Index;

use ahash::AHashMap;

use crate::ir::{Boxed, Const, Kind, Name, Prim};
pub(super) use bigarrays::BigarrayAccess;
pub(super) use reader::read;

/// A compilation unit. Its expressions lie in a list, so that dropping a deep one does not recurse.
#[derive(Default)]
pub(super) struct Unit {
    /// Such as `Stdlib__List`.
    pub name: Name,
    /// The units that it mentions, in the order of their first mention.
    pub imports: Vec<Name>,
    /// The parts of constants that nest too deeply to be static, innermost first.
    pub hoisted: Vec<(Local, Id)>,
    /// Its value is the block of exports.
    pub body: Id,
    /// The name of each [`Local`], unless `ocamlc` made it up.
    pub names: Vec<Option<Name>>,
    /// The operands that the annotator shows to be numbers.
    pub numbers: AHashMap<Id, Number>,
    exprs: Vec<Expr>,
}

/// A type that has comparisons of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Number {
    Integer,
    Float,
}

/// An expression of a unit.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Id(u32);

/// A variable of a unit. Unlike a stamp in a dump, it is bound only once.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Local(u32);

impl Local {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Index<Id> for Unit {
    type Output = Expr;

    fn index(&self, id: Id) -> &Expr {
        &self.exprs[id.0 as usize]
    }
}

/// Lists of operands run from right to left, and a callee after them.
pub(super) enum Expr {
    Local(Local),
    Const(Const),
    /// The block of a unit's exports.
    Global(Name),
    Function {
        params: Vec<Local>,
        body: Id,
    },
    Apply {
        callee: Id,
        args: Vec<Id>,
    },
    Bigarray(BigarrayAccess, Vec<Id>),
    External {
        name: Name,
        args: Vec<Id>,
    },
    Operation(Operation, Vec<Id>),
    /// A copy of a record, whose layout `let rec` needs.
    CopyRecord {
        record: Id,
        size: usize,
        is_float: bool,
    },
    Let {
        local: Local,
        is_mutable: bool,
        value: Id,
        body: Id,
    },
    LetRec {
        bindings: Vec<(Local, Id)>,
        body: Id,
    },
    Assign(Local, Id),
    Seq(Id, Id),
    /// Anything but the integer 0 is true.
    If {
        test: Id,
        yes: Id,
        no: Id,
    },
    Switch(Box<Switch>),
    StringSwitch {
        on: Id,
        cases: Vec<(Vec<u8>, Id)>,
        default: Option<Id>,
    },
    Catch {
        body: Id,
        number: u32,
        params: Vec<Local>,
        handler: Id,
    },
    Exit {
        number: u32,
        args: Vec<Id>,
    },
    Try {
        body: Id,
        exception: Local,
        handler: Id,
    },
    Raise(Id),
    /// `assigned` has, in ascending order, the variables that the loop assigns to.
    While {
        test: Id,
        body: Id,
        assigned: Vec<Local>,
    },
    For {
        counter: Local,
        first: Id,
        last: Id,
        is_upward: bool,
        body: Id,
        assigned: Vec<Local>,
    },
}

pub(super) struct Switch {
    pub on: Id,
    /// The number of constant constructors of its type, if the annotator gave that.
    pub constants: Option<u32>,
    pub ints: Vec<(i64, Id)>,
    pub tags: Vec<(i64, Id)>,
    pub default: Option<Id>,
}

/// A primitive of the IR, applied to OCaml's values: whatever is not a value is boxed.
#[derive(Clone, Copy)]
pub(super) struct Operation {
    pub prim: Prim,
    pub check: Check,
    /// The box of each operand of 64 bits, which is an `int64` or a `nativeint`.
    pub wide_operand: Boxed,
    /// The same for the result.
    pub wide_result: Boxed,
    /// Whether the types show that what it loads or stores is an integer.
    pub is_integer: bool,
}

/// What OCaml tests before an operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Check {
    Nothing,
    /// The second operand is not zero.
    Divisor,
    /// The second operand is an index of the first, an array.
    Item,
    /// The first operand has this many bytes from the index that is the second.
    Bytes(u8),
}

impl Operation {
    pub fn new(prim: Prim) -> Self {
        Self {
            prim,
            check: Check::Nothing,
            wide_operand: Boxed::Int64,
            wide_result: Boxed::Int64,
            is_integer: false,
        }
    }

    fn checked(self, check: Check) -> Self {
        Self { check, ..self }
    }

    fn integer_if(self, is_integer: bool) -> Self {
        Self { is_integer, ..self }
    }

    fn on(self, wide: Boxed) -> Self {
        Self {
            wide_operand: wide,
            wide_result: wide,
            ..self
        }
    }

    /// The number of operands, if it is fixed.
    fn arity(self) -> Option<usize> {
        match self.prim {
            Prim::MakeBlock { .. } | Prim::MakeFloats => None,
            Prim::Op(op) => Some(op.params().len()),
            Prim::Int(..) | Prim::SetField(_) => Some(2),
            _ => Some(1),
        }
    }

    /// The box that an operand comes in, if any.
    pub fn operand_box(self, index: usize) -> Option<Boxed> {
        let kind = match self.prim {
            Prim::Int(_, width) => width.kind(),
            Prim::Op(op) => op.params()[index],
            Prim::MakeFloats => Kind::F64,
            Prim::Id => Kind::I64,
            _ => Kind::VALUE,
        };
        box_for(kind, self.wide_operand)
    }

    pub fn result(self) -> Option<Kind> {
        match self.prim {
            Prim::Int(op, width) if !op.is_comparison() => Some(width.kind()),
            Prim::Int(..) | Prim::IsInt => Some(Kind::BOOL),
            Prim::Op(op) => op.result(),
            Prim::SetField(_) => None,
            Prim::Id => Some(Kind::I64),
            _ => Some(Kind::VALUE),
        }
    }

    /// The box that the result belongs in, if any.
    pub fn result_box(self) -> Option<Boxed> {
        box_for(self.result()?, self.wide_result)
    }
}

fn box_for(kind: Kind, wide: Boxed) -> Option<Boxed> {
    match kind {
        Kind::F64 => Some(Boxed::Float),
        Kind::I32 => Some(Boxed::Int32),
        Kind::I64 => Some(wide),
        _ => None,
    }
}
