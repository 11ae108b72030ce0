//! Runs finalisers and signal handlers.
//!
//! They run only as certain externals return. The passes take any call to do anything, so they need know nothing of
//! callbacks, and a callback's exception finds its handler as any other does. A program that registers none is left
//! as it is.

use std::collections::BTreeMap;

use trielog_runtime::ocaml::INTERRUPTED;

use crate::edit::{bind, each_function};
use crate::ir::{
    Const, Cont, ContId, Edge, Exit, Function, Kind, Name, Operand, Prim, Program, Var, Vars,
};

const REGISTERING: [&str; 3] = [
    "caml_final_register",
    "caml_final_register_called_without_value",
    "caml_install_signal_handler",
];

/// With those above: the externals that collect, that may wait, or that a loop may watch.
const YIELDING: [&str; 12] = [
    "caml_gc_minor",
    "caml_gc_major",
    "caml_gc_major_slice",
    "caml_gc_full_major",
    "caml_gc_compaction",
    "caml_gc_quick_stat",
    "caml_ml_flush",
    "caml_ml_input",
    "caml_ml_input_char",
    "caml_ml_input_scan_line",
    "caml_sys_system_command",
    "caml_sys_time",
];

const RUN: &str = "run_callbacks";
const UNIT: Operand = Operand::Const(Const::Int(0));

pub(super) fn add(program: &mut Program) {
    if !program.mentions_external(&REGISTERING) {
        return;
    }
    let mut wrapped = BTreeMap::new();
    each_function(program, |function, _| {
        for cont in &mut function.conts {
            if let Exit::Call { callee, args, .. } = &mut cont.exit
                && let Operand::Const(Const::External(name)) = callee
                && REGISTERING
                    .iter()
                    .chain(&YIELDING)
                    .any(|known| **known == **name)
            {
                let wrapper = Name::from(format!("{name}.{}", args.len()));
                wrapped.insert(wrapper.clone(), (name.clone(), args.len()));
                *callee = Const::Function(wrapper).into();
            }
        }
    });
    program.functions.push(runner(&mut program.vars));
    for (name, (external, arity)) in wrapped {
        program
            .functions
            .push(wrapper(name, external, arity, &mut program.vars));
    }
}

/// A function on values, with continuations that take a value each or, at `again`, nothing.
fn outline<const N: usize>(
    name: Name,
    arity: usize,
    vars: &mut Vars,
) -> (Function, ContId, [(ContId, Var); N]) {
    let mut fresh = || vars.fresh(Kind::VALUE, None);
    let mut function = Function::new(
        name,
        (0..arity).map(|_| fresh()).collect(),
        vec![Kind::VALUE],
    );
    let again = function.add(Cont::new(Vec::new()));
    function[ContId::ENTRY].exit = Exit::jump(again, Vec::new());
    let conts = [(); N]
        .map(|()| fresh())
        .map(|var| (function.add(Cont::new(vec![var])), var));
    (function, again, conts)
}

fn call(callee: impl Into<Operand>, args: Vec<Operand>, ret: ContId, exn: ContId) -> Exit {
    let callee = callee.into();
    Exit::Call {
        callee,
        args,
        ret,
        exn,
    }
}

fn if_equal(on: Var, key: i64, then: Edge, otherwise: Edge) -> Exit {
    Exit::Switch {
        on: on.into(),
        cases: vec![(key, then)],
        default: Some(otherwise),
    }
}

/// Calls each callback that is due. Another finaliser may start once one has ended, however it ends.
fn runner(vars: &mut Vars) -> Function {
    let (mut function, again, [asked, due, done, released, failed, rethrow]) =
        outline(RUN.into(), 1, vars);
    let external =
        |name: &str, arg, ret| call(Const::External(name.into()), vec![arg], ret, ContId::RAISE);
    function[again].exit = external("caml_next_callback", UNIT, asked.0);
    let (none, some) = (
        Edge::new(ContId::RETURN, vec![UNIT]),
        Edge::new(due.0, vec![asked.1.into()]),
    );
    function[asked.0].exit = if_equal(asked.1, 0, none, some);
    let [callback, argument] = [0, 1].map(|index| {
        let (var, prim) = (
            vars.fresh(Kind::VALUE, None),
            Prim::Field {
                index,
                mutable: true,
            },
        );
        function[due.0]
            .body
            .push(bind(var, prim, vec![due.1.into()]));
        var
    });
    function[due.0].exit = call(callback, vec![argument.into()], done.0, failed.0);
    function[done.0].exit = external("caml_end_callback", due.1.into(), released.0);
    function[released.0].exit = Exit::jump(again, Vec::new());
    function[failed.0].exit = external("caml_end_callback", due.1.into(), rethrow.0);
    function[rethrow.0].exit = Exit::jump(ContId::RAISE, vec![failed.1.into()]);
    function
}

/// Calls an external and then the callbacks. If a signal cuts its wait short, the callbacks run and it starts again.
fn wrapper(name: Name, external: Name, arity: usize, vars: &mut Vars) -> Function {
    let (mut function, again, [returned, done, failed, interrupted, resumed]) =
        outline(name, arity, vars);
    let args = function
        .params()
        .iter()
        .map(|&param| param.into())
        .collect();
    let run = |ret| call(Const::Function(RUN.into()), vec![UNIT], ret, ContId::RAISE);
    function[again].exit = call(Const::External(external), args, returned.0, failed.0);
    function[returned.0].exit = run(done.0);
    function[done.0].exit = Exit::jump(ContId::RETURN, vec![returned.1.into()]);
    let (retry, raise) = (
        Edge::new(interrupted.0, vec![UNIT]),
        Edge::new(ContId::RAISE, vec![failed.1.into()]),
    );
    function[failed.0].exit = if_equal(failed.1, INTERRUPTED, retry, raise);
    function[interrupted.0].exit = run(resumed.0);
    function[resumed.0].exit = Exit::jump(again, Vec::new());
    function
}
