//! The facts of one relation, and their indexes.

use std::convert::Infallible;
use std::sync::Arc;

use trielog_trie::TupleSet;

use super::cache::Cache;
use super::index::Index;
use super::preimages::Preimages;
use super::{Batch, Delta, IndexShape, Order, Sample, bulk};
use crate::control::Pool;
use crate::tuning::index::{IDLE_SLACK, MAX_SELECTIONS, MAX_SINGLE_INSERTS, REMOVAL_SLACK};

#[derive(Clone, Default)]
pub(crate) struct Table {
    /// The facts that were stated, loaded or inserted.
    pub given: TupleSet,
    /// All facts, given and derived, as of the last evaluation.
    pub full: TupleSet,
    /// Whether it is an `eqrel`, and so its own index.
    pub is_symmetric: bool,
    pub frontier: Frontier,
    pub last_run: LastRun,
    pub preimages: Preimages,
    indexes: Vec<Index>,
    cache: Arc<Cache>,
}

/// The state of a relation while its stratum runs.
#[derive(Clone, Default)]
pub(crate) struct Frontier {
    /// The facts that its readers have yet to see. The indexes may lack them.
    pub pending: TupleSet,
    pub growth: Growth,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Growth {
    /// It is not being derived afresh.
    #[default]
    Stable,
    Monotone,
    /// New facts may replace old ones, by merging or by subsumption.
    Replacing,
}

/// What a repair needs to know of the evaluation before it.
#[derive(Clone, Default)]
pub(crate) struct LastRun {
    /// Whether [`Table::full`] has been derived at all.
    pub is_done: bool,
    /// The given facts that it was derived from.
    pub given: TupleSet,
    /// The steps of the last fresh run of the stratum, and its rounds if it has any.
    pub steps: u64,
    pub rounds: u64,
}

impl Table {
    pub fn new(given: TupleSet) -> Self {
        Self {
            given,
            ..Self::default()
        }
    }

    /// An empty table that shares only the cache, which suits any facts of the relation.
    pub fn sharing_cache(&self) -> Self {
        Self {
            cache: self.cache.clone(),
            ..Self::default()
        }
    }

    pub fn is_growing(&self) -> bool {
        self.frontier.growth != Growth::Stable
    }

    /// An index that serves `wanted`, if there is one. `None` asks for the primary order.
    #[inline]
    pub fn read(&self, wanted: Option<&IndexShape>) -> Option<&TupleSet> {
        let Some(wanted) = wanted.filter(|_| !self.is_symmetric) else {
            return Some(&self.full);
        };
        let index = self.indexes.iter().find(|index| index.shape.serves(wanted));
        index.map(Index::read)
    }

    /// The indexes that cost nothing, or only a patch, to read.
    pub fn shapes(&self) -> Vec<IndexShape> {
        if self.is_symmetric {
            return vec![IndexShape::whole(Arc::new([1, 0]))];
        }
        let mut shapes = Vec::from_iter(self.indexes.iter().map(|index| index.shape.clone()));
        let cached = self.cache.orders(&self.full).into_iter();
        for shape in cached.map(IndexShape::whole) {
            if !shapes.contains(&shape) {
                shapes.push(shape);
            }
        }
        shapes
    }

    pub fn sample(&self) -> Arc<Sample> {
        self.cache.sample(&self.full)
    }

    /// How many tuples must be sorted to store all facts in `order` too.
    pub fn index_work(&self, order: &Order) -> u64 {
        if self.is_growing() {
            self.full.len()
        } else {
            self.cache.work(&self.full, order)
        }
    }

    pub fn add_index(&mut self, order: &Order) {
        let Ok(()) = self.try_add_index(order, |facts| Ok::<_, Infallible>(facts.permuted(order)));
    }

    /// Stores all facts in `order` too, into which `permute` brings them. Other versions are offered
    /// the index unless the relation is growing, since a shared trie cannot grow in place.
    pub fn try_add_index<E>(
        &mut self,
        order: &Order,
        permute: impl Fn(&TupleSet) -> Result<TupleSet, E>,
    ) -> Result<(), E> {
        let tuples = if self.is_growing() {
            permute(&self.full)?
        } else {
            self.cache.index(&self.full, order, permute)?
        };
        self.store_index(IndexShape::whole(order.clone()), tuples);
        Ok(())
    }

    /// The given facts that have each `Some` key of `pattern` in its column. Unless those columns
    /// are stored first, it makes an index of the given facts, which later versions patch.
    pub fn given_matching(&self, pattern: &[Option<u64>]) -> TupleSet {
        let mut order = Vec::from_iter(0..pattern.len());
        order.sort_by_key(|&column| pattern[column].is_none());
        if order.is_sorted() {
            return self.given.view().matching(pattern);
        }
        let index = self.cached_index(&self.given, &order);
        let mut inverse = Vec::from_iter(0..order.len());
        inverse.sort_by_key(|&position| order[position]);
        let keys = Vec::from_iter(pattern.iter().copied().filter(Option::is_some));
        index.view().matching(&keys).permuted(&inverse)
    }

