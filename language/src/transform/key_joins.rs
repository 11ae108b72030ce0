//! Joins on the fields of records and on computed values.
//!
//! An index finds facts by their columns. In `q(x, z) :- p([x, y]), p([y, z]).` the atoms share no
//! column, only a field, so every order of the join tries all pairs. The same goes for
//! `n(x), n(y), x / 2 = y / 2`. The cure is what SQL calls an index on an expression: a relation
//! that pairs the columns with the *key* that follows from them.
//!
//! ```text
//! p_keys(r, y) :- p(r), r = [y, _].
//! q(x, z) :- p([x, y]), p(r), r = [y, z], p_keys(r, y).
//! ```
//!
//! The computed ends of spans are indexed in the same way (see `bounds`).
//!
//! The new atom is implied by the old terms, so the answers stay the same. It costs a pass over the
//! relation and memory for the keys, so it is added only where it avoids a cross product. To find
//! those places, we walk through the body as a join would: from a first atom, along shared variables
//! and equations. A recursive rule starts at each of its recursive atoms in turn, since each will
//! be the delta. Any other rule starts wherever the walk goes best.

use std::cell::OnceCell;

use super::auxiliary::Auxiliaries;
use super::bounds;
use super::survey::{Survey, is_movable, takes_new_atoms};
use crate::ir::grounding::{self, Mode, propagate};
use crate::ir::{
    Atom, Column, Comparison, Expr, Functor, Program, RelationId, Rule, Term, TermKind, Var,
};
use crate::value::{Type, deeply};

/// The longest body that is examined. The work grows with the cube of the length.
const MAX_TERMS: usize = 100;

pub(super) fn index_keys(mut program: Program, fresh_id: &dyn Fn() -> RelationId) -> Program {
    let (survey, mut auxiliaries) = (Survey::new(&program), Auxiliaries::new(&program, fresh_id));
    for rule in &mut program.rules {
        let has_aggregate = |term: &Term| matches!(term.kind, TermKind::Aggregate(_));
        let has_join = rule.positive_atoms().count() > 1 || rule.body.iter().any(has_aggregate);
        if !has_join || !rule.calls(|_| true) || !takes_new_atoms(rule) {
            continue;
        }
        let (mut keyed, mut body) = (rule.clone(), rule.body.clone());
        name_shared_values(&mut body, &mut keyed);
        bounds::name_bounds(&mut body, &mut keyed);
        let has_more_bounds = bounds::count(&body, &keyed) > bounds::count(&rule.body, rule);
        if add_indexes(&mut body, &[], &keyed, &survey, &mut auxiliaries) || has_more_bounds {
            *rule = Rule { body, ..keyed };
        }
    }
    auxiliaries.add_to(program)
}

/// Turns `f(x) = g(y)` into `k = f(x), k = g(y)`, so that the key is a variable.
fn name_shared_values(body: &mut Vec<Term>, rule: &mut Rule) {
    let mut halves = Vec::new();
    for term in body.iter_mut() {
        match &mut term.kind {
            TermKind::Aggregate(aggregate) => name_shared_values(&mut aggregate.body, rule),
            TermKind::Compare(Comparison::Eq, left, Expr::Call(call))
                if matches!(left, Expr::Call(_)) && call.ty != Type::Record =>
            {
                let column = Column {
                    name: String::new(),
                    ty: call.ty,
                    shape: None,
                };
                let key = Expr::Var(rule.fresh_variable(&column));
                let kind =
                    TermKind::Compare(Comparison::Eq, key.clone(), std::mem::replace(left, key));
                halves.push(Term {
                    kind,
                    span: term.span.clone(),
                });
            }
            _ => {}
        }
    }
    body.append(&mut halves);
}

/// Adds the indexes that `body` and the aggregates in it need, and tells whether there were any.
/// The `parameters` have values from the start.
fn add_indexes(
    body: &mut Vec<Term>,
    parameters: &[Var],
    rule: &Rule,
    survey: &Survey,
    auxiliaries: &mut Auxiliaries<'_>,
) -> bool {
    let mut has_changed = false;
    for term in body.iter_mut() {
        if let TermKind::Aggregate(inner) = &mut term.kind {
            has_changed |= add_indexes(
                &mut inner.body,
                &inner.parameters,
                rule,
                survey,
                auxiliaries,
            );
        }
    }
    if body.len() > MAX_TERMS {
        return has_changed;
    }
    let join = Join {
        body,
        rule,
        survey,
        auxiliaries,
        steps: OnceCell::new(),
        equations: OnceCell::new(),
    };
    for Index {
        relation,
        columns,
        definition,
    } in join.indexes(parameters)
    {
        let atom = auxiliaries.define(rule, (relation, "keys"), &columns, definition);
        let parts = |term: &Term| {
            term.positive_atom()
                .map(|it| (it.relation, it.arguments.clone()))
        };
        if !body.iter().any(|term| parts(term) == parts(&atom)) {
            body.push(atom);
        }
        has_changed = true;
    }
    has_changed
}

