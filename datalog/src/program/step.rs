//! Linking one step of a partitioned stratum, as a small program of its own.
//!
//! It shares the family of the whole program, and the relations keep their ids and their layouts, so
//! their tables pass from step to step as they are.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

use super::{Compiled, CompiledRule, Relation, StepSource};
use crate::ir::{self, Argument, Expr, RelationId, Var};
use crate::keys::Encoding;
use crate::plan::{Layout, choose_layouts};
use crate::transform::partition::Step;

/// A step, ready to run on one process.
pub(crate) struct LinkedStep {
    pub program: Compiled,
    /// The relations that can gain facts, of which the first so many are `made` up.
    pub growing: Vec<RelationId>,
    pub made: usize,
    /// The rules that read none of those.
    pub base_rules: Vec<Arc<CompiledRule>>,
    /// Whether any process routes answers, which need not be this one.
    pub exchanges: bool,
    /// The addresses of the routed rules.
    routed: AHashSet<usize>,
}

impl LinkedStep {
    pub fn is_routed(&self, rule: &CompiledRule) -> bool {
        self.routed.contains(&std::ptr::from_ref(rule).addr())
    }

    /// A complete relation whose first stored column the only reader of `id` joins with that of `id`.
    /// That rule must read no other growing atom, so that `id` has no indexes to keep up.
    pub fn sole_partner(&self, id: RelationId) -> Option<RelationId> {
        let node = &self.program[id];
        let ([], [(rule, _)]) = (&node.own_readers[..], &node.mutual_readers[..]) else {
            return None;
        };
        let leading = |atom: &ir::Atom| {
            let Layout { order, encodings } = self.program[atom.relation].relation.layout();
            match atom.arguments[*order.first()?] {
                Argument::Var(var) => Some((var, encodings[0])),
                _ => None,
            }
        };
        let (growing, complete): (Vec<_>, Vec<_>) =
            (rule.source.positive_atoms()).partition(|atom| self.growing.contains(&atom.relation));
        let [own] = growing[..] else {
            return None;
        };
        let key = leading(own).filter(|_| own.arguments.len() > 1)?;
        let partner = complete.into_iter().find(|atom| leading(atom) == Some(key));
        partner.map(|atom| atom.relation)
    }

    /// Makes one recursion of all growing relations, since an exchange may lead from any to any.
    fn tie_strata(&mut self) {
        for id in self.growing.clone() {
            let node = &self.program[id];
            let (own, mut others): (Vec<_>, Vec<_>) =
                (node.own_readers.iter().cloned()).partition(|(rule, _)| !self.is_routed(rule));
            others.extend((node.mutual_readers.iter().chain(node.higher_readers.iter())).cloned());
            let node = self.program.node_mut(id);
            (node.own_readers, node.mutual_readers) = (own, others);
        }
    }
}

impl Compiled {
    /// A handle for a relation that this program lacks, stored as it is declared.
    pub fn plain_relation(&self, declaration: ir::Relation) -> Relation {
        let columns = &declaration.columns;
        let layout = Layout {
            order: (0..columns.len()).collect(),
            encodings: columns.iter().map(|it| Encoding::plain(it.ty)).collect(),
        };
        Relation::new(declaration, layout, self)
    }

