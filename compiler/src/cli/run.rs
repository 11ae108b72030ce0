//! `trielogc run`.

use super::args::Run;
use super::compile::compile;
use super::source::Source;
use crate::Error;
use crate::pipeline::Registry;

pub fn run(args: &Run, registry: &Registry) -> Result<u8, Error> {
    let source = Source::read(&args.compile.files, args.compile.from)?;
    compile(source.program, &args.compile, registry)?;
    Err(Error::new(None, "programs cannot be run yet"))
}
