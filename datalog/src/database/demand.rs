//! Answering a bound query from parts of the relations that were never derived.
//!
//! The parts live in a copy of the tables that ends with the query. The version keeps only the
//! relations that are read whole, and the indexes of those. `docs/datalog/demand.md` has the rest.

use trielog_trie::TupleSet;

use super::{Database, Version};
use crate::control::{Evaluation, Options, RunningRule};
use crate::error::Error;
use crate::fixpoint::Fixpoint;
use crate::ir::{RelationId, Variable};
use crate::join::{JoinOptions, JoinRunner};
use crate::keys::{Cell, Encoding};
use crate::program::{DemandPlan, Prepared, Relation, Shape};
use crate::store::{Delta, Table};
use crate::tuning::demand::{FIRST_QUERY, FIRST_TRIAL, MIN_INPUT, TABLE};
use crate::value::{Type, Value};

/// One call of the library that may ask bound queries.
pub(super) struct Demand<'a> {
    database: &'a Database,
    /// The relations that are to be tried whole at its end, and the steps that each trial may take.
    trials: Vec<(Vec<RelationId>, u64)>,
}

impl<'a> Demand<'a> {
    pub fn new(database: &'a Database) -> Self {
        Self {
            database,
            trials: Vec::new(),
        }
    }

    /// The answers of a query that reads `reads`, as facts of the relation that comes with them.
    /// `None` if it is to be answered from whole relations.
    pub fn ask(
        &mut self,
        version: &Version,
        (query, reads): (&Prepared, &[RelationId]),
        parameters: &[Value],
        run: &mut Evaluation<'_>,
    ) -> Result<Option<(Relation, TupleSet)>, Error> {
        if !reads.iter().any(|&id| version.lacks(id)) {
            return Ok(None);
        }
        query.parameters.check(parameters)?;
        let shape = Shape::of_query(&version.program, query, parameters);
        self.answer(&shape, reads, Some(&query.rule), run)
    }

    /// Whether a fact holds. `None` if that is to be read from the whole relation.
    pub fn contains<T>(
        mut self,
        relation: &Relation<T>,
        row: &[Value],
    ) -> Result<Option<bool>, Error> {
        let version = self.database.version();
        version.program.expect(relation)?;
        if !version.lacks(relation.id()) {
            return Ok(None);
        }
        relation.check(row)?;
        let _lease = self.database.lease();
        let shape = Shape::of_fact(relation.declaration(), row);
        let mut run = Evaluation::new(Options::new(), &version.limits);
        let answers = self.answer(&shape, &[relation.id()], None, &mut run)?;
        self.finish(&mut run);
        Ok(answers.map(|(_, answers)| !answers.is_empty()))
    }

    /// Runs the trials that have come due. The call has its answers, so a limit only ends the trial.
    pub fn finish(self, run: &mut Evaluation<'_>) {
        for (relations, steps) in &self.trials {
            _ = self.try_whole(relations, *steps, run);
        }
    }

    /// Messages quote the `asker`, if there is one.
    fn answer(
        &mut self,
        shape: &Shape,
        reads: &[RelationId],
        asker: Option<&dyn RunningRule>,
        run: &mut Evaluation<'_>,
    ) -> Result<Option<(Relation, TupleSet)>, Error> {
        let database = self.database;
        if shape.values.is_empty() {
            return Ok(None);
        }
        let version = database.evaluated(database.version(), &[], run)?;
        let pooled = database.pooled().unwrap_or_else(|| version.clone());
        let is_derived = |id| !version.lacks(id) || !pooled.lacks(id);
        let Some(plan) = version.program.demand_plan(shape, &is_derived) else {
            return Ok(None);
        };
        let version = database.evaluated(version, &plan.whole, run)?;
        let answer = |run: &mut Evaluation<'_>| version.answer_from_parts(&plan, shape, asker, run);
        let answers = match plan.is_requested {
            true => Some(answer(run)?),
            false => self.account_for(&version, &plan, reads, answer, run)?,
        };
        Ok(answers.map(|answers| (plan.query.rule.head.clone(), answers)))
    }

