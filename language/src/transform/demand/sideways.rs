//! Sideways information passing: which arguments of each atom in a body count as bound.
//!
//! The terms are taken greedily, so that each atom shares a variable with those before it if any
//! does. Those before a call are the body of the rule for its demand. Negations and aggregates come
//! last and bind nothing, and a term that can fail is left out, as its guards might be. This order
//! only decides the demand: the body keeps its own, and the planner still chooses.

use std::cmp::Reverse;

use super::linear::GIVEN;
use super::parts::{Asked, Call, Context, Fixed, Parts, StrictRead};
use super::{Access, can_fail};
use crate::ir::{Argument, Atom, Expr, RelationId, Rule, Term, TermKind, Var, grounding};
use crate::transform::survey::is_movable;

/// Whose rule makes the calls.
#[derive(Clone, Copy)]
pub(super) struct Caller<'c> {
    /// The relation that the rule was written for. A query has none.
    pub relation: RelationId,
    pub context: Context,
    /// Whether the first term of the rule is a guard.
    pub has_guard: bool,
    /// The arguments of the guard, if they are fixed.
    pub values: &'c [Fixed],
    /// The bound columns of the guard, and the part that has all facts with those values.
    pub own: Option<(&'c [usize], RelationId)>,
}

impl Caller<'_> {
    pub fn new(relation: RelationId, context: Context) -> Self {
        Self {
            relation,
            context,
            has_guard: true,
            values: &[],
            own: None,
        }
    }
}

/// A rule as it was before its atoms read parts.
struct Site<'s> {
    rule: &'s Rule,
    guard: Option<&'s Atom>,
    caller: &'s Caller<'s>,
}

impl Site<'_> {
    /// The caller's own part, if `atom` asks for nothing more than its guard holds.
    fn own_part(&self, atom: &Atom) -> Option<RelationId> {
        let ((bound, part), guard) = (self.caller.own?, self.guard?);
        let asked = || bound.iter().map(|&at| &atom.arguments[at]);
        (atom.relation == self.caller.relation && asked().eq(&guard.arguments)).then_some(part)
    }
}

#[derive(Clone, PartialEq)]
enum Binding {
    Free,
    Fixed(Fixed),
    /// By an atom, or as a field of what one binds.
    Found,
    Computed,
}

/// The terms that have been taken, and what they tell of each variable.
#[derive(Clone)]
struct Prefix {
    terms: Vec<Term>,
    bindings: Vec<Binding>,
}

impl Prefix {
    fn binds(&self, var: Var) -> bool {
        self.bindings[var.index()] != Binding::Free
    }

    fn fixed(&self, expr: &Expr) -> Option<Fixed> {
        match expr {
            Expr::Constant(value) => Some(Fixed::Constant(value.clone())),
            Expr::Var(var) if let Binding::Fixed(value) = &self.bindings[var.index()] => {
                Some(value.clone())
            }
            _ => None,
        }
    }

    fn take(&mut self, term: &Term, binding: &Binding) {
        for var in term.variables() {
            if !self.binds(var) {
                self.bindings[var.index()] = binding.clone();
            }
        }
        self.terms.push(term.clone());
    }

    /// Takes a comparison, if it can be evaluated now.
    fn take_comparison(&mut self, term: &Term) -> bool {
        let TermKind::Compare(_, left, right) = &term.kind else {
            return false;
        };
        let mut has_value = Vec::from_iter(self.bindings.iter().map(|it| *it != Binding::Free));
        grounding::spread(std::slice::from_ref(term), &mut has_value);
        let is_ready = term.variables().iter().all(|var| has_value[var.index()]);
        if !is_ready || term.is_range() || !is_movable(term) {
            return false;
        }
        let is_source = |side: &Expr| side.variables().into_iter().all(|var| self.binds(var));
        let (source, target) = if is_source(left) {
            (left, right)
        } else {
            (right, left)
        };
        let binding = match (source, target) {
            (_, Expr::Var(_)) if let Some(value) = self.fixed(source) => Binding::Fixed(value),
            (Expr::Var(var), _) if self.bindings[var.index()] != Binding::Computed => {
                Binding::Found
            }
            _ => Binding::Computed,
        };
        self.take(term, &binding);
        true
    }
}

