//! Edits that are applied together, and what they change.

use std::fmt;
use std::sync::Arc;

use trielog_trie::TupleSet;

use super::{Database, Diff, Version};
use crate::control::{Evaluation, Options};
use crate::error::{Error, ErrorKind};
use crate::ir::RelationId;
use crate::keys::{Cell, ValueTables};
use crate::program::Relation;
use crate::row::{IntoRow, Row};
use crate::store::Change;
use crate::value::Value;

/// A list of edits to given facts, and the relations in which to report their effect.
///
/// The edits apply in order. Nothing is checked before [`Database::commit`] or
/// [`Line::commit`](crate::Line::commit), and one commit can be applied to many versions.
///
/// ```
/// use trielog::{Change, Commit, Database, Program};
///
/// let program = Program::parse(
///     r#".decl stock(item: symbol, left: number) stock("nails", 3).
///        .decl sold_out(item: symbol) sold_out(item) :- stock(item, 0)."#,
/// )?;
/// let stock = program.typed::<(String, i64)>("stock")?;
/// let sold_out = program.typed::<String>("sold_out")?;
///
/// let mut db = Database::new(&program);
/// let changes = db.commit(Commit::new().replace(&stock, &["item"], ("nails", 0)).watch(&sold_out))?;
/// assert_eq!(changes.of(&sold_out)?.collect::<Vec<_>>(), [Change::Added("nails".into())]);
/// # Ok::<(), trielog::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Commit {
    edits: Vec<(Relation, Operation)>,
    watched: Vec<Relation>,
}

#[derive(Clone, Debug)]
enum Operation {
    Insert(Vec<Vec<Value>>),
    Remove(Vec<Value>),
    RemoveWhere(Vec<(String, Value)>),
    Replace { key: Vec<String>, row: Vec<Value> },
}

impl Commit {
    /// A commit that changes and watches nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a given fact.
    pub fn insert<T: Row>(&mut self, relation: &Relation<T>, row: impl IntoRow<T>) -> &mut Self {
        let row = row.into_row().into_values();
        match self.edits.last_mut() {
            Some((last, Operation::Insert(rows))) if last == relation => {
                rows.push(row);
                self
            }
            _ => self.push(relation, Operation::Insert(vec![row])),
        }
    }

    /// Retracts a fact, if it is given.
    pub fn remove<T: Row>(&mut self, relation: &Relation<T>, row: impl IntoRow<T>) -> &mut Self {
        self.push(relation, Operation::Remove(row.into_row().into_values()))
    }

    /// Retracts the given facts that have each of these values in the column of that name.
    pub fn remove_where<T>(
        &mut self,
        relation: &Relation<T>,
        key: impl IntoIterator<Item = (impl Into<String>, impl Into<Value>)>,
    ) -> &mut Self {
        let key = key.into_iter();
        let key = key.map(|(column, value)| (column.into(), value.into()));
        self.push(relation, Operation::RemoveWhere(key.collect()))
    }

    /// Gives `row` in place of the given facts that agree with it in the columns named by `key`.
    pub fn replace<T: Row>(
        &mut self,
        relation: &Relation<T>,
        key: &[&str],
        row: impl IntoRow<T>,
    ) -> &mut Self {
        let key = key.iter().map(|&column| column.to_owned()).collect();
        let row = row.into_row().into_values();
        self.push(relation, Operation::Replace { key, row })
    }

    /// Asks for the changes to `relation`, which is derived first if it never was.
    pub fn watch<T>(&mut self, relation: &Relation<T>) -> &mut Self {
        if !self.watched.iter().any(|known| known == relation) {
            self.watched.push(relation.untyped());
        }
        self
    }

    fn push<T>(&mut self, relation: &Relation<T>, operation: Operation) -> &mut Self {
        self.edits.push((relation.untyped(), operation));
        self
    }
}

/// What some watched relations have gained and lost between two versions.
#[derive(Clone)]
pub struct Changes(Vec<Watched>);

#[derive(Clone)]
struct Watched {
    relation: Relation,
    change: Change,
    /// These decode the change after both versions have gone.
    tables: Arc<ValueTables>,
}

impl Changes {
    /// Costs what differs, if the relations were evaluated before the versions parted.
    pub(super) fn between(relations: &[Relation], old: &Version, new: &Version) -> Self {
        let change = |relation: &Relation| Watched {
            relation: relation.clone(),
            change: Change::between(&old.facts_of(relation), &new.facts_of(relation)),
            tables: relation.value_tables().lasting(),
        };
        Self(relations.iter().map(change).collect())
    }

    /// The changes to one relation. It is an error if that was not watched.
    pub fn of<T: Row>(&self, relation: &Relation<T>) -> Result<Diff<T>, Error> {
        let Some(watched) = self.0.iter().find(|it| it.relation == *relation) else {
            let message = format!("`{}` is not watched", relation.name());
            return Err(Error::plain(ErrorKind::Program, message));
        };
        Diff::new(&watched.change, &watched.tables, relation)
    }

