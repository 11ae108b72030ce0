//! What programs mean: to the folder, to the interpreter, and before and after passes.

mod bril;
mod folding;
mod indirect_calls;
mod random;
mod runtime;
mod traps;

use trielog_compiler::interp::{self, Outcome, RunOptions};
use trielog_compiler::ir::Program;
use trielog_models::compiler as model;

fn run(text: &str) -> (String, Outcome) {
    let (program, mut output) = (Program::from_text("test.ir", text).unwrap(), Vec::new());
    let outcome = interp::run(&program, &RunOptions::default(), &mut output);
    (String::from_utf8(output).unwrap(), outcome)
}
