//! Rules whose heads are Rust closures.

use std::ops::Deref;
use std::sync::Arc;

use trielog_trie::{Map, Set, TupleSet};

use super::{Database, Version};
use crate::control::Evaluation;
use crate::error::Error;
use crate::ir::RelationId;
use crate::keys::{Holdings, Role};
use crate::program::Relation;
use crate::row::{IntoRow, Row, decode_row};
use crate::source::Text;
use crate::value::Value;

/// The steps that a call of a closure counts as.
const CALL_STEPS: u64 = 16;

/// The host rules of a version. The body of each is a relation without a name.
#[derive(Clone, Default)]
pub(super) struct Actions {
    pub by_view: Map<u32, Action>,
    /// Those whose bodies may have new matches.
    pub woken: Set<u32>,
    /// Whether one is running, in which case the others wait.
    pub is_acting: bool,
    /// Whether the call that is running has retracted a fact.
    has_retracted: bool,
}

type Closure = dyn Fn(&mut Edit<'_>, Vec<Value>) -> Result<(), Error> + Send + Sync;

#[derive(Clone)]
pub(super) struct Action {
    pub body: Text,
    pub view: Relation,
    pub closure: Arc<Closure>,
    /// False for a rule from a snapshot, until [`Database::rebind`].
    pub is_bound: bool,
    /// The matches as of its last run.
    pub seen: TupleSet,
}

impl Actions {
    pub fn wake(&mut self, changed: &[RelationId]) {
        self.woken.extend(
            changed
                .iter()
                .map(|id| id.0)
                .filter(|&id| self.by_view.contains_key(id)),
        );
    }

    /// The oldest rule that is due.
    pub fn next(&self) -> Option<RelationId> {
        self.woken
            .first()
            .filter(|_| !self.is_acting)
            .map(RelationId)
    }

    /// The matches that the rule of this view has had.
    pub fn seen(&self, view: RelationId) -> Option<TupleSet> {
        Some(self.by_view.get(view.0)?.seen.clone())
    }

    pub fn trace(&self, holdings: &mut Holdings) {
        for action in self.by_view.values() {
            holdings.add(action.view.column_types(), [(Role::Seen, &action.seen)]);
        }
    }

    pub fn can_run(&self) -> bool {
        !self.by_view.is_empty() && !self.is_acting
    }
}

/// The database as a [host rule](Database::on) sees it: open to reads and to changes of facts.
#[derive(Debug)]
pub struct Edit<'a>(&'a mut Database);

impl Edit<'_> {
    /// See [`Database::insert`].
    pub fn insert<T: Row>(
        &mut self,
        relation: &Relation<T>,
        row: impl IntoRow<T>,
    ) -> Result<bool, Error> {
        self.0.insert(relation, row)
    }

    /// See [`Database::remove`].
    pub fn remove<T: Row>(
        &mut self,
        relation: &Relation<T>,
        row: impl IntoRow<T>,
    ) -> Result<bool, Error> {
        let was_given = self.0.remove(relation, row)?;
        self.0.version_mut().actions.has_retracted |= was_given;
        Ok(was_given)
    }
}

impl Deref for Edit<'_> {
    type Target = Database;

    fn deref(&self) -> &Database {
        self.0
    }
}

impl Database {
    /// Adds a rule whose head is a closure. Evaluation calls it once for each new answer of `body`,
    /// and goes on until the facts that it inserts and removes give no more. A removal takes effect
    /// before the next call; insertions do once the answers that were waiting have had theirs.
    ///
    /// What it did is never undone or replayed: its facts are given ones. It should keep its state
    /// in relations, which a fork copies and a failed evaluation rolls back.
    ///
    /// ```
    /// use trielog::{Database, Program};
    ///
    /// let program = Program::parse(".decl todo(n: number) todo(6).")?;
    /// let todo = program.typed::<i64>("todo")?;
    /// let mut db = Database::new(&program);
    /// db.on("todo(n), n > 1", {
    ///     let todo = todo.clone();
    ///     move |db, n: i64| db.insert(&todo, if n % 2 == 0 { n / 2 } else { 3 * n + 1 }).map(drop)
    /// })?;
    /// assert_eq!(db.len(&todo)?, 9);
    /// # Ok::<(), trielog::Error>(())
    /// ```
    pub fn on<T: Row>(
        &mut self,
        body: impl Into<Text>,
        action: impl Fn(&mut Edit<'_>, T) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let mut next = Version::clone(&self.version());
        let closure = move |db: &mut Edit<'_>, values| action(db, decode_row("match", values)?);
        next.add_action(body.into(), Arc::new(closure))?
            .view
            .typed::<T>()?;
        *self.version_mut() = next;
        Ok(())
    }
}

impl Version {
    fn add_action(&mut self, body: Text, closure: Arc<Closure>) -> Result<&mut Action, Error> {
        let (program, added, view) = self.program.with_view(&body)?;
        self.extend_program(program, &added);
        let id = view.id().0;
        self.actions.woken.insert(id);
        let action = || Action {
            body,
            view,
            closure,
            is_bound: true,
            seen: TupleSet::new(),
        };
        Ok(self.actions.by_view.get_or_insert_with(id, action))
    }

    /// Adds the host rules of a version with another program.
    pub(super) fn inherit_actions(&mut self, old: &Self) -> Result<(), Error> {
        for old in old.actions.by_view.values() {
            let new = self.add_action(old.body.clone(), old.closure.clone())?;
            new.view.expect_types_of(&old.view)?;
            new.is_bound = old.is_bound;
            new.seen = new.view.adopt_fitting(&old.view, &old.seen);
        }
        Ok(())
    }

    /// Runs host rules until none has a new match. A failure leaves the version broken.
    pub(super) fn act(&mut self, run: &mut Evaluation<'_>) -> Result<(), Error> {
        while self.actions.can_run() {
            self.derive(&[], run)?;
            let Some(id) = self.actions.next() else { break };
            self.derive(&[id], run)?;
            self.actions.woken.remove(id.0);
            let mut db = Database::holding(self.clone());
            db.version_mut().actions.is_acting = true;
            db.call_on_new_matches(id, run)?;
            std::mem::swap(self, &mut db.version_mut());
            self.actions.is_acting = false;
        }
        Ok(())
    }
}

impl Database {
    fn call_on_new_matches(
        &mut self,
        id: RelationId,
        run: &mut Evaluation<'_>,
    ) -> Result<(), Error> {
        let version = self.version();
        let (program, mut matches) = (version.program.clone(), version.tables[id].full.clone());
        let mut action = version
            .actions
            .by_view
            .get(id.0)
            .expect("it was woken")
            .clone();
        drop(version);
        let mut fresh = matches.difference(&action.seen).tuples();
        action.seen = matches.clone();
        while let Some(keys) = fresh.advance() {
            if !action.seen.contains(keys) {
                continue;
            }
            let mut monitor = run.monitor();
            monitor.start(&*program[id].rules[0]);
            monitor.charge(CALL_STEPS)?;
            (action.closure)(&mut Edit(self), action.view.values(keys))?;

            // A match that is gone gets no call, and is new again if a later call brings it back.
            if self.version().actions.has_retracted {
                let mut version = self.version_mut();
                version.actions.has_retracted = false;
                version.derive(&[id], run)?;
                let before = std::mem::replace(&mut matches, version.tables[id].full.clone());
                action.seen.remove_all(&before.difference(&matches));
            }
        }
        self.version_mut().actions.by_view.insert(id.0, action);
        Ok(())
    }
}
