//! Demand that starts from the outputs of a closed run.
//!
//! A run cannot try a part and change its mind. So without a request, only a recursion gets parts,
//! and only if all its readers fix some of its columns by constants.

use ahash::{AHashMap, AHashSet};

use super::parts::Parts;
use super::{Access, Definitions, MAX_TERMS, is_requested};
use crate::ir::{Argument, Atom, Effect, Functor, Magic, Program, Relation, RelationId, Rule};
use crate::transform::auxiliary::Names;
use crate::transform::prune::prune;
use crate::transform::survey::Survey;
use crate::value::Type;

pub(in crate::transform) fn demand_outputs(
    mut program: Program,
    fresh_id: &dyn Fn() -> RelationId,
) -> Program {
    let run = Run::new(&program);
    if run.access.is_empty() {
        return program;
    }
    let (parts, ()) = Parts::for_calls(&run, fresh_id, None, |parts| {
        program.results().for_each(|id| parts.read_whole(id));
    });
    if parts.calls.is_empty() {
        return program;
    }
    let (relations, rules) = (parts.relations, parts.rules);
    let mut rewritten = AHashMap::<RelationId, Vec<Rule>>::new();
    for rule in parts.whole_rules.into_iter().rev() {
        rewritten
            .entry(rule.head)
            .or_default()
            .push(rule.into_owned());
    }
    let mut names = Names::new(&program);
    // The rules keep the order of the text, which decides between choices.
    let written = std::mem::take(&mut program.rules).into_iter();
    let kept = written.filter_map(|rule| rewritten.get_mut(&rule.head)?.pop());
    program.rules = kept.chain(rules).collect();
    for (relation, suffix) in relations {
        program.relations.push(Relation {
            name: names.fresh(&format!("{}_{suffix}", relation.name)),
            magic: Magic::Unstated,
            is_declared: false,
            ..relation
        });
    }
    prune(program)
}

struct Run<'a> {
    declarations: AHashMap<RelationId, &'a Relation>,
    rules: AHashMap<RelationId, Vec<&'a Rule>>,
    given: AHashSet<RelationId>,
    survey: Survey,
    /// Of the relations that need not be whole.
    access: AHashMap<RelationId, Access>,
}

impl<'a> Run<'a> {
    fn new(program: &'a Program) -> Self {
        let mut rules = AHashMap::<_, Vec<_>>::new();
        (program.rules.iter()).for_each(|rule| rules.entry(rule.head).or_default().push(rule));
        let mut run = Self {
            declarations: program.relations.iter().map(|it| (it.id, it)).collect(),
            rules,
            given: program.given().collect(),
            survey: Survey::new(program),
            access: AHashMap::new(),
        };
        run.access = run.candidates(program);
        run
    }

    /// A quick test from the outputs down, which spares most programs the transformation.
    fn candidates(&self, program: &Program) -> AHashMap<RelationId, Access> {
        let sees_codes = |functor: &Functor| {
            matches!(
                functor,
                Functor::Cast(Type::Symbol | Type::Record) | Functor::Host(_)
            )
        };
        let shows_codes = program.rules.iter().any(|rule| rule.calls(sees_codes));
        // Making fewer symbols or records would change the codes of later ones.
        let is_free_to_change =
            |rule: &&Rule| rule.plans.is_empty() && !(shows_codes && makes_codes(rule));
        let is_bound =
            |atom: &Atom| (atom.arguments.iter()).any(|it| matches!(it, Argument::Constant(_)));
        let (mut access, mut unbound) = (AHashMap::new(), AHashSet::from_iter(program.results()));
        for stratum in self.survey.strata().iter().rev() {
            let rules = Vec::from_iter(stratum.iter().flat_map(|&id| self.rules(id)));
            if is_requested(self, stratum[0]) {
                access.extend(stratum.iter().map(|&id| (id, Access::Any)));
            } else if !stratum.iter().any(|id| unbound.contains(id))
                && rules.iter().any(|rule| self.survey.is_recursive(rule))
                && rules.iter().all(is_free_to_change)
            {
                access.extend(stratum.iter().map(|&id| (id, Access::AtConstants)));
            } else {
                for rule in rules {
                    rule.for_each_atom(|atom, _| {
                        unbound.extend((!is_bound(atom)).then_some(atom.relation))
                    });
                }
            }
        }
        access
    }
}

fn makes_codes(rule: &Rule) -> bool {
    let mut makes_codes = false;
    rule.for_each_call(&mut |call| makes_codes |= matches!(call.ty, Type::Symbol | Type::Record));
    makes_codes
}

impl Definitions for Run<'_> {
    fn declaration(&self, id: RelationId) -> &Relation {
        self.declarations[&id]
    }

    fn rules(&self, id: RelationId) -> Vec<&Rule> {
        self.rules.get(&id).cloned().unwrap_or_default()
    }

    fn stratum(&self, id: RelationId) -> &[RelationId] {
        self.survey.stratum(id)
    }

    fn may_be_given(&self, id: RelationId) -> bool {
        self.given.contains(&id)
    }

    fn access(&self, id: RelationId) -> Access {
        self.access.get(&id).copied().unwrap_or(Access::Whole)
    }

    /// A part could join the recursion of its caller, and add steps to it.
    fn makes_calls(&self, rule: &Rule) -> bool {
        let mut reads_candidate = false;
        rule.for_each_atom(|atom, _| reads_candidate |= self.access.contains_key(&atom.relation));
        reads_candidate
            && rule.effect == Effect::Derive
            && rule.body.len() <= MAX_TERMS
            && !rule.calls(|functor| matches!(functor, Functor::Counter))
            && !self.survey.depends_on_order(rule.head)
    }
}
