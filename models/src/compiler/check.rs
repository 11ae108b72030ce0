//! Runs a case before and after its passes.

use std::panic::{self, AssertUnwindSafe};

use trielog_compiler::interp::{self, Ending, RunOptions};
use trielog_compiler::ir::Program;
use trielog_compiler::pipeline::{Compilation, Registry};
use trielog_compiler::{Error, bril};

use super::{Case, Language};

pub(super) const FUEL: u64 = 20_000;
/// No pipeline makes a program this many times slower.
pub(super) const SLOWDOWN: u64 = 30;
/// A program that passes make short, and that outlasts this without them, is taken to be endless.
const ENDLESS: u64 = 50_000_000;
/// Parts of the messages of the traps that passes need not keep.
const UNSPECIFIED: &[&str] = &[
    "wrong shape",
    "no case",
    "unreachable",
    "result needs more",
    "callee is not",
    "does not match",
];

/// How the runs of the original ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Finished,
    /// By a trap or an exception.
    Failed,
    OutOfFuel,
    Unspecified,
}

#[derive(Debug)]
pub struct Fault {
    /// What stays the same while a case shrinks.
    pub sort: &'static str,
    pub detail: String,
}

pub(super) fn fault(sort: &'static str) -> impl Fn(Error) -> Fault {
    move |error| Fault {
        sort,
        detail: error.to_string(),
    }
}

/// A judge of cases.
pub type Check = fn(&Case) -> Result<Vec<Verdict>, Fault>;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Behaviour {
    pub output: String,
    pub ending: Ending,
}

pub(super) fn behaviour(program: &Program, args: &[String], fuel: u64) -> Behaviour {
    let (mut options, mut output) = (RunOptions::default(), Vec::new());
    (options.args, options.fuel) = (args.iter().map(Into::into).collect(), Some(fuel));
    let ending = interp::run(program, &options, &mut output).ending;
    Behaviour {
        output: String::from_utf8_lossy(&output).into(),
        ending,
    }
}

impl Behaviour {
    /// Two traps must have one message and, unless a program was written and read again, one location.
    fn matches(&self, other: &Self, has_locations: bool) -> bool {
        match (&self.ending, &other.ending) {
            (Ending::Trap(a), Ending::Trap(b)) if !has_locations => {
                self.output == other.output && a.message() == b.message()
            }
            _ => self == other,
        }
    }
}

/// Verifies after each pass, and compares output and endings, also through each written form.
pub fn check(case: &Case) -> Result<Vec<Verdict>, Fault> {
    unwinding(|| compare(case))
}

/// Takes a panic for a fault.
pub(super) fn unwinding<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        let text = cause.downcast_ref::<&str>().map(ToString::to_string);
        let detail = text
            .or_else(|| cause.downcast_ref().cloned())
            .unwrap_or_default();
        Err(Fault {
            sort: "something panics",
            detail,
        })
    })
}

fn compare(case: &Case) -> Result<Vec<Verdict>, Fault> {
    let original = case.program().map_err(fault("the program is refused"))?;
    let compiled = compile(case, original.clone())?;
    let reread = match (case.language, case.writes_json) {
        (Language::Bril, false) => {
            bril::to_text(&compiled).and_then(|text| bril::from_text("out", &text))
        }
        (Language::Bril, true) => {
            bril::to_json(&compiled).and_then(|text| bril::from_json("out", &text))
        }
        (Language::Ir, false) => Program::from_text("out", &compiled.to_text()),
        (Language::Ir, true) => Program::from_json("out", &compiled.to_json()),
    };
    let versions = [
        ("the passes change the behaviour", Ok(compiled), true),
        ("writing the result changes the behaviour", reread, false),
    ];

    let expected: Vec<_> = case
        .inputs
        .iter()
        .map(|args| behaviour(&original, args, FUEL))
        .collect();
    for (sort, version, has_locations) in versions {
        let version = version.map_err(fault("the result cannot be written and read"))?;
        for (args, before) in case.inputs.iter().zip(&expected) {
            let fuel = match verdict(before) {
                Verdict::Unspecified => continue,
                Verdict::OutOfFuel => FUEL,
                _ => FUEL * SLOWDOWN,
            };
            let after = behaviour(&version, args, fuel);
            let agrees = match (&before.ending, &after.ending) {
                (Ending::OutOfFuel, Ending::OutOfFuel) => {
                    before.output.starts_with(&after.output)
                        || after.output.starts_with(&before.output)
                }
                (Ending::OutOfFuel, _) => {
                    let longer = behaviour(&original, args, ENDLESS);
                    longer.matches(&after, has_locations)
                        || verdict(&longer) == Verdict::Unspecified
                }
                _ => before.matches(&after, has_locations),
            };
            if !agrees {
                let detail = format!(
                    "{:.400}\n{:.400}",
                    format!("before: {:?} after {:?}", before.ending, before.output),
                    format!("after:  {:?} after {:?}", after.ending, after.output)
                );
                return Err(Fault { sort, detail });
            }
        }
    }
    Ok(expected.iter().map(verdict).collect())
}

pub(super) fn compile(case: &Case, program: Program) -> Result<Program, Fault> {
    let registry = Registry::standard();
    let mut compilation = Compilation::new(program, &registry, &case.options);
    for pass in registry.expand(&case.passes).unwrap() {
        // A random order may not give a pass what it requires. Then it does nothing.
        let unmet = format!("`{}` requires", pass.name());
        match compilation.run_verified(pass) {
            Err(error) if error.message().starts_with(&unmet) => {}
            outcome => outcome.map_err(fault("a pass fails"))?,
        }
    }
    Ok(compilation.finish())
}

pub(super) fn verdict(behaviour: &Behaviour) -> Verdict {
    match &behaviour.ending {
        Ending::Exit(_) => Verdict::Finished,
        Ending::OutOfFuel => Verdict::OutOfFuel,
        Ending::Trap(error) if is_unspecified(error) => Verdict::Unspecified,
        _ => Verdict::Failed,
    }
}

fn is_unspecified(trap: &Error) -> bool {
    UNSPECIFIED.iter().any(|part| trap.message().contains(part))
}