    /// The least and the greatest key in a column, and how many tuples were sorted to find them. It
    /// makes an index, which later versions patch.
    pub fn extremes(&self, column: usize) -> (Option<(u64, u64)>, u64) {
        let (mut index, mut sorted) = (self.full.clone(), 0);
        if column > 0 && !index.is_empty() {
            let mut order = Vec::from_iter(0..index.arity());
            order[..=column].rotate_right(1);
            sorted = self.cache.work(&self.full, &order[..].into());
            index = self.cached_index(&self.full, &order);
        }
        let view = index.view();
        (view.key_at(0).zip(view.last_key_until(u64::MAX)), sorted)
    }

    fn cached_index(&self, facts: &TupleSet, order: &[usize]) -> TupleSet {
        let permute = |facts: &TupleSet| Ok::<_, Infallible>(facts.permuted(order));
        let Ok(index) = self.cache.index(facts, &order.into(), permute);
        index
    }

    /// Adds facts to a relation that is a set. The new ones become pending.
    pub fn absorb(&mut self, facts: &TupleSet) {
        let added = self.full.absorb(&[], facts);
        self.frontier.pending.add_all(&[], &added);
    }

    /// The smallest index that is worth building for `wanted`, if the facts will never be repaired.
    pub fn partial_shape(&self, wanted: &IndexShape) -> IndexShape {
        if self.frontier.growth == Growth::Replacing {
            return IndexShape::whole(wanted.order.clone());
        }
        let mut shape = wanted.clone();
        let selects_alike = |index: &&Index| {
            !index.shape.constants.is_empty() && index.shape.order[0] == wanted.order[0]
        };
        if self.indexes.iter().filter(selects_alike).count() >= MAX_SELECTIONS {
            shape.constants.clear();
        }
        shape
    }

    /// Keeps `tuples` as the index of that shape, in place of those that it makes needless.
    pub fn store_index(&mut self, shape: IndexShape, tuples: TupleSet) {
        self.indexes.retain(|index| !shape.serves(&index.shape));
        self.indexes.push(Index::new(shape, tuples));
    }

    /// Keeps the indexes that are built or dropped from now on from the other copies of the table.
    pub fn detach_cache(&mut self) {
        self.cache = Arc::new(self.cache.detached());
    }

    /// Takes the further indexes of a `copy` that has the same facts. With `offers`, other versions
    /// may use them too.
    pub fn adopt_indexes(&mut self, copy: Self, offers: bool) {
        for Index { shape, tuples, .. } in copy.indexes {
            if self.indexes.iter().any(|own| own.shape.serves(&shape)) {
                continue;
            } else if offers && !self.is_growing() {
                (self.cache).keep(&self.full, shape.order.clone(), tuples.clone());
            }
            self.store_index(shape, tuples);
        }
    }

    /// Drops the newest index that serves `wanted`.
    pub fn drop_index(&mut self, wanted: &IndexShape) {
        if let Some(at) = (self.indexes.iter()).rposition(|index| index.shape.serves(wanted)) {
            self.cache.forget(&self.indexes.remove(at).shape.order);
        }
    }

    /// Its indexes and preimages, and what its cache keeps to patch others.
    pub fn index_sets(&self) -> Vec<TupleSet> {
        let own = self.indexes.iter().map(|index| index.tuples.clone());
        own.chain(self.preimages.sets())
            .chain(self.cache.sets())
            .collect()
    }

    pub fn drop_indexes(&mut self) {
        (self.indexes, self.cache, self.preimages) = Default::default();
    }

    /// Adds a batch that was pending to the indexes, and drops those that have long been idle.
    #[inline]
    pub fn index_batch(&mut self, batch: &Delta<'_>, pool: &Pool) {
        keep_up(&mut self.indexes, batch, pool);
    }

    /// Takes out the pending facts, and adds them to the indexes.
    #[inline]
    pub fn take_pending(&mut self, pool: &Pool) -> Batch {
        let facts = std::mem::take(&mut self.frontier.pending);
        Batch::new(facts, |delta| self.index_batch(delta, pool))
    }

    /// Takes out the indexes that the relation's own rules do not read. Adding all facts of a sweep
    /// to them at its end is far cheaper than adding each small batch.
    pub fn begin_sweep(&mut self) -> Vec<Index> {
        (self.indexes.extract_if(.., |index| !index.serves_sweep)).collect()
    }

