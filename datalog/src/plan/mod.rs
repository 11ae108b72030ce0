//! From checked rules to the steps of a join.
//!
//! A join binds one variable at a time, by intersecting a column of each atom that has it. That is
//! Generic Join (Ngo, Ré and Rudra), on tries as in Veldhuizen's leapfrog triejoin. Its cost depends on the
//! order of the variables by many orders of magnitude, and each order needs the atoms' columns in
//! matching order, which may take an index. The planner picks both:
//!
//! 1. [`layout`] decides once, from the rules alone, the primary order of each relation.
//! 2. [`logical`] restates a rule as a [`Query`] on keys, and derives the variants that read a delta.
//! 3. [`search`] finds a cheap order of the variables, from samples of the data as it is now.
//! 4. [`physical`] picks the indexes and writes the steps of a [`Plan`].
//! 5. [`cache`] keeps the plan, and says when it should be made again or reviewed.
//!
//! Estimates can be far out, so they only propose. A plan that proves costly is measured against
//! its [`rivals`] by `join/race.rs`. `docs/internals/planner.md` has a worked example.

mod cache;
mod layout;
mod logical;
mod physical;
mod search;

pub(crate) use cache::{PlanRecord, PlannedQuery};
pub(crate) use layout::{Layout, choose_layouts};
pub(crate) use logical::{
    Atom, Call, Catalogue, Effect, Expr, Linkage, Packing, Query, Reducer, Reg, Register,
    STARTING_FACTS, Term, TermId, Variant, lower, lower_query,
};
pub(crate) use logical::{Merged, Weight, both, subsumed_column};
pub(crate) use physical::{Bounds, Conclusion, Plan, Source, Spans, Step};
pub(crate) use search::Input;
use search::{Guide, Model, Search};

use crate::tuning::cost::STEP;
use crate::tuning::race::LAVISH_RUNS;

/// Plans `query` for about `runs` runs. `input` describes what each of its atoms reads. If those
/// runs are known to take about so many `steps`, the search takes its time from that.
pub(crate) fn plan(
    query: &Query,
    runs: f64,
    steps: Option<u64>,
    input: &dyn Fn(&Atom) -> Input,
) -> Plan {
    let model = &Model::new(query, runs, input);
    let found = match query.dictated_order().map(Guide::Order) {
        Some(guide) => Search { model, guide }.with_breadth(1),
        None => Search::best(model, steps.map(|steps| steps as f64 * STEP)),
    };
    physical::compile(model, &found)
}

/// A plan that might be better than the one in use.
pub(crate) struct Rival {
    pub plan: Plan,
    /// Whether its order is the author's, which earns it a trial whatever the estimates say.
    pub is_written: bool,
}

/// Distinct plans for `runs` runs that are taking `steps` in all: the best by the estimates, the
/// author's orders, and the best that starts from each atom.
pub(crate) fn rivals(
    query: &Query,
    runs: f64,
    steps: u64,
    input: &dyn Fn(&Atom) -> Input,
) -> Vec<Rival> {
    let model = &Model::new(query, runs, input);
    // Where estimates have made a plan do without an index, they would do the same to its rivals.
    let lavish = &Model::new(query, runs * LAVISH_RUNS, input);
    let greedy = |model, guide| (model, Search { model, guide }.with_breadth(1));
    let mut found = vec![
        (
            (model, Search::best(model, Some(steps as f64 * STEP))),
            false,
        ),
        (greedy(lavish, Guide::Estimates), false),
    ];
    let mut delta_first = query.written.clone();
    delta_first.retain(|&id| Some(id) != query.delta());
    delta_first.splice(..0, query.delta());
    let orders = (query.hinted_order().into_iter()).chain([&delta_first[..], &query.written]);
    found.extend(orders.map(|order| (greedy(lavish, Guide::Order(order)), true)));

    let first_atoms = search::first_atoms(model).into_iter();
    let mut led = Vec::from_iter(first_atoms.map(|id| greedy(model, Guide::StartingAt(id))));
    led.sort_by(|a, b| a.1.cost().total_cmp(&b.1.cost()));
    found.extend(led.into_iter().map(|found| (found, false)));

    let mut rivals: Vec<Rival> = Vec::new();
    for ((model, found), is_written) in found {
        let plan = physical::compile(model, &found);
        match (rivals.iter_mut()).find(|rival| rival.plan.is_like(&plan, query)) {
            Some(same) => same.is_written |= is_written,
            None => rivals.push(Rival { plan, is_written }),
        }
    }
    rivals
}
