//! Replacing sequences of steps by faster ones.

use super::step::{Conclusion, Spans, Step};
use crate::ir::Comparison;
use crate::plan::logical::{Effect, Query, Reg};
use crate::store::Forest;
use crate::value::Type;

pub(super) struct Peephole<'a> {
    pub query: &'a Query,
    /// The registers of the columns above a slot.
    pub prefix: &'a dyn Fn(usize) -> Vec<Reg>,
    /// Whether a slot is of an atom that reads the same facts in run after run.
    pub is_stable: &'a dyn Fn(usize) -> bool,
    /// How many memories the plan uses.
    pub memories: usize,
}

impl Peephole<'_> {
    pub fn improve(&mut self, mut steps: Vec<Step>) -> Vec<Step> {
        for at in 0..steps.len() {
            if let Some(spans) = self.stabbed_spans(&steps[at..]) {
                steps[at] = Step::ScanSpans(spans);
                self.memories += 1;
            }
        }
        let mut improved = Vec::with_capacity(steps.len());
        for mut step in steps {
            if let Step::Aggregate { steps, .. } | Step::Exists(steps) | Step::EmitTail(_, steps) =
                &mut step
            {
                *steps = self.improve(std::mem::take(steps));
            }
            match (improved.last_mut(), step.lone_scan()) {
                // Columns that no other atom constrains are bound together, as in Free Join.
                (Some(Step::ScanColumns(regs, first)), Some((reg, slot)))
                    if *first + regs.len() == slot =>
                {
                    regs.push(reg);
                }
                (Some(last), Some((reg, slot)))
                    if let Some((outer, first)) = last.lone_scan()
                        && first + 1 == slot =>
                {
                    *last = Step::ScanColumns(vec![outer, reg], first);
                }
                _ => improved.push(step),
            }
        }
        improved
    }

    /// Bundles the last steps into a [`Conclusion`], from the first that makes a value.
    pub fn mark_conclusion(&self, steps: &mut Vec<Step>) {
        let steps = match &mut steps[..] {
            [.., Step::FixTail, Step::EmitTail(_, inner)] => inner,
            _ => steps,
        };
        let (gathered, before) = match &steps[..] {
            [before @ .., Step::EmitRow(_)] => (None, before),
            [before @ .., Step::GatherOne(reg)] => (Some(*reg), before),
            _ => return,
        };
        let is_plain = |step: &Step| matches!(step, Step::Let { .. } | Step::Compare(..));
        let plain = (before.iter().rposition(|step| !is_plain(step))).map_or(0, |at| at + 1);
        if let Some(first) = (plain..before.len()).find(|&at| before[at].effect() == Effect::Makes)
        {
            steps.pop();
            let conclusion = Conclusion {
                steps: steps.split_off(first),
                head: self.query.head.clone(),
                gathered,
            };
            steps.push(Step::Conclude(conclusion));
        }
    }

    /// Recognises a scan of one end of some spans, whose other end is then bounded from the other side.
    fn stabbed_spans(&self, steps: &[Step]) -> Option<Spans> {
        let [Step::Scan { reg, slots, bounds }, rest @ ..] = steps else {
            return None;
        };
        let (&[slot], false) = (&slots[..], bounds.limits.is_empty()) else {
            return None;
        };
        let between = |step: &&Step| matches!(step, Step::Enter(..));
        let Step::Scan {
            reg: end,
            slots: next,
            bounds: far,
        } = rest.iter().find(|step| !between(step))?
        else {
            return None;
        };
        let is_upper = |comparison| matches!(comparison, Comparison::Lt | Comparison::Le);
        let is_opposite = |&&(theirs, point): &&(Comparison, Reg)| {
            point != *reg
                && (bounds.limits.iter()).any(|(ours, _)| is_upper(*ours) != is_upper(theirs))
        };
        let &(comparison, point) = far.limits.iter().find(is_opposite)?;
        next.contains(&(slot + 1)).then(|| Spans {
            is_end_float: self.query.registers[end.0].encoding.ty == Type::Float,
            forest: (self.is_stable)(slot).then(Forest::default),
            reg: *reg,
            slot,
            bounds: bounds.clone(),
            point,
            is_end_below: is_upper(comparison),
            prefix: (self.prefix)(slot),
            memory: self.memories,
        })
    }
}
