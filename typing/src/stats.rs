//! Counts of the work done for each table and trigger.

use std::fmt;
use std::time::Duration;

use ahash::AHashMap;

use crate::env::Env;
use crate::schema::{TableInfo, TriggerInfo};

/// Statistics. Rows and pending work are those of one environment. All else is summed over every
/// environment of its schema, and may be low if threads share that. It displays as three tables and
/// the totals.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stats {
    /// In the order in which they were added.
    pub tables: Vec<TableStats>,
    /// In the order in which they were added.
    pub triggers: Vec<TriggerStats>,
    /// The rules that were given as text, in the order in which they were added.
    pub rules: Vec<RuleStats>,
    /// Classes merged.
    pub unions: u64,
    /// Joins and widenings, with those made again for a split.
    pub joins: u64,
    /// Their seeks, probes and finds.
    pub join_steps: u64,
    /// The time of the joins that the client asked for, if it is [measured](crate::Schema::measure_time).
    pub join_time: Duration,
    /// Hidden names that joins made.
    pub existentials: u64,
    /// Extensions whose guards are neither known nor refuted.
    pub pending_extensions: usize,
    /// Joins that remember their branches.
    pub pending_splits: usize,
    /// Joins made again because a later fact could rule out some of their branches.
    pub splits_woken: u64,
    /// Calls that dropped trigger work for lack of [fuel](crate::Limits::fuel).
    pub out_of_fuel: u64,
    /// Joins that ran out of [steps](crate::Limits::join_steps).
    pub out_of_steps: u64,
    /// Rows that joins dropped at the [depth limit](crate::Limits::depth).
    pub out_of_depth: u64,
    /// Loops that were not stable within their [rounds](crate::Limits::loop_rounds).
    pub out_of_rounds: u64,
}

/// The statistics of one table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TableStats {
    /// Its name.
    pub name: String,
    /// Its rows in this environment.
    pub rows: u64,
    /// Rows moved because a class in them was merged.
    pub rewrites: u64,
    /// Lookups, and the rows that they visited.
    pub probes: u64,
    /// Moves of a cursor over a branch's changes.
    pub seeks: u64,
    /// Rows that joins added to their forks.
    pub kept: u64,
}

/// The statistics of one trigger.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TriggerStats {
    /// Its name.
    pub name: String,
    /// Batches of changed rows that it was run on.
    pub wakes: u64,
    /// Calls of its action.
    pub matches: u64,
    /// The time in its action, if it is [measured](crate::Schema::measure_time).
    pub time: Duration,
}

/// The statistics of one [rule](crate::Schema::add_rules), over all its widths.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RuleStats {
    /// Its source, with one space for each run of blanks and comments.
    pub text: String,
    /// The matches that changed what was known.
    pub firings: u64,
}

impl Env {
    /// The work done for each table and trigger, and the limits that were reached.
    pub fn stats(&self) -> Stats {
        let table = |info: &TableInfo| {
            let counters = self.store.table_counters(info.table);
            TableStats {
                name: info.name.clone(),
                rows: self.store.len(info.table),
                rewrites: info.rewrites.get(),
                probes: counters.probes,
                seeks: counters.seeks,
                kept: info.kept.get(),
            }
        };
        let trigger = |info: &TriggerInfo| {
            let counters = self.store.trigger_counters(info.trigger);
            let time = Duration::from_nanos(info.nanoseconds.get());
            TriggerStats {
                name: info.name.clone(),
                wakes: counters.wakes,
                matches: counters.matches,
                time,
            }
        };
        let (mut rules, mut places) = (Vec::new(), AHashMap::new());
        for installed in &self.shared.rules {
            let text = &installed.rule.text;
            let place = *places.entry(text).or_insert_with(|| {
                rules.push(RuleStats {
                    text: text.clone(),
                    firings: 0,
                });
                rules.len() - 1
            });
            rules[place].firings += installed.firings.get();
        }
        let totals = &self.shared.totals;
        Stats {
            tables: self
                .shared
                .tables
                .iter()
                .filter(|info| info.is_visible)
                .map(table)
                .collect(),
            triggers: self.shared.triggers.iter().map(trigger).collect(),
            rules,
            unions: totals.unions.get(),
            joins: totals.joins.get(),
            join_steps: totals.join_steps.get(),
            join_time: Duration::from_nanos(totals.join_nanoseconds.get()),
            existentials: totals.existentials.get(),
            pending_extensions: self.extensions.len(),
            pending_splits: self.splits.len(),
            splits_woken: totals.splits_woken.get(),
            out_of_fuel: totals.out_of_fuel.get(),
            out_of_steps: totals.out_of_steps.get(),
            out_of_depth: totals.out_of_depth.get(),
            out_of_rounds: totals.out_of_rounds.get(),
        }
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "     rows  rewrites    probes     seeks      kept  table"
        )?;
        for TableStats {
            name,
            rows,
            rewrites,
            probes,
            seeks,
            kept,
        } in &self.tables
        {
            writeln!(
                f,
                "{rows:9} {rewrites:9} {probes:9} {seeks:9} {kept:9}  {name}"
            )?;
        }
        writeln!(f, "    wakes   matches   seconds  trigger")?;
        for TriggerStats {
            name,
            wakes,
            matches,
            time,
        } in &self.triggers
        {
            writeln!(
                f,
                "{wakes:9} {matches:9} {:9.3}  {name}",
                time.as_secs_f64()
            )?;
        }
        writeln!(f, "  firings  rule")?;
        for RuleStats { text, firings } in &self.rules {
            writeln!(f, "{firings:9}  {text}")?;
        }
        let Self {
            unions,
            joins,
            join_steps,
            existentials,
            splits_woken,
            ..
        } = self;
        writeln!(
            f,
            "{unions} unions, {joins} joins in {join_steps} steps, {existentials} existentials, {splits_woken} splits woken"
        )?;
        writeln!(
            f,
            "pending: {} extensions, {} splits",
            self.pending_extensions, self.pending_splits
        )?;
        let Self {
            out_of_fuel,
            out_of_steps,
            out_of_depth,
            out_of_rounds,
            ..
        } = self;
        write!(
            f,
            "limits reached: fuel {out_of_fuel}, steps {out_of_steps}, depth {out_of_depth}, rounds {out_of_rounds}"
        )
    }
}