    /// The relations that have changed, in the order in which they were named.
    pub fn iter(&self) -> impl Iterator<Item = (&Relation, Diff)> {
        let changed = self.0.iter().filter(|it| !it.change.is_empty());
        changed.map(|it| {
            let diff = Diff::new(&it.change, &it.tables, &it.relation);
            (&it.relation, diff.expect("any fact is a list of values"))
        })
    }

    /// Whether no watched relation has changed.
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|it| it.change.is_empty())
    }
}

impl fmt::Debug for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl Database {
    /// Applies all edits of `commit`, runs the host rules, repairs all that has been derived, and
    /// returns the net changes to the watched relations. If any of that fails, no edit is applied.
    pub fn commit(&mut self, commit: &Commit) -> Result<Changes, Error> {
        let _lease = self.lease();
        let (next, changes) = self.after(commit, &[])?;
        *self = next;
        Ok(changes)
    }

    /// The version that `commit` leads to, in which the `kept` relations are derived too.
    pub(super) fn after(
        &self,
        commit: &Commit,
        kept: &[RelationId],
    ) -> Result<(Self, Changes), Error> {
        let (_lease, mut old) = (self.lease(), self.version());
        let mut run = Evaluation::new(Options::new(), &old.limits);
        let mut wanted = old.ids_of(&commit.watched)?;
        if !wanted.is_empty() {
            old = self.evaluated(old, &wanted, &mut run)?;
        }
        let mut next = Self::holding(Version::clone(&old));
        for (relation, operation) in &commit.edits {
            next.apply(relation, operation)?;
        }
        wanted.extend(kept);
        let mut new = next.version_mut();
        new.act(&mut run)?;
        new.derive(&wanted, &mut run)?;
        let changes = Changes::between(&commit.watched, &old, &new);
        drop(new);
        Ok((next, changes))
    }

    fn apply(&mut self, relation: &Relation, operation: &Operation) -> Result<(), Error> {
        match operation {
            Operation::Insert(rows) => self.extend(relation, rows.iter().cloned()).map(drop),
            Operation::Remove(row) => self.remove(relation, row.clone()).map(drop),
            Operation::RemoveWhere(key) => {
                let key = key.iter();
                let key = key.map(|(name, value)| Ok((column_named(relation, name)?, value)));
                self.remove_where(relation, &key.collect::<Result<Vec<_>, Error>>()?)
            }
            Operation::Replace { key, row } => {
                relation.check(row)?;
                let cell = |name: &String| column_named(relation, name).map(|at| (at, &row[at]));
                let key: Vec<_> = key.iter().map(cell).collect::<Result<_, _>>()?;
                self.remove_where(relation, &key)?;
                self.insert(relation, row.clone()).map(drop)
            }
        }
    }

    /// Retracts the given facts that have each value in its declared column.
    fn remove_where(&mut self, relation: &Relation, key: &[(usize, &Value)]) -> Result<(), Error> {
        let mut version = self.version_mut();
        let has_rules = !version.program.expect(relation)?.is_only_given();
        for &(column, value) in key {
            relation.check_value(column, value)?;
        }
        let mut pattern = vec![None; relation.arity()];
        for (slot, (column, encoding, shape)) in pattern.iter_mut().zip(relation.stored_columns()) {
            for &(_, value) in key.iter().filter(|(keyed, _)| *keyed == column) {
                let found = (relation.value_tables()).find(Cell::of(value), encoding, shape);
                if found.is_none() || slot.is_some() && *slot != found {
                    return Ok(());
                }
                *slot = found;
            }
        }
        // The indexes of a relation with rules hold its derived facts too.
        let table = &version.tables[relation.id()];
        let matching = match has_rules {
            true => table.given.view().matching(&pattern),
            false => table.given_matching(&pattern),
        };
        version.retract(relation.id(), &matching);
        Ok(())
    }
}

fn column_named(relation: &Relation, name: &str) -> Result<usize, Error> {
    let position = relation.columns().position(|(column, _)| column == name);
    position.ok_or_else(|| {
        let message = format!("`{}` has no column `{name}`", relation.name());
        Error::plain(ErrorKind::Program, message)
    })
}

impl Version {
    pub(super) fn ids_of(&self, relations: &[Relation]) -> Result<Vec<RelationId>, Error> {
        let id = |relation| self.program.expect(relation).map(|_| relation.id());
        relations.iter().map(id).collect()
    }

    /// The facts of a relation that is up to date. One that the program has dropped has none.
    pub(super) fn facts_of(&self, relation: &Relation) -> TupleSet {
        match self.program.expect(relation) {
            Ok(_) => self.tables[relation.id()].full.clone(),
            Err(_) => TupleSet::new(),
        }
    }
}
