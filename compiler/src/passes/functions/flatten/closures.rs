//! The layout of a closure, and the functions that apply one.
//!
//! A closure is a block: a code pointer, an arity, and what it has captured. Its code takes that many
//! arguments and then the closure. Given fewer, a closure takes them one by one, as a chain of closures.

use crate::edit::bind;
use crate::ir::{
    Const, Cont, ContId, Data, Edge, Exit, Function, Kind, Name, Operand, Prim, Stmt, Var, Vars,
};

pub(crate) const CODE: u32 = 0;
pub(crate) const ARITY: u32 = 1;
pub(crate) const CAPTURED: u32 = 2;

pub(super) fn fields(code: Name, arity: usize) -> [Const; 2] {
    [Const::Function(code), Const::Int(arity as i64)]
}

/// A function that is being written, with the closure as its last parameter.
pub(super) struct Writer<'a> {
    pub function: Function,
    vars: &'a mut Vars,
    pub args: Vec<Operand>,
    pub closure: Operand,
    at: ContId,
}

impl<'a> Writer<'a> {
    pub fn new(name: Name, params: &[Kind], results: Vec<Kind>, vars: &'a mut Vars) -> Self {
        let mut params: Vec<Var> = params.iter().map(|&kind| vars.fresh(kind, None)).collect();
        let (args, closure) = (
            params.iter().map(|&param| param.into()).collect(),
            vars.fresh(Kind::VALUE, Some("closure".into())),
        );
        params.push(closure);
        Self {
            function: Function::new(name, params, results),
            vars,
            args,
            closure: closure.into(),
            at: ContId::ENTRY,
        }
    }

    pub fn field(&mut self, block: &Operand, index: u32) -> Operand {
        let (var, stmt) = load(block, index, self.vars);
        self.function[self.at].body.push(stmt);
        var.into()
    }

    pub fn tail_call(&mut self, callee: Operand, args: Vec<Operand>) {
        self.function[self.at].exit = Exit::Call {
            callee,
            args,
            ret: ContId::RETURN,
            exn: ContId::RAISE,
        };
    }

    /// Goes on with the result of a call.
    pub fn call(&mut self, callee: Operand, args: Vec<Operand>) -> Operand {
        let result = self.vars.fresh(Kind::VALUE, None);
        let ret = self.function.add(Cont::new(vec![result]));
        self.function[self.at].exit = Exit::Call {
            callee,
            args,
            ret,
            exn: ContId::RAISE,
        };
        self.at = ret;
        result.into()
    }

    /// A tail call of the code of a closure that has just this arity.
    pub fn enter(&mut self, closure: Operand, mut args: Vec<Operand>) {
        let code = self.field(&closure, CODE);
        args.push(closure);
        self.tail_call(code, args);
    }

    /// Returns a closure that holds this one and its argument, and that goes on with `code`.
    pub fn wait_for_more(&mut self, code: Name) {
        let args = fields(code, 1)
            .map(Operand::Const)
            .into_iter()
            .chain([self.closure.clone(), self.args[0].clone()])
            .collect();
        let var = self.vars.fresh(Kind::VALUE, None);
        self.function[self.at].body.push(bind(
            var,
            Prim::MakeBlock {
                tag: Data::CLOSURE_TAG,
                mutable: false,
            },
            args,
        ));
        self.give(var.into());
    }

    pub fn give(&mut self, result: Operand) {
        self.function[self.at].exit = Exit::jump(ContId::RETURN, vec![result]);
    }

    /// Writes an arm for each of `arities`, which ascend, and for any other if `has_default`.
    pub fn by_arity(
        &mut self,
        arities: &[usize],
        has_default: bool,
        mut arm: impl FnMut(&mut Self, Option<usize>),
    ) {
        let (from, on) = (self.at, self.field(&self.closure.clone(), ARITY));
        let mut edge = |arity| {
            let to = self.function.add(Cont::new(Vec::new()));
            self.at = to;
            arm(self, arity);
            Edge {
                to,
                args: Vec::new(),
            }
        };
        let cases = arities
            .iter()
            .map(|&arity| (arity as i64, edge(Some(arity))))
            .collect();
        let default = has_default.then(|| edge(None));
        self.function[from].exit = Exit::Switch { on, cases, default };
    }
}

/// Closures that refer to each other are filled in after they are made, so fields may have changed.
pub(super) fn load(closure: &Operand, index: u32, vars: &mut Vars) -> (Var, Stmt) {
    let var = vars.fresh(Kind::VALUE, None);
    (
        var,
        bind(
            var,
            Prim::Field {
                index,
                mutable: index >= CAPTURED,
            },
            vec![closure.clone()],
        ),
    )
}
