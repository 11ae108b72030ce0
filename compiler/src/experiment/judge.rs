//! Compares what two pipelines make of a program: first the normalised IR, and then the behaviour.

use super::Lab;
use super::table::{Cell, Tone};
use super::trial::{Cause, Failure, Goal, Product, Record, Trial};
use crate::Error;

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Same,
    /// The source runs out of fuel, so there is nothing to compare with.
    Undecided,
    Pass,
    Timeout,
    CompileError,
    Fail,
}

impl Verdict {
    pub fn is_broken(self) -> bool {
        self > Self::Pass
    }
}

/// How a variant of a pipeline does on one program, beside its baseline.
pub struct Judgement {
    pub verdict: Verdict,
    /// How the baseline does by itself. A program that it rejects is one that must be rejected.
    pub baseline: Verdict,
    pub is_rejected_by_baseline: bool,
    /// Starts with the name of the program.
    pub detail: String,
    pub failure: Option<Failure>,
    /// With the baseline and with the variant, if both are right.
    pub instructions: Option<(u64, u64)>,
    pub allocations: Option<(u64, u64)>,
    pub sizes: Option<(u64, u64)>,
}

impl Judgement {
    pub fn new(name: &str, source: &Record, baseline: &Record, variant: &Record) -> Self {
        let rejection = baseline
            .as_ref()
            .err()
            .filter(|failure| failure.cause == Cause::Rejected);
        let (verdict, mut detail) = match (rejection, baseline, variant) {
            (Some(wanted), _, Ok(_)) => (
                Verdict::Fail,
                format!("it should be rejected: {}", wanted.message),
            ),
            (Some(wanted), _, Err(given)) if given.cause == Cause::Rejected => (
                if given.message == wanted.message {
                    Verdict::Same
                } else {
                    Verdict::Pass
                },
                given.message.clone(),
            ),
            (_, Ok(old), Ok(new)) if old.fingerprint == new.fingerprint => {
                (Verdict::Same, "the same IR".into())
            }
            _ => by_itself(source, variant),
        };
        let baseline_verdict = if rejection.is_some() {
            Verdict::Pass
        } else {
            by_itself(source, baseline).0
        };
        let both = baseline
            .as_ref()
            .ok()
            .zip(variant.as_ref().ok())
            .filter(|_| !verdict.is_broken() && !baseline_verdict.is_broken());
        let has_run =
            |product: &Product| product.run.behaviour.is_some() && product.run.instructions > 0;
        let ran = both.filter(|(old, new)| has_run(old) && has_run(new));
        let instructions = ran.map(|(old, new)| (old.run.instructions, new.run.instructions));
        let allocations = ran.map(|(old, new)| (old.run.allocations, new.run.allocations));
        let sizes = both.map(|(old, new)| (old.size, new.size));
        for (what, counts) in [
            ("instructions", instructions),
            ("allocations", allocations),
            ("size", sizes),
        ] {
            if let Some((old, new)) = counts.filter(|(old, new)| old != new) {
                detail += &format!("; {what} {old} to {new}");
            }
        }
        Self {
            verdict,
            baseline: baseline_verdict,
            is_rejected_by_baseline: rejection.is_some(),
            detail: format!("{name}: {detail}"),
            failure: variant.as_ref().err().cloned(),
            instructions,
            allocations,
            sizes,
        }
    }

    /// Whether the variant breaks what the baseline gets right.
    pub fn breaks(&self) -> bool {
        self.verdict.is_broken() && !self.baseline.is_broken()
    }

    /// Whether it executes more instructions, or as many and allocates more.
    pub fn is_slower(&self) -> bool {
        self.work().is_some_and(|(old, new)| new > old)
    }

    pub fn is_faster(&self) -> bool {
        self.work().is_some_and(|(old, new)| new < old)
    }

    fn work(&self) -> Option<([u64; 2], [u64; 2])> {
        let (instructions, allocations) = self.instructions.zip(self.allocations)?;
        Some((
            [instructions.0, allocations.0],
            [instructions.1, allocations.1],
        ))
    }

    pub fn cell(&self) -> Cell {
        let (text, tone) = match self.verdict {
            Verdict::Same => ("same", Tone::Quiet),
            Verdict::Pass if self.is_slower() => ("pass", Tone::Slower),
            Verdict::Pass => ("pass", Tone::Good),
            Verdict::Undecided | Verdict::Timeout => ("timeout", Tone::Unknown),
            Verdict::CompileError => ("compile-error", Tone::Error),
            Verdict::Fail => ("fail", Tone::Bad),
        };
        Cell {
            text: text.into(),
            tone,
            detail: self.detail.clone(),
        }
    }
}

