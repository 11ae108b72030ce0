//! Checks that a program is in control-flow form.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

use crate::Error;
use crate::ir::{Const, Cont, Data, Exit, Let, Operand, Prim, Program, Stmt};

impl Program {
    /// Checks that a well-formed program is in control-flow form: all functions are at top level, and a
    /// call gives a named one just its arity, or goes through a code pointer.
    ///
    /// A code pointer is kept only in field 0 of a closure, which is a block with [`Data::CLOSURE_TAG`].
    /// A call reads it from there, and passes that closure last.
    pub fn verify_control_flow(&self) -> Result<(), Error> {
        self.verify_lowered(true)
    }

    /// Checks for control-flow form with no code pointers.
    pub fn verify_strict_control_flow(&self) -> Result<(), Error> {
        self.verify_lowered(false)
    }

    fn verify_lowered(&self, allows_pointers: bool) -> Result<(), Error> {
        let arities = self
            .functions
            .iter()
            .map(|top| (&*top.name, top.params().len()))
            .collect();
        let mut checker = Checker {
            allows_pointers,
            arities,
            checked: AHashSet::new(),
        };
        for top in &self.functions {
            for cont in &top.conts {
                checker.cont(cont).map_err(|fault| {
                    Error::new(
                        cont.exit_meta.location().or(top.meta.location()),
                        format!("in @{}, {fault}", top.name),
                    )
                })?;
            }
        }
        Ok(())
    }
}

struct Checker<'a> {
    allows_pointers: bool,
    arities: AHashMap<&'a str, usize>,
    checked: AHashSet<*const Data>,
}

impl Checker<'_> {
    fn cont(&mut self, cont: &Cont) -> Result<(), String> {
        for stmt in &cont.body {
            let Stmt::Let(Let { prim, args, .. }) = stmt else {
                return Err("a function is local".into());
            };
            let is_closure = self.allows_pointers
                && matches!(
                    prim,
                    Prim::MakeBlock {
                        tag: Data::CLOSURE_TAG,
                        ..
                    }
                );
            self.data(args.iter().skip(is_closure.into()))?;
        }
        let Exit::Call { callee, args, .. } = &cont.exit else {
            return self.data(
                cont.exit
                    .own_operands()
                    .chain(cont.exit.edges().flat_map(|edge| &edge.args)),
            );
        };
        let reads_code = |stmt: &Stmt| matches!(stmt, Stmt::Let(Let { var, prim: Prim::Field { index: 0, .. }, args: read, .. }) if *var == callee.var() && read.last() == args.last());
        match callee {
            Operand::Const(Const::External(_)) => {}
            Operand::Const(Const::Function(name)) if self.arities[&**name] == args.len() => {}
            Operand::Const(Const::Function(name)) => {
                return Err(format!("a call does not give @{name} just its arity"));
            }
            _ if self.allows_pointers && cont.body.iter().any(reads_code) => {}
            _ => return Err("a call does not name its callee".into()),
        }
        self.data(args.iter())
    }

    fn data<'o>(&mut self, operands: impl Iterator<Item = &'o Operand>) -> Result<(), String> {
        let mut todo: Vec<&Const> = operands.filter_map(Operand::constant).collect();
        while let Some(constant) = todo.pop() {
            match constant {
                Const::Function(name) => return Err(format!("@{name} is used as a value")),
                Const::Data(data) if self.checked.insert(Arc::as_ptr(data)) => {
                    if let Data::Block(tag, fields) = &**data {
                        todo.extend(
                            fields
                                .iter()
                                .skip((self.allows_pointers && *tag == Data::CLOSURE_TAG).into()),
                        );
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}
