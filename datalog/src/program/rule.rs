//! A rule, ready to run.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Relation;
use crate::control::RunningRule;
use crate::ir;
use crate::plan::{PlannedQuery, Query, Reg, TermId, Variant};
use crate::source::Span;

/// Most of a rule's joins are never needed, so all but the whole one are made on first use.
pub(crate) struct CompiledRule {
    pub source: ir::Rule,
    pub head: Relation,
    /// The join of the whole body.
    pub whole: PlannedQuery,
    /// For each term, the joins that read a delta there.
    variants: Vec<OnceLock<Box<Variant<PlannedQuery>>>>,
    for_heads: OnceLock<Box<PlannedQuery>>,
    for_keys: OnceLock<Box<PlannedQuery>>,
    /// For a head that is a set, and for one that merges.
    inverses: [OnceLock<Option<Box<Inverse>>>; 2],
    linearised: OnceLock<Option<Box<PlannedQuery>>>,
}

/// The joins that lead from a computed head back to the body, by way of its *preimages*: the head
/// without its merged columns, followed by the values that it is computed from.
pub(crate) struct Inverse {
    /// Tells its preimages from those of any other rule.
    pub id: u64,
    /// The rule that derives the preimages.
    pub view: CompiledRule,
    /// The join that finds the rule's answers for the preimages in its delta.
    pub answers: PlannedQuery,
    /// The steps that repairs have spent for want of preimages.
    waste: AtomicU64,
}

impl Inverse {
    pub fn add_waste(&self, steps: u64) {
        self.waste.fetch_add(steps, Relaxed);
    }

    /// Whether the waste has reached `steps`, in which case it is counted anew.
    pub fn take_waste(&self, steps: u64) -> bool {
        let restart = |waste| (waste >= steps).then_some(0);
        self.waste.fetch_update(Relaxed, Relaxed, restart).is_ok()
    }
}

impl RunningRule for CompiledRule {
    fn span(&self) -> &Span {
        &self.source.span
    }

    fn declared_head(&self) -> Option<&str> {
        self.head.is_declared().then(|| self.head.name())
    }
}

impl CompiledRule {
    pub(super) fn new(source: ir::Rule, head: Relation, query: Query) -> Self {
        Self {
            source,
            head,
            variants: query.terms.iter().map(|_| OnceLock::new()).collect(),
            whole: PlannedQuery::new(query),
            for_heads: OnceLock::new(),
            for_keys: OnceLock::new(),
            inverses: Default::default(),
            linearised: OnceLock::new(),
        }
    }

    /// The joins that follow a change to what the atom `term` reads.
    #[inline]
    pub fn variant(&self, term: TermId) -> &Variant<PlannedQuery> {
        self.variants[term.0].get_or_init(|| {
            let Variant { groups, answers } = self.whole.query.variant(term);
            Box::new(Variant {
                groups: groups.map(PlannedQuery::new),
                answers: PlannedQuery::new(answers),
            })
        })
    }

    /// The join of [`Query::linearised`], if the rule makes its head transitive.
    pub fn linearised(&self) -> Option<&PlannedQuery> {
        let join = || {
            Some(Box::new(PlannedQuery::new(
                self.whole.query.linearised(self.head.id())?,
            )))
        };
        self.linearised.get_or_init(join).as_deref()
    }

    /// The join that finds which facts of its delta the rule derives.
    pub fn for_heads(&self) -> &PlannedQuery {
        let query = &self.whole.query;
        (self.for_heads)
            .get_or_init(|| Box::new(PlannedQuery::new(query.restricted(query.head.clone()))))
    }

    /// The join that finds the answers for the keys in its delta, if the head merges.
    pub fn for_keys(&self) -> &PlannedQuery {
        let join = || PlannedQuery::new(self.whole.query.restricted(self.key(true).to_vec()));
        self.for_keys.get_or_init(|| Box::new(join()))
    }

    /// `None` unless the head has a computed column that does not merge.
    #[inline]
    pub fn inverse(&self, is_merged: bool) -> Option<&Inverse> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let make = || {
            let (query, key) = (&self.whole.query, self.key(is_merged));
            let operands = Some(query.operands_of(key)).filter(|regs| !regs.is_empty())?;
            let mut view = query.clone();
            view.head = [key, &operands].concat();
            Some(Box::new(Inverse {
                id: COUNT.fetch_add(1, Relaxed),
                answers: PlannedQuery::new(query.restricted(view.head.clone())),
                view: Self::new(self.source.clone(), self.head.clone(), view),
                waste: AtomicU64::new(0),
            }))
        };
        let inverse = &self.inverses[usize::from(is_merged)];
        inverse.get_or_init(make).as_deref()
    }

    /// The registers of the head, but for those that merge.
    fn key(&self, is_merged: bool) -> &[Reg] {
        let head = &self.whole.query.head;
        &head[..head.len() - usize::from(is_merged) * self.head.merged_width()]
    }
}
