//! Reading and changing rows.

use std::convert::Infallible;
use std::ops::ControlFlow;

use smallvec::SmallVec;
use trielog_trie::View;

use super::{Store, Table};

pub(super) type Cells = SmallVec<[u64; 8]>;

/// What became of a row that was offered to a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inserted {
    /// Its key had no row.
    Added,
    /// It was there already.
    Unchanged,
    /// Its key has this other last column, which stays. The host decides what that means.
    Collided(u64),
}

impl Store {
    /// The number of rows. O(1).
    pub fn len(&self, table: Table) -> u64 {
        self.tables[table.id].full.len()
    }

    /// The last column of the row that has `key`.
    #[inline]
    pub fn get(&self, table: Table, key: &[u64]) -> Option<u64> {
        assert_eq!(key.len(), table.keys(), "the key has the wrong length");
        self.under(table, key).cursor().seek(0)
    }

    /// The remaining columns of the rows that start with `prefix`.
    #[inline]
    pub fn under(&self, table: Table, prefix: &[u64]) -> View<'_> {
        self.definition(table).counts.probes.add(1);
        self.tables[table.id].full.view().under(prefix)
    }

    /// The other columns, in order, of the rows that have `value` in `column`. It does not visit
    /// them, and knows their number.
    pub fn under_column(&self, table: Table, column: usize, value: u64) -> View<'_> {
        self.with(table, column, value).1
    }

    /// Visits the rows that have `value` in `column`.
    pub fn for_each_with(
        &self,
        table: Table,
        column: usize,
        value: u64,
        mut visit: impl FnMut(&[u64]),
    ) {
        let (order, rest) = self.with(table, column, value);
        self.definition(table).counts.probes.add(rest.len());
        let mut row = Cells::from_elem(value, order.len());
        let ControlFlow::Continue(()) = rest.try_for_each(|cells| {
            order[1..]
                .iter()
                .zip(cells)
                .for_each(|(&column, &cell)| row[column] = cell);
            visit(&row);
            ControlFlow::<Infallible>::Continue(())
        });
    }

    fn with(&self, table: Table, column: usize, value: u64) -> (&[usize], View<'_>) {
        let (definition, rows) = (self.definition(table), &self.tables[table.id]);
        definition.counts.probes.add(1);
        let (order, tuples) = match column {
            0 => (&definition.orders[0], &rows.full),
            _ => rows.led_by(column).expect("the column has an index"),
        };
        (order, tuples.view().under(&[value]))
    }

    /// Adds a row unless its key has one. A new row wakes the triggers that read the table.
    pub fn insert(&mut self, table: Table, row: &[u64]) -> Inserted {
        assert!(
            !self.definition(table).has_tickets,
            "this table takes values, not rows"
        );
        let (&last, key) = row.split_last().expect("a row has a column");
        match self.get(table, key) {
            Some(old) if old == last => Inserted::Unchanged,
            Some(old) => Inserted::Collided(old),
            None => {
                self.add_row(table, row);
                Inserted::Added
            }
        }
    }

    /// Removes the row that has `key`, and returns its last column.
    pub fn remove(&mut self, table: Table, key: &[u64]) -> Option<u64> {
        let last = self.get(table, key)?;
        self.remove_row(table, key, last);
        Some(last)
    }

    pub(super) fn add_row(&mut self, table: Table, row: &[u64]) {
        let definition = &self.definitions[table.id.0];
        definition.counts.writes.add(1);
        self.tables[table.id].insert_row(row);
        for (priority, _) in &definition.readers {
            self.agenda.pending(*priority, table).insert(row);
        }
    }

    pub(super) fn remove_row(&mut self, table: Table, key: &[u64], last: u64) {
        let definition = &self.definitions[table.id.0];
        definition.counts.writes.add(1);
        self.tables[table.id].remove_row(&joined(key, last));
        if definition.has_tickets {
            self.values.remove(last);
        }
    }
}

pub(super) fn joined(key: &[u64], last: u64) -> Cells {
    key.iter().copied().chain([last]).collect()
}
