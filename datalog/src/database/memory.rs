//! What a version's memory goes to, and giving some of it up.

use std::collections::BTreeSet;
use std::fmt;

use trielog_trie::Census;

use super::{Database, Version};
use crate::error::Error;
use crate::program::{Relation, StratumId};
use crate::store::Table;

/// The memory of a version, in bytes, as [`Database::memory`] found it. It displays as a table.
#[derive(Clone, Debug)]
pub struct Memory {
    relations: Vec<RelationMemory>,
    values: u64,
}

/// The memory of one relation, in bytes.
#[derive(Clone, Debug)]
pub struct RelationMemory {
    relation: Relation,
    given: u64,
    derived: u64,
    indexes: u64,
}

impl Memory {
    /// The relations in the order of their declarations. The matches of a
    /// [host rule](Database::on) count as one.
    pub fn relations(&self) -> &[RelationMemory] {
        &self.relations
    }

    /// The symbols, records and large numbers, which all versions of a program share. Some may be
    /// waiting to be reclaimed.
    pub fn values(&self) -> u64 {
        self.values
    }

    /// All relations and values.
    pub fn total(&self) -> u64 {
        self.values
            + self
                .relations
                .iter()
                .map(RelationMemory::total)
                .sum::<u64>()
    }
}

impl RelationMemory {
    /// Which relation it is.
    pub fn relation(&self) -> &Relation {
        &self.relation
    }

    /// The given facts, and what is remembered of where they came from.
    pub fn given(&self) -> u64 {
        self.given
    }

    /// The derived facts.
    pub fn derived(&self) -> u64 {
        self.derived
    }

    /// The copies of its facts in other orders.
    pub fn indexes(&self) -> u64 {
        self.indexes
    }

    /// The sum of the three.
    pub fn total(&self) -> u64 {
        self.given + self.derived + self.indexes
    }
}

impl fmt::Display for Memory {
    /// The relations that take any memory, from the largest down.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut relations = Vec::from_iter(self.relations.iter().filter(|it| it.total() > 0));
        relations.sort_by_key(|it| std::cmp::Reverse(it.total()));
        let mut line = |cells: [&dyn fmt::Display; 5]| {
            let [total, given, derived, indexes, name] = cells;
            writeln!(
                f,
                "{total:>12} {given:>12} {derived:>12} {indexes:>12}  {name}"
            )
        };
        line([&"bytes", &"given", &"derived", &"indexes", &"relation"])?;
        for it in relations {
            line([
                &it.total(),
                &it.given,
                &it.derived,
                &it.indexes,
                &it.relation.name(),
            ])?;
        }
        line([&self.values, &"", &"", &"", &"(symbols and records)"])?;
        write!(f, "{:>12} {:38}  (in all)", self.total(), "")
    }
}

impl Database {
    /// The memory that this version takes. It derives nothing, and visits each node of each trie.
    ///
    /// A node that several sets share counts once: as given rather than derived, as derived rather
    /// than as an index, and for the earlier of two relations. What a [snapshot](crate::Snapshot) has yet
    /// to decode is left out.
    pub fn memory(&self) -> Memory {
        let version = self.version();
        Memory {
            relations: version.count_memory(&mut Census::new()),
            values: version.program.family.values.tables().bytes() as u64,
        }
    }

    /// Like [`Database::memory`], but leaves out all that this version shares with any of `others`.
    /// So it tells what dropping this version would free, if they are the only ones.
    pub fn memory_beside<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Memory {
        let (version, mut census) = (self.version(), Census::new());
        let mut values = version.program.family.values.tables().bytes() as u64;
        for other in others.into_iter().map(Self::version) {
            other.count_memory(&mut census);
            if std::sync::Arc::ptr_eq(&other.program.family.values, &version.program.family.values)
            {
                values = 0;
            }
        }
        let relations = version.count_memory(&mut census);
        Memory { relations, values }
    }

    /// Drops the derived facts and the indexes of a relation, and of all that is derived from it.
    /// They are no longer repaired, and the next read of one derives it afresh. Given facts stay, so
    /// no answer changes, unless it depends on the order of evaluation as a `choice-domain` does.
    ///
    /// ```
    /// use trielog::{Database, Program};
    ///
    /// let program = Program::parse(".decl square(x: number, y: number) square(x, x * x) :- x = range(0, 999).")?;
    /// let (square, mut db) = (program.relation("square")?, Database::new(&program));
    /// assert_eq!(db.len(&square)?, 999);
    /// db.forget(&square)?;
    /// assert_eq!(db.memory().relations()[0].total(), 0);
    /// assert_eq!(db.len(&square)?, 999);
    /// # Ok::<(), trielog::Error>(())
    /// ```
    pub fn forget<T>(&mut self, relation: &Relation<T>) -> Result<(), Error> {
        let stratum = self.version().program.expect(relation)?.stratum;
        self.version_mut().forget(stratum);
        Ok(())
    }
}

impl Version {
    fn count_memory(&self, census: &mut Census) -> Vec<RelationMemory> {
        let mut count = |sets: &[_]| sets.iter().map(|set| census.count(set) as u64).sum();
        let undecoded = Table::default();
        let relations = self.program.nodes().map(|node| {
            let (id, relation) = (node.relation.id(), node.relation.clone());
            let table = self.tables.peek(id).unwrap_or(&undecoded);
            let given = [&table.given, &table.last_run.given, &node.facts].map(Clone::clone);
            let given = [&given[..], &self.origins.sets(&relation)].concat();
            let derived = [table.full.clone()]
                .into_iter()
                .chain(self.actions.seen(id));
            RelationMemory {
                given: count(&given),
                derived: count(&Vec::from_iter(derived)),
                indexes: count(&table.index_sets()),
                relation,
            }
        });
        relations.collect()
    }

    /// A stratum can be repaired only from those that it reads, so its readers go with it.
    pub(super) fn forget(&mut self, lowest: StratumId) {
        let (program, mut strata) = (self.program.clone(), BTreeSet::from([lowest]));
        while let Some(stratum) = strata.pop_first() {
            for &id in &program[stratum].relations {
                let readers = program[id].higher_readers.iter();
                strata.extend(readers.map(|(rule, _)| program[rule.head.id()].stratum));
                let Table { given, full, .. } = &self.tables[id];
                self.release(id, full.len().saturating_sub(given.len()));
                self.tables.insert(id, Table::new(given.clone()));
                self.changed.remove(id.0);
                self.outdated.remove(id.0);
                self.actions.wake(&[id]);
            }
        }
        self.has_results = false;
    }
}
