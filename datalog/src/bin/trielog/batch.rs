//! One run of a program, from its fact files to its outputs.

use std::mem::ManuallyDrop;

use trielog::{Database, Options, Program, Report};

use crate::args::Args;
use crate::console::Console;
use crate::failure::Failure;
use crate::files::OutputFiles;
use crate::{print, report};

pub fn run(args: &Args, console: &Console) -> Result<(), Failure> {
    let program = Program::from_file(&args.program)?;
    console.warn(program.warnings());
    let outputs = program.outputs();
    let files = (args.output_dir())
        .map(|dir| OutputFiles::check(dir, &outputs))
        .transpose()?;

    // The process ends after this run, which frees the facts far faster than dropping them.
    let mut db = ManuallyDrop::new(Database::new(&program));
    for relation in program.inputs() {
        let path = args.fact_dir.join(format!("{}.facts", relation.name()));
        console.status(format_args!("reading {}", path.display()));
        console.warn(&db.load(&relation, &path)?);
    }

    let report = evaluate(&mut db, args.plan || args.profile, console)?;
    if args.plan {
        console.say(report::plans(&report));
    }
    if args.profile {
        console.say(report::profile(&report));
    }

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

fn evaluate(db: &mut Database, is_profiled: bool, console: &Console) -> Result<Report, Failure> {
    let mut options = Options::new().profile(is_profiled);
    if console.shows_status() {
        console.status(format_args!("evaluating"));
        options = options.on_progress(|progress| {
            let derived = indicatif::HumanCount(progress.derived());
            let relation = progress.relation();
            console.status(format_args!("deriving {relation}: {derived} facts in all"));
        });
    }
    Ok(db.evaluate_with(options)?)
}
