//! Keeps retracted facts out of a snapshot, which may go to someone who must not have them.

use crate::control::{Evaluation, Options};
use crate::database::Version;
use crate::ir::RelationId;

impl Version {
    /// A copy without what a version keeps of a retracted fact: its consequences until the repair,
    /// the matches that host rules have seen, and the record of what the files held.
    pub(super) fn without_retracted(&self) -> Self {
        let mut version = self.without_stale_facts();
        for action in self.actions.by_view.values() {
            let view = action.view.id();
            if version.tables[view].last_run.is_done {
                let mut action = action.clone();
                action.seen = action.seen.intersection(&version.tables[view].full);
                version.actions.by_view.insert(view.0, action);
            }
        }
        version.conceal_retracted_inputs();
        version
    }

    /// A copy in which no retraction, and no change of rules, awaits its repair.
    fn without_stale_facts(&self) -> Self {
        let has_lost_facts = |&id: &RelationId| {
            let table = &self.tables[id];
            !table.last_run.given.is_subset(&table.given)
        };
        let shrunk = self.changed.iter().map(RelationId).filter(has_lost_facts);
        let stale = Vec::from_iter(shrunk.chain(self.outdated.iter().map(RelationId)));
        let (mut version, mut run) = (self.clone(), Evaluation::new(Options::new(), &self.limits));
        // A rule that fails, or a limit, must not keep the given facts from being saved.
        if !stale.is_empty() && version.derive(&[], &mut run).is_err() {
            version = self.clone();
            for id in stale {
                if version.tables[id].last_run.is_done {
                    version.forget(self.program[id].stratum);
                }
            }
        }
        version
    }
}
