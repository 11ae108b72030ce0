//! Linking: adding checked declarations, facts and rules to a program.
//!
//! Each new relation gets a layout, each fact its keys, and each rule a [`Query`](plan::Query).
//! The shell adds one rule at a time, so the work must follow the size of the addition, and not that
//! of the program. `order.rs` does the same for the strata.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use trielog_trie::{TupleBuilder, TupleSet};

use super::compiled::Node;
use super::order::Reordering;
use super::{Compiled, CompiledRule, Host, Relation, Step, StepSource};
use crate::check::{self, Addition, Dialect, Scope};
use crate::error::{Diagnostic, Error};
use crate::ir::{self, Effect, RelationId};
use crate::keys::{Cell, HostCode};
use crate::plan::{self, Layout};
use crate::source::Text;
use crate::transform::fold_rule;

/// What a database must know of an addition to its program.
pub(crate) struct Added {
    pub relations: Vec<RelationId>,
    /// The head of each new rule.
    pub heads: Vec<RelationId>,
    /// The facts that the text states, by relation.
    pub facts: Vec<(RelationId, TupleSet)>,
}

impl Compiled {
    pub(super) fn empty(host: Arc<Host>, dialect: Dialect) -> Self {
        Self {
            scope: Scope::new(host.signatures(), dialect),
            host,
            dialect,
            ..Self::default()
        }
    }

    /// This program with the declarations, facts and rules of `texts` added.
    pub fn extended(&self, texts: &[Text]) -> Result<(Self, Added), Error> {
        let addition = check::check(texts, &self.scope, &|_| self.family.ids.fresh())?;
        self.clone()
            .with_checked(texts, files_of(texts), addition, &|_| None)
    }

    /// The program of `texts`, with the host functions of this one. A relation that keeps its name
    /// and its types keeps its id and its layout, so its tables stay valid.
    pub fn successor(&self, texts: &[Text]) -> Result<Self, Error> {
        let id = |new: &ir::Relation| {
            let kind = |relation: &ir::Relation| {
                let merge = relation.merge.as_ref().map(std::mem::discriminant);
                (merge, relation.merged_columns(), relation.traits.clone())
            };
            self.named(&new.name)
                .filter(|old| old.stores_like(new) && kind(old.declaration()) == kind(new))
                .map_or_else(|| self.family.ids.fresh(), Relation::id)
        };
        let mut empty = Self::empty(self.host.clone(), self.dialect);
        empty.family = self.family.clone();
        let addition = check::check(texts, &empty.scope, &id)?;
        let kept = |id| Some(self.get(id)?.relation.layout());
        Ok(empty
            .with_checked(texts, files_of(texts), addition, &kept)?
            .0)
    }

