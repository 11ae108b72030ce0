//! The relations, rules and strata of a program, linked for evaluation.

use std::ops::Index;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use trielog_trie::{Map, TupleSet};

use super::demand::Demands;
use super::shared_list::SharedList;
use super::{CompiledRule, Family, Host, Merges, Relation, Step};
use crate::check::{Dialect, Scope};
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::ir::{self, Effect, RelationId};
use crate::keys::{BoundFunctor, Collector, Hold};
use crate::plan::{Catalogue, Layout, TermId};
use crate::value::Shape;

/// Names a stratum. One reads only itself and those with lower ids. The ids may have gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct StratumId(pub usize);

/// A linked program. A clone shares all its parts, so that adding to it can leave the old one intact.
#[derive(Clone, Default)]
pub(crate) struct Compiled {
    pub family: Family,
    pub host: Arc<Host>,
    /// The caller's options, without those that pragmas add.
    pub(super) dialect: Dialect,
    pub(super) scope: Scope,
    pub(super) nodes: Map<u32, Arc<Node>>,
    pub(super) rules: SharedList<Arc<CompiledRule>>,
    pub(super) strata: Map<u64, Arc<Stratum>>,
    /// These keep the values of the facts that the text states.
    pub(super) holds: SharedList<Hold>,
    pub directives: Arc<Vec<ir::Directive>>,
    /// The files of the text, absolute and without links.
    pub files: Arc<Vec<PathBuf>>,
    pub(super) history: SharedList<Arc<Step>>,
    pub(super) functors: Arc<Vec<ir::Signature>>,
    /// Whether some rule has a `.plan` that could fit no rule at all.
    pub(super) has_defective_plan: bool,
    /// Whether some relation is a `debug_delta`.
    pub(super) has_trace: bool,
    pub demands: Demands,
    /// About the latest text.
    pub(super) text_warnings: Arc<[Diagnostic]>,
    /// Those, and the ones that need a look at the whole program.
    pub(super) all_warnings: OnceLock<Arc<[Diagnostic]>>,
}

/// A relation and its place in the program.
#[derive(Clone)]
pub(crate) struct Node {
    pub relation: Relation,
    pub stratum: StratumId,
    /// The facts that the text states.
    pub facts: TupleSet,
    /// The rules that derive or subsume its facts.
    pub rules: Vec<Arc<CompiledRule>>,
    /// The deriving rules that read only lower strata.
    pub base_rules: Vec<Arc<CompiledRule>>,
    /// The other deriving rules, and for an `eqrel` its laws.
    pub recursive_rules: Vec<Arc<CompiledRule>>,
    /// The atoms that read it in its own rules.
    pub own_readers: Vec<Reader>,
    /// The atoms that read it in the other rules of its stratum.
    pub mutual_readers: Vec<Reader>,
    /// The atoms that read it in higher strata.
    pub higher_readers: SharedList<Reader>,
    /// The atoms that read it in the subsumptions of its stratum, apart from the subsumed ones.
    pub subsuming_readers: Vec<Reader>,
}

type Reader = (Arc<CompiledRule>, TermId);

impl Node {
    pub(super) fn unlinked(relation: Relation, facts: TupleSet) -> Self {
        Self {
            relation,
            facts,
            stratum: StratumId(0),
            rules: Vec::new(),
            base_rules: Vec::new(),
            recursive_rules: Vec::new(),
            own_readers: Vec::new(),
            mutual_readers: Vec::new(),
            higher_readers: SharedList::default(),
            subsuming_readers: Vec::new(),
        }
    }

    /// Whether its facts are just the given ones.
    pub fn is_only_given(&self) -> bool {
        let ir::Relation { merge, traits, .. } = self.relation.declaration();
        self.rules.is_empty() && merge.is_none() && !traits.is_equivalence && traits.keys.is_empty()
    }

    /// Whether repair should make its facts share equal subtries with the old version's. Not so in
    /// an `eqrel`, where that would undo the sharing of one set among the members of a class.
    pub fn can_share(&self) -> bool {
        !self.is_only_given() && !self.relation.declaration().traits.is_equivalence
    }

    pub fn subsumptions(&self) -> impl Iterator<Item = &CompiledRule> {
        let rules = self.rules.iter().map(Arc::as_ref);
        rules.filter(|rule| rule.source.effect == Effect::Delete)
    }
}

/// Relations that depend on each other.
#[derive(Clone)]
pub(crate) struct Stratum {
    pub relations: Vec<RelationId>,
    pub is_recursive: bool,
    /// Whether one of its relations merges facts.
    pub has_merge: bool,
    /// Whether it must be evaluated in strict rounds.
    pub has_rounds: bool,
    /// The lower strata that its rules read, in order.
    pub reads: Vec<StratumId>,
    /// See [`Compiled::merges`].
    pub(super) merges: OnceLock<Option<Arc<Merges>>>,
}

impl Compiled {
    pub fn named(&self, name: &str) -> Option<&Relation> {
        Some(&self[self.scope.relation(name)?].relation)
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.nodes.values().map(Arc::as_ref)
    }

    pub fn get(&self, id: RelationId) -> Option<&Node> {
        self.nodes.get(id.0).map(Arc::as_ref)
    }

    /// Fails unless `relation` belongs to this program.
    pub fn expect<T>(&self, relation: &Relation<T>) -> Result<&Node, Error> {
        let node = self
            .get(relation.id())
            .filter(|node| node.relation == *relation);
        node.ok_or_else(|| {
            let message = format!(
                "`{}` is a relation of another program; take it from this database's `program()`",
                relation.name()
            );
            Error::plain(ErrorKind::Program, message)
        })
    }

    pub(super) fn node_mut(&mut self, id: RelationId) -> &mut Node {
        Arc::make_mut(self.nodes.get_mut(id.0).expect("the relation is declared"))
    }

    pub(super) fn stratum_mut(&mut self, id: StratumId) -> &mut Stratum {
        let stratum = self.strata.get_mut(id.0 as u64);
        let stratum = Arc::make_mut(stratum.expect("the stratum exists"));
        stratum.merges.take();
        stratum
    }

    /// The checked rules, in the order of the text.
    pub(super) fn source_rules(&self) -> impl Iterator<Item = &ir::Rule> {
        self.rules.iter().map(|rule| &rule.source)
    }
}

impl Catalogue for Compiled {
    fn relation(&self, id: RelationId) -> (&str, &Layout) {
        let relation = &self[id].relation;
        (relation.name(), relation.layout())
    }

    fn collector(&self) -> &Arc<Collector> {
        &self.family.values
    }

    fn bind(
        &self,
        function: &ir::HostFunction,
        arguments: Vec<Option<Shape>>,
        result: Option<Shape>,
    ) -> BoundFunctor {
        self.host.bind(function, arguments, result)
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
        self.strata.get(id.0 as u64).expect("the stratum exists")
    }
}