    /// Runs `answer` and counts its steps. `None` if it took so long that `reads` were derived first.
    fn account_for(
        &mut self,
        version: &Version,
        plan: &DemandPlan,
        reads: &[RelationId],
        answer: impl Fn(&mut Evaluation<'_>) -> Result<TupleSet, Error>,
        run: &mut Evaluation<'_>,
    ) -> Result<Option<TupleSet>, Error> {
        let mut lacking = Vec::from_iter(reads.iter().copied().filter(|&id| version.lacks(id)));
        lacking.sort_unstable();
        lacking.dedup();
        let sizes = plan.whole.iter().map(|&id| version.tables[id].full.len());
        let (input, accounts) = (
            MIN_INPUT + sizes.sum::<u64>(),
            &version.program.demands.accounts,
        );
        let mut budget = (FIRST_QUERY * input).max(accounts.least_price(&lacking));
        loop {
            let start = run.steps();
            let answers = run.within(budget, &answer)?;
            let steps = run.steps() - start + TABLE * plan.added.len() as u64;
            let trial = accounts.charge(&lacking, steps, FIRST_TRIAL * input);
            if answers.is_some() {
                self.trials.extend(trial.map(|steps| (lacking, steps)));
                return Ok(answers);
            } else if let Some(steps) = trial
                && self.try_whole(&lacking, steps, run)?
            {
                return Ok(None);
            }
            budget = budget.saturating_mul(4);
        }
    }

    /// Derives `relations`, unless that takes more than so many `steps`. Tells whether it did.
    fn try_whole(
        &self,
        relations: &[RelationId],
        steps: u64,
        run: &mut Evaluation<'_>,
    ) -> Result<bool, Error> {
        let (database, start) = (self.database, run.steps());
        let derive =
            |run: &mut Evaluation<'_>| database.evaluated(database.version(), relations, run);
        let Some(version) = run.within(steps, derive)? else {
            return Ok(false);
        };
        (version.program.demands.accounts).settle(relations, run.steps() - start);
        Ok(true)
    }
}

impl Version {
    /// Whether the relation has rules, and was never derived.
    #[inline]
    fn lacks(&self, id: RelationId) -> bool {
        !self.program[id].rules.is_empty() && !self.tables[id].last_run.is_done
    }

    /// The relations that `plan` reads whole must be up to date.
    fn answer_from_parts(
        &self,
        plan: &DemandPlan,
        shape: &Shape,
        asker: Option<&dyn RunningRule>,
        run: &mut Evaluation<'_>,
    ) -> Result<TupleSet, Error> {
        let (values, query) = (&self.program.family.values.leased(), &plan.query);
        let is_unknown = |(value, variable): (&Value, &Variable)| {
            let encoding = Encoding::plain(variable.ty);
            matches!(variable.ty, Type::Symbol | Type::Record)
                && (values.find(Cell::of(value), encoding, variable.shape.as_ref())).is_none()
        };
        if !plan.makes_values && shape.needed_values().any(is_unknown) {
            return Ok(TupleSet::new());
        }

        let mut tables = self.tables.clone();
        (plan.added.iter()).for_each(|&id| tables.insert(id, Table::default()));
        tables[plan.parameters.id()].given = plan.parameters.encode_all([&shape.values])?;
        for &id in &plan.partial {
            tables[id].restart();
            let first = plan.program[plan.program[id].stratum].relations[0];
            tables[first].last_run.is_done = true;
        }
        let reads = Vec::from_iter(query.reads.iter().map(Relation::id));
        let mut fixpoint = Fixpoint::new(&plan.program, values, &mut tables, run.monitor());
        fixpoint.require(&reads)?;
        fixpoint.finish();

        let parameters = query.parameters.encode_all([&shape.values])?;
        let mut runner = JoinRunner::new(values, &mut tables, run.monitor());
        runner.monitor.start(asker.unwrap_or(&query.rule));
        let (delta, options) = (Delta::of(&parameters), JoinOptions::default());
        let answers = runner.answers(&query.rule.whole, &delta, options)?;
        runner.finish();
        Ok(answers)
    }
}
