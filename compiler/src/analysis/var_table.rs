//! A map from variables to small numbers, for the walks that look up every operand.
//!
//! A hash table would miss the cache at each lookup, and a new array for each function would cost as much
//! as the whole program has variables. So arrays are reused, and an entry counts only if it has the
//! current owner's stamp.

use std::cell::RefCell;

use crate::ir::Var;

#[derive(Default)]
struct Entries {
    stamp: u32,
    /// By variable: a stamp and a value.
    slots: Vec<(u32, u32)>,
}

thread_local! {
    static SPARE: RefCell<Vec<Entries>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct VarTable(Entries);

impl Default for VarTable {
    fn default() -> Self {
        let spare = SPARE.with_borrow_mut(Vec::pop);
        let mut entries = spare.filter(|it| it.stamp < u32::MAX).unwrap_or_default();
        entries.stamp += 1;
        Self(entries)
    }
}

impl VarTable {
    #[inline]
    pub fn get(&self, var: Var) -> Option<u32> {
        let &(stamp, value) = self.0.slots.get(var.index())?;
        (stamp == self.0.stamp).then_some(value)
    }

    #[inline]
    pub fn contains(&self, var: Var) -> bool {
        self.get(var).is_some()
    }

    /// Gives the value that it replaces.
    #[inline]
    pub fn insert(&mut self, var: Var, value: u32) -> Option<u32> {
        let old = self.get(var);
        if self.0.slots.len() <= var.index() {
            self.0.slots.resize(var.index() + 1, (0, 0));
        }
        self.0.slots[var.index()] = (self.0.stamp, value);
        old
    }
}

impl Drop for VarTable {
    fn drop(&mut self) {
        SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.0)));
    }
}
