//! Moves every function to top level, by lambda lifting or by closure conversion. No body is copied.
//!
//! A top-level function has no free variables, so each local function needs another way to reach its own.
//! `plan` chooses one for every function: globals, extra parameters, or a flat closure. Only then does
//! `convert` rewrite the bodies, since a call must know the choice for its callee. `closures` has the layout
//! of a closure, and `support` writes the functions that apply an unknown one.

mod closures;
mod convert;
mod plan;
mod support;

#[cfg(feature = "native")]
pub(crate) use self::closures::{ARITY, CAPTURED, CODE};
use self::convert::Converter;
use self::plan::Plan;
use self::support::Support;
use crate::clean;
use crate::ir::{DataMap, Program};

pub(crate) fn run(program: &mut Program) {
    clean::program(program);
    // Cleaning may have removed all that was not in control-flow form.
    if program.verify_control_flow().is_ok() {
        return;
    }
    let mut support = Support::new(program);
    let plan = Plan::new(program, &mut support);
    let mut converter = Converter {
        plan: &plan,
        support,
        vars: &mut program.vars,
        functions: Vec::new(),
        data: DataMap::default(),
    };
    program
        .functions
        .drain(..)
        .for_each(|top| converter.function(None, top));
    program.functions = converter.functions;
    program
        .functions
        .extend(converter.support.finish(&mut program.vars));
}
