//! Native executables for x86-64 Linux, by way of Cranelift and `cc`.
//!
//! A program is put in control-flow form (`prepare/`), and each function is lowered to Cranelift's IR (`lower/`)
//! and compiled (`code.rs`). The code and the static data (`data.rs`) make one object file (`elf.rs`), which is
//! linked with the runtime that this crate carries (`link.rs`). What depends on the processor is in `x86_64.rs`.

mod code;
mod data;
mod elf;
mod image;
mod integers;
mod link;
mod lower;
mod prepare;
mod survey;
mod symbols;
mod x86_64;

use std::path::Path;

use self::x86_64 as machine;
use crate::Error;
use crate::ir::Program;

/// The settings of a build.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BuildOptions {
    /// Whether the executable collects at every allocation. That is slow, and shows at once if a root is missed.
    /// Cranelift then checks its input too.
    pub collects_always: bool,
}

/// Writes an executable that does what [`interp::run`](crate::interp::run) does with a verified program.
///
/// It runs no pass but `flatten`, so optimise the program first, for [`Target::Native`](crate::Target::Native).
/// It needs `cc` on the `PATH`. `output` is replaced whole or not at all.
pub fn build(mut program: Program, options: &BuildOptions, output: &Path) -> Result<(), Error> {
    if trielog_runtime::OBJECT.is_empty() {
        return Err(Error::new(
            None,
            "executables are built only on x86-64 Linux with the GNU C library",
        ));
    }
    program.main()?;
    prepare::run(&mut program);
    let survey = survey::Survey::new(&program);
    let mut data = data::Data::new(&survey);
    let code = code::compile(&survey, &mut data, options.collects_always)?;
    image::finish(&survey, options, &code, &mut data)?;
    link::link(&elf::write(&code, &data)?, output)
}
