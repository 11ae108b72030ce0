//! The forms of recursion for which plain magic sets derive far too much.
//!
//! For `path(1, z)`, the rule `path(x, z) :- edge(x, y), path(y, z)` asks for the paths from each
//! node that 1 reaches, which can be quadratic in number. Its recursive atom is a *tail call*: the
//! caller only hands on its answers. *Factoring* (Naughton, Ramakrishnan, Sagiv and Ullman) therefore
//! collects the calls, and takes their base facts as answers of the first. Transitivity is made
//! linear beforehand.

use super::can_fail;
use crate::ir::{
    Argument, Atom, Column, Comparison, Expr, Relation, RelationId, Rule, Term, TermKind, Var,
    grounding,
};

/// Stands for the given facts of a rule's head, until its body has been rewritten.
pub(super) const GIVEN: RelationId = RelationId::NONE;

/// The rule that copies the given facts of `relation`.
pub(super) fn given_rule(relation: &Relation) -> Rule {
    let mut rule = Rule::empty(relation.id, &relation.span);
    let row = Vec::from_iter(relation.columns.iter().map(|it| rule.fresh_variable(it)));
    rule.arguments = row.iter().copied().map(Expr::Var).collect();
    let arguments = row.into_iter().map(Argument::Var).collect();
    rule.body.push(rule.atom(GIVEN, arguments));
    rule
}

/// The head's arguments at `bound`, as an atom can have them. A computed one gets a variable.
pub(super) fn head_arguments(
    rule: &mut Rule,
    columns: &[Column],
    bound: &[usize],
) -> Vec<Argument> {
    let argument = |&at: &usize| match &rule.arguments[at] {
        Expr::Var(var) => Argument::Var(*var),
        Expr::Constant(value) => Argument::Constant(value.clone()),
        Expr::Call(call) => {
            let (span, var) = (call.span.clone(), rule.fresh_variable(&columns[at]));
            let call = std::mem::replace(&mut rule.arguments[at], Expr::Var(var));
            let kind = TermKind::Compare(Comparison::Eq, Expr::Var(var), call);
            rule.body.push(Term { kind, span });
            Argument::Var(var)
        }
    };
    bound.iter().map(argument).collect()
}

/// The atoms by which a rule reads its own head.
pub(super) fn self_calls(rule: &Rule) -> impl Iterator<Item = &Atom> {
    rule.positive_atoms().filter(|it| it.relation == rule.head)
}

/// Whether `atom` has the head's argument in that column.
pub(super) fn repeats_head(rule: &Rule, atom: &Atom, column: usize) -> bool {
    match (&rule.arguments[column], &atom.arguments[column]) {
        (Expr::Var(ours), Argument::Var(theirs)) => ours == theirs,
        (Expr::Constant(ours), Argument::Constant(theirs)) => ours == theirs,
        _ => false,
    }
}

/// Whether the rule copies that column from `atom` to its head, and never looks at it.
fn hands_on(rule: &Rule, atom: &Atom, column: usize) -> bool {
    rule.arguments[column].as_var().is_some_and(|var| {
        let uses = rule.body.iter().flat_map(Term::variables);
        let uses = uses.chain(rule.head_variables()).filter(|&it| it == var);
        repeats_head(rule, atom, column) && uses.count() == 2
    })
}

/// The two columns in which the rule is `r(x, z) :- r(x, y), r(y, z)`, whatever others all share.
fn transitive_columns(rule: &Rule) -> Option<[usize; 2]> {
    let link = |term: &Term| {
        let atom = term.positive_atom().filter(|it| it.relation == rule.head)?;
        let mut differing = (0..atom.arguments.len()).filter(|&at| !repeats_head(rule, atom, at));
        let column = differing.next().filter(|_| differing.next().is_none())?;
        Some((column, atom.arguments[column].to_expr()?.as_var()?))
    };
    let [first, second] = &rule.body[..] else {
        return None;
    };
    let ((a, middle), (b, other)) = (link(first)?, link(second)?);
    let mut variables: Vec<Var> =
        (rule.arguments.iter().map(Expr::as_var)).collect::<Option<_>>()?;
    variables.push(middle);
    let are_distinct = (1..variables.len()).all(|at| !variables[..at].contains(&variables[at]));
    (a != b && middle == other && are_distinct).then_some([a.min(b), a.max(b)])
}