/// A relation to make up, which leads from keys to the facts of an atom.
struct Index {
    /// That of the atom.
    relation: RelationId,
    /// Variables of the atom, and then the keys.
    columns: Vec<Var>,
    /// The atom, and the equations that compute the keys.
    definition: Vec<Term>,
}

struct Join<'a> {
    body: &'a [Term],
    rule: &'a Rule,
    survey: &'a Survey,
    auxiliaries: &'a Auxiliaries<'a>,
    /// Most bodies are connected by their atoms alone, and need neither of these.
    steps: OnceCell<Vec<Mode<Var>>>,
    equations: OnceCell<Vec<Mode<Var>>>,
}

impl Join<'_> {
    fn atoms(&self) -> impl Iterator<Item = &Term> {
        self.body
            .iter()
            .filter(|term| term.positive_atom().is_some())
    }

    fn is_recursive(&self, term: &Term) -> bool {
        (term.positive_atom())
            .is_some_and(|atom| self.survey.in_one_stratum(atom.relation, self.rule.head))
    }

    fn indexes(&self, parameters: &[Var]) -> Vec<Index> {
        let mut indexes = self.linking_indexes(parameters);
        indexes.extend(self.overlap_indexes());
        indexes
    }

    /// For two atoms that share a variable and whose spans overlap, as those on one chromosome do: an
    /// index of the second, if neither has stored ends to be found by.
    fn overlap_indexes(&self) -> Vec<Index> {
        let mut indexes = Vec::new();
        if bounds::count(self.body, self.rule) < 2 {
            return indexes;
        }
        let atoms = Vec::from_iter(self.atoms().map(|atom| (atom, self.consequences(atom).1)));
        for (at, (first, from_first)) in atoms.iter().enumerate() {
            for (second, from_second) in &atoms[at + 1..] {
                if second.variables().iter().any(|var| from_first[var.index()])
                    && let Some(Some(_)) = self.index_by_bounds(first, from_second)
                {
                    indexes.extend(self.index_by_bounds(second, from_first).flatten());
                }
            }
        }
        indexes
    }

    /// The indexes that avoid cross products.
    fn linking_indexes(&self, parameters: &[Var]) -> Vec<Index> {
        let from = |atom: &Term| self.walk(&atom.variables());
        if !parameters.is_empty() {
            return self.walk(parameters).1;
        } else if self.atoms().any(|atom| self.is_recursive(atom)) {
            let deltas = self.atoms().filter(|atom| self.is_recursive(atom));
            return deltas.flat_map(|delta| from(delta).1).collect();
        }
        let mut best: Option<(usize, Vec<Index>)> = None;
        for (products, indexes) in self.atoms().map(from) {
            if (products, indexes.len()) == (0, 0) {
                return Vec::new();
            } else if best
                .as_ref()
                .is_none_or(|best| (products, indexes.len()) < (best.0, best.1.len()))
            {
                best = Some((products, indexes));
            }
        }
        best.map_or(Vec::new(), |(_, indexes)| indexes)
    }

    /// Goes from the variables `start` to all atoms. Returns how many cross products that takes,
    /// and the indexes that avoid the others.
    fn walk(&self, start: &[Var]) -> (usize, Vec<Index>) {
        let (mut products, mut indexes) = (0, Vec::new());
        let (mut is_bound, mut bound) = (vec![false; self.rule.variables.len()], start.to_vec());
        loop {
            bound.iter().for_each(|var| is_bound[var.index()] = true);
            self.reach(&mut is_bound);
            let is_apart = |atom: &&Term| atom.variables().iter().any(|var| !is_bound[var.index()]);
            let Some(first) = self.atoms().find(is_apart) else {
                return (products, indexes);
            };
            let apart = || self.atoms().filter(is_apart);
            let by_keys = |atom| Some((atom, Some(self.index_by_keys(atom, &is_bound)?)));
            let by_bounds = |atom| Some((atom, self.index_by_bounds(atom, &is_bound)?));
            match (apart().find_map(by_keys)).or_else(|| apart().find_map(by_bounds)) {
                Some((atom, index)) => {
                    indexes.extend(index);
                    bound = atom.variables();
                }
                None => (products, bound) = (products + 1, first.variables()),
            }
        }
    }

    /// Marks the variables that a join reaches from the marked ones without a cross product.
    fn reach(&self, is_bound: &mut [bool]) {
        let mut apart: Vec<&Atom> = self.body.iter().filter_map(Term::positive_atom).collect();
        let mut has_applied_steps = false;
        while !apart.is_empty() {
            let before = apart.len();
            apart.retain(|atom| {
                let is_met = atom.variables().any(|var| is_bound[var.index()]);
                if is_met {
                    atom.variables()
                        .for_each(|var| is_bound[var.index()] = true);
                }
                !is_met && atom.variables().next().is_some()
            });
            if apart.len() < before {
                has_applied_steps = false;
            } else if std::mem::replace(&mut has_applied_steps, true) {
                return;
            } else {
                let steps = self
                    .steps
                    .get_or_init(|| self.body.iter().flat_map(steps).collect());
                propagate(steps.clone(), is_bound);
            }
        }
    }

    /// The steps by which variables follow from those of `atom`, and a mark for each of either.
    fn consequences(&self, atom: &Term) -> (Vec<Mode<Var>>, Vec<bool>) {
        let mut follows = vec![false; self.rule.variables.len()];
        (atom.variables().iter()).for_each(|var| follows[var.index()] = true);
        let mut steps = propagate(
            self.equations.get_or_init(|| self.equations()).clone(),
            &mut follows.clone()[..],
        );
        // Each variable is credited to the first step that gives it.
        for step in &mut steps {
            step.gives
                .retain(|var| !std::mem::replace(&mut follows[var.index()], true));
        }
        (steps, follows)
    }

    /// An index of `atom` by the bound variables that follow from its own, if there are any.
    fn index_by_keys(&self, atom: &Term, is_bound: &[bool]) -> Option<Index> {
        let (steps, _) = self.consequences(atom);
        let is_key =
            |var: &Var| is_bound[var.index()] && self.auxiliaries.can_store(self.rule, *var);
        let given = steps.iter().flat_map(|step| &step.gives);
        self.index(atom, &steps, given.copied().filter(is_key).collect())
    }

    /// If bound variables limit `atom` from both sides: the index that this needs, if any.
    fn index_by_bounds(&self, atom: &Term, is_bound: &[bool]) -> Option<Option<Index>> {
        let ((steps, follows), own) = (self.consequences(atom), atom.variables());
        let pairs = bounds::enclosed(self.body, self.rule, &follows, is_bound);
        let computed = |ends: &&[Var; 2]| ends.iter().filter(|end| !own.contains(end)).count();
        let ends = pairs.iter().min_by_key(computed)?;
        if computed(&ends) == 0 {
            return Some(None);
        }
        let is_shared =
            |var: &&Var| is_bound[var.index()] && self.auxiliaries.can_store(self.rule, **var);
        let mut keys = Vec::new();
        for var in own.iter().filter(is_shared).chain(ends) {
            if !keys.contains(var) {
                keys.push(*var);
            }
        }
        self.index(atom, &steps, keys).map(Some)
    }

    /// An index of `atom` by `keys`, which are its own variables or follow by `steps`.
    fn index(&self, atom: &Term, steps: &[Mode<Var>], keys: Vec<Var>) -> Option<Index> {
        if self.is_recursive(atom) && self.survey.depends_on_order(self.rule.head) {
            return None;
        }
        let (mut needed, mut definition) = (keys.clone(), Vec::new());
        for step in steps.iter().rev() {
            if step.gives.iter().any(|var| needed.contains(var)) {
                needed.extend(self.body[step.term].variables());
                definition.push(self.body[step.term].clone());
            }
        }
        definition.push(atom.clone());
        definition.reverse();
        let mut columns = Vec::new();
        for var in atom.variables() {
            if needed.contains(&var) && !columns.contains(&var) && !keys.contains(&var) {
                columns.push(var);
            }
        }
        let can_store = columns
            .iter()
            .all(|&var| self.auxiliaries.can_store(self.rule, var));
        (can_store && !keys.is_empty()).then_some(Index {
            relation: atom.positive_atom()?.relation,
            columns: [columns, keys].concat(),
            definition,
        })
    }

    /// The ways to compute variables from others that an index can use. Each leaves no variable of
    /// its equation unbound.
    fn equations(&self) -> Vec<Mode<Var>> {
        let mut modes = Vec::new();
        for (position, term) in self.body.iter().enumerate() {
            if matches!(term.kind, TermKind::Compare(..)) && !term.is_range() && is_movable(term) {
                let variables = term.variables();
                modes.extend(grounding::modes(position, term).into_iter().filter(|mode| {
                    let is_covered = |var| mode.needs.contains(var) || mode.gives.contains(var);
                    !mode.needs.is_empty() && variables.iter().all(is_covered)
                }));
            }
        }
        modes
    }
}

/// How a join computes some variables of an equation or an aggregate from others.
fn steps(term: &Term) -> Vec<Mode<Var>> {
    if term.positive_atom().is_some() {
        return Vec::new();
    }
    let variables = term.variables();
    let mode = |needs, gives| Mode {
        term: 0,
        needs,
        gives,
    };
    let mut modes = grounding::modes(0, term);
    if let TermKind::Compare(Comparison::Eq, left, right) = &term.kind {
        for var in [summands(left), summands(right)].concat() {
            let others: Vec<Var> = variables.iter().copied().filter(|&it| it != var).collect();
            modes.extend((others.len() + 1 == variables.len()).then(|| mode(others, vec![var])));
        }
    }
    modes
}

/// The variables that stand under only `+` and `-` on integers. The planner solves for these.
fn summands(expr: &Expr) -> Vec<Var> {
    match expr {
        Expr::Var(var) => vec![*var],
        Expr::Call(call)
            if call.ty != Type::Float
                && matches!(
                    call.functor,
                    Functor::Add | Functor::Subtract | Functor::Negate | Functor::Pack(_)
                ) =>
        {
            deeply(|| call.arguments.iter().flat_map(summands).collect())
        }
        _ => Vec::new(),
    }
}