    /// Links a step of the stratum `own`. `known` has the relations that the step does not make up.
    pub fn link_step(
        &self,
        (own, step): (&[RelationId], &Step),
        known: &AHashMap<RelationId, Relation>,
        is_leader: bool,
    ) -> LinkedStep {
        let all_rules = Vec::from_iter(step.rules.iter().map(|placed| placed.rule.clone()));
        let mut ids = own.to_vec();
        (all_rules.iter()).for_each(|rule| rule.for_each_atom(|atom, _| ids.push(atom.relation)));
        ids.retain(|id| known.contains_key(id));
        ids.sort_unstable();
        ids.dedup();
        let mut relations = Vec::from_iter(ids.iter().map(|id| known[id].declaration().clone()));
        for complete in relations.iter_mut().filter(|it| !own.contains(&it.id)) {
            (complete.merge, complete.traits) = Default::default();
        }
        relations.extend(step.made.iter().map(|made| made.relation.clone()));
        let mut growing = Vec::from_iter(step.made.iter().map(|made| made.relation.id));
        growing.retain(|id| !step.replicas.contains(id));
        growing.extend(own);
        let layouts = lay_out(step, (&relations, &all_rules), &growing, known);

        let runs_here = || step.rules.iter().filter(|it| is_leader || !it.is_on_leader);
        let rules = runs_here().map(|placed| placed.rule.clone()).collect();
        let empty = Self {
            family: self.family.clone(),
            host: self.host.clone(),
            dialect: self.dialect,
            scope: self.scope.clone(),
            ..Self::default()
        };
        let checked = ir::Program {
            relations,
            rules,
            ..ir::Program::default()
        };
        let linked = empty.with(StepSource::Rewritten, checked, Vec::new(), &|id| {
            layouts.get(&id)
        });
        let program = linked.expect("partitioning keeps a stratum stratified").0;
        let is_base = |rule: &&Arc<CompiledRule>| {
            !(rule.source.positive_atoms()).any(|atom| growing.contains(&atom.relation))
        };
        let routed = program
            .rules
            .iter()
            .zip(runs_here())
            .filter(|it| it.1.is_routed);
        let mut linked = LinkedStep {
            routed: routed.map(|(rule, _)| Arc::as_ptr(rule).addr()).collect(),
            base_rules: program.rules.iter().filter(is_base).cloned().collect(),
            exchanges: step.rules.iter().any(|placed| placed.is_routed),
            made: growing.len() - own.len(),
            growing,
            program,
        };
        if linked.exchanges {
            linked.tie_strata();
        }
        linked
    }
}

/// The layout of each relation of a step. A key decides who owns a fact, so a made-up column must
/// take the encoding of the columns that it is joined with.
fn lay_out(
    step: &Step,
    (relations, rules): (&[ir::Relation], &[ir::Rule]),
    growing: &[RelationId],
    known: &AHashMap<RelationId, Relation>,
) -> AHashMap<RelationId, Layout> {
    let source = |id: RelationId| {
        let made = step.made.iter().find(|made| made.relation.id == id);
        known.get(&made.and_then(|made| made.original).unwrap_or(id))
    };
    let mut coded = AHashSet::new();
    for (id, source) in relations
        .iter()
        .filter_map(|it| Some((it.id, source(it.id)?)))
    {
        let columns = source.stored_columns().filter(|it| it.1.is_coded);
        coded.extend(columns.map(|(column, ..)| (id, column)));
    }
    let is_stage = |id| source(id).is_none();
    let has_stages = relations.iter().any(|relation| is_stage(relation.id));
    while has_stages
        && rules
            .iter()
            .any(|rule| pass_on_coding(rule, &mut coded, is_stage))
    {}

    let chosen = choose_layouts(relations, rules, &|id| growing.contains(&id).into());
    let layout = |(relation, chosen): (&ir::Relation, Layout)| {
        let is_new = growing.contains(&relation.id) && !known.contains_key(&relation.id);
        let kept = source(relation.id).filter(|_| !is_new);
        let order = kept.map_or(chosen.order, |it| it.layout().order.clone());
        let encoding = |&column: &usize| Encoding {
            ty: relation.columns[column].ty,
            is_coded: coded.contains(&(relation.id, column)),
        };
        let encodings = order.iter().map(encoding).collect();
        (relation.id, Layout { order, encodings })
    };
    relations.iter().zip(chosen).map(layout).collect()
}

/// Adds to `coded` the columns of stages that share a variable with one in it. Tells if there were any.
fn pass_on_coding(
    rule: &ir::Rule,
    coded: &mut AHashSet<(RelationId, usize)>,
    is_stage: impl Fn(RelationId) -> bool,
) -> bool {
    let head = rule.arguments.iter().map(Expr::as_var).enumerate();
    let mut uses = Vec::from_iter(head.filter_map(|(at, var)| Some((var?, (rule.head, at)))));
    rule.for_each_atom(|atom, _| {
        for (column, argument) in atom.arguments.iter().enumerate() {
            if let Argument::Var(var) = argument {
                uses.push((*var, (atom.relation, column)));
            }
        }
    });
    let variables: AHashSet<Var> = (uses.iter().filter(|it| coded.contains(&it.1)))
        .map(|it| it.0)
        .collect();
    let before = coded.len();
    uses.retain(|(var, column)| variables.contains(var) && is_stage(column.0));
    coded.extend(uses.into_iter().map(|it| it.1));
    coded.len() > before
}
