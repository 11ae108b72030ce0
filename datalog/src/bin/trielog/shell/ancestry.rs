//! The points at which versions parted and met, from which a merge takes its base.

use std::collections::{BTreeMap, BTreeSet};

use trielog::{Database, Error};
use trielog_trie::Set;

/// How many commits may gather beyond twice those that the last pruning kept.
const SLACK: usize = 8;

/// A commit's number is higher than those of its ancestors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CommitId(u64);

#[derive(Clone)]
struct Commit {
    db: Database,
    parents: Vec<CommitId>,
}

#[derive(Clone, Default)]
pub struct Ancestry {
    commits: BTreeMap<CommitId, Commit>,
    made: u64,
    /// How many commits the last pruning kept.
    kept: usize,
}

impl Ancestry {
    pub fn commit(&mut self, db: &Database, parents: &[CommitId]) -> CommitId {
        let (id, db, parents) = (CommitId(self.made), db.clone(), parents.to_vec());
        self.made += 1;
        self.commits.insert(id, Commit { db, parents });
        id
    }

    /// Each commit after its ancestors, with its database and its parents.
    pub fn iter(&self) -> impl Iterator<Item = (CommitId, &Database, &[CommitId])> {
        self.commits
            .iter()
            .map(|(&id, it)| (id, &it.db, &it.parents[..]))
    }

    /// Whether the two have a common ancestor, as all do but some from snapshots.
    pub fn are_related(&self, ours: CommitId, theirs: CommitId) -> bool {
        !self.nearest_common(&[ours], theirs).is_empty()
    }

    /// Calls [`Ancestry::prune_now`] once the commits have doubled, so that its cost is spread over them.
    pub fn prune(&mut self, live: impl Iterator<Item = CommitId>) {
        if self.commits.len() >= 2 * self.kept + SLACK {
            self.prune_now(live);
        }
    }

    /// Frees the commits that no merge of the `live` ones, or of their descendants, can need.
    ///
    /// A merge needs nearest common ancestors, also those of other such ancestors. A commit is none
    /// if one of its children leads to all the kept commits that it leads to.
    pub fn prune_now(&mut self, live: impl Iterator<Item = CommitId>) {
        let mut kept = BTreeSet::from_iter(live);
        // For each commit: the kept ones that descend from it, and the most that one child leads to.
        let mut descendants = BTreeMap::<CommitId, (Set<u64>, usize)>::new();
        for (&id, commit) in self.commits.iter().rev() {
            let (mut reached, most) = descendants.remove(&id).unwrap_or_default();
            if kept.contains(&id) || reached.len() > most {
                kept.insert(id);
                reached.insert(id.0);
            }
            for &parent in &commit.parents {
                let (all, most) = descendants.entry(parent).or_default();
                (*all, *most) = (all.union(&reached), reached.len().max(*most));
            }
        }
        // The kept commits that stand in for each commit as a parent.
        let mut stand_ins = BTreeMap::<CommitId, Vec<CommitId>>::new();
        self.commits.retain(|&id, commit| {
            let parents = commit.parents.iter().flat_map(|parent| &stand_ins[parent]);
            commit.parents = Vec::from_iter(BTreeSet::from_iter(parents.copied()));
            let is_kept = kept.contains(&id);
            stand_ins.insert(
                id,
                if is_kept {
                    vec![id]
                } else {
                    commit.parents.clone()
                },
            );
            is_kept
        });
        self.kept = self.commits.len();
    }

    /// A database whose given facts hold every change that both sides have seen, and no other.
    ///
    /// After merges that cross, no one commit does. The nearest ones are then merged.
    pub fn base(&self, ours: &[CommitId], theirs: CommitId) -> Result<Database, Error> {
        let nearest = self.nearest_common(ours, theirs);
        let mut base = self.commits[&nearest[0]].db.clone();
        for (index, &next) in nearest.iter().enumerate().skip(1) {
            let (earlier, mut other) = (
                self.base(&nearest[..index], next)?,
                self.commits[&next].db.clone(),
            );
            // Only one of the two may declare all the relations that have changed.
            if base.merge(&other, &earlier).is_err() {
                other.merge(&base, &earlier)?;
                base = other;
            }
        }
        Ok(base)
    }

    /// The common ancestors that no other one descends from.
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
            for &parent in &self.commits[&id].parents {
                *frontier.entry(parent).or_default() |= marks;
            }
        }
        nearest
    }
}

#[cfg(test)]
mod tests {
    use trielog::Program;

    use super::*;

    /// Fails unless each step of finding a base meets the same commits in both.
    fn assert_same_base(pair: &[Ancestry; 2], ours: &[CommitId], theirs: CommitId) {
        let nearest = pair[0].nearest_common(ours, theirs);
        assert_eq!(nearest, pair[1].nearest_common(ours, theirs));
        for (index, &next) in nearest.iter().enumerate().skip(1) {
            assert_same_base(pair, &nearest[..index], next);
        }
    }

    #[test]
    fn pruning_changes_no_base_and_bounds_the_commits() {
        let db = Database::new(&Program::default());
        for seed in 0..10 {
            let mut dice = fastrand::Rng::with_seed(seed);
            // Only the first is pruned.
            let mut pair = [Ancestry::default(), Ancestry::default()];
            let commit = |pair: &mut [Ancestry; 2], parents: &[CommitId]| {
                pair.each_mut().map(|it| it.commit(&db, parents))[0]
            };
            let mut live = [commit(&mut pair, &[]); 5];
            for _ in 0..1000 {
                let (ours, theirs) = (dice.usize(..live.len()), dice.usize(..live.len()));
                assert_same_base(&pair, &[live[ours]], live[theirs]);
                live[theirs] = commit(&mut pair, &[live[theirs]]);
                // A fork in place of a dropped version, or a merge.
                live[ours] = match dice.u64(..10) < seed {
                    true => live[theirs],
                    false => commit(&mut pair, &[live[ours], live[theirs]]),
                };
                pair[0].prune(live.into_iter());
                assert!(pair[0].commits.len() < 100, "seed {seed}");
            }
        }
    }
}
