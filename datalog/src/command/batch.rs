//! One run of a program, from its fact files to its outputs.

use std::mem::ManuallyDrop;
use std::time::Instant;
use std::{fs, io};

use crate::{
    Database, Error, ErrorKind, Inputs, Options, Outputs, Program, Relation, Report, Snapshot,
};

use super::args::Args;
use super::console::Console;
use super::failure::Failure;
use super::report::{Stage, Stages};
use super::signals::Signals;
use super::watchdog::Watchdog;
use super::{print, report, snapshot};

/// Unless it is saved or was opened, the run is final, and frees what it no longer needs.
pub fn run(
    db: Database,
    args: &Args,
    console: &Console,
    signals: &Signals,
    started: Instant,
) -> Result<(), Failure> {
    // The process ends after this run, which frees the facts far faster than dropping them.
    let mut db = ManuallyDrop::new(db);
    let program = &db.program();
    let outputs = signals.writing(|| Outputs::new(program, args.output_dir()))?;
    console.warn(outputs.warnings());
    db.set_limits(args.limits(started).cancel(&signals.cancel));
    let needed = needed_inputs(program, &outputs, args);
    let mut stages = Stages::since(started);
    stages.end(Stage::Checking);
    let watchdog = Watchdog::start(args.memory_backstop(), "loading or evaluating");
    load(&mut db, &needed, args, console)?;
    stages.end(Stage::Reading);
    outputs.check(&db)?;
    let report = evaluate(
        |options| match args.open.is_some() || args.save.is_some() {
            true => db.evaluate_with(options),
            false => db.evaluate_finally(&outputs, options),
        },
        &mut stages,
        args,
        console,
    );
    drop(watchdog);
    console.warn(&db.take_warnings());
    let report = report?;
    if let Some(path) = &args.save {
        let snapshot = Snapshot::from_iter([(Snapshot::MAIN, Database::clone(&db))]);
        snapshot::save(&snapshot, path, false, console, signals)?;
    }

    // Files come first, so that a reader who closes standard output does not lose them.
    console.stage(format_args!("writing the outputs"));
    let saved = match signals.writing(|| outputs.save(&db)) {
        // A row that would not read back fails the run, but only once all is written.
        Err(error) if error.kind() != ErrorKind::Fact => return Err(error.into()),
        saved => saved.map(|warnings| console.warn(&warnings)),
    };
    console.end_status();
    let printed = print::sizes(&db, None, &program.printed_sizes())
        .and_then(|()| print::outputs(&db, None, &outputs, console));
    stages.end(Stage::Writing);
    show_profile(&report, &stages, args, console)?;
    saved?;
    printed
}

/// The relations to load, in order.
pub fn needed_inputs(program: &Program, outputs: &Outputs, args: &Args) -> Vec<Relation> {
    if args.open.is_some() {
        return Vec::new();
    } else if args.save.is_some() {
        return program.inputs();
    }
    let mut needed = program.needed_inputs();
    for relation in outputs.replaced_inputs(program, &inputs(args)) {
        if !needed.contains(&relation) {
            needed.push(relation);
        }
    }
    needed
}

pub fn inputs(args: &Args) -> Inputs {
    Inputs::new(args.fact_dir()).allow_missing(args.no_warn)
}

/// Follows the `.input` directives of each of `relations`.
pub fn load(
    db: &mut Database,
    relations: &[Relation],
    args: &Args,
    console: &Console,
) -> Result<(), Failure> {
    let (inputs, mut stdin) = (
        inputs(args),
        if args.shell {
            Stdin::of_shell()
        } else {
            Stdin::default()
        },
    );
    for relation in relations {
        console.stage(format_args!("reading {}", relation.name()));
        console.warn(&inputs.load(db, relation, Some(&mut stdin))?);
        stdin.end_turn_of(relation);
    }
    Ok(())
}

/// Standard input, which fails for a second reader, who would find it empty.
#[derive(Default)]
pub struct Stdin {
    was_read: bool,
    owner: Option<String>,
}

impl Stdin {
    /// Notes that `relation` has been loaded, and so owns the stream if it was the first to read it.
    pub fn end_turn_of(&mut self, relation: &Relation) {
        if self.was_read {
            (self.owner).get_or_insert_with(|| format!("`{}`", relation.name()));
        }
    }

    pub fn of_shell() -> Self {
        Self {
            was_read: false,
            owner: Some("the shell".to_owned()),
        }
    }
}

impl io::Read for Stdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(owner) = &self.owner {
            return Err(io::Error::other(format!(
                "standard input can have one reader, and that is {owner}"
            )));
        }
        self.was_read = true;
        io::stdin().read(buffer)
    }
}

/// Evaluates by `run`, with the progress and the plans that were asked for. If that fails, it also
/// shows the profile, which is otherwise left for the end of the run.
pub fn evaluate(
    run: impl FnOnce(Options<'_>) -> Result<Report, Error>,
    stages: &mut Stages,
    args: &Args,
    console: &Console,
) -> Result<Report, Failure> {
    let mut unfinished = None;
    let mut options = Options::new()
        .profile(args.plan || args.profile().is_some())
        .on_failure(|report| unfinished = Some(report));
    console.stage(format_args!("evaluating"));
    if console.shows_status() {
        options = options.on_progress(console.progress());
    }
    let outcome = run(options);
    stages.end(Stage::Evaluating);
    // A run that had to be stopped is the one whose plans matter most.
    if let Some(report) = (outcome.as_ref().ok().or(unfinished.as_ref())).filter(|_| args.plan) {
        console.say(report::plans(report));
    }
    if let Some(Err(failure)) = unfinished.map(|it| show_profile(&it, stages, args, console)) {
        console.say(failure);
    }
    Ok(outcome?)
}

pub fn show_profile(
    report: &Report,
    stages: &Stages,
    args: &Args,
    console: &Console,
) -> Result<(), Failure> {
    match args.profile() {
        Some(Some(file)) => fs::write(file, report::profile(report, stages) + "\n")
            .map_err(|cause| Failure::Write(file.to_owned(), cause))?,
        Some(None) => console.say(report::profile(report, stages)),
        None => {}
    }
    Ok(())
}
