//! Codes for distinct rows, which many threads look up while one adds more.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use ahash::RandomState;
use smallvec::SmallVec;

use super::arena::{Arena, ArenaText, prefetch};
use super::chunks::Chunks;
use super::numbering::Numbering;
use crate::value::Record;

const FIRST_INDEX_BITS: usize = 6;
/// The last index has 2³² slots.
const GENERATIONS: usize = 33 - FIRST_INDEX_BITS;
/// About as many cache misses as a processor can have under way.
const GROUP: usize = 32;

/// Numbers rows in the order of their first appearance.
///
/// The index is a hash table with linear probing. A slot is 0, or holds a row's position plus one in
/// as many low bits as address the table, and further bits of the row's hash above them, which spare
/// most comparisons. A full index is replaced by one twice as large. The old one stays, since a
/// reader may be inside it; together the old ones are smaller than the current one.
pub(crate) struct Interner<T> {
    rows: Chunks<T>,
    numbering: Numbering,
    hasher: RandomState,
    indexes: [OnceLock<Box<[AtomicU32]>>; GENERATIONS],
    generation: AtomicUsize,
}

impl<T: Item> Interner<T> {
    pub fn new(width: usize) -> Self {
        Self {
            rows: Chunks::new(width),
            numbering: Numbering::default(),
            hasher: RandomState::new(),
            indexes: [const { OnceLock::new() }; GENERATIONS],
            generation: AtomicUsize::new(0),
        }
    }

    /// An empty table that hashes as this one does, and takes `rows` before its index grows.
    pub fn successor(&self, rows: usize) -> Self {
        let table = Self {
            hasher: self.hasher.clone(),
            ..Self::new(self.rows.width())
        };
        table.index_for(rows);
        table
    }

    /// Adds a row that is known to be new, unless the table has an index. Lookups miss it until
    /// [`Interner::index_appended`], which is far quicker than indexing each row as it comes.
    pub fn append(&mut self, row: &T::Row) -> Option<()> {
        self.index().is_empty().then_some(())?;
        #[expect(unsafe_code, reason = "an item borrows from its own table")]
        // SAFETY: the item goes into the `Chunks` that owns the arena, and is only ever lent out.
        (self.rows.appender()).push(|column, arena| unsafe { row.item(column, arena) });
        Some(())
    }

    pub fn index_appended(&mut self) {
        self.index_for(self.len());
    }

    fn index_for(&self, rows: usize) {
        if rows > 0 {
            let bits = (rows + rows / 2).ilog2() as usize + 1;
            self.build_index(bits.saturating_sub(FIRST_INDEX_BITS));
        }
    }

