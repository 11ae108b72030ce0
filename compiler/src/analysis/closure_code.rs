//! The functions of a program in control-flow form that may be called through a pointer.

use std::sync::Arc;

use ahash::AHashSet;

use crate::ir::{Const, Data, Exit, Name, Operand, Program, lets};

/// The functions that are named anywhere but as a callee.
pub(crate) fn closure_code(program: &Program) -> AHashSet<Name> {
    let (mut found, mut seen, mut todo) = (AHashSet::new(), AHashSet::new(), Vec::new());
    for cont in program.functions.iter().flat_map(|top| &top.conts) {
        let is_call = matches!(cont.exit, Exit::Call { .. });
        let operands = (lets(&cont.body).flat_map(|binding| &binding.args))
            .chain(cont.exit.own_operands().skip(is_call.into()))
            .chain(cont.exit.edges().flat_map(|edge| &edge.args));
        todo.extend(operands.filter_map(Operand::constant));
        while let Some(constant) = todo.pop() {
            match constant {
                Const::Function(name) => _ = found.insert(name.clone()),
                Const::Data(data)
                    if let Data::Block(_, fields) = &**data
                        && seen.insert(Arc::as_ptr(data)) =>
                {
                    todo.extend(fields)
                }
                _ => {}
            }
        }
    }
    found
}
