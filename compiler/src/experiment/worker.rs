//! The process that compiles and runs one program, once for each trial.
//!
//! Trials share most of their work, so no pass runs twice on one text, and no result is run twice.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};
use std::time::Duration;

use ahash::AHashMap;

use super::Lab;
use super::trial::{
    Cause, Cost, Failure, Goal, Job, Message, Observed, Product, Record, Run, Subject, Trial,
    WORKER_VARIABLE, Without,
};
use super::watch::{Watch, key, send};
use crate::interp::{self, Ending, RunOptions};
use crate::ir::{Accesses, Program};
use crate::pipeline::{Compilation, Pass};
use crate::{Error, bril, passes};

/// The total size of the programs that are remembered.
const MAX_HELD: usize = 1_000_000;

/// A compilation is timed this often, and the least time counts.
const TIMINGS: usize = 3;

/// Does the job on stdin. `lab` gives the settings, and has no programs.
pub fn serve(lab: &Lab) -> Result<(), Error> {
    let job: Job = serde_json::from_reader(io::stdin().lock()).map_err(|cause| {
        Error::new(
            None,
            format!("{WORKER_VARIABLE} is set, but stdin has no job: {cause}"),
        )
    })?;
    let json = job
        .subject
        .program
        .as_ref()
        .map_err(|cause| Error::new(None, cause))?;
    let mut worker = Worker {
        lab,
        subject: &job.subject,
        source: Program::from_json(&job.subject.name, json)?,
        watch: Watch::new(job.fatal),
        states: AHashMap::new(),
        held: 0,
        steps: AHashMap::new(),
        products: AHashMap::new(),
        runs: AHashMap::new(),
    };
    for trial in &job.trials {
        let passes = lab.registry.expand(&trial.passes)?;
        send(&Message::Done(worker.perform(trial, &passes).into()));
    }
    Ok(())
}

/// The key of a program, together with what the pass manager holds to be true of it.
type State = u64;

const SOURCE: State = 0;

struct Worker<'a> {
    lab: &'a Lab<'a>,
    subject: &'a Subject,
    source: Program,
    watch: Watch,
    states: AHashMap<State, Compilation<'a>>,
    held: usize,
    steps: AHashMap<(State, &'static str), Result<State, Failure>>,
    products: AHashMap<(State, bool), Record>,
    /// By fingerprint.
    runs: AHashMap<u64, Run>,
}

