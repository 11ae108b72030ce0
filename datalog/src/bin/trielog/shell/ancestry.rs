//! The points at which versions parted and met, from which a merge takes its base.

use std::collections::BTreeMap;

use trielog::{Database, Error};

/// A commit's number is higher than those of its ancestors.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CommitId(usize);

struct Commit {
    db: Database,
    parents: Vec<CommitId>,
}

#[derive(Default)]
pub struct Ancestry(Vec<Commit>);

impl Ancestry {
    pub fn commit(&mut self, db: &Database, parents: &[CommitId]) -> CommitId {
        self.0.push(Commit {
            db: db.clone(),
            parents: parents.to_vec(),
        });
        CommitId(self.0.len() - 1)
    }

    /// A database whose given facts hold every change that both sides have seen, and no other.
    ///
    /// After merges that cross, no one commit does. The nearest ones are then merged.
    pub fn base(&self, ours: &[CommitId], theirs: CommitId) -> Result<Database, Error> {
        let nearest = self.nearest_common(ours, theirs);
        let mut base = self.0[nearest[0].0].db.clone();
        for (index, &next) in nearest.iter().enumerate().skip(1) {
            let (earlier, mut other) = (
                self.base(&nearest[..index], next)?,
                self.0[next.0].db.clone(),
            );
            // Only one of the two may declare all the relations that have changed.
            if base.merge(&other, &earlier).is_err() {
                other.merge(&base, &earlier)?;
                base = other;
            }
        }
        Ok(base)
    }

    /// The common ancestors that no other one descends from. All commits share the first.
    fn nearest_common(&self, ours: &[CommitId], theirs: CommitId) -> Vec<CommitId> {
        const OURS: u8 = 1;
        const THEIRS: u8 = 2;
        const SUPERSEDED: u8 = 4;
        let mut frontier: BTreeMap<CommitId, u8> = ours.iter().map(|&id| (id, OURS)).collect();
        *frontier.entry(theirs).or_default() |= THEIRS;
        let mut nearest = Vec::new();
        while frontier.values().any(|marks| marks & SUPERSEDED == 0)
            && let Some((id, mut marks)) = frontier.pop_last()
        {
            if marks == OURS | THEIRS {
                nearest.push(id);
                marks |= SUPERSEDED;
            }
            for &parent in &self.0[id.0].parents {
                *frontier.entry(parent).or_default() |= marks;
            }
        }
        nearest
    }
}