    /// Leaves out the codes below `code`, which the next new row will get.
    pub fn skip_to(&mut self, code: u64) {
        self.numbering.skip_to(code, self.rows.len());
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn bytes(&self) -> usize {
        let indexes = self.indexes.iter().filter_map(OnceLock::get);
        let slots: usize = indexes.map(|index| index.len()).sum();
        self.rows.bytes() + slots * size_of::<AtomicU32>() + self.numbering.bytes()
    }

    /// The code that the next new row will get.
    pub fn next_code(&self) -> u64 {
        self.numbering.code(self.len())
    }

    #[inline]
    pub fn get(&self, code: u64) -> Option<&[T]> {
        self.rows.get(self.numbering.position(code)?)
    }

    #[inline]
    pub fn position(&self, code: u64) -> Option<usize> {
        (self.numbering.position(code)).filter(|&position| position < self.len())
    }

    /// The number of rows with lower codes.
    pub fn rows_below(&self, code: u64) -> usize {
        self.numbering.positions_below(code).min(self.len())
    }

    /// The code and the contents of the row at `position`.
    pub fn at(&self, position: usize) -> Option<(u64, &T::Row)> {
        let items = self.rows.get(position)?;
        Some((self.numbering.code(position), T::Row::of(items)))
    }

    /// The `hash` that the methods below take, which another thread can work out beforehand.
    #[inline]
    pub fn hash(&self, row: &T::Row) -> u64 {
        self.hasher.hash_one(row)
    }

    /// The code of `row`. It passes over the positions that `is_live` denies.
    #[inline]
    pub fn find(&self, row: &T::Row, hash: u64, is_live: impl Fn(usize) -> bool) -> Option<u64> {
        let is_wanted = |position, items: &[T]| row.is_stored_as(items) && is_live(position);
        Some(self.numbering.code(self.probe(hash, is_wanted).ok()?))
    }

    /// Like [`Interner::find`], but adds the row if it is new. It waits for other writers.
    #[inline]
    pub fn add(&self, row: &T::Row, hash: u64, is_live: impl Fn(usize) -> bool) -> u64 {
        let mut appender = self.rows.appender();
        let position = self.rows.len();
        match self.index().len() {
            0 => self.build_index(0),
            slots if position < slots / 4 * 3 => {}
            _ => self.build_index(self.generation.load(Ordering::Relaxed) + 1),
        }
        let is_wanted = |position, items: &[T]| row.is_stored_as(items) && is_live(position);
        let position = self.probe(hash, is_wanted).unwrap_or_else(|free| {
            #[expect(unsafe_code, reason = "an item borrows from its own table")]
            // SAFETY: the item goes into the `Chunks` that owns the arena, and is only ever lent out.
            appender.push(|column, arena| unsafe { row.item(column, arena) });
            let index = self.index();
            let slot = tag(hash, index.len() - 1) | (position as u32 + 1);
            index[free].store(slot, Ordering::Release);
            position
        });
        self.numbering.code(position)
    }

    #[inline]
    fn index(&self) -> &[AtomicU32] {
        let generation = self.generation.load(Ordering::Acquire);
        self.indexes[generation].get().map_or(&[], Borrow::borrow)
    }

    /// The position of the row with this hash that `is_wanted`, or else the free slot where it
    /// belongs.
    #[inline]
    fn probe(&self, hash: u64, is_wanted: impl Fn(usize, &[T]) -> bool) -> Result<usize, usize> {
        let index = self.index();
        let mask = index.len().checked_sub(1).ok_or(0usize)?;
        let (mut at, tag) = (hash as usize & mask, tag(hash, mask));
        loop {
            let slot = index[at].load(Ordering::Acquire);
            if slot == 0 {
                return Err(at);
            } else if slot & !(mask as u32) == tag {
                let position = (slot as usize & mask) - 1;
                if (self.rows.get(position)).is_some_and(|items| is_wanted(position, items)) {
                    return Ok(position);
                }
            }
            at = (at + 1) & mask;
        }
    }

    /// Publishes a larger index. The caller is the only writer.
    #[cold]
    fn build_index(&self, generation: usize) {
        assert!(generation < GENERATIONS, "a table has 3 × 2³⁰ rows");
        let mask = (1 << (FIRST_INDEX_BITS + generation)) - 1;
        let mut slots = vec![0; mask + 1];
        // A group of rows is hashed first, so that the cache misses of their slots overlap.
        for first in (0..self.len()).step_by(GROUP) {
            let rows = (first..first + GROUP).map_while(|row| self.rows.get(row));
            let hashes = rows.map(|items| self.hash(T::Row::of(items)));
            let warm = |&hash: &u64| prefetch(&raw const slots[hash as usize & mask]);
            let hashes = SmallVec::<[_; GROUP]>::from_iter(hashes.inspect(warm));
            for (hash, number) in hashes.into_iter().zip(first as u32 + 1..) {
                let mut at = hash as usize & mask;
                while slots[at] != 0 {
                    at = (at + 1) & mask;
                }
                slots[at] = tag(hash, mask) | number;
            }
        }
        self.indexes[generation].get_or_init(|| slots.into_iter().map(AtomicU32::new).collect());
        self.generation.store(generation, Ordering::Release);
    }
}

impl Interner<ArenaText> {
    /// Warms the cache for the lookups of symbols with these hashes and lengths.
    ///
    /// A lookup reads a slot, then a row, then a text, and each may miss the cache. Taking each step
    /// for all of them lets the misses overlap (group prefetching).
    pub fn prefetch(&self, symbols: impl Iterator<Item = (u64, usize)> + Clone) {
        let index = self.index();
        for (hash, _) in symbols.clone() {
            let at = hash as usize & index.len().wrapping_sub(1);
            prefetch(index.as_ptr().wrapping_add(at));
        }
        let mut rows = SmallVec::<[_; 32]>::new();
        for (hash, length) in symbols {
            let position = self.probe(hash, |_, _| true).ok();
            if let Some(row) = position.and_then(|position| self.rows.get(position)) {
                prefetch(row.as_ptr());
                rows.push((&row[0], length));
            }
        }
        (rows.iter()).for_each(|(text, length)| text.prefetch(*length));
    }
}

#[inline]
fn tag(hash: u64, mask: usize) -> u32 {
    (hash >> 32) as u32 & !(mask as u32)
}

/// What the rows of an interner are made of.
pub(crate) trait Item: Sized {
    type Row: Row<Self> + ?Sized;
}

impl Item for u64 {
    type Row = [Self];
}

impl Item for Record {
    type Row = [Self];
}

impl Item for ArenaText {
    type Row = [u8];
}

/// The borrowed form of a row of `T`s, in which it is looked up.
#[expect(unsafe_code, reason = "an item may borrow from an arena")]
pub(crate) trait Row<T>: Hash + Eq {
    fn of(items: &[T]) -> &Self;

