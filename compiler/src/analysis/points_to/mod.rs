//! Which values each variable of an OCaml program may hold: Andersen's analysis, over the whole program.
//!
//! A value is known by where it was made. Sets of those flow through variables, fields and calls, whose
//! callees the analysis finds as it goes (0-CFA). It ignores the order of control flow and the context of
//! a call, so a polymorphic function is taken to be used at one type only if all its callers agree.
//!
//! A set that grows too large becomes *unknown*, and its members *escape*: they may then be read,
//! written or called with anything. So does what is raised, or given to a primitive or an external
//! that is not described here. The work is therefore linear in the size of the program.

mod constraints;
mod graph;

use self::graph::{BYTES, FLOAT, Graph, INTEGER, LEAVES, Member, Node, Object, UNKNOWN};
use crate::ir::{Boxed, Const, Data, Operand, Program, Var};

/// A type that has operations of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scalar {
    Integer,
    Float,
    Bytes,
}

pub(crate) struct PointsTo(Graph);

impl PointsTo {
    pub fn new(program: &Program) -> Self {
        let mut graph = constraints::gather(program);
        graph.solve();
        Self(graph)
    }

    /// The type of every value of an operand, if they have one.
    pub fn scalar(&self, operand: &Operand) -> Option<Scalar> {
        match self.members(operand) {
            [INTEGER] => Some(Scalar::Integer),
            [FLOAT] => Some(Scalar::Float),
            [BYTES] => Some(Scalar::Bytes),
            _ => None,
        }
    }

    /// Whether no value of an operand is a float.
    pub fn excludes_floats(&self, operand: &Operand) -> bool {
        are_floats(self.members(operand)) == Some(false)
    }

    /// Whether an array holds unboxed floats, if that is the same for all that the operand may be.
    pub fn is_unboxed(&self, array: &Operand) -> Option<bool> {
        let of_member = |&member: &Member| match self.0.describe(member) {
            Object::Block { seed: None, .. } => Some(false),
            Object::Block {
                seed: Some(seed), ..
            } => are_floats(self.0.members(*seed)),
            _ => None,
        };
        let mut answers = self.members(array).iter().map(of_member);
        let first = answers.next()?;
        first.filter(|_| answers.all(|other| other == first))
    }

    fn members(&self, operand: &Operand) -> &[Member] {
        self.0.members(match operand {
            Operand::Var(var) => node_of(*var),
            Operand::Const(constant) => leaf(constant),
        })
    }
}

/// Whether the members are floats, if all are or none can be.
fn are_floats(members: &[Member]) -> Option<bool> {
    let may_be = members.contains(&FLOAT) || members.contains(&UNKNOWN);
    (members == [FLOAT] || !may_be).then_some(may_be)
}

/// The variables have the first nodes after the leaves.
fn node_of(var: Var) -> Node {
    LEAVES + var.index() as Node
}

fn leaf(constant: &Const) -> Node {
    match constant {
        Const::Int(_) | Const::Bool(_) => INTEGER,
        Const::Data(data) => match **data {
            Data::Boxed(Boxed::Float, _) => FLOAT,
            Data::Bytes(_) => BYTES,
            _ => UNKNOWN,
        },
        _ => UNKNOWN,
    }
}
