//! The variants of a query that semi-naïve evaluation and repair run.

use super::query::{Atom, Expr, Query, Reg, Term, TermId};
use crate::ir::grounding::{Mode, propagate};
use crate::ir::{Comparison, Functor, RelationId};

/// The queries that find the answers which a change to one atom's relation may give or take.
pub(crate) struct Variant<T> {
    /// If the atom is in an aggregate: turns the change into the groups whose values it may change.
    pub groups: Option<T>,
    /// Reads the change, or else the groups, as its delta.
    pub answers: T,
}

impl Query {
    pub fn variant(&self, atom: TermId) -> Variant<Self> {
        let surrounds = |id: &&TermId| self.opened_down_to(&[**id], atom).is_some();
        let outermost = self.body.iter().find(surrounds).map(|&id| self.term(id));
        let Some(Term::Aggregate(aggregate)) = outermost else {
            return Variant {
                groups: None,
                answers: self.with_delta(atom, &self.wildcards()),
            };
        };
        let mut groups = self.clone();
        groups.body = self
            .opened_down_to(&aggregate.body, atom)
            .unwrap_or_default();
        // Leaving a term out only finds more groups.
        groups.body.retain(|&id| match self.term(id) {
            Term::Absent(_) | Term::Aggregate(_) => false,
            _ => !self.can_fail(id),
        });
        groups = groups.with_delta(atom, &self.wildcards());
        let is_grounded = groups.keep_grounded(&vec![false; groups.registers.len()]);
        groups.head = aggregate.parameters.clone();
        groups.head.retain(|reg| is_grounded[reg.0]);
        Variant {
            answers: self.restricted(groups.head.clone()),
            groups: Some(groups),
        }
    }

    /// The same query, for only those values of `regs` that the delta holds.
    pub fn restricted(&self, regs: Vec<Reg>) -> Self {
        let mut query = self.clone();
        query.push(Term::Present(Atom {
            relation: RelationId::NONE,
            name: "wanted".into(),
            arguments: regs,
            is_delta: true,
        }));
        query
    }

    /// The registers of the body's atoms from which `results` are computed.
    pub fn operands_of(&self, results: &[Reg]) -> Vec<Reg> {
        let terms = || self.body.iter().map(|&id| self.term(id));
        let is_read = |reg: &Reg| {
            terms().any(|term| matches!(term, Term::Present(atom) if atom.arguments.contains(reg)))
        };
        let (mut reached, mut next) = (results.to_vec(), 0);
        while let Some(&reg) = reached.get(next) {
            next += 1;
            if is_read(&reg) || self.registers[reg.0].constant.is_some() {
                continue;
            }
            for term in terms() {
                let linked = Vec::from_iter(term.operands().into_iter().chain(term.result()));
                let binds = match term {
                    Term::Let(result, _) => *result == reg || term.packing().is_some(),
                    Term::Aggregate(aggregate) => aggregate.result == reg,
                    Term::Compare(comparison, ..) => *comparison == Comparison::Eq,
                    _ => false,
                };
                for &other in linked.iter().filter(|_| binds && linked.contains(&reg)) {
                    if !reached.contains(&other) {
                        reached.push(other);
                    }
                }
            }
        }
        reached.drain(results.len()..).filter(is_read).collect()
    }

    /// The same query, for only the bindings under which the atom `id` matches the delta.
    pub(in crate::plan) fn with_delta(&self, id: TermId, is_wildcard: &[bool]) -> Self {
        let mut query = self.clone();
        match &mut query.terms[id.0] {
            Term::Present(atom) => atom.is_delta = true,
            // The negation stays, since other facts may match its wildcards.
            Term::Absent(atom) => {
                let mut atom = atom.clone();
                atom.is_delta = true;
                for reg in atom.arguments.iter_mut().filter(|reg| is_wildcard[reg.0]) {
                    query.registers.push(self.registers[reg.0].clone());
                    *reg = Reg(query.registers.len() - 1);
                }
                query.push(Term::Present(atom));
            }
            _ => unreachable!("only an atom reads a delta"),
        }
        query
    }

    /// Drops the terms whose operands nothing binds, and marks the registers that the rest bind.
    pub(super) fn keep_grounded(&mut self, is_wildcard: &[bool]) -> Vec<bool> {
        let registers = self.registers.iter();
        let mut is_grounded: Vec<bool> = registers
            .map(|register| register.constant.is_some())
            .collect();
        let mut modes = Vec::new();
        for &id in &self.body {
            let term = self.term(id);
            let gives: Vec<usize> = (term.operands().iter().chain(&term.result()))
                .map(|reg| reg.0)
                .collect();
            let mut add_mode = |needs: &[Reg]| {
                let needs = needs.iter().map(|reg| reg.0).collect();
                modes.push(Mode {
                    term: id.0,
                    needs,
                    gives: gives.clone(),
                });
            };
            match term {
                Term::Present(_) => add_mode(&[]),
                Term::Compare(Comparison::Eq, a, b) | Term::Let(a, Expr::Recode(b, ..)) => {
                    add_mode(&[*a]);
                    add_mode(&[*b]);
                }
                _ => {
                    if let (Some(record), Some(Functor::Pack(_))) = (term.result(), term.functor())
                    {
                        add_mode(&[record]);
                    }
                    add_mode(&Vec::from_iter(
                        term.operands()
                            .into_iter()
                            .filter(|reg| !is_wildcard[reg.0]),
                    ));
                }
            }
        }
        let mut is_kept = vec![false; self.terms.len()];
        let applied = propagate(modes, &mut is_grounded[..]).into_iter();
        let first_uses = applied.filter(|mode| !std::mem::replace(&mut is_kept[mode.term], true));
        self.body = first_uses.map(|mode| TermId(mode.term)).collect();
        is_grounded
    }

    /// `body`, with each aggregate around `inner` replaced by its own body.
    pub(super) fn opened_down_to(&self, body: &[TermId], inner: TermId) -> Option<Vec<TermId>> {
        if body.contains(&inner) {
            return Some(body.to_vec());
        }
        body.iter().find_map(|&id| {
            let Term::Aggregate(aggregate) = self.term(id) else {
                return None;
            };
            let mut opened = self.opened_down_to(&aggregate.body, inner)?;
            opened.extend(body.iter().filter(|&&other| other != id));
            Some(opened)
        })
    }
}
