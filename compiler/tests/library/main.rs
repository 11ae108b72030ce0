//! The IR's forms and the normaliser, through the library.

mod disguise;
mod forms;
mod limits;
mod normalize;
mod properties;
mod rules;

use trielog_compiler::Options;
use trielog_compiler::ir::Program;
use trielog_compiler::pipeline::{Compilation, Registry};
use trielog_models::compiler as model;

fn read(text: &str) -> Program {
    Program::from_text("a.ir", text).unwrap()
}

fn compile(program: &Program, passes: &[&str], options: &Options) -> Program {
    let registry = Registry::standard();
    let mut compilation = Compilation::new(program.clone(), &registry, options);
    for pass in registry.expand(passes).unwrap() {
        compilation.run_verified(pass).unwrap();
    }
    compilation.finish()
}

fn normalized(program: &Program) -> Program {
    compile(program, &["normalize"], &Options::default())
}