fn by_itself(source: &Record, record: &Record) -> (Verdict, String) {
    let given = match record {
        Ok(product) => &product.run.behaviour,
        Err(Failure {
            cause: Cause::Timeout,
            message,
            ..
        }) => return (Verdict::Timeout, message.clone()),
        Err(failure) => return (Verdict::CompileError, failure.message.clone()),
    };
    match (
        source
            .as_ref()
            .ok()
            .and_then(|source| source.run.behaviour.as_ref()),
        given,
    ) {
        (None, _) => (
            Verdict::Undecided,
            "the source does not end within its fuel".into(),
        ),
        (Some(_), None) => (Verdict::Timeout, "it runs out of fuel".into()),
        (Some((wanted, _)), Some((given, _))) if wanted != given => (
            Verdict::Fail,
            format!("it {given}, and the source {wanted}"),
        ),
        (Some(wanted), Some(given)) if wanted != given => {
            (Verdict::Fail, "its output is wrong".into())
        }
        _ => (Verdict::Pass, "it behaves as the source does".into()),
    }
}

/// The judgement that stands for all programs. It ignores the faults that the baseline has too.
pub fn worst<'a>(judgements: impl IntoIterator<Item = &'a Judgement>) -> Option<&'a Judgement> {
    let fair = judgements
        .into_iter()
        .filter(|it| it.breaks() || !it.verdict.is_broken());
    fair.min_by_key(|it| std::cmp::Reverse((it.verdict, it.is_slower())))
}

/// The geometric mean of the ratios of the variant's counts to the baseline's.
pub fn mean_ratio(counts: impl IntoIterator<Item = Option<(u64, u64)>>) -> Cell {
    let logs: Vec<f64> = counts
        .into_iter()
        .flatten()
        .map(|(old, new)| (new.max(1) as f64 / old.max(1) as f64).ln())
        .collect();
    if logs.is_empty() {
        return Cell::default();
    }
    Cell::plain(format_args!(
        "{:.4}",
        (logs.iter().sum::<f64>() / logs.len() as f64).exp()
    ))
}

pub struct Comparison {
    /// For each pair of trials, the judgement of each program.
    pub rows: Vec<Vec<Judgement>>,
    /// What is amiss with a program, or with the pipeline as it is.
    pub notes: Vec<String>,
}

impl Lab<'_> {
    /// Each pair is a baseline and a variant.
    pub(super) fn compare(&self, pairs: &[(Trial, Trial)]) -> Result<Comparison, Error> {
        let (source, whole) = (
            Trial::new([], Goal::Run),
            Trial::new(&self.stages, Goal::Emit),
        );
        let trials = pairs
            .iter()
            .flat_map(|(baseline, variant)| [baseline, variant]);
        let records = self.perform([&source, &whole].into_iter().chain(trials).cloned())?;
        let sources = &records[&source];
        let row = |baseline: &Trial, variant: &Trial| -> Vec<Judgement> {
            let (baselines, variants) = (&records[baseline], &records[variant]);
            let judge = |(at, name): (usize, String)| {
                Judgement::new(&name, &sources[at], &baselines[at], &variants[at])
            };
            self.program_names()
                .into_iter()
                .enumerate()
                .map(judge)
                .collect()
        };
        let mut notes = Vec::new();
        for ((subject, record), whole) in
            self.subjects.iter().zip(sources).zip(row(&source, &whole))
        {
            let run = record.as_ref().ok().map(|product| &product.run);
            if let Some(trap) = run
                .filter(|run| run.instructions == 0)
                .and_then(|run| run.trap.as_ref())
            {
                notes.push(format!("{} stops at once: {trap}", subject.name));
            }
            match whole.failure {
                Some(failure) if failure.cause == Cause::Rejected => notes.push(format!(
                    "{} is taken as one that must be rejected: {}",
                    subject.name, failure.message
                )),
                _ if whole.verdict.is_broken() => {
                    notes.push(format!("the pipeline as it is breaks {}", whole.detail))
                }
                _ if run.is_some_and(|run| run.behaviour.is_none()) => {
                    notes.push(format!("{} does not end within its fuel", subject.name))
                }
                _ => {}
            }
        }
        Ok(Comparison {
            rows: pairs
                .iter()
                .map(|(baseline, variant)| row(baseline, variant))
                .collect(),
            notes,
        })
    }

    /// Compares variants with the whole pipeline.
    pub(super) fn vary(
        &self,
        variants: impl IntoIterator<Item = Trial>,
    ) -> Result<Comparison, Error> {
        let whole = Trial::new(&self.stages, Goal::Emit);
        self.compare(
            &variants
                .into_iter()
                .map(|variant| (whole.clone(), variant))
                .collect::<Vec<_>>(),
        )
    }
}
