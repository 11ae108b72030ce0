//! The state of one version, beside that of the version before it in its family.
//!
//! Facts appear as the numbers of their [sets](super::sets). A version has, in this order:
//!
//! - flags for whether its results are evaluated, for whether its origins and its sources differ
//!   from those before, and for whether its origins have hashes;
//! - a list of the tables that differ. Each has its relation and flags for whether it exists, is
//!   evaluated and is symmetric. One that exists goes on with its given facts, those of its last run,
//!   all its facts, and the steps and the rounds of that run;
//! - lists of the relations whose given facts, and whose rules, await a repair;
//! - a list of host rules, each with its relation, its text, a flag for being due, and the matches seen;
//! - if they differ, a list of origins: a relation, how many inputs it has followed, the facts read,
//!   those pinned and, under the flag, the hashes of those retracted;
//! - if they differ, a list of sources: a relation, a path, a list of at most one table, a count of
//!   columns, flags for an unread column, a header and rows left out, and the facts.

use std::sync::Arc;

use trielog_trie::wire::{Reader, Writer};
use trielog_trie::{Set, TupleSet};

use super::chunks::{Blobs, Sink, read_flags, read_list, read_text, write_flags, write_list};
use super::programs::{read_id, read_path, read_source, write_id, write_path, write_source};
use super::sets::{SetWriter, Sets};
use crate::database::Version;
use crate::database::actions::{Action, Actions};
use crate::database::origin::{HASH_ARITY, Origin, Source};
use crate::io::Place;
use crate::ir::RelationId;
use crate::keys::{Holdings, Role};
use crate::program::{Compiled, Relation};
use crate::store::{Lazy, Table};

pub(super) struct VersionWriter<'a> {
    pub sets: &'a mut SetWriter,
    pub sink: &'a mut Sink,
    /// Gets each set that is written, so that just their values are saved.
    pub holdings: &'a mut Holdings,
}

impl VersionWriter<'_> {
    pub fn write(&mut self, version: &Version, before: &Version, out: &mut Vec<u8>) {
        // A new field must be saved here, unless an opened version can do without it.
        let Version {
            program,
            tables,
            actions,
            origins,
            changed,
            outdated,
            has_results,
            limits: _,
            tenancy: _,
        } = version;
        let old = &before.origins;
        let has_origins = !Arc::ptr_eq(&origins.by_relation, &old.by_relation);
        let has_sources =
            !Arc::ptr_eq(&origins.sources, &old.sources) || !Arc::ptr_eq(program, &before.program);
        let has_hashes = has_origins
            && origins
                .by_relation
                .values()
                .any(|it| !it.concealed.is_empty());
        write_flags(out, [*has_results, has_origins, has_sources, has_hashes]);
        write_list(out, tables.unshared(&before.tables), |out, id| {
            write_id(out, id);
            match program.get(id) {
                Some(node) => self.table(&node.relation, &tables[id], out),
                None => write_flags(out, [false]),
            }
        });
        for pending in [changed, outdated] {
            write_list(out, pending.iter().map(RelationId), write_id);
        }
        write_list(out, actions.by_view.values(), |out, action| {
            let id = action.view.id();
            write_id(out, id);
            write_source(&action.body, self.sink, out);
            write_flags(out, [actions.woken.contains(id.0)]);
            self.set(id, &action.seen, out);
            self.holdings
                .add(action.view.column_types(), [(Role::Seen, &action.seen)]);
        });
        if has_origins {
            write_list(out, origins.by_relation.iter(), |out, (&id, origin)| {
                write_id(out, id);
                out.count(origin.followed);
                self.set(id, &origin.read, out);
                self.set(id, &origin.pinned, out);
                if has_hashes {
                    self.set(id, &origin.concealed, out);
                }
                if let Some(node) = program.get(id) {
                    let sets = [(Role::Read, &origin.read), (Role::Pinned, &origin.pinned)];
                    self.holdings.add(node.relation.column_types(), sets);
                }
            });
        }
        if has_sources {
            let is_declared = |source: &&Source| program.expect(&source.relation).is_ok();
            let sources = origins.sources.iter().filter(is_declared);
            write_list(out, sources, |out, source| self.source(source, out));
        }
    }

    /// Indexes and preimages are left out, since they are made again when they pay.
    fn table(&mut self, relation: &Relation, table: &Table, out: &mut Vec<u8>) {
        let all = match table.is_symmetric {
            true => Role::Equivalence,
            false => Role::All,
        };
        let sets = [
            (Role::Given, &table.given),
            (all, &table.full),
            (Role::GivenBefore, &table.last_run.given),
        ];
        self.holdings.add(relation.column_types(), sets);
        let id = relation.id();
        write_flags(out, [true, table.last_run.is_done, table.is_symmetric]);
        self.set(id, &table.given, out);
        self.set(id, &table.last_run.given, out);
        // A patch would give each member of a changed class a set of its own.
        out.count((self.sets).add(id, &table.full, !table.is_symmetric, self.sink));
        out.number(table.last_run.steps);
        out.number(table.last_run.rounds);
    }

    fn source(&mut self, source: &Source, out: &mut Vec<u8>) {
        write_id(out, source.relation.id());
        write_path(out, &source.place.file);
        write_list(out, &source.place.table, |out, name| {
            out.string(name.as_bytes())
        });
        out.count(source.columns);
        write_flags(
            out,
            [
                source.has_unread_column,
                source.has_header,
                source.has_concealed_rows,
            ],
        );
        self.set(source.relation.id(), &source.facts, out);
        self.holdings.add(
            source.relation.column_types(),
            [(Role::File, &*source.facts)],
        );
    }

    fn set(&mut self, relation: RelationId, set: &TupleSet, out: &mut Vec<u8>) {
        out.count(self.sets.add(relation, set, true, self.sink));
    }
}

