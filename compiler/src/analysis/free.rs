//! The free variables of local functions.

use ahash::{AHashMap, AHashSet};

use crate::ir::{Function, Operand, Program, Stmt, Var};

/// The free variables of each local function, ascending, without its own.
pub(crate) fn free_variables(program: &Program) -> AHashMap<Var, Vec<Var>> {
    let mut all = AHashMap::new();
    program
        .functions
        .iter()
        .for_each(|top| _ = visit(top, &mut all));
    all
}

fn visit(function: &Function, all: &mut AHashMap<Var, Vec<Var>>) -> Vec<Var> {
    let (mut used, mut bound) = (Vec::new(), AHashSet::new());
    for (var, local) in function.locals() {
        let mut free = visit(local, all);
        free.retain(|other| other != var);
        used.extend(&free);
        all.insert(*var, free);
    }
    for cont in &function.conts {
        bound.extend(cont.bound());
        let mut note = |operand: &Operand| used.extend(operand.var());
        cont.body
            .iter()
            .filter(|stmt| matches!(stmt, Stmt::Let(_)))
            .for_each(|stmt| stmt.for_each_operand(&mut note));
        cont.exit.for_each_operand(&mut note);
    }
    used.retain(|var| !bound.contains(var));
    used.sort_unstable();
    used.dedup();
    used
}
