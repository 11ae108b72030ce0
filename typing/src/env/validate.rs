//! A check of an environment's invariants.

use std::fmt;

use super::Env;
use crate::id;

/// A broken invariant, which is a bug in this crate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation(&'static str);

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "broken invariant: {}", self.0)
    }
}

impl std::error::Error for Violation {}

impl Env {
    /// Checks the invariants, for tests. The error names the one that is broken.
    pub fn validate(&self) -> Result<(), Violation> {
        let unless = |holds: bool, rule| if holds { Ok(()) } else { Err(Violation(rule)) };
        unless(
            !self.store.has_work(),
            "no trigger work is left between calls",
        )?;
        for code in self.classes.members() {
            let root = self.classes.find(code);
            unless(self.classes.get(code).is_none(), "only a root has a class")?;
            unless(
                self.classes.preferred(root) <= code.min(root),
                "the best alias is preferred",
            )?;
            let constant = self.store.get(self.shared.constants, &[root]);
            unless(
                !id::is_constant(code) || constant == Some(code),
                "a root leads to its one constant",
            )?;
        }
        let mut are_listed = true;
        for (position, &(table, column)) in self.shared.columns.iter().enumerate() {
            self.store.under(table, &[]).to_set().for_each(|row| {
                are_listed &= self.classes.uses(row[column]).may_have(position);
            });
        }
        unless(
            are_listed,
            "each id in a row is a root that knows of the row",
        )
    }
}
