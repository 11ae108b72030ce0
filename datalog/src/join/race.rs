//! Letting measurement choose between plans.
//!
//! A long run proceeds in stages. Each has a budget of steps, a few times what is expected. A piece
//! that exceeds its share is cut short and must start again, and the position of its loops gives a
//! projection of its steps. If those are many, the plan is *reviewed*: each rival runs for a small
//! share of them, on ranges spread over its outermost keys, and the best projection goes on. Answers
//! are a set, so those found so far stay, and finding them twice does no harm. A rule that runs
//! often is reviewed between its runs too, on the delta that has just doubled its steps.
//!
//! As in the ski-rental problem, a rival's indexes may cost at most the steps at stake, and less if
//! its estimates promise little. It loses them again with the race. All of this counts steps and not
//! time, so it is repeatable. SkinnerDB and ADOPT also switch orders in the middle of a join. They
//! learn from many short slices, whereas few rivals are tried here, since each may need indexes.

use std::sync::Arc;

use trielog_trie::TupleSet;

use super::pieces;
use super::runner::{Attempt, JoinRunner, Request};
use crate::control::Interrupt;
use crate::plan::{self, Plan, PlanRecord, Rival, Source};
use crate::store::IndexShape;
use crate::tuning::race::{
    BUDGET_FACTOR, COSTLY_INDEXES, GREAT_PROMISE, INDEX_SHARE, LONG_SHOT_SHARE, MAX_EXTRAPOLATION,
    MAX_OVERRUN, MIN_BUDGET, MIN_EVIDENCE, MIN_TRIAL, PROBATION, TRIAL_PIECES, TRIAL_SHARE,
    WINNING_SHARE,
};
use crate::tuning::steps::INDEX_TUPLE;

/// A plan, and the work that it has left in the current run.
pub(super) struct Contender {
    plan: Arc<Plan>,
    /// The parts of its leading atom that are still to run, once it has been cut into pieces.
    pieces: Option<Vec<TupleSet>>,
    /// The projected steps, which are 0 once it is done.
    remaining: u64,
    /// The steps that it has taken, apart from building indexes of relations.
    spent: u64,
}

impl Contender {
    pub fn new(plan: Arc<Plan>, projected: u64) -> Self {
        Self {
            plan,
            pieces: None,
            remaining: projected.max(1),
            spent: 0,
        }
    }
}

/// What a better plan could save.
#[derive(Clone, Copy)]
struct Stakes {
    /// The steps that the plan in use takes for what a rival must do on this delta.
    run: u64,
    /// The steps that it is expected to take from now on, in later runs too.
    total: u64,
    /// Whether those come from running it.
    is_measured: bool,
}

