//! One run of a program, from its fact files to its outputs.

use std::mem::ManuallyDrop;
use std::path::Path;
use std::time::Instant;

use trielog::{Database, Options, Program, Relation};

use crate::args::Args;
use crate::console::Console;
use crate::failure::Failure;
use crate::files::OutputFiles;
use crate::{print, report};

pub fn run(file: &Path, args: &Args, console: &Console, started: Instant) -> Result<(), Failure> {
    let program = Program::from_file(file)?;
    console.warn(program.warnings());
    let outputs = program.outputs();
    let files = (args.output_dir())
        .map(|dir| OutputFiles::check(dir, &outputs))
        .transpose()?;

    // The process ends after this run, which frees the facts far faster than dropping them.
    let mut db = ManuallyDrop::new(Database::new(&program));
    db.set_limits(args.limits(started));
    load(&mut db, &program.inputs(), args, console)?;
    evaluate(&mut db, args, console)?;

    // Files come first, so that a reader who closes standard output does not lose them.
    if let Some(files) = &files {
        files.write(&db, console)?;
    }
    console.end_status();
    print::sizes(&db, &program.printed_sizes())?;
    if files.is_none() {
        print::frames(&db, &outputs, console)?;
    }
    Ok(())
}

/// Reads each of `inputs` from the folder of facts.
pub fn load(
    db: &mut Database,
    inputs: &[Relation],
    args: &Args,
    console: &Console,
) -> Result<(), Failure> {
    for relation in inputs {
        let path = args.fact_dir.join(format!("{}.facts", relation.name()));
        console.status(format_args!("reading {}", path.display()));
        console.warn(&db.load(relation, &path)?);
    }
    Ok(())
}

/// Evaluates, with the progress, the plans and the profile that were asked for.
pub fn evaluate(db: &mut Database, args: &Args, console: &Console) -> Result<(), Failure> {
    let mut options = Options::new().profile(args.plan || args.profile);
    if console.shows_status() {
        console.status(format_args!("evaluating"));
        options = options.on_progress(|progress| {
            let derived = indicatif::HumanCount(progress.derived());
            let relation = progress.relation();
            console.status(format_args!("deriving {relation}: {derived} facts in all"));
        });
    }
    let report = db.evaluate_with(options)?;
    if args.plan {
        console.say(report::plans(&report));
    }
    if args.profile {
        console.say(report::profile(&report));
    }
    Ok(())
}
