//! `trielogc` with a pass of one's own, on which every command and experiment works.
//!
//! ```sh
//! cargo run --example own_pass -- experiment hoist --passes mine FILE...
//! ```

use std::process::ExitCode;

use trielog_compiler::ir::{IntOp, Let, Operand, Prim, Stmt};
use trielog_compiler::pipeline::{Pass, Registry};

/// Runs the command line.
pub fn main() -> ExitCode {
    let mut registry = Registry::standard();
    let pass = Pass::on_functions("double", "Turns `x * 2` into `x + x`", |function, _, _| {
        for stmt in function.conts.iter_mut().flat_map(|cont| &mut cont.body) {
            if let Stmt::Let(binding) = stmt {
                double(binding);
            }
        }
        Ok(())
    });
    registry.add_pass(pass.invalidates_only(&[]));
    registry.add_pipeline("mine", &["dead-code", "simplify", "double"]);
    trielog_compiler::cli::main(&registry)
}

fn double(binding: &mut Let) {
    let is_two = |arg: &Operand| arg.constant().and_then(|it| it.as_integer()) == Some(2);
    if let Prim::Int(IntOp::Mul, width) = binding.prim
        && let Some(two) = binding.args.iter().position(is_two)
    {
        binding.prim = Prim::Int(IntOp::Add, width);
        binding.args[two] = binding.args[1 - two].clone();
    }
}
