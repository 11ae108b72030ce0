//! What the commands `trielog` and `trielog-cluster` share: flags, pragmas, functors and messages.

pub mod args;
pub mod batch;
pub mod console;
pub mod executable;
pub mod failure;
pub mod functors;
pub mod pragmas;
pub mod preprocess;
pub mod print;
pub mod program;
pub mod report;
pub mod signals;
pub mod snapshot;
pub mod souffle_flags;
pub mod status;
pub mod style;
pub mod watchdog;

use std::path::Path;

use self::args::Args;
use self::failure::Failure;
use crate::Program;

/// Fails if the profile would replace a file that the run needs or writes.
pub fn check_profile(program: &Program, args: &Args) -> Result<(), Failure> {
    let Some(path) = args.profile().flatten() else {
        return Ok(());
    };
    snapshot::check_spared(path, args)?;
    check_unused(path, program, args)
}

/// Fails if writing `path` would replace a file that the program needs or writes.
pub fn check_unused(path: &Path, program: &Program, args: &Args) -> Result<(), Failure> {
    let checked = program.check_unused_file(path, args.fact_dir(), args.output_dir());
    checked.map_err(|cause| Failure::Write(path.to_owned(), cause))
}
