//! Tables whose last column is a Rust value.
//!
//! A row ends in a *ticket*, which leads to its value. A new value gets a new ticket, so joins,
//! triggers and diffs see it as they see any new row.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::rows::joined;
use super::{Store, Table, fresh, serial_key};

/// A table from keys to values of type `V`.
pub struct Valued<V>(Table, PhantomData<fn() -> V>);

impl<V> Valued<V> {
    /// The table, for patterns, lookups by key column, removals and diffs. Its last column has no
    /// meaning outside the store, and no index.
    pub fn table(self) -> Table {
        self.0
    }
}

impl<V> Clone for Valued<V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V> Copy for Valued<V> {}

impl<V> fmt::Debug for Valued<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Store {
    /// Adds a table from `keys` columns to a value, with an index on each column of the key.
    pub fn add_valued<V: Send + Sync + 'static>(&mut self, keys: usize) -> Valued<V> {
        Valued(self.define(keys, true), PhantomData)
    }

    /// The value of `key`.
    pub fn value<V: 'static>(&self, table: Valued<V>, key: &[u64]) -> Option<&V> {
        self.values[self.get(table.0, key)?].downcast_ref()
    }

    /// Offers `merge` the value of `key`, if it has one. It returns the new value, or `None` to
    /// leave things unchanged, or fails. Tells whether there is a new value.
    pub fn merge<V: Send + Sync + 'static, E>(
        &mut self,
        table: Valued<V>,
        key: &[u64],
        merge: impl FnOnce(Option<&V>) -> Result<Option<V>, E>,
    ) -> Result<bool, E> {
        let old = self.get(table.0, key);
        let Some(value) = merge(old.and_then(|ticket| self.values[ticket].downcast_ref()))? else {
            return Ok(false);
        };
        if let Some(ticket) = old {
            self.remove_row(table.0, key, ticket);
        }
        let ticket = serial_key(fresh(&self.family.next_ticket));
        self.values.insert(ticket, Arc::new(value));
        self.add_row(table.0, &joined(key, ticket));
        Ok(true)
    }
}
