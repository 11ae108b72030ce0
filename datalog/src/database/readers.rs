//! Reads that derive, on a database that several threads share.
//!
//! No lock is held while rules run. A reader takes the current [`Version`], derives what it lacks on
//! a copy, and publishes the copy. If another reader has published in the meantime, the tables that
//! only one of them has derived are put together. Two readers that lack the same relation at the
//! same time both derive it.
//!
//! *Twins* are forks that have not changed since they parted. They pool what they derive, but each
//! takes only what it reads, since it must repair whatever it has taken.
//!
//! Host rules are the exception: they must run once, so readers take turns while any is due.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use trielog_trie::Set;

use super::{Database, Version};
use crate::control::Evaluation;
use crate::error::Error;
use crate::fixpoint::underived;
use crate::ir::RelationId;
use crate::keys::{Root, RootMut};

/// The furthest that one set of given facts has been evaluated. Its lock covers only the pointer.
pub(super) struct Slot(Mutex<Root<Version>>);

impl Slot {
    fn new(version: Root<Version>) -> Self {
        Self(Mutex::new(version))
    }

    fn lock(&self) -> MutexGuard<'_, Root<Version>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get_mut(&mut self) -> &mut Root<Version> {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds what `next` has derived since `base`, and returns the result. `None` if it has other
    /// facts for a relation that is there already, as a `choice-domain` may.
    fn publish(&self, base: &Root<Version>, next: &Root<Version>) -> Option<Root<Version>> {
        loop {
            let current = self.lock().clone();
            let merged = if Root::ptr_eq(&current, base) || !current.is_settled() {
                next.clone()
            } else {
                Root::new(current.completed_from(next, |_| true)?)
            };
            let mut guard = self.lock();
            if Root::ptr_eq(&guard, &current) {
                // Dropping a root may free or trace tables, for which no other reader must wait.
                let old = std::mem::replace(&mut *guard, merged.clone());
                drop(guard);
                drop(old);
                return Some(merged);
            }
        }
    }
}

impl Database {
    pub(super) fn holding(version: Version) -> Self {
        Self::sharing(Root::new(version), OnceLock::new())
    }

    fn sharing(version: Root<Version>, twins: OnceLock<Arc<Slot>>) -> Self {
        Self {
            own: Slot::new(version),
            twins,
            acting: Mutex::default(),
        }
    }

    /// The version as far as it has been evaluated.
    pub(crate) fn version(&self) -> Root<Version> {
        self.own.lock().clone()
    }

    /// What the twins have derived between them.
    pub(super) fn pooled(&self) -> Option<Root<Version>> {
        self.twins.get().map(|twins| twins.lock().clone())
    }

    /// The version, for a change that parts it from its twins.
    pub(super) fn version_mut(&mut self) -> RootMut<'_, Version> {
        self.twins.take();
        self.own.get_mut().make_mut()
    }

    /// `version`, which came from [`Database::version`], with `relations` up to date.
    #[inline]
    pub(crate) fn evaluated(
        &self,
        mut version: Root<Version>,
        relations: &[RelationId],
        run: &mut Evaluation<'_>,
    ) -> Result<Root<Version>, Error> {
        if version.may_act() {
            version = self.act_once(run)?;
        }
        while !version.is_current(relations) {
            version = self.derive(&version, relations, run)?;
        }
        Ok(version)
    }

    /// Runs the host rules that are due, unless another reader has while this one waited its turn.
    fn act_once(&self, run: &mut Evaluation<'_>) -> Result<Root<Version>, Error> {
        let _turn = self.acting.lock().unwrap_or_else(PoisonError::into_inner);
        let mut version = self.version();
        if version.may_act() {
            version.make_mut().act(run)?;
            let old = std::mem::replace(&mut *self.own.lock(), version.clone());
            drop(old);
        }
        Ok(version)
    }

    /// Returns the published version, which lacks `relations` if another reader's has prevailed.
    fn derive(
        &self,
        base: &Root<Version>,
        relations: &[RelationId],
        run: &mut Evaluation<'_>,
    ) -> Result<Root<Version>, Error> {
        let taken = self.pooled().and_then(|pooled| {
            let strata = relations.iter().map(|&id| base.program[id].stratum);
            let needed = underived(&base.program, &base.tables, strata);
            base.completed_from(&pooled, |id| needed.contains(&base.program[id].stratum))
        });
        let mut next = taken.unwrap_or_else(|| Version::clone(base));
        next.derive(relations, run)?;
        let Some(published) = self.own.publish(base, &Root::new(next)) else {
            return Ok(self.version());
        };
        self.offer(base, &published);
        Ok(published)
    }

    /// Evaluates for a caller that has the database to itself. It takes nothing from the twins, so
    /// that its report is the same whatever they have done.
    pub(super) fn evaluate_alone(
        &mut self,
        evaluate: impl FnOnce(&mut Version) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.twins.get().is_none() {
            return evaluate(&mut self.version_mut());
        }
        let base = self.own.get_mut().clone();
        evaluate(&mut self.own.get_mut().make_mut())?;
        self.offer(&base, &self.version());
        Ok(())
    }

    /// Lets the twins have what `next` has derived since `base`.
    fn offer(&self, base: &Root<Version>, next: &Root<Version>) {
        if let Some(twins) = self.twins.get() {
            twins.publish(base, next);
        }
    }

    /// Publishes a copy of `base` that has the same facts in a better form, such as with an index.
    pub(super) fn improve(&self, base: &Root<Version>, better: Version) {
        self.own.publish(base, &Root::new(better));
    }
}

impl Clone for Database {
    fn clone(&self) -> Self {
        let mut version = self.version();
        if version.actions.is_acting {
            version.make_mut().actions.is_acting = false;
        } else if !version.may_act() {
            let new = || Arc::new(Slot::new(version.clone()));
            let twins = self.twins.get_or_init(new).clone();
            return Self::sharing(version, twins.into());
        }
        // Each fork runs the host rules that are due, which may give it facts of its own.
        Self::sharing(version, OnceLock::new())
    }
}

impl Version {
    /// Whether a read may have to run host rules first.
    #[inline]
    pub(super) fn may_act(&self) -> bool {
        self.actions.can_run() && (!self.is_settled() || self.actions.next().is_some())
    }

    /// This version with the repairs of `other`, which has the same rules and given facts, and with
    /// the wanted tables that only `other` has derived. `None` if the two do not fit together.
    fn completed_from(&self, other: &Self, is_wanted: impl Fn(RelationId) -> bool) -> Option<Self> {
        if !other.is_settled() || !self.outdated.is_empty() {
            return None;
        }
        let mut next = self.clone();
        for id in self.tables.unshared(&other.tables) {
            let (ours, theirs) = (&self.tables[id], &other.tables[id]);
            let takes = match (ours.last_run.is_done, theirs.last_run.is_done) {
                (false, is_derived) => is_derived && is_wanted(id),
                (true, true) if !self.is_settled() => true,
                (true, false) if !self.is_settled() => return None,
                (true, true) if ours.full != theirs.full => return None,
                (true, _) => false,
            };
            if takes {
                next.tables.insert(id, theirs.clone());
            }
        }
        next.changed = Set::new();
        Some(next)
    }
}
