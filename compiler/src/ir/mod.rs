//! The intermediate language: continuation-passing style, with second-class continuations.
//!
//! A [`Function`] holds its continuations in a flat list, and each is bound as far in as its uses
//! allow. So a variable is in scope wherever its binding dominates, and no walk recurses over a long
//! chain of `let`s. Only functions nest, and a local function may use any variable in scope.

mod accesses;
pub(crate) mod comparison;
mod constant;
mod data_map;
mod dialect;
pub(crate) mod exception;
mod integer;
mod meta;
mod prim;
mod walk;

use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

pub(crate) use accesses::Accesses;
pub use constant::{Const, Data};
pub(crate) use data_map::{DataMap, PostOrder};
pub use dialect::Dialect;
pub use integer::Integer;
pub use meta::{Location, Meta};
pub use prim::{Boxed, IntOp, Prim, Width};
pub(crate) use trielog_runtime::tag;
pub use trielog_runtime::{Effect, Kind, Op};
pub(crate) use walk::{lets, lets_mut};

use crate::Error;

/// The name of a function, a variable or an attribute.
pub type Name = Arc<str>;

/// A whole program. It runs by calling `main`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Program {
    /// The rules by which it runs.
    pub dialect: Dialect,
    /// The top-level functions, which have distinct names and no free variables.
    pub functions: Vec<Function>,
    /// The variables of all functions.
    pub vars: Vars,
}

impl Program {
    /// The name of the function with which a run starts.
    pub const MAIN: &str = "main";

    /// The top-level function called `name`.
    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions
            .iter()
            .find(|function| &*function.name == name)
    }

    pub(crate) fn main(&self) -> Result<&Function, Error> {
        let first = self.functions.first().and_then(|it| it.meta.location());
        let main = self.function(Self::MAIN);
        main.ok_or_else(|| Error::new(first, "there is no function `main`"))
    }

    /// The number of bindings and exits.
    pub fn size(&self) -> usize {
        self.functions.iter().map(Function::size).sum()
    }

    /// Whether passes should spare their time, and leave out the copying that gains least. Little of such
    /// a program is hot, and nothing tells which part.
    pub(crate) fn is_large(&self) -> bool {
        self.size() > 40_000
    }
}

/// A variable. It is bound once in its whole program.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);

impl Var {
    /// Its position in the program's [`Vars`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Debug for Var {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

/// The kind of each variable, and its name in the source. Some may no longer be bound.
#[derive(Clone, Debug, Default)]
pub struct Vars(Vec<(Kind, Option<Name>)>);

impl Vars {
    /// A new variable. Names are hints for people, and need not be distinct.
    pub fn fresh(&mut self, kind: Kind, name: Option<Name>) -> Var {
        self.0.push((kind, name));
        Var(self.0.len() as u32 - 1)
    }

    /// A new variable with the kind and the name of `var`.
    pub fn copy(&mut self, var: Var) -> Var {
        self.fresh(self.kind(var), self.name(var).cloned())
    }

    /// The kind of a variable.
    pub fn kind(&self, var: Var) -> Kind {
        self.0[var.index()].0
    }

    /// The name of a variable.
    pub fn name(&self, var: Var) -> Option<&Name> {
        self.0[var.index()].1.as_ref()
    }

    /// Names a variable, unless it has a name.
    pub(crate) fn suggest_name(&mut self, var: Var, name: &Name) {
        self.0[var.index()].1.get_or_insert_with(|| name.clone());
    }

    /// Changes the name of a variable.
    pub fn rename(&mut self, var: Var, name: Option<Name>) {
        self.0[var.index()].1 = name;
    }

    /// The kind of a variable or of a constant.
    pub fn kind_of(&self, operand: &Operand) -> Kind {
        match operand {
            Operand::Var(var) => self.kind(*var),
            Operand::Const(constant) => constant.kind(),
        }
    }

    /// One more than the greatest [index](Var::index).
    pub fn count(&self) -> usize {
        self.0.len()
    }
}

/// A variable or a constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operand {
    /// A variable.
    Var(Var),
    /// A constant or a symbol.
    Const(Const),
}