    /// Puts back the indexes of [`Table::begin_sweep`], with the facts that were `added` since.
    pub fn end_sweep(&mut self, mut waiting: Vec<Index>, added: &Delta<'_>, pool: &Pool) {
        (self.indexes.iter_mut()).for_each(|index| index.serves_sweep = true);
        waiting.retain(|old| !self.indexes.iter().any(|new| new.shape.serves(&old.shape)));
        keep_up(&mut waiting, added, pool);
        self.indexes.append(&mut waiting);
    }

    /// Adds one fact that is not there yet, to the indexes too.
    #[inline]
    pub fn insert_row(&mut self, row: &[u64]) {
        self.full.insert(row);
        for index in &mut self.indexes {
            if let Some(entry) = index.shape.entry(row) {
                index.tuples.insert(&entry);
            }
        }
    }

    /// Removes one fact, from the indexes too, which must be whole.
    #[inline]
    pub fn remove_row(&mut self, row: &[u64]) {
        self.full.remove(row);
        for index in &mut self.indexes {
            debug_assert!(index.shape.is_whole());
            if let Some(entry) = index.shape.entry(row) {
                index.tuples.remove(&entry);
            }
        }
    }

    /// The oldest index that starts with `column`, and its order.
    #[inline]
    pub fn led_by(&self, column: usize) -> Option<(&Order, &TupleSet)> {
        let index = (self.indexes.iter()).find(|index| index.shape.order[0] == column)?;
        Some((&index.shape.order, &index.tuples))
    }

    /// Takes up to `most` of the steps that versions have saved up, each time that an index
    /// of this relation was too costly for a repair.
    pub fn spend_index_credit(&self, most: u64) -> u64 {
        self.cache.spend_credit(most)
    }

    pub fn add_index_credit(&self, steps: u64) {
        self.cache.add_credit(steps);
    }

    /// Hands the indexes to the cache, so that the next reader of one patches it by the net
    /// change. Nothing may be pending.
    pub fn shelve_indexes(&mut self) {
        for index in self
            .indexes
            .drain(..)
            .filter(|index| index.shape.is_whole())
        {
            self.cache.keep(&self.full, index.shape.order, index.tuples);
        }
    }

    /// Removes facts, from the indexes too.
    pub fn remove_all(&mut self, facts: &TupleSet) {
        self.full.remove_all(facts);
        self.unindex(facts);
    }

    /// Makes the given facts all that there are.
    pub fn take_given(&mut self) {
        let change = Change::between(&self.full, &self.given);
        self.full = self.given.clone();
        self.last_run.given = self.given.clone();
        self.unindex(&change.removed);
        self.index_batch(&Delta::of(&change.added), &Pool::default());
    }

    /// Forgets what was derived.
    pub fn restart(&mut self) {
        self.full = self.given.clone();
        self.last_run.given = self.given.clone();
        self.frontier.pending = TupleSet::new();
        self.indexes.clear();
        self.preimages = Preimages::default();
    }

    fn unindex(&mut self, facts: &TupleSet) {
        // Sorting most of the facts costs as much as a new index, which may never be asked for.
        // A tuple of a projection may stand for other facts too.
        self.indexes.retain(|index| {
            index.shape.is_whole() && facts.len() <= index.tuples.len() / 2 + REMOVAL_SLACK
        });
        for index in self.indexes.iter_mut().filter(|_| !facts.is_empty()) {
            index.tuples.remove_all(&facts.permuted(&index.shape.order));
        }
    }
}

/// How one set of facts differs from an older one.
#[derive(Clone)]
pub(crate) struct Change {
    pub removed: TupleSet,
    pub added: TupleSet,
}

impl Change {
    pub fn between(old: &TupleSet, new: &TupleSet) -> Self {
        Self {
            removed: old.difference(new),
            added: new.difference(old),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }
}

#[inline]
fn keep_up(indexes: &mut Vec<Index>, batch: &Delta<'_>, pool: &Pool) {
    indexes.retain_mut(|index| {
        let is_wanted = *index.idle.get_mut() <= index.tuples.len() / 2 + IDLE_SLACK;
        if is_wanted {
            *index.idle.get_mut() += add_batch(index, batch, pool);
        }
        is_wanted
    });
}

/// Returns how many tuples that adds to the index.
fn add_batch(index: &mut Index, batch: &Delta<'_>, pool: &Pool) -> u64 {
    let Index { shape, tuples, .. } = index;
    let before = tuples.len();
    if batch.tuples.len() > MAX_SINGLE_INSERTS {
        let Ok(entries) = batch.index(shape, |selected| {
            bulk::permuted(pool, selected, shape.columns(), || Ok::<(), Infallible>(()))
        });
        *tuples = bulk::unite(pool, vec![std::mem::take(tuples), entries]);
    } else {
        (batch.tuples).for_each(|fact| _ = shape.entry(fact).map(|entry| tuples.insert(&entry)));
    }
    tuples.len() - before
}