    pub(super) fn with_checked<'a>(
        mut self,
        texts: &[Text],
        files: Vec<PathBuf>,
        addition: Addition,
        kept: &dyn Fn(RelationId) -> Option<&'a Layout>,
    ) -> Result<(Self, Added), Error> {
        for signature in &addition.added.functors {
            Arc::make_mut(&mut self.host).link(signature);
            if let HostCode::Words(functor) = self.host.code(signature.name())
                && functor.keeps_words()
            {
                self.family.values.keep_all();
            }
        }
        self.scope = addition.scope;
        append(&mut self.files, files.clone());
        (self.family.values.malformed()).never_repeat(&addition.warnings);
        let source = StepSource::Texts(texts.to_vec(), files);
        self.with(source, addition.added, addition.warnings, kept)
    }

    /// Links a checked addition. A relation for which `kept` has a layout gets that one.
    pub(super) fn with<'a>(
        mut self,
        source: StepSource,
        new: ir::Program,
        mut warnings: Vec<Diagnostic>,
        kept: &dyn Fn(RelationId) -> Option<&'a Layout>,
    ) -> Result<(Self, Added), Error> {
        self.has_trace |= new.rules.iter().any(|rule| rule.effect == Effect::Trace);
        let mut plans = new.rules.iter().flat_map(|rule| &rule.plans);
        self.has_defective_plan |= plans.any(|plan| plan.defect().is_some());

        let order = Reordering::new(&self, &new)?;
        let layouts =
            plan::choose_layouts(&new.relations, &new.rules, &|id| order.stratum(&self, id).0);
        let relations = Vec::from_iter(new.relations.iter().map(|relation| relation.id));
        self.history.push(Arc::new(Step {
            source,
            relations: relations.clone(),
        }));
        for (declaration, layout) in new.relations.into_iter().zip(layouts) {
            let layout = kept(declaration.id).cloned().unwrap_or(layout);
            let relation = Relation::new(declaration, layout, &self);
            (self.nodes).insert(
                relation.id().0,
                Arc::new(Node::unlinked(relation, TupleSet::new())),
            );
        }
        let facts = self.encode_facts(&new.facts);
        for (id, facts) in &facts {
            self.node_mut(*id).facts.add_all(&[], facts);
        }
        let heads = new.rules.iter().map(|rule| rule.head).collect();
        let rules: Vec<_> = (new.rules.into_iter())
            .map(|rule| self.compile(rule, &order, &mut warnings))
            .collect();
        order.apply(&mut self, &rules);
        rules.into_iter().for_each(|rule| self.rules.push(rule));
        append(&mut self.directives, new.directives);
        append(&mut self.functors, new.functors);
        self.check_plans()?;
        (self.text_warnings, self.all_warnings) = (warnings.into(), OnceLock::new());
        Ok((
            self,
            Added {
                relations,
                heads,
                facts,
            },
        ))
    }

    /// The rule runs with its constants folded, and stays as written for proofs to cite.
    fn compile(
        &self,
        rule: ir::Rule,
        order: &Reordering,
        warnings: &mut Vec<Diagnostic>,
    ) -> Arc<CompiledRule> {
        let mut query = plan::lower(fold_rule(&rule).as_ref().unwrap_or(&rule), self);
        let is_recursive = |id| order.stratum(self, id) == order.stratum(self, rule.head);
        let misfits = query.add_hints(&rule.plans, is_recursive);
        query.obeys_hints = self.scope.dialect.honours_plans;
        if query.obeys_hints {
            // The lint has reported those that are no permutation.
            for misfit in misfits.iter().filter(|plan| !plan.order.is_empty()) {
                let message = "this plan is ignored where it does not fit the rule";
                let help = "plans are numbered from 0, one for each recursive atom, and list every positive atom";
                Diagnostic::at(&misfit.span, message)
                    .help(help)
                    .warning()
                    .add_to(warnings);
            }
        }
        let head = self[rule.head].relation.clone();
        Arc::new(CompiledRule::new(rule, head, query))
    }

    fn encode_facts(&mut self, facts: &[ir::Fact]) -> Vec<(RelationId, TupleSet)> {
        let values = self.family.values.clone();
        let tables = values.tables();
        let mut builders = BTreeMap::<RelationId, TupleBuilder>::new();
        let mut keys = Vec::new();
        for fact in facts {
            let row: Vec<_> = fact.values.iter().map(Cell::of).collect();
            self[fact.relation]
                .relation
                .encode(&tables, &row, &mut keys);
            builders.entry(fact.relation).or_default().push(&keys);
        }
        let hold = |(id, mut builder): (RelationId, TupleBuilder)| {
            let (types, facts) = (self[id].relation.column_types().clone(), builder.finish());
            self.holds.push(values.hold(&tables, types, facts.clone()));
            (id, facts)
        };
        builders.into_iter().map(hold).collect()
    }
}

/// The files of `texts`, absolute and without links.
fn files_of(texts: &[Text]) -> Vec<PathBuf> {
    let files = texts.iter().flat_map(Text::files);
    files.filter_map(|file| file.canonicalize().ok()).collect()
}

/// Copies a shared list only if there is something to add.
fn append<T: Clone>(list: &mut Arc<Vec<T>>, items: Vec<T>) {
    if !items.is_empty() {
        Arc::make_mut(list).extend(items);
    }
}