impl JoinRunner<'_> {
    /// Finishes a run that began at the step `start`. Returns the last plan, and its steps.
    #[inline(never)]
    pub(super) fn race(
        &mut self,
        record: &PlanRecord,
        request: &mut Request<'_>,
        mut current: Contender,
        start: u64,
    ) -> Result<(Arc<Plan>, u64), Interrupt> {
        current.spent = self.monitor.steps() - start;
        // With one atom or none, no other order could do much better.
        let has_rivals = current.plan.sources.len() > 1;
        // Each stage gets more steps than all before it, so that restarts waste a bounded share.
        let mut spent = current.spent;
        while current.remaining > 0 {
            let sources = current.plan.sources.iter().filter(|it| it.is_required);
            let certain = sources.map(|source| source.selected).min().unwrap_or(0);
            let evidence = spent.max(record.steps()).max(certain).max(MIN_BUDGET);
            let trusted = (current.remaining).min(evidence.saturating_mul(MAX_EXTRAPOLATION));
            if has_rivals && spent > 0 && spent + trusted >= record.steps_until_review() {
                let stakes = Stakes {
                    run: current.remaining,
                    total: record.steps() + trusted,
                    is_measured: true,
                };
                let winner =
                    self.review(record, request, &current.plan, stakes, stakes.total + spent)?;
                current = winner.unwrap_or(current);
            }
            let expected = current.remaining.min(trusted);
            let budget = match has_rivals {
                true => (expected.saturating_mul(BUDGET_FACTOR))
                    .max(spent)
                    .max(MIN_BUDGET),
                false => u64::MAX,
            };
            if expected > 0 {
                let count = pieces::count_for(expected, self.monitor.pool().grain());
                spent += self.advance(&mut current, request, budget, count)?;
            }
        }
        Ok((current.plan, current.spent))
    }

    /// Reviews a new plan for so many `runs` if its indexes are costly, since a rival may finish in
    /// fewer steps than building them would take. Returns a rival that has won.
    pub(super) fn review_before_indexes(
        &mut self,
        record: &PlanRecord,
        request: &mut Request<'_>,
        plan: &Plan,
        runs: u64,
    ) -> Result<Option<Arc<Plan>>, Interrupt> {
        let missing = self.unindexed(plan).into_iter();
        let stored: u64 = missing
            .map(|(source, shape)| self.index_steps(source, shape))
            .sum();
        let certain = stored + delta_index_steps(plan, request);
        if certain < COSTLY_INDEXES || self.monitor.has_budget() || request.options.wants_one {
            return Ok(None);
        }
        let total = certain + (plan.estimated_steps.saturating_mul(runs)).min(certain);
        let stakes = Stakes {
            run: (total / runs).max(MIN_EVIDENCE),
            total,
            is_measured: false,
        };
        let winner = self.review(record, request, plan, stakes, record.steps())?;
        Ok(winner.map(|winner| winner.plan))
    }

    /// Reviews a plan that has just taken `steps` for a whole run.
    #[inline(never)]
    pub(super) fn review_after_run(
        &mut self,
        record: &PlanRecord,
        request: &mut Request<'_>,
        plan: &Arc<Plan>,
        steps: u64,
    ) -> Result<(), Interrupt> {
        // Without a delta, a join seldom runs again. Many short runs have little to gain.
        if request.query.delta().is_none() || plan.sources.len() == 1 || steps < MIN_EVIDENCE {
            record.conclude_review(record.steps(), None, false);
            return Ok(());
        }
        let stakes = Stakes {
            run: steps,
            total: record.steps(),
            is_measured: true,
        };
        self.review(record, request, plan, stakes, record.steps())
            .map(drop)
    }

    /// Tries the rivals of `incumbent`, and returns one that has beaten it. The next review is due
    /// once the query has taken twice `steps`.
    fn review(
        &mut self,
        record: &PlanRecord,
        request: &mut Request<'_>,
        incumbent: &Plan,
        stakes: Stakes,
        steps: u64,
    ) -> Result<Option<Contender>, Interrupt> {
        let (query, runs) = (request.query, (stakes.total / stakes.run).max(1));
        let rivals = match query.dictated_order() {
            Some(_) => Vec::new(),
            None => plan::rivals(query, runs as f64, stakes.total, &|atom| {
                self.input(atom, request.delta)
            }),
        };
        let rivals = rivals
            .into_iter()
            .map(|Rival { plan, is_written }| (Arc::new(plan), is_written));
        let rivals = rivals.chain(record.displaced().map(|plan| (plan, true)));

        let (mut best, mut had_trials, mut built) = (None::<Contender>, false, Vec::new());
        let (mut index_allowance, mut bar) = (stakes.total, stakes.run);
        for (plan, is_written) in rivals.filter(|(plan, _)| !plan.is_like(incumbent, query)) {
            let missing = self.unindexed(&plan);
            let work = |&(source, shape): &(&Source, &IndexShape)| self.index_steps(source, shape);
            let index_steps: u64 = missing.iter().map(work).sum();
            let most = match (plan.estimated_steps < bar, is_written) {
                (true, _) if stakes.is_measured && plan.estimated_steps < bar / GREAT_PROMISE => {
                    index_allowance
                }
                (true, _) => index_allowance.min(stakes.total / INDEX_SHARE),
                (false, true) => index_allowance.min(stakes.total / LONG_SHOT_SHARE),
                (false, false) => continue,
            };
            if index_steps + delta_index_steps(&plan, request) > most {
                continue;
            }
            index_allowance -= index_steps;
            // A growing relation may grow by half again, and its index with it.
            let is_growing =
                |(source, _): &&(&Source, _)| self.tables[source.relation].is_growing();
            let upkeep = missing.iter().filter(is_growing).map(work).sum::<u64>() / runs / 2;
            built.extend(
                missing
                    .iter()
                    .map(|(source, shape)| (source.relation, (*shape).clone())),
            );

            let goal = ((bar as f64 * WINNING_SHARE) as u64).saturating_sub(upkeep);
            // With its overrun, a run of this budget ends if it is within the goal.
            let enough = (goal as f64 / MAX_OVERRUN) as u64;
            let budget = (stakes.total / TRIAL_SHARE).max(MIN_TRIAL).min(enough);
            let count = if budget < enough { TRIAL_PIECES } else { 1 };
            let mut rival = Contender::new(plan.clone(), goal);
            self.advance(&mut rival, request, budget, count)?;
            had_trials = true;
            let cost = rival.spent.saturating_add(rival.remaining);
            if cost < goal {
                (bar, best) = (cost + upkeep, Some(rival));
                // What is left to gain no longer pays for the indexes of others.
                index_allowance = index_allowance.min(cost.saturating_mul(runs) / INDEX_SHARE);
            }
        }
        let winner = best.as_ref().map_or(incumbent, |best| &best.plan);
        for (relation, shape) in built {
            let reads = |source: &Source| {
                !source.is_delta
                    && source.relation == relation
                    && (source.index.as_ref()).is_some_and(|wanted| shape.serves(wanted))
            };
            if !winner.sources.iter().any(reads) {
                self.keep_indexes_private(relation);
                self.tables[relation].drop_index(&shape);
            }
        }
        let steps = match &best {
            Some(best) => {
                self.report_plan(&best.plan, query);
                (record.steps() as f64 * PROBATION) as u64
            }
            None => steps,
        };
        record.conclude_review(
            steps,
            best.as_ref().map(|best| best.plan.clone()),
            had_trials && stakes.is_measured || best.is_some(),
        );
        Ok(best)
    }

    /// Runs what a contender has left for about `budget` steps, in about `count` pieces. Returns
    /// the steps that it took, apart from building indexes.
    fn advance(
        &mut self,
        contender: &mut Contender,
        request: &mut Request<'_>,
        budget: u64,
        count: usize,
    ) -> Result<u64, Interrupt> {
        let plan = contender.plan.clone();
        self.add_indexes(&plan)?;
        let start = self.monitor.steps();
        let sources = self.sources(&plan, request.delta)?;
        let indexed = self.monitor.steps();
        match (&plan.leader, contender.pieces.take()) {
            (Some(leader), left) if left.is_some() || count > 1 => {
                let left = left.unwrap_or_else(|| vec![sources[leader.source].clone()]);
                let each = count.div_ceil(left.len());
                let split = |piece| pieces::split(piece, &leader.path, each);
                let pieces = Vec::from_iter(left.iter().flat_map(split));
                let budget = budget / pieces.len().max(1) as u64;
                let cuts =
                    self.run_pieces((&plan, &sources), (leader.source, &pieces), request, budget)?;
                contender.remaining = cuts
                    .iter()
                    .flatten()
                    .fold(0, |sum, &steps| sum.saturating_add(steps.max(1)));
                let unfinished = pieces
                    .into_iter()
                    .zip(cuts)
                    .filter(|(_, cut)| cut.is_some());
                contender.pieces = Some(unfinished.map(|(piece, _)| piece).collect());
            }
            _ => {
                contender.remaining = match self.attempt(&plan, request, budget, |_, _| false)? {
                    Attempt::Done => 0,
                    Attempt::Cut(projected) => projected.max(1),
                    Attempt::NotStarted => unreachable!("its indexes were built"),
                }
            }
        }
        contender.spent += self.monitor.steps() - start;
        Ok(self.monitor.steps() - indexed)
    }
}

/// The steps that `plan` takes to reorder its delta, unless another rule has done so.
pub(super) fn delta_index_steps(plan: &Plan, request: &Request<'_>) -> u64 {
    let is_known = |shape| request.delta.shapes().contains(shape);
    let delta = plan.sources.iter().find(|source| source.is_delta);
    let shape = delta.and_then(|source| source.index.as_ref());
    let sorts = shape.is_some_and(|shape| shape.constants.is_empty() && !is_known(shape));
    u64::from(sorts) * request.delta.tuples.len() * INDEX_TUPLE
}