/// If transitivity is the only recursive rule: linear rules, which extend a fact by one base rule at
/// the end that is not `bound`.
pub(super) fn linearised(
    relation: &Relation,
    rules: &[Rule],
    bound: &[usize],
) -> Option<Vec<Rule>> {
    let (recursive, base): (Vec<&Rule>, Vec<&Rule>) =
        (rules.iter()).partition(|rule| self_calls(rule).next().is_some());
    let [rule] = recursive[..] else { return None };
    let (kept, moving) = match transitive_columns(rule)? {
        [first, second] if bound.contains(&second) && !bound.contains(&first) => (second, first),
        [first, second] => (first, second),
    };
    let all = Vec::from_iter(0..relation.columns.len());
    let extension = |base: &&Rule| {
        let mut step = (*base).clone();
        let mut arguments = head_arguments(&mut step, &relation.columns, &all);
        let start = step.fresh_variable(&relation.columns[kept]);
        arguments[moving] = std::mem::replace(&mut arguments[kept], Argument::Var(start));
        step.arguments[kept] = Expr::Var(start);
        step.body.insert(0, rule.atom(relation.id, arguments));
        step
    };
    let extensions = Vec::from_iter(base.iter().map(extension));
    Some(base.into_iter().cloned().chain(extensions).collect())
}

/// Of a closure with both ends `bound`, the columns of the first end. Searching from one end is
/// enough, and relations are mostly stored by their first columns.
pub(super) fn one_end(rules: &[Rule], bound: &[usize]) -> Option<Vec<usize>> {
    let calls = || (rules.iter()).flat_map(|rule| self_calls(rule).map(move |atom| (rule, atom)));
    let is_handed_on = |&at: &usize| calls().all(|(rule, atom)| hands_on(rule, atom, at));
    let moves = |&at: &usize| !calls().all(|(rule, atom)| repeats_head(rule, atom, at));
    let handed_on = Vec::from_iter((0..rules.first()?.arguments.len()).filter(is_handed_on));
    let keeps_handed_on = *handed_on.first()? < bound.iter().copied().find(moves)?;
    let is_kept = |at: &usize| match keeps_handed_on {
        true => !moves(at),
        false => !handed_on.contains(at),
    };
    (handed_on.iter().all(|at| bound.contains(at)))
        .then(|| bound.iter().copied().filter(is_kept).collect())
}

/// What a rule does in a factored recursion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It does not recur.
    Base,
    /// It makes a tail call.
    Calling,
    /// It makes answers from answers, and does not look at the bound columns.
    Extending,
}

/// The role of each rule, if all have one and some make tail calls.
pub(super) fn roles(rules: &[Rule], bound: &[usize]) -> Option<Vec<Role>> {
    let role = |rule: &Rule| match Vec::from_iter(self_calls(rule))[..] {
        [] => Some(Role::Base),
        [atom] if bound.iter().all(|&at| hands_on(rule, atom, at)) => Some(Role::Extending),
        [atom] if is_tail_call(rule, atom, bound) => Some(Role::Calling),
        _ => None,
    };
    let roles: Vec<Role> = rules.iter().map(role).collect::<Option<_>>()?;
    roles.contains(&Role::Calling).then_some(roles)
}

fn is_tail_call(rule: &Rule, atom: &Atom, bound: &[usize]) -> bool {
    let is_other = |term: &&Term| {
        term.positive_atom()
            .is_none_or(|it| it.relation != rule.head)
    };
    let rest = Vec::from_iter(rule.body.iter().filter(is_other).cloned());
    let asked = Vec::from_iter(bound.iter().filter_map(|&at| rule.arguments[at].as_var()));
    let mut has_value = vec![false; rule.variables.len()];
    grounding::spread(&rest, &mut has_value);
    // Computing the next call from this one might never end, where the rule itself does.
    let has_next = bound.iter().all(|&at| match atom.arguments[at] {
        Argument::Var(var) => has_value[var.index()] || asked.contains(&var),
        Argument::Constant(_) => true,
        Argument::Wildcard => false,
    });
    asked.iter().for_each(|var| has_value[var.index()] = true);
    grounding::spread(&rest, &mut has_value);
    let mut needed = (rest.iter().flat_map(Term::variables))
        .chain(bound.iter().flat_map(|&at| rule.arguments[at].variables()));
    // The rest of the body runs without the call, which may have guarded it against a fault.
    has_next
        && !can_fail(rule)
        && needed.all(|var| has_value[var.index()])
        && (0..atom.arguments.len()).all(|at| bound.contains(&at) || hands_on(rule, atom, at))
}
