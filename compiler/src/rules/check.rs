//! Tests a rule: on every input at narrow widths, and on edge and random values at the real ones.
//!
//! It is a test and no proof. Narrow widths find what is false of a few values that sampling would
//! miss, such as `eq(mul(x, 3), 1) = false`. Real widths find what depends on them, such as the
//! counts of shifts, and they alone have blocks and floats.

use trielog_typing::RuleError;
use trielog_typing::rules::Rule;

use super::evaluate::{Evaluator, Failure};
use super::samples::{self, Random};
use super::{Instance, Meaning, Peephole};
use crate::ir::{Const, Kind, Prim};

const NARROW_WIDTHS: [u32; 5] = [3, 4, 5, 8, 16];
/// The most cases at one narrow width, or of edge values. With more, that round is left out.
const MAX_CASES: usize = 1 << 16;
const RANDOM_CASES: usize = 10_000;

/// Fails with a counterexample, or if no case meets the rule's goals.
pub(super) fn check(
    Peephole {
        rule, instances, ..
    }: &Peephole,
) -> Result<(), RuleError> {
    let mut tester = Tester { rule, confirmed: 0 };
    let narrow = match instances.iter().find(|it| can_narrow(it)) {
        Some(instance) => (NARROW_WIDTHS.into_iter().filter(|&bits| rule.fits(bits)))
            .try_for_each(|bits| tester.exhaust(instance, bits)),
        None => Ok(()),
    };
    // A counterexample at a real width is the more telling.
    instances
        .iter()
        .try_for_each(|it| tester.sample(it))
        .and(narrow)?;
    if tester.confirmed == 0 {
        let cause = "this rule cannot be checked: no value that was tried meets its goals";
        return Err(rule.place.error(cause));
    }
    Ok(())
}

/// Whether it has only bools, and integers of one width.
fn can_narrow(instance: &Instance) -> bool {
    let is_logic = |meaning: &Meaning| {
        let (params, result) = meaning.signature();
        matches!(meaning, Meaning::Prim(Prim::Op(_)))
            && params.into_iter().chain(result).all(|it| it == Kind::BOOL)
    };
    instance.width.is_some()
        && (instance.meanings.iter()).all(|it| it.width() == instance.width || is_logic(it))
}

struct Tester<'a> {
    rule: &'a Rule,
    /// The cases so far in which the goals were met and the heads true.
    confirmed: u64,
}

impl Tester<'_> {
    fn exhaust(&mut self, instance: &Instance, bits: u32) -> Result<(), RuleError> {
        let mut evaluator = Evaluator::new(self.rule, instance, bits);
        let all = |&input: &usize| match instance.kinds[input] {
            Kind::BOOL => samples::edges(Kind::BOOL, &[]),
            _ => (0..1 << (bits - 1))
                .flat_map(|n| [n, !n])
                .map(Const::I64)
                .collect(),
        };
        let choices: Vec<_> = evaluator.inputs.iter().map(all).collect();
        self.combine(&mut evaluator, &choices, &format!(" at {bits} bits"))
    }

    fn sample(&mut self, instance: &Instance) -> Result<(), RuleError> {
        let mut evaluator = Evaluator::new(self.rule, instance, instance.bits());
        let kinds: Vec<Kind> = evaluator
            .inputs
            .iter()
            .map(|&it| instance.kinds[it])
            .collect();
        let edges = kinds
            .iter()
            .map(|&it| samples::edges(it, &self.rule.literals));
        let edges: Vec<_> = edges.collect();
        let setting = (instance.width).map_or(String::new(), |it| format!(" for i{}", it.bits()));
        self.combine(&mut evaluator, &edges, &setting)?;
        let (mut random, mut inputs) = (Random::default(), Vec::new());
        (0..RANDOM_CASES).try_for_each(|_| {
            inputs.clear();
            for (&kind, edges) in kinds.iter().zip(&edges) {
                inputs.push(random.value(kind, edges, &inputs));
            }
            self.judge(&mut evaluator, &inputs, &setting)
        })
    }

    /// Tries every combination of `choices`, unless there are too many.
    fn combine(
        &mut self,
        evaluator: &mut Evaluator<'_>,
        choices: &[Vec<Const>],
        setting: &str,
    ) -> Result<(), RuleError> {
        let count = (choices.iter()).try_fold(1, |count: usize, it| count.checked_mul(it.len()));
        let mut inputs = Vec::new();
        (0..count.filter(|&count| count <= MAX_CASES).unwrap_or(0)).try_for_each(|mut rest| {
            inputs.clear();
            for values in choices {
                inputs.push(values[rest % values.len()].clone());
                rest /= values.len();
            }
            self.judge(evaluator, &inputs, setting)
        })
    }

    fn judge(
        &mut self,
        evaluator: &mut Evaluator<'_>,
        inputs: &[Const],
        setting: &str,
    ) -> Result<(), RuleError> {
        match evaluator.judge(inputs) {
            Ok(()) => self.confirmed += 1,
            Err(Failure::Vacuous) => {}
            Err(Failure::False(fault)) => {
                let Rule {
                    text,
                    variables,
                    place,
                    ..
                } = self.rule;
                let given = evaluator.inputs.iter();
                let given = given.map(|&it| format!("{} {}", variables[it].0, evaluator.show(it)));
                let lead = match given.collect::<Vec<_>>().join(" and ") {
                    given if given.is_empty() => given,
                    given => format!("where {given}, "),
                };
                return Err(place.error(format!(
                    "this rule is false{setting}: {text}\n  {lead}{fault}"
                )));
            }
        }
        Ok(())
    }
}