    #[inline]
    fn is_stored_as(&self, items: &[T]) -> bool {
        self == Self::of(items)
    }

    /// # Safety
    ///
    /// The item may point into `arena`, and must not be read once that has been dropped.
    unsafe fn item(&self, column: usize, arena: &mut Arena) -> T;
}

impl<T: Hash + Eq + Clone> Row<T> for [T] {
    #[inline]
    fn of(items: &[T]) -> &Self {
        items
    }

    /// Rows are a few words long, and a call of `memcmp` would cost more than comparing them.
    #[inline]
    fn is_stored_as(&self, items: &[T]) -> bool {
        self.len() == items.len() && self.iter().zip(items).all(|(ours, theirs)| ours == theirs)
    }

    #[inline]
    #[expect(unsafe_code, reason = "the trait declares it so")]
    unsafe fn item(&self, column: usize, _: &mut Arena) -> T {
        self[column].clone()
    }
}

/// A symbol is a row of one item.
impl Row<ArenaText> for [u8] {
    #[inline]
    fn of(items: &[ArenaText]) -> &Self {
        items[0].bytes()
    }

    #[inline]
    #[expect(unsafe_code, reason = "an item borrows from its own table")]
    unsafe fn item(&self, _: usize, arena: &mut Arena) -> ArenaText {
        // SAFETY: the caller keeps the arena for as long as the item is read.
        unsafe { arena.add(self) }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    impl<T: Item> Interner<T> {
        fn intern(&self, row: &T::Row) -> u64 {
            (self.lookup(row)).unwrap_or_else(|| self.add(row, self.hash(row), |_| true))
        }

        fn lookup(&self, row: &T::Row) -> Option<u64> {
            self.find(row, self.hash(row), |_| true)
        }
    }

    #[test]
    fn codes_are_those_of_a_plain_map() {
        let (interner, mut model) = (Interner::<u64>::new(2), HashMap::new());
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let row = [random.u64(..100), random.u64(..100)];
            assert_eq!(interner.lookup(&row[..]), model.get(&row).copied());
            let next = model.len() as u64;
            let code = *model.entry(row).or_insert(next);
            assert_eq!(interner.intern(&row[..]), code);
            assert_eq!(interner.get(code), Some(&row[..]));
        }
        assert_eq!(interner.get(model.len() as u64), None);
    }

    #[test]
    fn symbols_of_every_length_keep_their_text() {
        let interner = Interner::<ArenaText>::new(1);
        let mut random = fastrand::Rng::with_seed(1);
        let lengths = (0..2000).chain([1 << 14, 1 << 21, 2001, 1 << 20, 2002]);
        let texts = Vec::from_iter(lengths.map(|length| vec![random.u8(..); length]));
        let codes = Vec::from_iter(texts.iter().map(|text| interner.intern(&text[..])));
        for (text, code) in texts.iter().zip(codes) {
            assert!(interner.get(code).unwrap()[0].bytes() == text);
            assert_eq!(interner.lookup(&text[..]), Some(code));
        }
    }

    #[test]
    fn threads_agree_on_codes_and_early_rows_stay_where_they_are() {
        let interner = Interner::<ArenaText>::new(1);
        let first = interner.get(interner.intern(&b"first"[..])).unwrap();
        let intern_all =
            || Vec::from_iter((0..5000).map(|n| interner.intern(n.to_string().as_bytes())));
        let [ours, theirs] = std::thread::scope(|scope| {
            [scope.spawn(intern_all), scope.spawn(intern_all)].map(|thread| thread.join().unwrap())
        });
        assert_eq!(ours, theirs);
        assert_eq!(interner.len(), 5001);
        assert_eq!(first[0].bytes(), b"first");
    }
}
