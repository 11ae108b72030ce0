//! Where given facts came from: the program's text, its `.input` files, or the caller.
//!
//! A relation keeps its given facts as one set. When the text or a file changes, a fact that it no
//! longer has must go, unless another origin gives it too. Sets here share structure with the
//! given facts, so remembering them costs little.

use std::collections::BTreeMap;
use std::sync::Arc;

use trielog_trie::TupleSet;
use twox_hash::XxHash3_128;

use super::Version;
use crate::io::{Place, Streams};
use crate::ir::{Directive, DirectiveKind, RelationId};
use crate::keys::{Holdings, Role};
use crate::program::{Compiled, Relation};
use crate::store::Lazy;

/// A file that has been read, and what an output must not lose by replacing it.
#[derive(Clone)]
pub(super) struct Source {
    pub relation: Relation,
    pub place: Place,
    pub columns: usize,
    pub has_unread_column: bool,
    pub has_header: bool,
    /// Whether it also had rows that were retracted, and that a snapshot has left out of `facts`.
    pub has_concealed_rows: bool,
    pub facts: Lazy<TupleSet>,
}

#[derive(Clone, Default)]
pub(super) struct Origin {
    /// What the relation's `.input` directives gave.
    pub read: TupleSet,
    /// How many of those directives have been followed.
    pub followed: usize,
    /// The facts of the text and the files that the caller has given too.
    pub pinned: TupleSet,
    /// The [hashes](hash_of) of facts that were read and retracted, which a snapshot has in their place.
    pub concealed: TupleSet,
}

/// The columns of a hash.
pub(super) const HASH_ARITY: usize = 2;

/// The 128-bit XXH3 hash of a fact's literals, each followed by a tab. Snapshots store it.
fn hash_of(relation: &Relation, keys: &[u64]) -> [u64; HASH_ARITY] {
    let mut text = Vec::new();
    for value in relation.values(keys) {
        value.write_literal(&mut text);
        text.push(b'\t');
    }
    let hash = XxHash3_128::oneshot(&text);
    [(hash >> 64) as u64, hash as u64]
}

#[derive(Clone, Default)]
pub(super) struct Origins {
    pub by_relation: Arc<BTreeMap<RelationId, Lazy<Origin>>>,
    pub sources: Arc<Vec<Source>>,
    pub streams: Streams,
}

impl Origins {
    pub fn note(&mut self, source: Source) {
        let sources = Arc::make_mut(&mut self.sources);
        sources.retain(|old| old.relation != source.relation || old.place != source.place);
        sources.push(source);
    }

    /// All that is remembered of one relation, apart from what a snapshot has yet to decode.
    pub fn sets(&self, relation: &Relation) -> Vec<TupleSet> {
        let origin = self.by_relation.get(&relation.id()).and_then(Lazy::peek);
        let files = self.sources.iter().filter(|it| it.relation == *relation);
        let sets = origin.into_iter().flat_map(|it| [&it.read, &it.pinned]);
        Vec::from_iter(sets.chain(files.filter_map(|it| it.facts.peek())).cloned())
    }

    pub fn trace(&self, program: &Compiled, holdings: &mut Holdings) {
        for (&id, origin) in self.by_relation.iter() {
            // A damaged snapshot may name a relation that the program lacks, which is never read.
            let Some(node) = program.get(id) else {
                continue;
            };
            let types = node.relation.column_types();
            match origin.peek() {
                Some(it) => {
                    holdings.add(types, [(Role::Read, &it.read), (Role::Pinned, &it.pinned)])
                }
                None => holdings.add_undecoded(types),
            }
        }
        for source in self.sources.iter() {
            let types = source.relation.column_types();
            match source.facts.peek() {
                Some(facts) => holdings.add(types, [(Role::File, facts)]),
                None => holdings.add_undecoded(types),
            }
        }
    }

    fn get(&self, relation: RelationId) -> Origin {
        (self.by_relation.get(&relation)).map_or_else(Origin::default, |it| Origin::clone(it))
    }

    fn get_mut(&mut self, relation: RelationId) -> &mut Origin {
        Arc::make_mut(&mut self.by_relation)
            .entry(relation)
            .or_default()
    }
}

impl Version {
    /// Notes that the caller gives `facts`.
    pub(super) fn pin(&mut self, relation: RelationId, facts: &TupleSet) {
        let mut shared = facts.intersection(&self.program[relation].facts);
        if let Some(origin) = self.origins.by_relation.get(&relation) {
            shared = shared.union(&facts.intersection(&origin.read));
        }
        if !shared.is_empty() {
            self.origins.get_mut(relation).pinned.add_all(&[], &shared);
        }
    }

