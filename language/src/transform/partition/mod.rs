//! Partitioning: rewrites each stratum so that several processes can derive it together.
//!
//! A large relation is *divided* by one column, whose value tells which process owns a fact. A rule
//! runs at a *site* (`sites.rs`), usually one of its variables: each process finds the bindings in
//! which it owns that variable's value. The rule's atoms must then be divided by that variable, or
//! copied to all. One that is neither reads a *replica* that is. If replicas would cost too much, the
//! rule is cut into stages with different sites (`stages.rs`). Answers that another process may own
//! are *routed* there.
//!
//! ```text
//! path(x, z) :- path(x, y), edge(y, z).
//! ```
//!
//! With `path` divided by its first column and `edge` copied, this runs at `x` and routes nothing.
//! BigDatalog calls such a recursion *decomposable*. It needs no case of its own, as the columns are
//! chosen for the least load on a process (`columns.rs`).
//!
//! A stratum is planned once those below it are complete, so their sizes and their skew are known.
//! Those of a recursion are guessed, and it can be planned again when part of it has run. Every
//! process makes the same plan, from the same [`Statistics`].

mod aggregates;
mod columns;
mod estimate;
mod sites;
mod stages;
mod steps;

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

pub use self::estimate::Statistics;
use crate::ir::{Effect, Functor, Program, Relation, RelationId, Rule, TermKind};

/// Which processes hold the facts of a relation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Each holds all.
    Copied,
    /// The first holds all.
    Leader,
    /// A fact is with the owner of its value in this column.
    Divided(usize),
    /// Like `Divided`, but the facts of the heavy blocks are dealt among all processes.
    Spread(usize, Heavy),
    /// Like `Divided`, but the facts of the heavy blocks are copied, to meet those that are spread.
    Meeting(usize, Heavy),
}

/// The blocks of keys that have too many facts for one process, in ascending order.
pub type Heavy = Arc<[u64]>;

/// How to derive one stratum.
pub struct StratumPlan {
    /// Where its relations go. Their given facts must be there before the first step.
    pub placements: Vec<(RelationId, Placement)>,
    /// Why it cannot be divided, if so.
    pub obstacle: Option<&'static str>,
    pub steps: Vec<Step>,
}

/// Rules that run to their fixpoint together. What it makes up is needed by no later step.
#[derive(Default)]
pub struct Step {
    /// The replicas of complete relations, which must be filled before the rules run.
    pub replicas: Vec<RelationId>,
    /// The replicas and the results of stages.
    pub made: Vec<MadeRelation>,
    pub rules: Vec<PlacedRule>,
    /// Whether it is a recursion, whose sizes were guessed and may call for [`Partitioner::replan`].
    pub is_recursive: bool,
}

pub struct MadeRelation {
    pub relation: Relation,
    pub placement: Placement,
    /// The relation that it is a replica of.
    pub original: Option<RelationId>,
}

pub struct PlacedRule {
    pub rule: Rule,
    /// Whether the first process runs it alone.
    pub is_on_leader: bool,
    /// Whether its answers must be sent to their owners.
    pub is_routed: bool,
    /// Where it runs, in words. The rule that fills a replica has none.
    pub site: Option<String>,
}

/// Plans the strata of one program, lowest first.
pub struct Partitioner {
    program: Program,
    processes: usize,
    /// A complete relation with fewer facts is copied.
    copy_below: u64,
    next_id: u32,
    positions: AHashMap<RelationId, usize>,
    /// The positions of each relation's rules.
    rules_of: AHashMap<RelationId, Vec<usize>>,
    /// How many rules join on each column.
    joins: AHashMap<(RelationId, usize), u32>,
    /// The relations that hold each process's part of an aggregate.
    partials: AHashSet<RelationId>,
    /// For each relation, the column that is stored first and so is the cheapest to divide by.
    leading: AHashMap<RelationId, usize>,
    statistics: AHashMap<RelationId, Statistics>,
    placements: AHashMap<RelationId, Placement>,
}

impl Partitioner {
    /// For the process `index` among `processes`. `leading` tells which column a relation stores first.
    pub fn new(
        mut program: Program,
        (index, processes): (usize, usize),
        copy_below: u64,
        leading: &dyn Fn(RelationId) -> usize,
    ) -> Self {
        let ids = || program.relations.iter().map(|relation| relation.id);
        let leading = ids().map(|id| (id, leading(id))).collect();
        let mut next_id = ids().map(|id| id.0 + 1).max().unwrap_or(0);
        let partials = match processes {
            1 => AHashSet::new(),
            _ => aggregates::split_totals(&mut program, index, &mut next_id),
        };
        let mut rules_of = AHashMap::<_, Vec<usize>>::new();
        for (position, rule) in program.rules.iter().enumerate() {
            rules_of.entry(rule.head).or_default().push(position);
        }
        let relations = program.relations.iter().enumerate();
        Self {
            positions: relations.map(|(at, it)| (it.id, at)).collect(),
            joins: columns::count_joins(&program.rules),
            program,
            processes,
            copy_below,
            next_id,
            rules_of,
            partials,
            leading,
            statistics: AHashMap::new(),
            placements: AHashMap::new(),
        }
    }

    /// The program that is planned. It has a further relation for each aggregate that was split.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Those further relations.
    pub fn partials(&self) -> impl Iterator<Item = &Relation> {
        (self.program.relations.iter()).filter(|relation| self.partials.contains(&relation.id))
    }

    pub fn relation(&self, id: RelationId) -> &Relation {
        &self.program.relations[self.positions[&id]]
    }

