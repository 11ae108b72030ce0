//! The relations, rules and strata of a program, linked for evaluation.

use std::ops::Index;
use std::sync::Arc;

use ahash::AHashMap;
use trielog_trie::{Map, TupleBuilder, TupleSet};

use super::{CompiledRule, Relation};
use crate::check::{self, Scope};
use crate::codec::Interner;
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::{self, RelationId, RelationIds, Unit};
use crate::plan::{self, Term, TermId};
use crate::source::Source;

/// A position in [`Compiled::strata`]. A stratum reads only itself and lower ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct StratumId(pub usize);

#[derive(Clone, Default)]
pub(crate) struct Compiled {
    pub interner: Arc<Interner>,
    pub scope: Scope,
    ids: RelationIds,
    nodes: Map<u32, Node>,
    pub rules: Vec<Arc<CompiledRule>>,
    pub strata: Vec<Stratum>,
    pub directives: Vec<ir::Directive>,
    pub warnings: Vec<Diagnostic>,
}

/// A relation and its place in the program.
#[derive(Clone)]
pub(crate) struct Node {
    pub relation: Relation,
    pub stratum: StratumId,
    /// The facts that the text states.
    pub facts: TupleSet,
    /// The rules that derive it.
    pub rules: Vec<Arc<CompiledRule>>,
    /// The atoms that read it in its own rules.
    pub own_readers: Vec<(Arc<CompiledRule>, TermId)>,
    /// The atoms that read it in the other rules of its stratum.
    pub mutual_readers: Vec<(Arc<CompiledRule>, TermId)>,
}

/// Relations that depend on each other.
#[derive(Clone)]
pub(crate) struct Stratum {
    pub relations: Vec<RelationId>,
    /// The rules that read only lower strata.
    pub base_rules: Vec<Arc<CompiledRule>>,
    pub is_recursive: bool,
    /// The lower strata that its rules read, in order.
    pub reads: Vec<StratumId>,
    /// The higher strata that read it, in order.
    pub readers: Vec<StratumId>,
}

impl Compiled {
    /// This program with the declarations, facts and rules of `source` added.
    pub fn extended(&self, source: &Arc<Source>) -> Result<Self, Error> {
        let (unit, scope) = check::check(source, &self.scope, &self.ids)?;
        Self {
            scope,
            ..self.clone()
        }
        .with(unit)
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().map(|(_, node)| node)
    }

    pub fn get(&self, id: RelationId) -> Option<&Node> {
        self.nodes.get(id.0)
    }

    /// Fails unless `relation` belongs to this program.
    pub fn expect(&self, relation: &Relation) -> Result<(), Error> {
        if self
            .get(relation.id())
            .is_some_and(|node| node.relation == *relation)
        {
            return Ok(());
        }
        let message = format!("`{}` is a relation of another program", relation.name());
        Err(Error::new(ErrorKind::Program, Diagnostic::new(message)))
    }

    fn with(mut self, unit: Unit) -> Result<Self, Error> {
        let strata = self.stratify(&unit)?;
        let stratum_of: AHashMap<RelationId, StratumId> = strata
            .iter()
            .enumerate()
            .flat_map(|(index, ids)| ids.iter().map(move |&id| (id, StratumId(index))))
            .collect();
        let layouts = plan::choose_layouts(&unit.relations, &unit.rules, &|a, b| {
            stratum_of[&a] == stratum_of[&b]
        });
        for (declaration, layout) in unit.relations.into_iter().zip(layouts) {
            let relation = Relation::new(declaration, layout);
            let node = Node {
                relation,
                stratum: StratumId(0),
                facts: TupleSet::new(),
                rules: Vec::new(),
                own_readers: Vec::new(),
                mutual_readers: Vec::new(),
            };
            self.nodes.insert(node.relation.id().0, node);
        }
        self.add_facts(&unit.facts);
        for rule in unit.rules {
            let query = plan::lower(&rule, &|id| self[id].relation.layout(), &self.interner);
            let head = self[rule.head].relation.clone();
            self.rules
                .push(Arc::new(CompiledRule::new(rule, head, query)));
        }
        self.directives.extend(unit.directives);
        self.link(strata);
        self.warnings = self.empty_relations();
        Ok(self)
    }

