//! Brings a program to the form that lowering takes: control-flow form, with the branches within primitives and
//! the fast paths of externals spelled out, and with numbers in place of the boxes that nothing needs.

mod arrays;
mod externals;
mod unbox;

use crate::edit::{guard_unset_reads, remove_unreachable};
use crate::ir::{
    Cont, ContId, Edge, Exit, Function, Kind, Operand, Prim, Program, Stmt, Var, Vars,
};
use crate::passes::functions::flatten;

/// Marks a continuation that seldom runs.
pub(super) const COLD: &str = "cold";

pub(super) use self::externals::C_FUNCTION;

pub(super) fn run(program: &mut Program) {
    guard_unset_reads(program);
    // `flatten` cleans before its own check, and a program that is already flat is to be left as it is.
    if program.verify_control_flow().is_err() {
        flatten::run(program);
    }
    for function in &mut program.functions {
        remove_unreachable(function);
        arrays::expand(function, &mut program.vars);
        externals::expand(function, &mut program.vars);
    }
    unbox::run(program);
}

/// Writes at the end of one continuation after another.
struct Writer<'a> {
    function: &'a mut Function,
    vars: &'a mut Vars,
    at: ContId,
}

impl Writer<'_> {
    fn push(&mut self, stmt: Stmt) {
        self.function[self.at].body.push(stmt);
    }

    fn bind(&mut self, kind: Kind, prim: Prim, args: Vec<Operand>) -> Operand {
        let var = self.vars.fresh(kind, None);
        self.push(crate::edit::bind(var, prim, args));
        var.into()
    }

    fn add(&mut self, params: Vec<Var>) -> ContId {
        self.function.add(Cont::new(params))
    }

    fn end(&mut self, exit: Exit) {
        self.function[self.at].exit = exit;
    }

    /// Goes on where `on` is `key`, and gives the continuation for where it is not.
    fn only_if(&mut self, on: Operand, key: i64) -> ContId {
        let [yes, no] = [(); 2].map(|()| self.add(Vec::new()));
        self.end(Exit::Switch {
            on,
            cases: vec![(key, Edge::new(yes, Vec::new()))],
            default: Some(Edge::new(no, Vec::new())),
        });
        self.at = yes;
        no
    }
}
