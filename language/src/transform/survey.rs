//! What the rewrites need to know of a program's strata and relations.

use ahash::{AHashMap, AHashSet};

use crate::ir::{Effect, Functor, Program, RelationId, Rule, Term, TermKind, Traits};

pub(super) struct Survey {
    strata: Vec<Vec<RelationId>>,
    stratum_of: AHashMap<RelationId, usize>,
    /// The strata with a choice, a subsumption, a size limit, a merge or a count of rounds. Their
    /// results can depend on the round in which a fact appears, so no step may be added or removed.
    order_dependent: AHashSet<usize>,
    /// The plain sets that hold exactly the answers of one rule.
    views: AHashSet<RelationId>,
}

impl Survey {
    pub fn new(program: &Program) -> Self {
        let strata = program
            .strata()
            .expect("a rewrite keeps a program stratified");
        let numbered = strata.iter().enumerate();
        let stratum_of: AHashMap<_, _> = numbered
            .flat_map(|(number, ids)| ids.iter().map(move |&id| (id, number)))
            .collect();
        let (mut order_dependent, mut sources) = (AHashSet::new(), AHashMap::<_, usize>::new());
        for rule in &program.rules {
            *sources.entry(rule.head).or_default() += 1;
            if rule.effect == Effect::Delete || rule.calls(|it| matches!(it, Functor::Round)) {
                order_dependent.insert(stratum_of[&rule.head]);
            }
            if rule.effect == Effect::Trace {
                order_dependent
                    .extend(rule.positive_atoms().map(|atom| stratum_of[&atom.relation]));
            }
        }
        for relation in &program.relations {
            let Traits {
                keys, size_limit, ..
            } = &relation.traits;
            if relation.merge.is_some() || !keys.is_empty() || size_limit.is_some() {
                order_dependent.insert(stratum_of[&relation.id]);
            }
        }
        program.given().for_each(|id| _ = sources.remove(&id));
        let plain = program
            .relations
            .iter()
            .filter(|it| !it.traits.is_equivalence);
        let views = plain
            .map(|relation| relation.id)
            .filter(|id| sources.get(id) == Some(&1) && !order_dependent.contains(&stratum_of[id]))
            .collect();
        Self {
            strata,
            stratum_of,
            order_dependent,
            views,
        }
    }

    /// Lowest first.
    pub fn strata(&self) -> &[Vec<RelationId>] {
        &self.strata
    }

    pub fn stratum(&self, relation: RelationId) -> &[RelationId] {
        &self.strata[self.stratum_of[&relation]]
    }

    pub fn in_one_stratum(&self, a: RelationId, b: RelationId) -> bool {
        self.stratum_of.get(&a) == self.stratum_of.get(&b)
    }

    pub fn is_recursive(&self, rule: &Rule) -> bool {
        (rule.positive_atoms()).any(|atom| self.in_one_stratum(atom.relation, rule.head))
    }

    pub fn depends_on_order(&self, relation: RelationId) -> bool {
        self.order_dependent.contains(&self.stratum_of[&relation])
    }

    /// Whether the relation holds exactly the answers of its only rule.
    pub fn is_view(&self, relation: RelationId) -> bool {
        self.views.contains(&relation)
    }
}

/// Whether atoms may be added to the rule. A `.plan` lists the atoms that it was written for, and
/// `autoinc()` numbers their matches.
pub(super) fn takes_new_atoms(rule: &Rule) -> bool {
    rule.effect == Effect::Derive
        && rule.plans.is_empty()
        && !rule.calls(|functor| matches!(functor, Functor::Counter))
}

/// Whether the term means the same in another rule, and cannot fail or warn there.
pub(super) fn is_movable(term: &Term) -> bool {
    let mut is_movable = true;
    term.for_each_call(&mut |call| {
        let is_stateful = matches!(call.functor, Functor::Counter | Functor::Round);
        is_movable &= !(is_stateful || call.can_fail() || call.functor.is_test());
    });
    term.for_each(&mut |term| {
        is_movable &= !matches!(&term.kind, TermKind::Aggregate(it) if it.reducer.is_some());
    });
    is_movable
}