/// Passes over a version, for which [`VersionReader::read`] would need its program.
pub(super) fn skip<'a>(input: &mut Reader<'a>, blobs: &'a Blobs) -> Option<()> {
    let numbers =
        |input: &mut Reader<'a>, count| (0..count).try_for_each(|_| input.number().map(drop));
    let [_, has_origins, has_sources, has_hashes] = read_flags(input)?;
    read_list(input, |input| {
        let (_, [exists]) = (read_id(input)?, read_flags(input)?);
        numbers(input, if exists { 5 } else { 0 })
    })?;
    let _pending = (read_list(input, read_id)?, read_list(input, read_id)?);
    read_list(input, |input| {
        let _rule = (read_id(input)?, blobs.read(input)?, input.byte()?);
        numbers(input, 1)
    })?;
    if has_origins {
        read_list(input, |input| numbers(input, 4 + i32::from(has_hashes)))?;
    }
    if has_sources {
        read_list(input, |input| {
            let _place = (
                read_id(input)?,
                read_path(input)?,
                read_list(input, read_text)?,
            );
            let _form = (input.count()?, input.byte()?);
            numbers(input, 1)
        })?;
    }
    Some(())
}

pub(super) struct VersionReader<'a> {
    blobs: &'a Blobs,
    sets: Arc<Sets>,
    /// The version that was read last. Its lease keeps the values of those that are still to come.
    version: Version,
    /// An empty table of each relation, through whose cache its versions share indexes.
    blanks: ahash::AHashMap<RelationId, Table>,
}

impl<'a> VersionReader<'a> {
    /// `empty` is the first program of the family.
    pub fn new(blobs: &'a Blobs, sets: Sets, empty: Arc<Compiled>) -> Self {
        Self {
            blobs,
            sets: Arc::new(sets),
            version: Version::new(empty),
            blanks: Default::default(),
        }
    }

