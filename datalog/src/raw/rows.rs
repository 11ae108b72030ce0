//! Reading and changing rows.

use std::convert::Infallible;
use std::ops::ControlFlow;

use smallvec::SmallVec;
use trielog_trie::View;

use super::{Store, Table, definition};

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
        self.rows(table).full.len()
    }

    /// The last column of the row that has `key`.
    #[inline]
    pub fn get(&self, table: Table, key: &[u64]) -> Option<u64> {
        assert_eq!(key.len(), table.keys(), "the key has the wrong length");
        let rest = self.under(table, key);
        rest.try_for_each_child(|last, _| ControlFlow::Break(last))
            .break_value()
    }

    /// The remaining columns of the rows that start with `prefix`.
    #[inline]
    pub fn under(&self, table: Table, prefix: &[u64]) -> View<'_> {
        self.definition(table).counts.probes.add(1);
        self.rows(table).full.view().under(prefix)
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
        let ControlFlow::Continue(()) = self.try_for_each_with(table, column, value, |row| {
            visit(row);
            ControlFlow::<Infallible>::Continue(())
        });
    }

    /// Visits the rows that have `value` in `column`, until `visit` breaks.
    pub fn try_for_each_with<B>(
        &self,
        table: Table,
        column: usize,
        value: u64,
        mut visit: impl FnMut(&[u64]) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let (order, rest) = self.with(table, column, value);
        if rest.is_empty() {
            return ControlFlow::Continue(());
        }
        let probes = &self.definition(table).counts.probes;
        let mut row = Cells::from_elem(value, order.len());
        rest.try_for_each(|cells| {
            probes.add(1);
            order[1..]
                .iter()
                .zip(cells)
                .for_each(|(&column, &cell)| row[column] = cell);
            visit(&row)
        })
    }

    fn with(&self, table: Table, column: usize, value: u64) -> (&[usize], View<'_>) {
        let (definition, rows) = (self.definition(table), self.rows(table));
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
        let definition = definition(&self.definitions, table.index());
        self.tables
            .entry_from(table.id, &definition.blank)
            .insert_row(row);
        for (priority, _) in &definition.readers {
            self.agenda.pending(*priority, table).insert(row);
        }
    }

    pub(super) fn remove_row(&mut self, table: Table, key: &[u64], last: u64) {
        let definition = definition(&self.definitions, table.index());
        let row = joined(key, last);
        self.tables[table.id].remove_row(&row);
        for (priority, _) in &definition.readers {
            self.agenda.withdraw(*priority, table, &row);
        }
        if definition.has_tickets {
            self.values.remove(last);
        }
    }
}

pub(super) fn joined(key: &[u64], last: u64) -> Cells {
    let mut row = Cells::from_slice(key);
    row.push(last);
    row
}
