//! Rules whose heads are host code, run semi-naïvely on fuel.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use trielog_trie::{Map, TupleSet};

use super::counters::TriggerCounts;
use super::pattern::FixedJoin;
use super::{Pattern, Slot, Store, Table, fresh};

/// A pattern whose new matches go to the [`Host`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Trigger(u32);

impl Trigger {
    /// Its position among the triggers added to a store and its relatives, from 0.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The owner of a store, who acts on what its triggers find.
pub trait Host {
    /// The store.
    fn store(&mut self) -> &mut Store;

    /// Acts on a match, which it may see more than once. Its rows were all there when its batch
    /// began. A break halts the step.
    fn on_match(&mut self, trigger: Trigger, found: &[u64]) -> ControlFlow<()>;

    /// Runs after the matches of each batch of new rows. A break halts the step.
    fn after_batch(&mut self) -> ControlFlow<()> {
        Continue(())
    }
}

/// Why a [step](Store::step) ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// No trigger has work left.
    Fixpoint,
    /// The fuel ran out. The next step goes on from here.
    OutOfFuel,
    /// The host broke off. The next step goes on from here.
    Halted,
}

/// One atom of a trigger.
#[derive(Clone)]
pub(super) struct Reader {
    trigger: Trigger,
    variables: usize,
    /// Absent if each new row starts with a match.
    join: Option<Arc<FixedJoin>>,
}

#[derive(Clone, Default)]
pub(super) struct Agenda {
    counts: Map<u32, Arc<TriggerCounts>>,
    /// The rows that triggers have yet to see, by priority and then by table.
    pending: Map<u64, TupleSet>,
    /// The matches that the host has yet to see, the next ones last. They are tuples' prefixes.
    ready: Vec<(Trigger, usize, TupleSet)>,
}

impl Agenda {
    pub fn counts(&self, trigger: Trigger) -> &TriggerCounts {
        &self.counts[trigger.0]
    }

    #[inline]
    pub fn pending(&mut self, priority: u8, table: Table) -> &mut TupleSet {
        self.pending.get_or_insert_with(
            u64::from(priority) << 32 | u64::from(table.id.0),
            TupleSet::new,
        )
    }
}

impl Store {
    /// Adds a trigger to this store and its future forks. It wakes when a table of its pattern gains
    /// a row, and finds only the matches that use such a row. A lower `priority` runs first.
    pub fn add_trigger(&mut self, priority: u8, pattern: &Pattern) -> Trigger {
        let (trigger, variables) = (
            Trigger(fresh(&self.family.next_trigger) as u32),
            pattern.variables(),
        );
        self.agenda.counts.insert(trigger.0, Arc::default());
        for (atom, (table, slots)) in pattern.atoms.iter().enumerate() {
            let is_plain = |(column, slot): (usize, &Slot)| {
                *slot
                    == if column < variables {
                        Slot::Var(column)
                    } else {
                        Slot::Any
                    }
            };
            let needs_join = pattern.atoms.len() > 1 || !slots.iter().enumerate().all(is_plain);
            let join = needs_join.then(|| Arc::new(FixedJoin::for_atom(self, pattern, atom)));
            let readers = &mut Arc::make_mut(
                self.definitions
                    .get_mut(table.id.0)
                    .expect("the table is ours"),
            )
            .readers;
            let place = readers
                .iter()
                .position(|(theirs, _)| *theirs == priority)
                .unwrap_or_else(|| {
                    readers.push((priority, Vec::new()));
                    readers.len() - 1
                });
            readers[place].1.push(Reader {
                trigger,
                variables,
                join,
            });
        }
        if let Some(&(table, _)) = pattern
            .atoms
            .first()
            .filter(|(table, _)| self.len(*table) > 0)
        {
            *self.agenda.pending(priority, table) = self.tables[table.id].full.clone();
        }
        trigger
    }

    /// Whether a trigger may have work to do.
    #[inline]
    pub fn has_work(&self) -> bool {
        !self.agenda.pending.is_empty() || !self.agenda.ready.is_empty()
    }

    /// Forgets all that triggers have yet to see.
    pub fn drop_work(&mut self) {
        self.agenda.pending.clear();
        self.agenda.ready.clear();
    }

    /// Hands the host each new match, at one unit of `fuel` apiece, until there are none.
    ///
    /// It works in place: what was done stays done, and what was not stays pending.
    pub fn step(host: &mut impl Host, fuel: &mut u64) -> Stop {
        while host.store().has_work() {
            if host.store().agenda.ready.is_empty() {
                host.store().find_matches();
            }
            let stop = hand_over(host, fuel).break_value();
            if let Some(stop) = host
                .after_batch()
                .break_value()
                .map(|()| Stop::Halted)
                .or(stop)
            {
                return stop;
            }
        }
        Stop::Fixpoint
    }

    /// Runs the triggers of the most urgent batch of rows.
    fn find_matches(&mut self) {
        let Some((key, rows)) = self.agenda.pending.pop_first() else {
            return;
        };
        let definition = &self.definitions[key as u32];
        let rows = rows.intersection(&self.tables[definition.table.id].full);
        let due = definition
            .readers
            .iter()
            .filter(|(priority, _)| u64::from(*priority) == key >> 32 && !rows.is_empty());
        for reader in due.flat_map(|(_, readers)| readers.iter().rev()) {
            self.agenda.counts(reader.trigger).wakes.add(1);
            let matches = match &reader.join {
                Some(join) => join.run(&mut self.tables, &self.family.interner, &rows),
                None => rows.clone(),
            };
            if !matches.is_empty() {
                self.agenda
                    .ready
                    .push((reader.trigger, reader.variables, matches));
            }
        }
    }
}

fn hand_over(host: &mut impl Host, fuel: &mut u64) -> ControlFlow<Stop> {
    while let Some((trigger, variables, matches)) = host.store().agenda.ready.pop() {
        let mut done = 0;
        let flow = matches.view().try_for_each(|row| {
            *fuel = fuel
                .checked_sub(1)
                .map_or(Break(Stop::OutOfFuel), Continue)?;
            done += 1;
            host.on_match(trigger, &row[..variables])
                .map_break(|()| Stop::Halted)
        });
        let agenda = &mut host.store().agenda;
        agenda.counts(trigger).matches.add(done);
        if done < matches.len() {
            let (mut rest, mut tuples) = (matches.clone(), matches.tuples());
            (0..done).for_each(|_| _ = tuples.advance().map(|row| rest.remove(row)));
            agenda.ready.push((trigger, variables, rest));
        }
        flow?;
    }
    Continue(())
}
