//! Differences between versions, and merges of them.

use trielog_trie::TupleSet;

use super::{Database, Diff, Version};
use crate::error::{Error, ErrorKind};
use crate::program::Relation;
use crate::row::Row;
use crate::store::Change;

impl Database {
    /// What `relation` has gained and lost here against `old`.
    ///
    /// Between a database and a fork of it, this costs what differs, provided that the relation was
    /// evaluated before they parted or has been compared before. If `old` has no relation of that name, all facts are new.
    pub fn diff<T: Row>(&self, old: &Self, relation: &Relation<T>) -> Result<Diff<T>, Error> {
        let lease = self.lease();
        let was_evaluated = self.version().has_evaluated(relation);
        let mut ours = self.facts(relation)?;
        let counterpart = old.version().counterpart(relation)?;
        let theirs = match counterpart {
            Some(other) => {
                let is_fresh = !old.version().has_evaluated(&other);
                let mut theirs = relation.adopt(&other, &old.facts(&other)?)?;
                // A fresh run shares nothing, which would make every later diff linear too.
                if other == *relation && !was_evaluated {
                    ours = self.share(relation, &theirs).unwrap_or(ours);
                } else if other == *relation && is_fresh {
                    theirs = old.share(relation, &ours).unwrap_or(theirs);
                }
                theirs
            }
            None => TupleSet::new(),
        };
        Diff::new(&Change::between(&theirs, &ours), &lease.lasting(), relation)
    }

    /// Applies the insertions and retractions that lead from `base` to `other`, where `base` is the
    /// version at which this one and `other` parted. Rules are not merged.
    ///
    /// ```
    /// use trielog::{Database, Program};
    ///
    /// let program = Program::parse(".decl n(x: number) n(1).")?;
    /// let n = program.typed::<i64>("n")?;
    /// let base = Database::new(&program);
    /// let (mut ours, mut theirs) = (base.clone(), base.clone());
    /// ours.insert(&n, 2)?;
    /// theirs.remove(&n, 1)?;
    /// ours.merge(&theirs, &base)?;
    /// assert_eq!(ours.rows(&n)?.collect::<Vec<_>>(), [2]);
    /// # Ok::<(), trielog::Error>(())
    /// ```
    pub fn merge(&mut self, other: &Self, base: &Self) -> Result<(), Error> {
        let _leases = (self.lease(), other.lease());
        let (other, base) = (other.version(), base.version());
        let mut next = Version::clone(&self.version());
        for node in other
            .tables
            .unshared(&base.tables)
            .filter_map(|id| other.program.get(id))
        {
            let (theirs, given) = (&node.relation, &other.tables[node.relation.id()].given);
            let before = match base.counterpart(theirs) {
                Ok(Some(earlier)) => theirs.adopt(&earlier, &base.tables[earlier.id()].given)?,
                _ => TupleSet::new(),
            };
            let change = Change::between(&before, given);
            if change.is_empty() {
                continue;
            }
            let ours = next.counterpart(theirs)?.ok_or_else(|| {
                let message = format!(
                    "the other version has changed facts of `{}`, which this one does not declare",
                    theirs.name()
                );
                Error::plain(ErrorKind::Program, message)
            })?;
            next.retract(ours.id(), &ours.adopt(theirs, &change.removed)?);
            next.give(ours.id(), &ours.adopt(theirs, &change.added)?);
        }
        *self.version_mut() = next;
        Ok(())
    }

    /// Makes a derived relation reuse the equal subtries of `like`, and returns its facts.
    fn share<T>(&self, relation: &Relation<T>, like: &TupleSet) -> Option<TupleSet> {
        let version = self.version();
        if !version.program[relation.id()].can_share() {
            return None;
        }
        let shared = version.tables[relation.id()].full.share_with(like);
        let mut next = Version::clone(&version);
        next.tables[relation.id()].full = shared.clone();
        self.improve(&version, next);
        Some(shared)
    }
}

impl Version {
    fn has_evaluated<T>(&self, relation: &Relation<T>) -> bool {
        self.program.expect(relation).is_ok() && self.tables[relation.id()].last_run.is_done
    }

    /// The relation here that has the name of another version's, which must have its types too.
    fn counterpart<T>(&self, other: &Relation<T>) -> Result<Option<Relation>, Error> {
        let ours = self.program.named(other.name());
        ours.map(|ours| ours.expect_types_of(other).map(|()| ours.clone()))
            .transpose()
    }
}
