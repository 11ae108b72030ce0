//! A plan in words, for `--plan`.

use super::step::{Bounds, Plan, Source, Step};
use crate::plan::logical::{Query, Reg};

impl Plan {
    /// Whether two plans of `query` do the same.
    pub fn is_like(&self, other: &Self, query: &Query) -> bool {
        let steps = |plan| Words { plan, query }.steps(&plan.steps);
        let mut sources = self.sources.iter().zip(&other.sources);
        sources.all(|(ours, theirs)| ours.index == theirs.index) && steps(self) == steps(other)
    }

    /// Two lines: each atom with its columns in the order of its index, and the loops of the join.
    pub fn describe(&self, query: &Query) -> String {
        let words = Words { plan: self, query };
        let sources: Vec<String> = self
            .sources
            .iter()
            .map(|source| words.source(source))
            .collect();
        format!("read {}\n{}", sources.join(", "), words.steps(&self.steps))
    }
}

struct Words<'a> {
    plan: &'a Plan,
    query: &'a Query,
}

impl Words<'_> {
    fn source_of(&self, slot: usize) -> Option<&Source> {
        self.plan.sources.iter().rfind(|source| source.slot <= slot)
    }

    /// The arguments of an atom, in the order of its index.
    fn columns(&self, source: &Source) -> Vec<Reg> {
        let arguments = self.query.term(source.term).operands();
        match &source.index {
            Some(index) => (index.columns().iter().map(|&at| arguments[at])).collect(),
            None => arguments,
        }
    }

    fn source(&self, source: &Source) -> String {
        let kind = if source.index.is_some() {
            "an index of "
        } else {
            ""
        };
        format!(
            "{}[{}] ({kind}{})",
            self.atom(source.slot),
            self.regs(&self.columns(source)),
            source.len
        )
    }

    fn atom(&self, slot: usize) -> String {
        self.source_of(slot).map_or_else(String::new, |source| {
            format!(
                "{}{}",
                if source.is_delta { "Δ" } else { "" },
                self.query
                    .term(source.term)
                    .atom()
                    .map_or("", |atom| &atom.name)
            )
        })
    }

    fn atoms(&self, slots: &[usize]) -> String {
        // Their order makes no difference to the join.
        let mut slots = slots.to_vec();
        slots.sort_unstable();
        slots
            .iter()
            .map(|&slot| self.atom(slot))
            .collect::<Vec<_>>()
            .join(" ∩ ")
    }

    fn regs(&self, regs: &[Reg]) -> String {
        regs.iter()
            .map(|reg| &*self.query.registers[reg.0].name)
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn bounds(&self, bounds: &Bounds) -> String {
        (bounds.limits.iter())
            .map(|(comparison, reg)| format!(" {comparison} {}", self.regs(&[*reg])))
            .collect()
    }

    fn steps(&self, steps: &[Step]) -> String {
        steps
            .iter()
            .filter_map(|step| self.step(step))
            .collect::<Vec<_>>()
            .join("; ")
    }

    fn step(&self, step: &Step) -> Option<String> {
        let name = |reg: &Reg| self.regs(&[*reg]);
        Some(match step {
            Step::Scan { reg, slots, bounds } => format!(
                "for {}{} in {}",
                name(reg),
                self.bounds(bounds),
                self.atoms(slots)
            ),
            Step::ScanDown { reg, slots, bounds } => {
                let (bounds, atoms) = (self.bounds(bounds), self.atoms(slots));
                format!("for {}{bounds} downwards in {atoms}", name(reg))
            }
            Step::ScanColumns(regs, slot) => {
                format!("for {} in {}", self.regs(regs), self.atom(*slot))
            }
            Step::ScanSpans(spans) => format!(
                "for {}{} in the spans of {} around {}",
                name(&spans.reg),
                self.bounds(&spans.bounds),
                self.atom(spans.slot),
                name(&spans.point)
            ),
            Step::FindRecord(record, _, fields) => {
                format!("find {} as [{}]", name(record), self.regs(fields))
            }
            Step::Probe(slot, reg) => format!("find {} in {}", name(reg), self.atom(*slot)),
            Step::NotEmpty(slot) => format!("if any {}", self.atom(*slot)),
            Step::Absent(slot, prefix) => {
                let source = self.source_of(*slot)?;
                let reached = *slot - source.slot + prefix.len();
                let regs = self.regs(&self.columns(source)[..reached]);
                format!("unless {}[{regs}]", self.atom(*slot))
            }
            Step::Compare(comparison, _, a, b) => {
                format!("if {} {comparison} {}", name(a), name(b))
            }
            Step::Unpack(record, _, parts) => {
                let fields: Vec<Reg> = parts.iter().map(|(reg, _)| *reg).collect();
                format!("match {} with [{}]", name(record), self.regs(&fields))
            }
            Step::Range {
                reg,
                limits,
                is_check,
                ..
            } => {
                let word = if *is_check { "find" } else { "for" };
                format!("{word} {} in range({})", name(reg), self.regs(limits))
            }
            Step::Let { reg, is_check, .. } | Step::Round { reg, is_check } => format!(
                "{} {}",
                if *is_check { "check" } else { "compute" },
                name(reg)
            ),
            Step::Aggregate {
                result,
                fold,
                steps,
                ..
            } => format!(
                "{} = {} {{ {} }}",
                name(result),
                format!("{fold:?}").to_lowercase(),
                self.steps(steps)
            ),
            Step::Exists(steps) => format!("if any {{ {} }}", self.steps(steps)),
            Step::Distinct(_, keys) => format!("once per ({})", self.regs(keys)),
            Step::Tally(slot, bounds) => {
                format!("count {}{}", self.atom(*slot), self.bounds(bounds))
            }
            Step::Gather {
                all,
                none,
                except,
                bounds,
            } => {
                let less = none
                    .iter()
                    .map(|(slot, _)| self.atom(*slot))
                    .chain(except.iter().map(name));
                let less: String = less.map(|set| format!(" − {set}")).collect();
                format!("take {}{less}{}", self.atoms(all), self.bounds(bounds))
            }
            Step::GatherOne(reg) => format!("take {}", name(reg)),
            Step::EmitRow(regs) => format!("emit [{}]", self.regs(regs)),
            Step::EmitSlot(prefix, slot) => format!(
                "emit [{}] with the rest of {}",
                self.regs(prefix),
                self.atom(*slot)
            ),
            Step::EmitTail(prefix, steps) => format!(
                "emit [{}] with {{ {} }}",
                self.regs(prefix),
                self.steps(steps)
            ),
            Step::Conclude(conclusion) => {
                let last = match conclusion.gathered {
                    Some(reg) => Step::GatherOne(reg),
                    None => Step::EmitRow(conclusion.head.clone()),
                };
                format!("{}; {}", self.steps(&conclusion.steps), self.step(&last)?)
            }
            Step::Enter(..)
            | Step::Fails(..)
            | Step::Forget(_)
            | Step::FixTail
            | Step::Found
            | Step::Fold(_) => {
                return None;
            }
        })
    }
}
