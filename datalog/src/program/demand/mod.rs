//! Queries rewritten for [demand](crate::transform::demand_query), and linked for evaluation.
//!
//! The rewriting depends only on the [`Shape`] of a query and on which relations are there, so a
//! program keeps it, with its plans, for all its versions.

mod accounts;
mod shape;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use self::accounts::Accounts;
pub(crate) use self::shape::Shape;
use self::shape::ShapeId;
use super::{Compiled, Prepared, Relation, StepSource};
use crate::ir::{self, RelationId};
use crate::transform::{Access, Definitions, DemandedQuery, demand_query};
use crate::tuning::demand::MAX_SHAPES;
use crate::value::Type;

/// A query that reads parts of relations.
pub(crate) struct DemandPlan {
    /// The program with the parts added.
    pub program: Compiled,
    pub query: Prepared,
    /// It is to hold the one row of the parameters.
    pub parameters: Relation,
    pub added: Vec<RelationId>,
    /// The relations that have parts. Those read only their given facts.
    pub partial: Vec<RelationId>,
    /// The other relations that are read.
    pub whole: Vec<RelationId>,
    /// Whether the text has asked for magic sets, perhaps since the whole is infinite.
    pub is_requested: bool,
    /// Whether a part can have a symbol or a record that no other relation has.
    pub makes_values: bool,
}

/// What a program keeps of the bound queries that it has been asked.
#[derive(Default)]
pub(crate) struct Demands {
    /// The most recently used first.
    plans: Mutex<VecDeque<Arc<Entry>>>,
    pub accounts: Accounts,
}

/// A program is cloned in order to be changed, which outdates its plans.
impl Clone for Demands {
    fn clone(&self) -> Self {
        Self::default()
    }
}

struct Entry {
    shape: ShapeId,
    /// The relations that the rewriting has looked at, and whether each was there.
    assumptions: Vec<(RelationId, bool)>,
    plan: Option<Arc<DemandPlan>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Compiled {
    /// How to answer a query from parts of the relations that are not derived, if there is a way.
    pub fn demand_plan(
        &self,
        shape: &Shape,
        is_derived: &dyn Fn(RelationId) -> bool,
    ) -> Option<Arc<DemandPlan>> {
        let id = shape.id();
        let fits = |entry: &Arc<Entry>| {
            entry.shape == id && (entry.assumptions.iter()).all(|&(id, was)| is_derived(id) == was)
        };
        let mut plans = lock(&self.demands.plans);
        if let Some(entry) = plans.iter().position(fits).and_then(|at| plans.remove(at)) {
            plans.push_front(entry.clone());
            return entry.plan.clone();
        }
        drop(plans);

        let definitions = Linked {
            program: self,
            is_derived,
            assumptions: RefCell::default(),
        };
        // The new relations are in no version, so they need not use up the family's ids.
        let ids = self.family.ids.detached();
        let (query, row) = ((&shape.rule, &shape.parameters[..]), shape.row(ids.fresh()));
        let plan = demand_query(&definitions, query, &row, &|| ids.fresh())
            .filter(|demanded| self.secure_codes(demanded))
            .map(|demanded| Arc::new(self.link_demanded(demanded, shape, row.id)));
        let entry = Entry {
            shape: id,
            assumptions: definitions.assumptions.into_inner(),
            plan: plan.clone(),
        };
        let mut plans = lock(&self.demands.plans);
        plans.push_front(Arc::new(entry));
        plans.truncate(MAX_SHAPES);
        plan
    }

    /// Tells whether the parts will give the same `ord`s at each query. A value that only a part
    /// holds is reclaimed with it, so such relations are derived whole. If the text has asked for
    /// parts, all values are kept instead.
    fn secure_codes(&self, demanded: &DemandedQuery) -> bool {
        let has_code = |ty| matches!(ty, Type::Symbol | Type::Record);
        let (mut makes_values, mut sees_codes) = (false, false);
        for rule in &demanded.addition.rules {
            rule.for_each_call(&mut |call| {
                makes_values |= has_code(call.ty);
                sees_codes |= matches!(call.functor, ir::Functor::Cast(from) if has_code(from));
            });
        }
        let is_at_risk = makes_values && sees_codes;
        if is_at_risk && demanded.is_requested {
            self.family.values.keep_all();
        }
        !is_at_risk || demanded.is_requested
    }

    fn link_demanded(&self, demanded: DemandedQuery, shape: &Shape, row: RelationId) -> DemandPlan {
        let (mut whole, mut makes_values) = (Vec::new(), false);
        for rule in demanded.addition.rules.iter().chain([&demanded.query]) {
            rule.for_each_atom(|atom, _| whole.push(atom.relation));
            rule.for_each_call(&mut |call| {
                makes_values |= matches!(call.ty, Type::Symbol | Type::Record)
            });
        }
        whole.retain(|id| self.get(*id).is_some() && !demanded.partial.contains(id));
        whole.sort_unstable();
        whole.dedup();
        let linked = self.clone().with(
            StepSource::Rewritten,
            demanded.addition,
            Vec::new(),
            &|_| None,
        );
        let (program, added) = linked.expect("demand keeps a program stratified");
        DemandPlan {
            query: Prepared::new(&program, "query", demanded.query, &shape.parameters),
            parameters: program[row].relation.clone(),
            program,
            added: added.relations,
            partial: demanded.partial,
            whole,
            is_requested: demanded.is_requested,
            makes_values,
        }
    }
}

struct Linked<'a> {
    program: &'a Compiled,
    is_derived: &'a dyn Fn(RelationId) -> bool,
    assumptions: RefCell<Vec<(RelationId, bool)>>,
}

impl Linked<'_> {
    /// Whether a merged relation is not known to be monotone. Its facts may then follow from values
    /// that are later beaten, and a part, whose rounds are not those of the whole, sees other ones.
    fn keeps_beaten_values(&self, id: RelationId) -> bool {
        let (declaration, stratum) = (self.declaration(id), self.program[id].stratum);
        // A merge in a recursion with other relations never has parts anyway.
        self.stratum(id).len() == 1
            && declaration.merge.is_some()
            && declaration.magic != ir::Magic::Requested
            && self.program.merges(&self.program[stratum]).is_none()
    }
}

impl Definitions for Linked<'_> {
    fn declaration(&self, id: RelationId) -> &ir::Relation {
        self.program[id].relation.declaration()
    }

    fn rules(&self, id: RelationId) -> Vec<&ir::Rule> {
        self.program[id]
            .rules
            .iter()
            .map(|rule| &rule.source)
            .collect()
    }

    fn stratum(&self, id: RelationId) -> &[RelationId] {
        &self.program[self.program[id].stratum].relations
    }

    fn may_be_given(&self, _: RelationId) -> bool {
        true
    }

    fn access(&self, id: RelationId) -> Access {
        if self.program[id].rules.is_empty() || self.keeps_beaten_values(id) {
            return Access::Whole;
        }
        let first = self.stratum(id)[0];
        let assumption = (first, (self.is_derived)(first));
        let mut assumptions = self.assumptions.borrow_mut();
        if let Err(position) = assumptions.binary_search(&assumption) {
            assumptions.insert(position, assumption);
        }
        if assumption.1 {
            Access::Whole
        } else {
            Access::Any
        }
    }

    /// A whole relation is derived in the version itself, by the rules as they are.
    fn makes_calls(&self, _: &ir::Rule) -> bool {
        false
    }
}
