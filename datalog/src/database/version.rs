//! The state of a database, and which parts of it are up to date.

use std::sync::Arc;

use smallvec::SmallVec;
use trielog_trie::{Set, TupleSet};

use super::actions::Actions;
use super::origin::Origins;
use crate::control::{Evaluation, Limits};
use crate::error::{Error, ErrorKind};
use crate::fixpoint::Fixpoint;
use crate::ir::RelationId;
use crate::join::{JoinOptions, JoinRunner};
use crate::keys::Tenancy;
use crate::program::{Compiled, Prepared};
use crate::store::{Delta, Table, Tables};

#[derive(Clone)]
pub(crate) struct Version {
    pub program: Arc<Compiled>,
    pub tables: Tables,
    pub limits: Limits,
    pub(super) actions: Actions,
    pub(super) origins: Origins,
    /// The evaluated relations whose given facts have changed since, and those whose rules have.
    pub(super) changed: Set<u32>,
    pub(super) outdated: Set<u32>,
    /// Whether the relations that `.output` and `.printsize` name have all been evaluated.
    pub(super) has_results: bool,
    /// It comes last, so that its lease outlasts the other fields.
    pub(super) tenancy: Tenancy,
}

impl Version {
    pub(super) fn new(program: Arc<Compiled>) -> Self {
        let mut tables = Tables::default();
        for node in program.nodes() {
            tables.insert(node.relation.id(), Table::new(node.facts.clone()));
        }
        Self {
            tenancy: Tenancy::new(&program.family.values),
            program,
            tables,
            limits: Limits::new(),
            actions: Actions::default(),
            origins: Origins::default(),
            changed: Set::new(),
            outdated: Set::new(),
            has_results: false,
        }
    }

    /// Adds given facts from the caller, and counts the new ones.
    pub(super) fn give(&mut self, relation: RelationId, facts: &TupleSet) -> u64 {
        self.pin(relation, facts);
        self.supply(relation, facts)
    }

    /// Adds given facts from the program's text or its inputs, and counts the new ones.
    pub(super) fn supply(&mut self, relation: RelationId, facts: &TupleSet) -> u64 {
        self.edit(relation, |given| _ = given.add_all(&[], facts))
    }

    /// Removes given facts, and counts those that were there.
    pub(super) fn retract(&mut self, relation: RelationId, facts: &TupleSet) -> u64 {
        let count = self.edit(relation, |given| given.remove_all(facts));
        self.release(relation, count);
        count
    }

    fn edit(&mut self, relation: RelationId, edit: impl FnOnce(&mut TupleSet)) -> u64 {
        let table = &mut self.tables[relation];
        let before = table.given.len();
        edit(&mut table.given);
        let count = table.given.len().abs_diff(before);
        if count > 0 && table.last_run.is_done {
            self.changed.insert(relation.0);
        }
        count
    }

    /// Brings `relations` up to date, or changes nothing.
    pub fn evaluate(
        &mut self,
        relations: &[RelationId],
        run: &mut Evaluation<'_>,
    ) -> Result<(), Error> {
        if self.is_current(relations) && self.actions.next().is_none() {
            return Ok(());
        }
        let mut next = self.clone();
        next.act(run)?;
        next.derive(relations, run)?;
        *self = next;
        Ok(())
    }

    /// Repairs what has been evaluated, and adds `relations` to it. A failure leaves it broken.
    pub(super) fn derive(
        &mut self,
        relations: &[RelationId],
        run: &mut Evaluation<'_>,
    ) -> Result<(), Error> {
        if self.is_current(relations) {
            return Ok(());
        }
        let (changed, outdated) = (
            std::mem::take(&mut self.changed),
            std::mem::take(&mut self.outdated),
        );
        for id in changed.iter().map(RelationId) {
            // The derived facts held on to what was retracted.
            let Table {
                given, last_run, ..
            } = &self.tables[id];
            self.release(id, last_run.given.len().saturating_sub(given.len()));
        }
        let values = self.program.family.values.leased();
        let mut fixpoint = Fixpoint::new(&self.program, &values, &mut self.tables, run.monitor());
        let updated = fixpoint
            .update(
                changed.iter().map(RelationId),
                outdated.iter().map(RelationId),
            )
            .and_then(|updated| fixpoint.require(relations).map(|()| updated))
            .inspect_err(|_| fixpoint.stop_clock())?;
        fixpoint.finish();
        self.actions.wake(&updated);
        Ok(())
    }

    pub(super) fn is_settled(&self) -> bool {
        self.changed.is_empty() && self.outdated.is_empty()
    }

    pub(super) fn is_current(&self, relations: &[RelationId]) -> bool {
        self.is_settled() && relations.iter().all(|&id| self.tables[id].last_run.is_done)
    }

    /// The relations that a query reads, which must all be this version's.
    pub fn reads_of(&self, query: &Prepared) -> Result<SmallVec<[RelationId; 8]>, Error> {
        if !query.parameters.belongs_to(&self.program.family) {
            let message = "the query was prepared for another program";
            return Err(Error::plain(ErrorKind::Program, message));
        }
        let ids = query
            .reads
            .iter()
            .map(|relation| self.program.expect(relation).map(|_| relation.id()));
        ids.collect()
    }

    /// Runs a query on relations that are up to date.
    pub fn answers(
        &mut self,
        query: &Prepared,
        parameters: &TupleSet,
        run: &mut Evaluation<'_>,
        options: JoinOptions,
    ) -> Result<TupleSet, Error> {
        answers_on(
            &self.program,
            &mut self.tables,
            query,
            parameters,
            run,
            options,
        )
    }
}

/// Like [`Version::answers`], on tables to which it may add indexes.
pub(super) fn answers_on(
    program: &Compiled,
    tables: &mut Tables,
    query: &Prepared,
    parameters: &TupleSet,
    run: &mut Evaluation<'_>,
    options: JoinOptions,
) -> Result<TupleSet, Error> {
    let values = program.family.values.leased();
    let mut runner = JoinRunner::new(&values, tables, run.monitor());
    runner.monitor.start(&query.rule);
    let answers = runner.answers(&query.rule.whole, &Delta::of(parameters), options)?;
    runner.finish();
    Ok(answers)
}
