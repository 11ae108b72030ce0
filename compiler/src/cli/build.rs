//! `trielogc build`.

use super::args::Build;
use super::compile::compile;
use super::run::warn_of_missing_externals;
use super::source::Source;
use crate::native::{self, BuildOptions};
use crate::pipeline::Registry;
use crate::{Error, Target};

pub fn build(args: &Build, registry: &Registry) -> Result<(), Error> {
    if args.output.is_dir() {
        return Err(Error::new(
            None,
            format!("cannot write {}: it is a folder", args.output.display()),
        ));
    }
    let (files, output) = (&args.compile.files, args.output.canonicalize().ok());
    let is_given =
        |file: &std::path::PathBuf| output.is_some() && file.canonicalize().ok() == output;
    if files.iter().any(is_given) || super::source::form_by_name(&args.output).is_ok() {
        let cause = format!(
            "cannot write an executable to {}, which names a source",
            args.output.display()
        );
        return Err(Error::new(None, cause));
    }
    let source = Source::read(files, args.compile.from)?;
    let program = compile(
        source.program,
        &args.compile,
        Some(Target::Native),
        registry,
    )?;
    warn_of_missing_externals(&program);
    let options = BuildOptions {
        collects_always: args.collect_always,
    };
    native::build(program, &options, &args.output)
}
