//! Cutting a rule into stages, each of which has a variable that its large atoms share.
//!
//! `r(x, w) :- a(x, y), b(y, z), c(z, w)` becomes `s(x, z) :- a(x, y), b(y, z)`, which runs at `y`,
//! and `r(x, w) :- s(x, z), c(z, w)`, which runs at `z`. A functor that can fail, and an aggregate,
//! stay in the last stage, behind every term that may guard them.

use super::sites::Site;
use super::{Partitioner, Placement};
use crate::ir::{Argument, Expr, Relation, RelationId, Rule, Term, TermKind, Var, grounding};
use crate::transform::auxiliary::{can_store, plain_relation};
use crate::transform::survey::is_movable;

/// The relation of a stage that is only being considered.
const DRAFT: RelationId = RelationId::NONE;
/// The search is cubic in the terms, so a longer rule stays whole.
const MAX_TERMS: usize = 48;

pub(super) struct Cut {
    /// Its head is [`DRAFT`].
    pub stage: Rule,
    pub key: Var,
    /// It reads the stage in its first atom.
    pub rest: Rule,
}

impl Partitioner {
    /// The least load of a rule with about so many `answers`, and the first cut, if that takes one.
    /// It looks one cut ahead.
    pub(super) fn best_cut(&mut self, rule: &Rule, answers: f64) -> (Option<Cut>, f64) {
        let (site, load) = self.best_site(rule, answers);
        let mut best = (None, load);
        let is_whole = |it: &Placement| matches!(it, Placement::Copied | Placement::Leader);
        let mut demands = self.demands(rule, &site).into_iter();
        let gathers = demands.any(|(atom, it)| is_whole(&it) && !self.is_copied(atom));
        if !gathers || rule.body.len() > MAX_TERMS || self.pin(rule).is_some() {
            return best;
        }
        for key in self.keys(rule) {
            let Some(cut) = self.cut(rule, key) else {
                continue;
            };
            let result = self.answers(&cut.stage, false);
            let first = self.load(&cut.stage, &Site::Key(key), result.size);
            self.statistics.insert(DRAFT, result);
            let load = first + self.best_site(&cut.rest, answers).1;
            if load < best.1 {
                best = (Some(cut), load);
            }
        }
        best
    }

    /// Takes out the atoms that have `key`, and the terms that those suffice for.
    fn cut(&self, rule: &Rule, key: Var) -> Option<Cut> {
        let has_key = |term: &Term| term.variables().contains(&key);
        let is_first = |term: &Term| term.positive_atom().is_some() && has_key(term);
        let mut is_taken = Vec::from_iter(rule.body.iter().map(is_first));
        let mut is_bound = vec![false; rule.variables.len()];
        let bind = |term: &Term, is_bound: &mut [bool]| {
            (term.variables().iter()).for_each(|var| is_bound[var.index()] = true);
        };
        (rule.body.iter().filter(|term| is_first(term))).for_each(|it| bind(it, &mut is_bound));
        let follows = |term: &Term, is_bound: &[bool]| {
            let mut is_bound = is_bound.to_vec();
            let is_local = match &term.kind {
                TermKind::Positive(atom) | TermKind::Negative(atom) => {
                    self.is_copied(atom) || has_key(term)
                }
                TermKind::Compare(..) => {
                    grounding::spread(std::slice::from_ref(term), &mut is_bound);
                    is_movable(term) && !term.is_range()
                }
                TermKind::Aggregate(_) => false,
            };
            is_local && term.variables().iter().all(|var| is_bound[var.index()])
        };
        while let Some(next) =
            (0..is_taken.len()).find(|&at| !is_taken[at] && follows(&rule.body[at], &is_bound))
        {
            is_taken[next] = true;
            bind(&rule.body[next], &mut is_bound);
        }

        let part = |wanted: bool| {
            let terms = rule.body.iter().zip(&is_taken);
            let body = terms.filter(|it| *it.1 == wanted).map(|it| it.0.clone());
            Rule {
                body: body.collect(),
                plans: Vec::new(),
                ..rule.clone()
            }
        };
        let (mut stage, mut rest) = (part(true), part(false));
        let mut live = rest.head_variables();
        live.extend(rest.body.iter().flat_map(Term::variables));
        live.retain(|var| is_bound[var.index()]);
        live.sort_unstable();
        live.dedup();
        let is_storable = |&var: &Var| can_store(&self.program.types, rule, var);
        if stage.body.len() < 2
            || rest.body.is_empty()
            || live.is_empty()
            || !live.iter().all(is_storable)
        {
            return None;
        }
        (stage.head, stage.arguments) = (DRAFT, live.iter().copied().map(Expr::Var).collect());
        let reader = rule.atom(DRAFT, live.into_iter().map(Argument::Var).collect());
        rest.body.insert(0, reader);
        Some(Cut { stage, key, rest })
    }

    /// Gives the stage of a cut a relation, which is not placed yet.
    pub(super) fn declare_stage(&mut self, cut: &mut Cut, name: String) -> Relation {
        let id = self.fresh_id();
        cut.stage.head = id;
        if let TermKind::Positive(atom) = &mut cut.rest.body[0].kind {
            atom.relation = id;
        }
        self.statistics.insert(id, self.answers(&cut.stage, false));
        head_relation(&cut.stage, name)
    }
}

/// A plain relation for the answers of `rule`, with columns named after its variables.
pub(super) fn head_relation(rule: &Rule, name: String) -> Relation {
    plain_relation(rule, name, |argument| {
        rule.variables[argument.as_var()?.index()].name.clone()
    })
}