impl Operand {
    /// The variable, if it is one.
    pub fn var(&self) -> Option<Var> {
        match self {
            Self::Var(var) => Some(*var),
            Self::Const(_) => None,
        }
    }

    /// The constant, if it is one.
    pub fn constant(&self) -> Option<&Const> {
        match self {
            Self::Var(_) => None,
            Self::Const(constant) => Some(constant),
        }
    }
}

impl From<Var> for Operand {
    fn from(var: Var) -> Self {
        Self::Var(var)
    }
}

impl From<Const> for Operand {
    fn from(constant: Const) -> Self {
        Self::Const(constant)
    }
}

/// A function, at top level or local.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function {
    /// At top level, its [symbol](Const::Function). For a local function, only a hint.
    pub name: Name,
    /// The kinds of the values that it passes to [`ContId::RETURN`].
    pub results: Vec<Kind>,
    /// Its continuations, in the order of their layout. The first is its body, whose parameters are
    /// the function's, and which nothing jumps to.
    pub conts: Vec<Cont>,
    /// Its place and attributes.
    pub meta: Meta,
}

impl Function {
    /// The most functions that may lie around one.
    pub const MAX_NESTING: usize = 256;

    /// A function whose body is unreachable so far.
    pub fn new(name: Name, params: Vec<Var>, results: Vec<Kind>) -> Self {
        Self {
            name,
            results,
            conts: vec![Cont::new(params)],
            meta: Meta::default(),
        }
    }

    /// Whether the run starts with it. A local function of the same name has a result.
    pub(crate) fn is_main(&self) -> bool {
        &*self.name == Program::MAIN && self.results.is_empty()
    }

    /// Its parameters.
    pub fn params(&self) -> &[Var] {
        &self[ContId::ENTRY].params
    }

    /// Adds a continuation.
    pub fn add(&mut self, cont: Cont) -> ContId {
        self.conts.push(cont);
        ContId::new(self.conts.len() - 1)
    }

    /// The kinds of the values that one of its continuations or exits takes.
    pub(crate) fn kinds_taken(&self, to: ContId, vars: &Vars) -> Vec<Kind> {
        match to {
            ContId::RETURN => self.results.clone(),
            ContId::RAISE => vec![Kind::VALUE],
            _ => self[to].params.iter().map(|&var| vars.kind(var)).collect(),
        }
    }

    /// Whether it takes and returns only values, so that a [call](Exit::Call) may give it too few or too many.
    pub(crate) fn is_curried(&self, vars: &Vars) -> bool {
        let is_value = |&param: &Var| vars.kind(param) == Kind::VALUE;
        self.results == [Kind::VALUE] && self.params().iter().all(is_value)
    }

    /// The ids of its continuations.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = ContId> + use<> {
        (0..self.conts.len()).map(ContId::new)
    }
}

impl Index<ContId> for Function {
    type Output = Cont;

    fn index(&self, id: ContId) -> &Cont {
        &self.conts[id.index()]
    }
}

impl IndexMut<ContId> for Function {
    fn index_mut(&mut self, id: ContId) -> &mut Cont {
        &mut self.conts[id.index()]
    }
}

/// A continuation of one function, or one of that function's two exits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ContId(u32);

impl ContId {
    /// The body of the function.
    pub const ENTRY: Self = Self(0);
    /// Takes the function's results.
    pub const RETURN: Self = Self(u32::MAX - 1);
    /// Takes an exception, which is one [`Kind::VALUE`].
    pub const RAISE: Self = Self(u32::MAX);

    /// The continuation at a position in [`Function::conts`].
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    /// Its position in [`Function::conts`], if it [is local](ContId::is_local).
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether it is not an exit of the function.
    pub fn is_local(self) -> bool {
        self < Self::RETURN
    }
}

impl fmt::Debug for ContId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::RETURN => f.write_str("ret"),
            Self::RAISE => f.write_str("exn"),
            Self(index) => write!(f, "k{index}"),
        }
    }
}

