//! `trielogc run`.

use std::collections::BTreeSet;

use super::args::Run;
use super::compile::compile;
use super::output::note;
use super::source::Source;
use crate::Error;
use crate::interp::{self, Ending, Outcome, RunOptions};
use crate::ir::{Const, Name, Operand, Program};
use crate::passes::control::dead_code;
use crate::pipeline::Registry;

pub fn run(args: &Run, registry: &Registry) -> Result<u8, Error> {
    let source = Source::read(&args.compile.files, args.compile.from)?;
    let program = compile(source.program, &args.compile, None, registry)?;
    warn_of_missing_externals(&program);
    let options = RunOptions {
        args: args.args.clone(),
        fuel: args.fuel,
        writes_to_stdout: true,
    };
    let Outcome { ending, counters } = interp::run(&program, &options, &mut std::io::stdout());
    match &ending {
        Ending::Exit(_) => {}
        Ending::Uncaught(exception) => note(format_args!("Fatal error: exception {exception}")),
        Ending::Trap(error) => note(format_args!("error: {error}")),
        Ending::OutOfFuel => note("error: the program ran out of fuel"),
    }
    if args.profile {
        note(format_args!(
            "total_dyn_inst: {}\nbranches: {}\nallocations: {}\nallocated_words: {}",
            counters.instructions,
            counters.branches,
            counters.allocations,
            counters.allocated_words
        ));
    }
    // The system keeps only the low byte of a status.
    Ok(ending.status() as u8)
}

pub fn warn_of_missing_externals(program: &Program) {
    for name in missing_externals(program) {
        note(format_args!(
            "warning: the external `{name}` is not supported; the run stops if it is called"
        ));
    }
}

/// The externals that the runtime lacks and that `main` can reach.
fn missing_externals(program: &Program) -> BTreeSet<Name> {
    let mentioned = unknown_externals(program);
    if mentioned.is_empty() {
        return mentioned;
    }
    // At `-O0` the program still has its unused functions.
    let mut live = program.clone();
    dead_code::run(&mut live);
    unknown_externals(&live)
}

/// The externals that the runtime lacks, in any function of `program`.
fn unknown_externals(program: &Program) -> BTreeSet<Name> {
    let mut unknown = BTreeSet::new();
    for function in &program.functions {
        function.for_each_operand(&mut |operand| {
            if let Operand::Const(Const::External(name)) = operand
                && !interp::has_external(name)
            {
                unknown.insert(name.clone());
            }
        });
    }
    unknown
}
