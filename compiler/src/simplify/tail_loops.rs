//! A function's tail calls of itself, as a loop.

use crate::analysis::Callee;
use crate::ir::{Cont, ContId, Exit, Function, Operand, Vars};

pub(super) fn run(own: &Callee, function: &mut Function, vars: &mut Vars) {
    let (header, arity, mut has_loop) = (
        ContId::new(function.conts.len()),
        function.params().len(),
        false,
    );
    for cont in &mut function.conts {
        if let Exit::Call {
            callee,
            args,
            ret: ContId::RETURN,
            exn: ContId::RAISE,
        } = &mut cont.exit
            && args.len() == arity
            && Callee::of(callee).as_ref() == Some(own)
        {
            cont.exit = Exit::jump(header, std::mem::take(args));
            has_loop = true;
        }
    }
    if has_loop {
        let mut entry = Cont::new(
            function
                .params()
                .iter()
                .map(|&param| vars.copy(param))
                .collect(),
        );
        entry.exit = Exit::jump(
            header,
            entry.params.iter().copied().map(Operand::Var).collect(),
        );
        let body = std::mem::replace(&mut function[ContId::ENTRY], entry);
        function.add(body);
        // A parameter that every round passes on must be seen to be the function's own.
        crate::clean::function(function, vars);
    }
}