/// The handler of a continuation: bindings, and then a transfer of control.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cont {
    /// Its name in the source, which is only a hint.
    pub name: Option<Name>,
    /// Its parameters.
    pub params: Vec<Var>,
    /// Its bindings, in order.
    pub body: Vec<Stmt>,
    /// Where control goes next.
    pub exit: Exit,
    /// Its place and attributes.
    pub meta: Meta,
    /// Those of its exit. One that is [free](Meta::FREE) does not count as an instruction.
    pub exit_meta: Meta,
}

impl Cont {
    /// A handler that is unreachable so far.
    pub fn new(params: Vec<Var>) -> Self {
        Self {
            name: None,
            params,
            body: Vec::new(),
            exit: Exit::Unreachable,
            meta: Meta::default(),
            exit_meta: Meta::default(),
        }
    }
}

/// A binding.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Stmt {
    /// The application of a primitive.
    Let(Let),
    /// Local functions that may all refer to each other. Each variable is a [`Kind::VALUE`].
    Functions(Vec<(Var, Function)>),
}

/// `let var = prim(args…)`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Let {
    /// Absent just when the primitive has no result.
    pub var: Option<Var>,
    /// What is applied.
    pub prim: Prim,
    /// Its operands.
    pub args: Vec<Operand>,
    /// Its place and attributes.
    pub meta: Meta,
}

impl Let {
    /// Whether it can go if its result is not used.
    pub fn is_droppable(&self) -> bool {
        let is_safe = || {
            self.divides_safely()
                .unwrap_or_else(|| self.meta.has(Meta::SAFE))
        };
        self.prim.effect() != Effect::Writes && (!self.prim.can_trap() || is_safe())
    }

    /// Whether it has no effect and cannot trap, wherever it stands below its guards.
    pub(crate) fn is_total(&self) -> bool {
        self.divides_safely()
            .unwrap_or(self.prim.effect() == Effect::Pure)
    }

    /// For a division by a constant, whether that is not zero.
    fn divides_safely(&self) -> Option<bool> {
        match (self.prim, &self.args[..]) {
            (Prim::Int(IntOp::Div | IntOp::Rem, _), [_, Operand::Const(divisor)]) => {
                Some(divisor.as_integer().is_some_and(|n| n != 0))
            }
            _ => None,
        }
    }

    /// A binding that traps at the location of `meta`.
    pub(crate) fn trap(op: Op, meta: &Meta) -> Self {
        Self {
            meta: meta.location().cloned().map(Meta::at).unwrap_or_default(),
            ..Self::new(None, Prim::Op(op), Vec::new())
        }
    }

    /// A binding with no place and no attributes.
    pub fn new(var: Option<Var>, prim: Prim, args: Vec<Operand>) -> Self {
        Self {
            var,
            prim,
            args,
            meta: Meta::default(),
        }
    }
}

/// A continuation and its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Edge {
    /// Where it goes.
    pub to: ContId,
    /// One for each parameter.
    pub args: Vec<Operand>,
}

impl Edge {
    /// The edge that passes `args` to `to`.
    pub fn new(to: ContId, args: Vec<Operand>) -> Self {
        Self { to, args }
    }
}

/// A transfer of control.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exit {
    /// A jump, a return or a raise.
    Jump(Edge),
    /// A choice by an integer, a bool or a char. A bool is 0 or 1.
    Switch {
        /// What is tested. A value that is not an integer takes the default.
        on: Operand,
        /// Ascending by their distinct keys.
        cases: Vec<(i64, Edge)>,
        /// If there is none, some case is sure to match.
        default: Option<Edge>,
    },
    /// A call. It is a tail call if it passes on both exits of its function.
    ///
    /// A callee that takes and returns only [`Kind::VALUE`] is curried: too few arguments make a
    /// closure, and the result is applied to any that are left over.
    Call {
        /// A closure, a [`Const::Function`] or a [`Const::External`].
        callee: Operand,
        /// The arguments.
        args: Vec<Operand>,
        /// Takes the results.
        ret: ContId,
        /// Takes an exception.
        exn: ContId,
    },
    /// Control never gets here.
    Unreachable,
}

impl Exit {
    /// A jump to `to`.
    pub fn jump(to: ContId, args: Vec<Operand>) -> Self {
        Self::Jump(Edge { to, args })
    }
}