    fn stratify(&self, unit: &Unit) -> Result<Vec<Vec<RelationId>>, Error> {
        let declarations: Vec<&ir::Relation> = self
            .nodes()
            .map(|node| node.relation.declaration())
            .chain(&unit.relations)
            .collect();
        let ids: Vec<RelationId> = declarations.iter().map(|relation| relation.id).collect();
        let names: AHashMap<RelationId, &str> = declarations
            .iter()
            .map(|relation| (relation.id, relation.name.as_str()))
            .collect();
        let rules: Vec<&ir::Rule> = self
            .rules
            .iter()
            .map(|rule| &rule.source)
            .chain(&unit.rules)
            .collect();
        check::stratify(&ids, &rules, &|id| names[&id].to_owned())
    }

    fn add_facts(&mut self, facts: &[ir::Fact]) {
        let mut builders = AHashMap::<RelationId, TupleBuilder>::new();
        let (mut codes, mut keys) = (self.interner.write(), Vec::new());
        for fact in facts {
            let row: Vec<_> = fact.values.iter().map(|value| value.cell()).collect();
            self[fact.relation]
                .relation
                .encode(&row, &mut codes, &mut keys);
            builders.entry(fact.relation).or_default().push(&keys);
        }
        drop(codes);
        for (id, mut builder) in builders {
            self.node_mut(id).facts.add_all(&[], &builder.finish());
        }
    }

    fn link(&mut self, strata: Vec<Vec<RelationId>>) {
        self.strata.clear();
        for (index, relations) in strata.into_iter().enumerate() {
            for &id in &relations {
                let node = self.node_mut(id);
                node.stratum = StratumId(index);
                (node.rules, node.own_readers, node.mutual_readers) = Default::default();
            }
            self.strata.push(Stratum {
                relations,
                base_rules: Vec::new(),
                is_recursive: false,
                reads: Vec::new(),
                readers: Vec::new(),
            });
        }
        for rule in self.rules.clone() {
            self.link_rule(&rule);
        }
        for stratum in &mut self.strata {
            stratum.reads.sort_unstable();
            stratum.reads.dedup();
        }
        for reader in 0..self.strata.len() {
            for read in self.strata[reader].reads.clone() {
                self.strata[read.0].readers.push(StratumId(reader));
            }
        }
    }

    fn link_rule(&mut self, rule: &Arc<CompiledRule>) {
        let own = self[rule.head.id()].stratum;
        self.node_mut(rule.head.id()).rules.push(rule.clone());
        let query = &rule.whole.query;
        let mut is_recursive = false;
        for id in query.all_terms() {
            let Some(atom) = query.term(id).atom() else {
                continue;
            };
            let read = self[atom.relation].stratum;
            if read == own {
                debug_assert!(matches!(query.term(id), Term::Present(_)));
                is_recursive = true;
                let node = self.node_mut(atom.relation);
                let readers = if atom.relation == rule.head.id() {
                    &mut node.own_readers
                } else {
                    &mut node.mutual_readers
                };
                readers.push((rule.clone(), id));
            } else {
                self.strata[own.0].reads.push(read);
            }
        }
        let stratum = &mut self.strata[own.0];
        stratum.is_recursive |= is_recursive;
        if !is_recursive {
            stratum.base_rules.push(rule.clone());
        }
    }

    fn node_mut(&mut self, id: RelationId) -> &mut Node {
        self.nodes.get_mut(id.0).expect("the relation is declared")
    }
}

impl Index<RelationId> for Compiled {
    type Output = Node;

    #[inline]
    fn index(&self, id: RelationId) -> &Node {
        self.get(id).expect("the relation is declared")
    }
}

impl Index<StratumId> for Compiled {
    type Output = Stratum;

    fn index(&self, id: StratumId) -> &Stratum {
        &self.strata[id.0]
    }
}
