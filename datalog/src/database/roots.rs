//! What the collector of values must know of a version.

use std::sync::Arc;

use super::{Database, Version};
use crate::ir::RelationId;
use crate::keys::{Collector, Holder, Holdings, Lease, Role};
use crate::program::Program;
use crate::store::{Frontier, LastRun, Table};

impl Database {
    /// Keeps safe the keys that a call makes, or takes out of a version, until the call ends.
    #[must_use]
    pub(crate) fn lease(&self) -> Lease {
        self.version().collector().lease()
    }
}

impl Program {
    /// Reclaims no value of this program's databases from now on. The command's batch run calls
    /// this, since it ends before collecting could pay.
    #[doc(hidden)]
    pub fn keep_all_values(&self) {
        let _lease = self.0.family.values.lease();
        self.0.family.values.keep_all();
    }

    /// For tests: has every call on this program's databases end with `steps` of collecting.
    #[doc(hidden)]
    pub fn collect_eagerly(&self, steps: u64) {
        self.0.family.values.collect_eagerly(steps);
    }
}

impl Version {
    /// Tells the collector that a relation has lost some facts.
    pub(super) fn release(&self, relation: RelationId, facts: u64) {
        let types = self.program[relation].relation.column_types().iter();
        let coded = types.filter(|(encoding, _)| encoding.has_codes()).count();
        if facts > 0 && coded > 0 {
            self.collector().release(facts.saturating_mul(coded as u64));
        }
    }
}

impl Holder for Version {
    fn collector(&self) -> &Arc<Collector> {
        &self.program.family.values
    }

    /// A new field must be traced here if it holds keys. Indexes, samples and their caches need not
    /// be: they are read only once patched to match traced facts, and no code is given out twice.
    /// Nor need preimages, whose keys all occur in the facts of their rule's head and body.
    fn trace(&self, holdings: &mut Holdings) {
        let Self {
            program,
            tables,
            actions,
            origins,
            limits: _,
            changed: _,
            outdated: _,
            has_results: _,
            tenancy: _,
        } = self;
        for node in program.nodes() {
            let types = node.relation.column_types();
            let Some(table) = tables.peek(node.relation.id()) else {
                holdings.add_undecoded(types);
                continue;
            };
            let Table {
                given,
                full,
                is_symmetric,
                frontier: Frontier { pending, .. },
                last_run: LastRun { given: before, .. },
                ..
            } = table;
            let all = if *is_symmetric {
                Role::Equivalence
            } else {
                Role::All
            };
            let sets = [
                (Role::Given, given),
                (all, full),
                (Role::GivenBefore, before),
                (Role::Pending, pending),
            ];
            holdings.add(types, sets);
        }
        actions.trace(holdings);
        origins.trace(program, holdings);
    }

    fn take_lease(&mut self) -> Option<Lease> {
        self.tenancy.take_lease()
    }
}