    pub fn read(&mut self, input: &mut Reader<'a>, program: Arc<Compiled>) -> Option<Version> {
        let [has_results, has_origins, has_sources, has_hashes] = read_flags(input)?;
        (self.version.program, self.version.has_results) = (program, has_results);
        read_list(input, |input| self.table(input))?;
        let mut pending = || read_list(input, |input| Some(self.relation(input)?.id().0));
        let (changed, outdated) = (pending()?, pending()?);
        self.version.changed = Set::from_iter(changed);
        self.version.outdated = Set::from_iter(outdated);
        self.version.actions = Actions::default();
        read_list(input, |input| self.action(input))?;
        if has_origins {
            let origins = read_list(input, |input| self.origin(input, has_hashes))?;
            self.version.origins.by_relation = Arc::new(origins.into_iter().collect());
        }
        if has_sources {
            self.version.origins.sources = Arc::new(read_list(input, |input| self.source(input))?);
        }
        Some(self.version.clone())
    }

    fn table(&mut self, input: &mut Reader<'_>) -> Option<()> {
        let (id, [exists, is_done, is_symmetric]) = (read_id(input)?, read_flags(input)?);
        if !exists {
            self.version.tables.remove(id);
            return Some(());
        }
        let (arity, sets) = (
            self.version.program.get(id)?.relation.arity(),
            self.sets.clone(),
        );
        let mut set = || sets.number(input, arity);
        let (given, last_given, full) = (set()?, set()?, set()?);
        let mut blank = self.blanks.entry(id).or_default().sharing_cache();
        (blank.last_run.is_done, blank.is_symmetric) = (is_done, is_symmetric);
        (blank.last_run.steps, blank.last_run.rounds) = (input.number()?, input.number()?);
        let table = Lazy::new(move || {
            let mut table = blank.clone();
            (table.given, table.full) = (sets.get(given), sets.get(full));
            table.last_run.given = sets.get(last_given);
            table
        });
        self.version.tables.insert(id, table);
        Some(())
    }

    fn action(&mut self, input: &mut Reader<'a>) -> Option<()> {
        let (view, body) = (self.relation(input)?, read_source(input, self.blobs)?);
        let (id, [is_due]) = (view.id().0, read_flags(input)?);
        let seen = self.sets.get(self.sets.number(input, view.arity())?);
        let actions = &mut self.version.actions;
        actions.woken.extend(is_due.then_some(id));
        actions
            .by_view
            .insert(id, Action::unbound(body, view, seen));
        Some(())
    }

    fn origin(
        &self,
        input: &mut Reader<'_>,
        has_hashes: bool,
    ) -> Option<(RelationId, Lazy<Origin>)> {
        let (relation, followed) = (self.relation(input)?, input.count()?);
        let (read, pinned) = (
            self.set(input, relation.arity())?,
            self.set(input, relation.arity())?,
        );
        let concealed = match has_hashes {
            true => self.set(input, HASH_ARITY)?,
            false => Lazy::default(),
        };
        let origin = Lazy::new(move || Origin {
            read: TupleSet::clone(&read),
            followed,
            pinned: TupleSet::clone(&pinned),
            concealed: TupleSet::clone(&concealed),
        });
        Some((relation.id(), origin))
    }

    fn source(&self, input: &mut Reader<'_>) -> Option<Source> {
        let (relation, file) = (self.relation(input)?, read_path(input)?);
        let (table, columns) = (read_list(input, read_text)?.pop(), input.count()?);
        let [has_unread_column, has_header, has_concealed_rows] = read_flags(input)?;
        Some(Source {
            facts: self.set(input, relation.arity())?,
            relation,
            place: Place { file, table },
            columns,
            has_unread_column,
            has_header,
            has_concealed_rows,
        })
    }

    fn relation(&self, input: &mut Reader<'_>) -> Option<Relation> {
        Some(self.version.program.get(read_id(input)?)?.relation.clone())
    }

    fn set(&self, input: &mut Reader<'_>, arity: usize) -> Option<Lazy<TupleSet>> {
        let (sets, number) = (self.sets.clone(), self.sets.number(input, arity)?);
        Some(Lazy::new(move || sets.get(number)))
    }
}