impl Parts<'_> {
    /// Has each atom of the rule read a part if it can, and adds the rules for their demand.
    pub(super) fn pass_sideways(&mut self, rule: &mut Rule, caller: &Caller<'_>) {
        let (written, is_guarded) = (rule.clone(), caller.has_guard);
        let guard = written.body.first().filter(|_| is_guarded);
        let site = Site {
            rule: &written,
            guard: guard.and_then(Term::positive_atom),
            caller,
        };
        let mut prefix = Prefix {
            terms: Vec::new(),
            bindings: vec![Binding::Free; rule.variables.len()],
        };
        let arguments = site.guard.iter().flat_map(|guard| &guard.arguments);
        for (argument, value) in arguments.zip(caller.values) {
            if let Argument::Var(var) = argument {
                prefix.bindings[var.index()] = Binding::Fixed(value.clone());
            }
        }
        guard
            .into_iter()
            .for_each(|guard| prefix.take(guard, &Binding::Found));
        self.pass_through(
            &mut rule.body[usize::from(is_guarded)..],
            &site,
            prefix,
            false,
        );
        // Such an atom implies the guard.
        if written
            .positive_atoms()
            .any(|atom| site.own_part(atom).is_some())
        {
            rule.body.remove(0);
        }
    }

    fn pass_through(
        &mut self,
        body: &mut [Term],
        site: &Site<'_>,
        mut prefix: Prefix,
        is_strict: bool,
    ) {
        let mut waiting = Vec::from_iter(0..body.len());
        loop {
            let before = waiting.len();
            waiting.retain(|&at| !prefix.take_comparison(&body[at]));
            if waiting.len() < before {
                continue;
            }
            let atoms = waiting
                .iter()
                .filter_map(|&at| Some((at, body[at].positive_atom()?)));
            let Some((next, _)) = atoms.min_by_key(|(_, atom)| self.rank(atom, site, &prefix))
            else {
                break;
            };
            if let TermKind::Positive(atom) = &mut body[next].kind {
                atom.relation = self.call(atom, site, &prefix, is_strict);
            }
            prefix.take(&body[next], &Binding::Found);
            waiting.retain(|&at| at != next);
        }
        for at in waiting {
            match &mut body[at].kind {
                TermKind::Negative(atom) => atom.relation = self.call(atom, site, &prefix, true),
                TermKind::Aggregate(it) => {
                    self.pass_through(&mut it.body, site, prefix.clone(), true)
                }
                TermKind::Positive(_) | TermKind::Compare(..) => {}
            }
        }
    }

    /// The atom of least rank goes next. One that is read whole goes before a call, to bind more of it.
    fn rank(&mut self, atom: &Atom, site: &Site<'_>, prefix: &Prefix) -> impl Ord + use<> {
        let shared = atom.variables().filter(|&var| prefix.binds(var)).count();
        let is_constant = |argument: &&Argument| matches!(argument, Argument::Constant(_));
        let constants = atom.arguments.iter().filter(is_constant).count();
        (
            site.own_part(atom).is_none(),
            shared == 0,
            shared + constants == 0,
            atom.relation != GIVEN && self.access(atom.relation) != Access::Whole,
            atom.variables().count() > shared,
            Reverse(shared + constants),
        )
    }

    /// The relation that `atom` is to read. A strict atom needs it to be complete first.
    fn call(
        &mut self,
        atom: &Atom,
        site: &Site<'_>,
        prefix: &Prefix,
        is_strict: bool,
    ) -> RelationId {
        let relation = atom.relation;
        if let Some(own) = site.own_part(atom).or((relation == GIVEN).then_some(GIVEN)) {
            return own;
        }
        let is_recursive = self
            .program
            .stratum(relation)
            .contains(&site.caller.relation);
        // A reader outside the recursion must see only the final value of a merged column.
        let is_strict =
            is_strict || !is_recursive && self.program.declaration(relation).merge.is_some();
        let bound = self.bound_columns(atom, site, prefix, is_recursive, is_strict);
        if bound.is_empty() {
            self.read_whole(relation);
            return relation;
        }
        let arguments = Vec::from_iter(bound.iter().filter_map(|&at| atom.arguments[at].to_expr()));
        let asked = match arguments.iter().map(|it| prefix.fixed(it)).collect() {
            Some(values) => Asked::Once(values),
            None if is_strict => Asked::In(self.new_context()),
            None => Asked::In(site.caller.context),
        };
        let needs_rule = matches!(asked, Asked::In(_));
        let part = self.part(Call {
            relation,
            bound,
            asked,
        });
        if needs_rule {
            // The rules for one query serve others of its shape, so messages must not quote it.
            let span = match site.caller.relation {
                RelationId::NONE => &self.program.declaration(relation).span,
                _ => &site.rule.span,
            };
            let rule = Rule {
                span: span.clone(),
                head: part.demand,
                arguments,
                body: prefix.terms.clone(),
                ..site.rule.clone()
            };
            self.add(rule, site.caller.relation);
        }
        self.strict_reads.extend(is_strict.then_some(StrictRead {
            reader: site.rule.head,
            part: part.facts,
            relation,
        }));
        part.facts
    }

    fn bound_columns(
        &mut self,
        atom: &Atom,
        site: &Site<'_>,
        prefix: &Prefix,
        is_recursive: bool,
        is_strict: bool,
    ) -> Vec<usize> {
        let needs_fixed = match self.access(atom.relation) {
            Access::Whole => return Vec::new(),
            Access::AtConstants if !is_recursive => true,
            // For values that were not asked for, a strict atom is wrong. That gives no answer,
            // but could make a functor fail.
            _ => is_strict && can_fail(site.rule),
        };
        // A recursion that computes its next demand from the last might never end.
        let mut is_from_facts = vec![!is_recursive; prefix.bindings.len()];
        grounding::spread(
            &prefix.terms[usize::from(site.guard.is_some())..],
            &mut is_from_facts,
        );
        let is_bound = |at: &usize| match atom.arguments[*at] {
            Argument::Constant(_) => true,
            Argument::Wildcard => false,
            Argument::Var(var) => match prefix.bindings[var.index()] {
                Binding::Free => false,
                Binding::Fixed(_) => true,
                Binding::Found => !needs_fixed,
                Binding::Computed => !needs_fixed && is_from_facts[var.index()],
            },
        };
        let merged = self.program.declaration(atom.relation).merged_columns();
        let keys = (0..atom.arguments.len()).filter(|at| !merged.contains(at));
        self.useful_columns(atom.relation, keys.filter(is_bound).collect())
    }
}
