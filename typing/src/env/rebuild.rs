//! Adding facts, and restoring congruence.
//!
//! Rows are keyed by roots, so that a lookup finds a term under any aliases of its arguments. A
//! union breaks this for the rows that mention the root that lost. They are taken out and inserted
//! again under the winner. If two rows of a function then have one key, their results are united in
//! turn; two rows of a lattice meet. This is congruence closure, done as in the *rebuilding* of egg
//! (Willsey et al., POPL 2021). egg defers it to the end of a batch. We do it after each fact,
//! because clients ask questions between any two facts.
//!
//! The `assume_*` methods accept codes that are not roots. They leave the tables canonical, but do
//! not run triggers. The `put_*` methods also leave unions queued in `work`.

use std::convert::Infallible;

use trielog::raw::{self, Inserted};

use super::Env;
use crate::domain::Domain;
use crate::id::{self, Code, Codes};

impl Env {
    pub(crate) fn assume_equal(&mut self, a: Code, b: Code) {
        self.work.unions.push((a, b));
        self.rebuild();
    }

    pub(crate) fn assume_row(&mut self, table: raw::Table, row: &[Code]) {
        self.put_row(table, row);
        self.rebuild();
    }

    /// Meets the value of `key` with `value`, and tells whether that changed it.
    pub(crate) fn assume_value<D: Domain>(
        &mut self,
        table: raw::Valued<D>,
        key: &[Code],
        value: D,
    ) -> bool {
        let is_new = self.put_value(table, key, value);
        self.rebuild();
        is_new
    }

    /// Forgets the row for a key of roots, and tells whether it was there.
    pub(crate) fn remove_row(&mut self, table: raw::Table, key: &[Code]) -> bool {
        let was_there = self.store.remove(table, key).is_some();
        if self.shared.info(table).is_commutative {
            self.store.remove(table, &[key[1], key[0]]);
        }
        was_there
    }

    /// The root of `code`. A code that this environment has not seen gets a class of its own, and a
    /// constant also gets its rows in `constants` and in each lattice of one key.
    #[inline]
    pub(crate) fn mention(&mut self, code: Code) -> Code {
        let root = self.classes.find(code);
        if self.classes.get(root).is_none() && !self.is_bottom {
            self.classes.add(root);
            if let Some(constant) = self.shared.names.id(root).as_const() {
                let shared = self.shared.clone();
                self.store.insert(shared.constants, &[root, root]);
                shared
                    .unary_values()
                    .for_each(|values| values.seed(self, root, constant));
            }
        }
        root
    }

    fn put_row(&mut self, table: raw::Table, row: &[Code]) {
        if !self.shared.info(table).is_enabled {
            return;
        }
        let row: Codes = row.iter().map(|&code| self.mention(code)).collect();
        if self.is_bottom {
            return;
        }
        self.insert_row(table, &row);
        if self.shared.info(table).is_commutative && row[0] != row[1] {
            self.insert_row(table, &[row[1], row[0], row[2]]);
        }
    }

    fn insert_row(&mut self, table: raw::Table, row: &[Code]) {
        match self.store.insert(table, row) {
            Inserted::Added => self.note_row(table, row, true),
            Inserted::Unchanged => {}
            Inserted::Collided(other) => self.work.unions.push((other, row[table.keys()])),
        }
    }

    pub(super) fn put_value<D: Domain>(
        &mut self,
        table: raw::Valued<D>,
        key: &[Code],
        value: D,
    ) -> bool {
        if value == D::top() || !self.shared.info(table.table()).is_enabled {
            return false;
        }
        let key: Codes = id::map_codes(key, |code| self.mention(code));
        if self.is_bottom {
            return false;
        }
        let (mut is_first, mut pinned) = (false, None);
        let merged = self.store.merge(table, &key, |old| {
            let new = old
                .map_or(Some(value.clone()), |old| old.meet(&value))
                .ok_or(())?;
            (is_first, pinned) = (old.is_none(), new.as_const());
            Ok(Some(new).filter(|new| old != Some(new)))
        });
        match merged {
            Ok(false) => return false,
            Ok(true) => self.note_row(table.table(), &key, is_first),
            Err(()) => self.contradict(),
        }
        // A value that allows only one constant, such as the interval 3..3, is that constant.
        if let (&[root], Some(constant)) = (&key[..], pinned) {
            self.work
                .unions
                .push((root, self.shared.names.code(constant.into())));
        }
        true
    }

    /// Replaces a value without a meet, and without waking the watchers of `root`.
    pub(crate) fn overwrite<D: Domain>(&mut self, table: raw::Valued<D>, root: Code, value: D) {
        let mut is_first = false;
        let Ok(_) = self.store.merge(table, &[root], |old| {
            is_first = old.is_none();
            Ok::<_, Infallible>(Some(value))
        });
        if is_first {
            self.note_uses(table.table(), &[root]);
        }
    }

    fn note_row(&mut self, table: raw::Table, ids: &[Code], is_new: bool) {
        if is_new {
            self.note_uses(table, ids);
        }
        if let Some(&first) = ids.first() {
            self.wake_watchers(first, table);
        }
    }

    fn note_uses(&mut self, table: raw::Table, ids: &[Code]) {
        for (position, &root) in (self.shared.info(table).first_column..).zip(ids) {
            if let Some(class) = self.classes.get_mut(root) {
                class.uses.insert(position);
                class.rows = class.rows.saturating_add(1);
            }
        }
    }

    /// Performs the queued unions, and those that follow by congruence. It needs no fuel: each
    /// union reduces the number of classes, so it ends.
    #[inline]
    fn rebuild(&mut self) {
        while let Some((a, b)) = self.work.unions.pop() {
            let (a, b) = (self.mention(a), self.mention(b));
            if a != b && !self.is_bottom {
                self.union(a, b);
            }
        }
    }

    fn union(&mut self, a: Code, b: Code) {
        if id::is_constant(self.classes.preferred(a)) && id::is_constant(self.classes.preferred(b))
        {
            return self.contradict();
        }
        // The smaller class loses, so that few rows move. In a tie the lesser code stays the root.
        let rank = |root| {
            (
                self.classes.get(root).map(|class| class.size()),
                std::cmp::Reverse(root),
            )
        };
        let (loser, winner) = if rank(a) < rank(b) { (a, b) } else { (b, a) };
        // Merging the lists of watchers may drop the older splits, so all are woken beforehand.
        self.wake_splits_of(a);
        self.wake_splits_of(b);
        let (shared, lost) = (self.shared.clone(), self.classes.link(loser, winner));
        shared.totals.unions.add(1);
        if id::is_constant(lost.preferred) {
            self.store.remove(shared.constants, &[loser]);
            self.store
                .insert(shared.constants, &[winner, lost.preferred]);
            self.wake_watchers(winner, shared.constants);
        }
        let mut rows = Vec::new();
        for (table, column) in lost.uses.columns(&shared.columns) {
            self.store.for_each_with(table, column, loser, |row| {
                rows.push(Codes::from_slice(row))
            });
            let info = shared.info(table);
            info.rewrites.add(rows.len() as u64);
            for row in rows.drain(..) {
                let key = &row[..table.keys()];
                if let Some(values) = &info.values {
                    values.rekey(self, key);
                } else {
                    self.store.remove(table, key);
                    self.put_row(table, &row);
                }
            }
        }
        // The union itself may decide a guard such as `a = b`, even if no row has changed.
        if lost
            .uses
            .may_have(shared.info(shared.watchers.table()).first_column)
        {
            self.wake_watchers(winner, shared.watchers.table());
        }
    }
}
