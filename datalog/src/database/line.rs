//! One sequence of versions that threads share: writers take turns, and readers never wait.

use std::fmt;
use std::num::NonZeroUsize;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::feed::{Feed, Subscription};
use super::{Changes, Commit, Database};
use crate::control::{Evaluation, Options};
use crate::error::Error;
use crate::ir::RelationId;
use crate::program::Relation;

/// A line of versions, each of which replaces the one before. Share it by reference or in an `Arc`.
///
/// A writer works on a fork, which becomes current only once it is fully repaired. So readers
/// neither wait for a commit nor see half of one.
///
/// ```
/// use trielog::{Change, Commit, Database, Line, Program};
///
/// let program = Program::parse(".decl n, even(x: number) even(x) :- n(x), x % 2 = 0.")?;
/// let (n, even) = (program.typed::<i64>("n")?, program.typed::<i64>("even")?);
/// let line = Line::new(Database::new(&program))?;
/// let mut feed = line.subscribe([even.untyped()])?;
///
/// let before = line.current();
/// line.commit(Commit::new().insert(&n, 1).insert(&n, 2))?;
/// assert_eq!((before.len(&n)?, line.current().len(&n)?), (0, 2));
///
/// let update = feed.next().expect("the line is open");
/// assert_eq!(update.changes().of(&even)?.collect::<Vec<_>>(), [Change::Added(2)]);
/// # Ok::<(), trielog::Error>(())
/// ```
pub struct Line {
    /// Its lock covers only the pointer.
    current: Mutex<Revision>,
    /// A writer holds this lock throughout its turn.
    subscriptions: Mutex<Vec<Subscription>>,
}

/// A version of a [`Line`], which reads as a [`Database`] and never changes.
#[derive(Clone, Debug)]
pub struct Revision {
    number: u64,
    database: Arc<Database>,
}

impl Revision {
    /// How many commits and changes of the line have led to it.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// A fork for a what-if, of which neither the line nor its subscribers learn.
    pub fn fork(&self) -> Database {
        Database::clone(self)
    }
}

impl Deref for Revision {
    type Target = Database;

    fn deref(&self) -> &Database {
        &self.database
    }
}

/// A revision, and how some relations differ from an earlier one.
#[derive(Clone, Debug)]
pub struct Update {
    pub(super) revision: Revision,
    pub(super) changes: Changes,
}

impl Update {
    /// The revision that the changes lead to.
    pub fn revision(&self) -> &Revision {
        &self.revision
    }

    /// The gains and losses.
    pub fn changes(&self) -> &Changes {
        &self.changes
    }
}

impl Line {
    /// The backlog of [`Line::subscribe`].
    pub const BACKLOG: NonZeroUsize = NonZeroUsize::new(64).expect("it is not zero");

    /// Starts a line at revision 0. It first finishes the pending repairs and host rules.
    pub fn new(database: Database) -> Result<Self, Error> {
        database.require(&[])?;
        let database = Arc::new(database);
        Ok(Self {
            current: Mutex::new(Revision {
                number: 0,
                database,
            }),
            subscriptions: Mutex::default(),
        })
    }

    /// The latest revision, in O(1). What a reader derives in it before the next commit starts is
    /// repaired by all later ones.
    pub fn current(&self) -> Revision {
        lock(&self.current).clone()
    }

    /// Like [`Database::commit`], and makes the result current. If it fails, nobody hears of it.
    pub fn commit(&self, commit: &Commit) -> Result<Update, Error> {
        let subscriptions = self.take_turn();
        let current = self.current();
        let (next, changes) = current.after(commit, &subscribed(&subscriptions, &current))?;
        let revision = self.advance(&subscriptions, next);
        Ok(Update { revision, changes })
    }

    /// Makes any other change as one revision: to add rules, load files, merge a what-if or return
    /// to an earlier version. `change` gets a fork of the current revision, and must not write or
    /// subscribe to the line itself. If it or the repair after it fails, the line stays as it was.
    pub fn change(
        &self,
        change: impl FnOnce(&mut Database) -> Result<(), Error>,
    ) -> Result<Revision, Error> {
        let subscriptions = self.take_turn();
        let mut next = self.current().fork();
        change(&mut next)?;
        next.require(&subscribed(&subscriptions, &next))?;
        Ok(self.advance(&subscriptions, next))
    }

    /// Subscribes to the changes of `relations` after [`Feed::revision`], with a backlog of
    /// [`Line::BACKLOG`]. It takes a writer's turn, in which it derives them if they never were.
    pub fn subscribe(&self, relations: impl IntoIterator<Item = Relation>) -> Result<Feed, Error> {
        self.subscribe_with_backlog(relations, Self::BACKLOG)
    }

    /// Like [`Line::subscribe`]. At most `backlog` updates wait to be taken, as [`Feed`] explains.
    pub fn subscribe_with_backlog(
        &self,
        relations: impl IntoIterator<Item = Relation>,
        backlog: NonZeroUsize,
    ) -> Result<Feed, Error> {
        let mut distinct = Vec::new();
        for relation in relations {
            if !distinct.contains(&relation) {
                distinct.push(relation);
            }
        }
        let mut subscriptions = self.take_turn();
        let current = self.current();
        current.require(&current.version().ids_of(&distinct)?)?;
        let (feed, subscription) = Feed::new(distinct, current, backlog);
        subscriptions.push(subscription);
        Ok(feed)
    }

    fn take_turn(&self) -> MutexGuard<'_, Vec<Subscription>> {
        let mut subscriptions = lock(&self.subscriptions);
        subscriptions.retain(Subscription::is_alive);
        subscriptions
    }

    /// Makes `next` current before any subscriber hears of it.
    fn advance(&self, subscriptions: &[Subscription], next: Database) -> Revision {
        let old = self.current();
        let new = Revision {
            number: old.number + 1,
            database: Arc::new(next),
        };
        *lock(&self.current) = new.clone();
        for subscription in subscriptions {
            subscription.announce(&old, &new);
        }
        new
    }
}

/// The subscribed relations that `database` has.
fn subscribed(subscriptions: &[Subscription], database: &Database) -> Vec<RelationId> {
    let version = database.version();
    let relations = subscriptions.iter().flat_map(Subscription::relations);
    let declared = relations.filter(|relation| version.program.expect(relation).is_ok());
    declared.map(Relation::id).collect()
}

/// A writer that panics has changed only its own fork, so a poisoned lock guards nothing broken.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Database {
    /// Runs what is pending, and derives `relations`.
    fn require(&self, relations: &[RelationId]) -> Result<(), Error> {
        let version = self.version();
        let mut run = Evaluation::new(Options::new(), &version.limits);
        self.evaluated(version, relations, &mut run).map(drop)
    }
}

impl fmt::Debug for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Line")
            .field("revision", &self.current().number)
            .finish_non_exhaustive()
    }
}
