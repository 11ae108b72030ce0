//! One process's share of a run that several make together. `trielog-cluster` is its only user.
//!
//! It has the tables, and runs the [steps](Step) that partitioning makes. It knows nothing of
//! networks: its caller moves facts and bytes.

mod input;
mod output;

use std::mem;
use std::sync::Arc;

use ahash::AHashMap;
use trielog_trie::TupleSet;

pub use self::output::{Page, Pages, Remote, TextStyle};
use super::{Database, Outputs};
use crate::control::{Evaluation, Options, Report};
use crate::error::{Diagnostic, Error};
use crate::fixpoint::Fixpoint;
pub use crate::fixpoint::{Mail, Post};
pub use crate::io::Readers;
use crate::ir::{self, RelationId};
use crate::keys::Lease;
pub use crate::keys::{Coding, Translator, ValueJournal};
use crate::program::{Compiled, LinkedStep, Program, Relation};
use crate::store::{Table, Tables};
use crate::transform::partition::Step;

pub struct Shard {
    /// It reads the inputs and writes the outputs, and holds no facts in between.
    db: Database,
    program: Arc<Compiled>,
    relations: AHashMap<RelationId, Relation>,
    tables: Tables,
    run: Evaluation<'static>,
    is_leader: bool,
    values: Lease,
}

/// A step whose relations have tables, which the caller fills if they are replicas.
pub struct ReadyStep {
    linked: LinkedStep,
    own: Vec<RelationId>,
    made: Vec<RelationId>,
}

impl Shard {
    /// A share of a final run on `db`, which has no facts yet but those of its program. The leader
    /// takes those.
    pub fn new(mut db: Database, is_leader: bool, mut options: Options<'static>) -> Self {
        options.is_final = true;
        db.program().keep_all_values();
        let (values, program) = (db.lease(), db.program().0);
        let (mut tables, mut relations) = (Tables::default(), AHashMap::new());
        for node in program.nodes() {
            let id = node.relation.id();
            let stated = mem::take(&mut db.version_mut().tables[id].given);
            tables.insert(
                id,
                complete(if is_leader { stated } else { TupleSet::new() }),
            );
            relations.insert(id, node.relation.clone());
        }
        Self {
            run: Evaluation::new(options, &db.version().limits),
            db,
            program,
            relations,
            tables,
            is_leader,
            values,
        }
    }

    /// Adds a relation that partitioning has made up for more than one step.
    pub fn declare(&mut self, declaration: ir::Relation) {
        let relation = self.program.plain_relation(declaration);
        self.set_facts(relation.id(), TupleSet::new());
        self.relations.insert(relation.id(), relation);
    }

    pub fn relation(&self, id: RelationId) -> &Relation {
        &self.relations[&id]
    }

    /// The facts of a relation that this process holds, in stored form.
    pub fn facts(&self, id: RelationId) -> &TupleSet {
        &self.tables[id].full
    }

    pub fn set_facts(&mut self, id: RelationId, facts: TupleSet) {
        self.tables.insert(id, complete(facts));
    }

    /// Takes out the facts of a relation, and frees its indexes.
    pub fn take_facts(&mut self, id: RelationId) -> TupleSet {
        mem::replace(&mut self.tables[id], complete(TupleSet::new())).full
    }

    /// A translator for which the values so far are the agreed ones.
    pub fn translator(&self, processes: usize) -> Translator {
        Translator::new(
            self.values.lasting(),
            self.program.record_types(),
            processes,
        )
    }

    /// A journal of the values that are added from now on.
    pub fn journal(&self) -> ValueJournal {
        ValueJournal::new(self.values.lasting())
    }

    /// Links a step of the stratum `own`.
    pub fn prepare(&mut self, own: &[RelationId], step: &Step) -> ReadyStep {
        let linked = (self.program).link_step((own, step), &self.relations, self.is_leader);
        let made = Vec::from_iter(step.made.iter().map(|made| made.relation.id));
        for &id in &made {
            self.relations
                .insert(id, linked.program[id].relation.clone());
            self.set_facts(id, TupleSet::new());
        }
        let own = own.to_vec();
        ReadyStep { linked, own, made }
    }

    /// Runs a step to its fixpoint, and frees what it has made up. `post` is used if and only if
    /// the step has a routed rule.
    pub fn run(&mut self, step: ReadyStep, post: &mut dyn Post) -> Result<(), Error> {
        let ReadyStep { linked, own, made } = step;
        for &id in linked.growing.iter().filter(|_| !linked.exchanges) {
            let given = self.take_facts(id);
            self.tables.insert(id, Table::new(given));
        }
        let monitor = self.run.monitor();
        let mut fixpoint = Fixpoint::new(&linked.program, &self.values, &mut self.tables, monitor);
        let outcome = match linked.exchanges {
            true => fixpoint.exchange(&linked, post),
            false => fixpoint.require(&own),
        };
        outcome.inspect_err(|_| fixpoint.stop_clock())?;
        fixpoint.finish();
        for id in own {
            let table = &mut self.tables[id];
            (table.given, table.last_run.given) = Default::default();
            table.drop_indexes();
        }
        for id in made {
            self.tables.remove(id);
            self.relations.remove(&id);
        }
        Ok(())
    }

    /// The warnings of the evaluation so far.
    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        self.db.take_warnings()
    }

    /// The steps that this process has taken so far.
    pub fn steps(&mut self) -> u64 {
        self.run.steps()
    }

    /// What this process has done so far.
    pub fn report(&mut self) -> Report {
        self.run.report_so_far()
    }

    /// Fails if an output would replace an input that has more than it. Call it after loading.
    pub fn check_outputs(&mut self, outputs: &Outputs) -> Result<(), Error> {
        outputs.check(&self.db)?;
        (self.db.version_mut()).forget_origins(|place| outputs.replaces(place));
        Ok(())
    }

    /// A database from which to write the outputs. It has this process's facts of `whole`, and none
    /// of the other results.
    pub fn results(&self, whole: &[RelationId]) -> Database {
        let mut db = self.db.clone();
        for id in self.program.results() {
            let facts = whole.contains(&id).then(|| self.facts(id).clone());
            let mut table = complete(facts.unwrap_or_default());
            table.given = table.full.clone();
            db.version_mut().tables.insert(id, table);
        }
        db
    }
}

fn complete(facts: TupleSet) -> Table {
    let mut table = Table::default();
    (table.full, table.last_run.is_done) = (facts, true);
    table
}

impl Program {
    /// The checked program, without the facts that it states.
    #[doc(hidden)]
    pub fn checked_rules(&self) -> ir::Program {
        self.0.to_ir_without_facts()
    }
}

impl<T> Relation<T> {
    /// Its id in [`Program::checked_rules`].
    #[doc(hidden)]
    pub fn checked_id(&self) -> RelationId {
        self.id()
    }

    /// The declared position and the coding of each stored column.
    #[doc(hidden)]
    pub fn codings(&self) -> Vec<(usize, Coding)> {
        let columns = self.stored_columns();
        Vec::from_iter(
            columns.map(|(column, encoding, shape)| (column, Coding::of(encoding, shape))),
        )
    }
}