impl Worker<'_> {
    fn perform(&mut self, trial: &Trial, passes: &[&Pass]) -> Record {
        if self.states.is_empty() || self.held > MAX_HELD {
            let start = Compilation::new(self.source.clone(), self.lab.registry, &self.lab.options);
            (self.states, self.steps, self.held) = ([(SOURCE, start)].into(), AHashMap::new(), 0);
        }
        let emits = match &trial.goal {
            Goal::Observe => return self.observe(passes),
            Goal::Time(without) => return self.time(passes, without, TIMINGS),
            Goal::Count(without) => return self.time(passes, without, 1),
            goal => *goal == Goal::Emit,
        };
        let state = self.compile(passes)?;
        if !self.products.contains_key(&(state, emits)) {
            let product = self.product(self.states[&state].program().clone(), state, emits);
            self.products.insert((state, emits), product);
        }
        self.products[&(state, emits)]
            .clone()
            .map_err(|failure| Failure {
                after: passes.len(),
                ..failure
            })
    }

    fn compile(&mut self, passes: &[&Pass]) -> Result<State, Failure> {
        passes
            .iter()
            .enumerate()
            .try_fold(SOURCE, |state, (after, pass)| {
                if !self.steps.contains_key(&(state, pass.name)) {
                    let mut compilation = self.states[&state].clone();
                    let next = self.apply(&mut compilation, pass, state).map(|()| {
                        let next = key((compilation.program().to_text(), compilation.beliefs()));
                        self.states.entry(next).or_insert_with(|| {
                            self.held += compilation.program().size();
                            compilation
                        });
                        next
                    });
                    self.steps.insert((state, pass.name), next);
                }
                self.steps[&(state, pass.name)]
                    .clone()
                    .map_err(|failure| Failure { after, ..failure })
            })
    }

    fn apply(&self, compilation: &mut Compilation, pass: &Pass, input: u64) -> Result<(), Failure> {
        let name = format!("`{}`", pass.name);
        self.watch.step(&name, input, self.lab.timeout, || {
            compilation
                .check_requirements(pass)
                .map_err(|error| Failure::new(Cause::Unmet, error))?;
            compilation
                .run(pass)
                .map_err(|error| Failure::new(Cause::Rejected, error))?;
            let ill_formed =
                |error: Error| error.after(&format!("{name} left the program ill-formed"));
            compilation
                .program()
                .verify()
                .map_err(|error| Failure::new(Cause::Crashed, ill_formed(error)))
        })
    }

    fn observe(&mut self, passes: &[&Pass]) -> Record {
        let (before, last) = passes.split_at(passes.len().saturating_sub(1));
        let state = self.compile(before)?;
        let (mut compilation, mut observed) = (self.states[&state].clone(), Observed::default());
        for pass in last {
            self.watch
                .step("an analysis", state, self.lab.timeout, || {
                    compilation.compute_preserved(pass);
                    Ok(())
                })?;
            let outcome;
            (outcome, observed.attributes) =
                Accesses::during(|| self.apply(&mut compilation, pass, state));
            outcome?;
            observed.analyses = compilation.last.analyses.names.clone();
        }
        let input = key((state, last.first().map(|pass| pass.name)));
        self.watch.step("a check", input, self.lab.timeout, || {
            observed.stale = compilation
                .take_stale()
                .into_keys()
                .map(String::from)
                .collect();
            for invariant in &self.lab.registry.invariants {
                if let Err(error) = (invariant.check)(compilation.program()) {
                    observed
                        .absent
                        .insert(invariant.name.into(), error.to_string());
                }
            }
            Ok(Product {
                observed,
                ..Product::default()
            })
        })
    }

    fn time(&mut self, passes: &[&Pass], without: &Without, timings: usize) -> Record {
        let mut options = self.lab.options.clone();
        match without {
            Without::Nothing => {}
            Without::Table(name) => options.disabled_tables.push(name.clone()),
            Without::NothingAndWith(name) => options.disabled_tables.retain(|it| it != name),
            Without::Rule(text) => options.rules.disabled.push(text.clone()),
            Without::Existentials => options.join_depth = 0,
            Without::Joins => options.joins = false,
            Without::Lifting => options.lift_budget = 0,
        }
        let once = || {
            let mut compilation =
                Compilation::new(self.source.clone(), self.lab.registry, &options);
            let mut cost = Cost::default();
            for (position, pass) in passes.iter().enumerate() {
                self.apply(&mut compilation, pass, key((without, position)))?;
                cost.time += compilation.last.time;
                cost.join_time += compilation.last.join_time;
                cost.rewrites += compilation.last.rewrites;
                for (rule, count) in &compilation.last.firings {
                    *cost.firings.entry(rule.clone()).or_default() += count;
                }
            }
            Ok((cost, compilation.finish()))
        };
        let (mut cost, program) = once()?;
        for _ in 1..timings {
            cost = std::cmp::min_by_key(cost, once()?.0, |cost| cost.time);
        }
        Ok(Product {
            cost,
            ..self.product(program, key(without), true)?
        })
    }

    fn product(&mut self, mut program: Program, input: u64, emits: bool) -> Record {
        let (lab, subject) = (self.lab, self.subject);
        if emits && subject.is_bril {
            program = self
                .watch
                .step("the writer of Bril", input, lab.timeout, || {
                    let written = bril::to_text(&program)
                        .and_then(|text| bril::from_text("the output", &text));
                    written.map_err(|error| Failure::new(Cause::Crashed, error))
                })?;
        }
        let fingerprint =
            self.watch
                .step("`normalize`", key((input, emits)), lab.timeout, || {
                    Ok(key(passes::normalize::text(program.clone(), &lab.options)))
                })?;
        if !self.runs.contains_key(&fingerprint) {
            // Fuel limits a run, and does so alike on any machine.
            let run = self
                .watch
                .step("the interpreter", fingerprint, Duration::MAX, || {
                    Ok(run(&program, &subject.args, lab.fuel))
                })?;
            self.runs.insert(fingerprint, run);
        }
        Ok(Product {
            fingerprint,
            size: program.size() as u64,
            run: self.runs[&fingerprint].clone(),
            ..Product::default()
        })
    }
}

fn run(program: &Program, args: &[OsString], fuel: u64) -> Run {
    let options = RunOptions {
        args: args.to_vec(),
        fuel: Some(fuel),
        ..RunOptions::default()
    };
    let mut output = Hashing::default();
    let outcome = interp::run(program, &options, &mut output);
    let (ending, trap) = match outcome.ending {
        Ending::Exit(0) => (Some(Run::SUCCESS.to_owned()), None),
        Ending::Exit(status) => (Some(format!("exits with {status}")), None),
        Ending::Uncaught(exception) => (Some(format!("raises {exception}")), None),
        Ending::Trap(error) => (
            Some(format!("traps with \"{}\"", error.message())),
            Some(error.to_string()),
        ),
        Ending::OutOfFuel => (None, None),
    };
    Run {
        behaviour: ending.map(|ending| (ending, output.0.finish())),
        trap,
        instructions: outcome.counters.instructions,
        allocations: outcome.counters.allocations,
    }
}

#[derive(Default)]
struct Hashing(DefaultHasher);

impl Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // How a hasher's input is cut up may change its result.
        bytes.iter().for_each(|&byte| self.0.write_u8(byte));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