    /// The rules of a stratum, in the order of the text.
    pub fn rules(&self, stratum: &[RelationId]) -> Vec<&Rule> {
        let lists = stratum.iter().filter_map(|id| self.rules_of.get(id));
        let mut positions = Vec::from_iter(lists.flatten().copied());
        positions.sort_unstable();
        Vec::from_iter(positions.into_iter().map(|at| &self.program.rules[at]))
    }

    /// Whether a complete relation of so many facts should be copied.
    pub fn is_small(&self, size: u64) -> bool {
        size < self.copy_below
    }

    /// Notes what a relation is like: its given facts before its stratum is planned, and all its
    /// facts afterwards.
    pub fn observe(&mut self, id: RelationId, statistics: Statistics) {
        self.statistics.insert(id, statistics);
    }

    /// Notes where a complete relation is.
    pub fn place(&mut self, id: RelationId, placement: Placement) {
        self.placements.insert(id, placement);
    }

    /// Where a relation is, once its stratum has been planned.
    pub fn placement(&self, id: RelationId) -> &Placement {
        &self.placements[&id]
    }

    /// Plans a stratum. Every relation that it reads must have been observed and placed.
    pub fn plan(&mut self, stratum: &[RelationId]) -> StratumPlan {
        let obstacle = self.obstacle(stratum);
        let mut rules = Vec::from_iter(self.rules(stratum).into_iter().cloned());
        let steps = if obstacle.is_some() || self.processes == 1 {
            (stratum.iter()).for_each(|&id| self.place(id, Placement::Leader));
            vec![self.step_on_leader(rules)]
        } else {
            rules.retain(|rule| self.can_fire(rule, stratum));
            self.estimate_stratum(stratum, &rules);
            self.choose_columns(stratum, &rules);
            // The base rules go first, so that the recursion starts from large sets.
            let (recursive, base): (Vec<_>, Vec<_>) =
                (rules.into_iter()).partition(|rule| is_recursive(rule, stratum));
            let groups = [(base, &[][..]), (recursive, stratum)].into_iter();
            (groups.filter(|(rules, _)| !rules.is_empty()))
                .map(|(rules, growing)| self.step(rules, growing))
                .collect()
        };
        StratumPlan {
            placements: self.placements_of(stratum),
            obstacle,
            steps,
        }
    }

    /// Plans the rest of a recursion anew, once its relations have been observed part of the way.
    pub fn replan(&mut self, stratum: &[RelationId]) -> StratumPlan {
        let mut rules = Vec::from_iter(self.rules(stratum).into_iter().cloned());
        rules.retain(|rule| is_recursive(rule, stratum) && self.can_fire(rule, stratum));
        self.extrapolate_stratum(stratum, &rules);
        self.choose_columns(stratum, &rules);
        StratumPlan {
            steps: vec![self.step(rules, stratum)],
            placements: self.placements_of(stratum),
            obstacle: None,
        }
    }

    fn placements_of(&self, stratum: &[RelationId]) -> Vec<(RelationId, Placement)> {
        Vec::from_iter(stratum.iter().map(|&id| (id, self.placements[&id].clone())))
    }

    /// Why the facts of a stratum depend on each other, or on the round in which they appear.
    fn obstacle(&self, stratum: &[RelationId]) -> Option<&'static str> {
        let of_relation = |&id: &RelationId| match self.relation(id) {
            it if !it.traits.keys.is_empty() => Some("it has a `choice-domain`"),
            it if it.traits.is_equivalence => Some("it has an `eqrel`"),
            it if it.traits.size_limit.is_some() => Some("it has a `.limitsize`"),
            it if it.merge.is_some() => Some("it merges facts"),
            _ => None,
        };
        let of_rule = |rule: &Rule| match rule.effect {
            Effect::Delete => Some("it has a subsumption"),
            Effect::Trace => Some("it has a `debug_delta`"),
            _ => (rule.calls(|it| matches!(it, Functor::Round))).then_some("it counts its rounds"),
        };
        let of_rules = || self.rules(stratum).into_iter().find_map(of_rule);
        stratum.iter().find_map(of_relation).or_else(of_rules)
    }

    /// Why a rule must always run on the same process: it sees the codes of values, or has state.
    fn pin(&self, rule: &Rule) -> Option<&'static str> {
        use crate::value::Type::{Record, Symbol};

        let mut pin = None;
        let is_stateful = |name: &str| {
            (self.program.functors.iter()).any(|it| it.name() == name && it.is_stateful())
        };
        rule.for_each_call(&mut |call| match (&call.functor, call.ty) {
            (Functor::Cast(Symbol | Record), _) | (Functor::Cast(_), Symbol | Record) => {
                pin = Some("it sees codes, by `ord` or `as`");
            }
            (Functor::Counter, _) => pin = Some("it calls `autoinc`"),
            (Functor::Host(function), _) if is_stateful(&function.name) => {
                pin = Some("it calls a stateful functor");
            }
            _ => {}
        });
        for term in &rule.body {
            term.for_each(&mut |term| {
                if matches!(&term.kind, TermKind::Aggregate(it) if it.reducer.is_some()) {
                    pin = Some("it folds with a functor");
                }
            });
        }
        pin
    }

    fn can_fire(&self, rule: &Rule, stratum: &[RelationId]) -> bool {
        let is_empty = |id| !stratum.contains(&id) && self.statistics[&id].size == 0.0;
        !rule.positive_atoms().any(|atom| is_empty(atom.relation))
    }

    fn fresh_id(&mut self) -> RelationId {
        self.next_id += 1;
        RelationId(self.next_id - 1)
    }
}

fn is_recursive(rule: &Rule, stratum: &[RelationId]) -> bool {
    (rule.positive_atoms()).any(|atom| stratum.contains(&atom.relation))
}