    /// Forgets where facts came from, but for the files that an output `replaces`.
    pub(super) fn forget_origins(&mut self, replaces: impl Fn(&Place) -> bool) {
        self.origins.by_relation = Arc::default();
        Arc::make_mut(&mut self.origins.sources).retain(|source| replaces(&source.place));
    }

    /// Forgets the retracted facts that files held. Their hashes stay, so that a reload leaves them out.
    pub(super) fn conceal_retracted_inputs(&mut self) {
        let (program, origins) = (self.program.clone(), self.origins.clone());
        for (&id, origin) in origins.by_relation.iter() {
            let Some(node) = program.get(id) else {
                continue;
            };
            let given = &self.tables[id].given;
            let retracted = origin.read.difference(given);
            if !retracted.is_empty() || !origin.pinned.is_subset(given) {
                let origin = self.origins.get_mut(id);
                retracted.for_each(|it| _ = origin.concealed.insert(&hash_of(&node.relation, it)));
                origin.read.remove_all(&retracted);
                origin.pinned = origin.pinned.intersection(given);
            }
        }
        for (position, source) in origins.sources.iter().enumerate() {
            if program.expect(&source.relation).is_ok() {
                let retracted = source
                    .facts
                    .difference(&self.tables[source.relation.id()].given);
                if !retracted.is_empty() {
                    let source = &mut Arc::make_mut(&mut self.origins.sources)[position];
                    source.facts.remove_all(&retracted);
                    source.has_concealed_rows = true;
                }
            }
        }
    }

    /// The facts of the text and the files.
    fn supplied(&self, relation: RelationId) -> TupleSet {
        self.origins
            .get(relation)
            .read
            .union(&self.program[relation].facts)
    }

    pub(super) fn followed(&self, relation: RelationId) -> usize {
        self.origins.get(relation).followed
    }

    pub(super) fn set_followed(&mut self, relation: RelationId, count: usize) {
        self.origins.get_mut(relation).followed = count;
    }

    /// Gives facts that an `.input` has read.
    pub(super) fn add_read(&mut self, relation: RelationId, facts: &TupleSet) {
        if !facts.is_empty() {
            let read = self.origins.get(relation).read.union(facts);
            self.replace_read(relation, read);
            self.supply(relation, facts);
        }
    }

    /// Moves from what the relation's `.input` directives gave before to what they give now.
    pub(super) fn reread(&mut self, relation: &Relation, facts: TupleSet) {
        let origin = self.origins.get_mut(relation.id());
        let concealed = std::mem::take(&mut origin.concealed);
        if !concealed.is_empty() {
            let absent = facts.difference(&self.tables[relation.id()].given);
            absent.for_each(|keys| {
                if concealed.contains(&hash_of(relation, keys)) {
                    origin.read.insert(keys);
                }
            });
        }
        self.replace_read(relation.id(), facts);
    }

    fn replace_read(&mut self, relation: RelationId, facts: TupleSet) {
        let before = self.supplied(relation);
        self.origins.get_mut(relation).read = facts;
        self.resupply(relation, &before);
    }

    /// Takes over the origins of `before`, which is `relation` in the program of `old`, and moves
    /// from what that program stated to what this one states.
    pub(super) fn inherit_origin(&mut self, relation: &Relation, old: &Self, before: &Relation) {
        let (origin, adopt) = (old.origins.get(before.id()), |facts: &TupleSet| {
            relation.adopt_fitting(before, facts)
        });
        let is_own = |directive: &&Directive| {
            (directive.kind, directive.relation) == (DirectiveKind::Input, relation.id())
        };
        let followed = match origin.followed {
            0 => 0,
            count => count.min(self.program.directives.iter().filter(is_own).count()),
        };
        *self.origins.get_mut(relation.id()) = Origin {
            read: adopt(&origin.read),
            pinned: adopt(&origin.pinned),
            concealed: origin.concealed.clone(),
            followed,
        };
        self.resupply(relation.id(), &adopt(&old.supplied(before.id())));
    }

    /// Applies the difference between `before` and what the text and the files now supply.
    fn resupply(&mut self, relation: RelationId, before: &TupleSet) {
        let now = self.supplied(relation);
        let (gone, new) = (before.difference(&now), now.difference(before));
        let inserted = new.intersection(&self.tables[relation].given);
        let origin = self.origins.get_mut(relation);
        origin.pinned.add_all(&[], &inserted);
        let gone = gone.difference(&origin.pinned);
        self.retract(relation, &gone);
        self.supply(relation, &new);
    }
}
