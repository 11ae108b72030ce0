//! Unions of many intersections, computed a word at a time.

use std::convert::Infallible;
use std::ops::{ControlFlow, RangeInclusive};

use super::run::Run;
use super::view::Shape;
use super::{ColumnCursor, TupleSet, View, build, run};
use crate::bits;
use crate::block::Block;
use crate::tree::{self, Head, Node, Word, graft};

/// Enough pages for a million neighbouring keys.
const PAGES: usize = 256;
const UNUSED: u64 = u64::MAX;
/// Intersections of up to this many views keep their state on the stack.
const INLINE: usize = 4;

/// A leaf of a set, unpacked, so that adding to it needs no search and moves nothing.
#[derive(Clone)]
struct Page {
    /// The members' common bits, `member >> 12`.
    number: u64,
    mask: u64,
    words: [u64; 64],
}

/// Reusable scratch space that gathers keys from many [`View`]s into one set of one column.
///
/// ```
/// use trielog_trie::{Gather, TupleSet};
///
/// let edges: TupleSet = [[1, 5], [1, 6], [2, 6], [2, 7]].into_iter().collect();
/// let closed = TupleSet::singleton(&[5]);
/// let mut reached = Gather::new();
/// for source in [1, 2] {
///     reached.add_common(&[edges.view().under(&[source])], &[closed.view()], &[], 0..=u64::MAX);
/// }
/// assert_eq!(reached.finish(), [[6], [7]].into_iter().collect());
/// ```
#[derive(Clone, Default)]
pub struct Gather {
    /// The first large set added, which is the result as it is if nothing follows.
    first: TupleSet,
    /// The first keys added one by one. Sorting a few is cheaper than paging them.
    loose: Vec<u64>,
    /// Indexed by the low bits of their numbers.
    pages: Vec<Page>,
    used: Vec<u64>,
    /// Word indexes and words whose page was taken by another number.
    overflow: Vec<(u64, u64)>,
}

impl Gather {
    /// Scratch space with no keys. It allocates on first use.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the keys of a view.
    #[inline(always)]
    pub fn add(&mut self, view: View<'_>) {
        match view.shape() {
            Shape::Run(run) if let Some(keys) = run.as_keys() => self.add_keys(keys),
            _ => self.add_trie(view),
        }
    }

    #[inline(always)]
    fn add_keys(&mut self, keys: &[u64]) {
        if self.loose.len() < run::MOST_KEYS {
            keys.iter().for_each(|&key| self.add_key(key));
        } else {
            keys.iter()
                .for_each(|&key| self.add_word(key >> 6, bits::bit(key)));
        }
    }

    fn add_trie(&mut self, view: View<'_>) {
        match view.shape() {
            Shape::Bits(_) if self.first.is_empty() && self.used.is_empty() => {
                self.first = view.to_set()
            }
            Shape::Bits(node) => self.add_leaves(node),
            Shape::Nested(_, node) => {
                let ControlFlow::Continue(()) = node.try_for_each_leaf(|prefix, mask, _| {
                    self.add_word(prefix >> 6, mask);
                    ControlFlow::<Infallible>::Continue(())
                });
            }
            Shape::Run(Run { arity: 0, .. }) => {}
            Shape::Run(run) => (0..run.rows).for_each(|row| self.add_key(run.key(row))),
        }
    }

    fn add_leaves(&mut self, node: &Node<Word>) {
        let ControlFlow::Continue(()) = node.try_for_each_leaf(|prefix, mask, words| {
            match self.page(prefix >> 6) {
                Some(page) if mask == u64::MAX => {
                    page.mask = mask;
                    page.words
                        .iter_mut()
                        .zip(words)
                        .for_each(|(word, more)| *word |= more.0);
                }
                Some(page) => {
                    page.mask |= mask;
                    bits::digits(mask)
                        .zip(words)
                        .for_each(|(digit, more)| page.words[digit as usize % 64] |= more.0);
                }
                None => bits::digits(mask)
                    .zip(words)
                    .for_each(|(digit, word)| self.spill(prefix | digit, word.0)),
            }
            ControlFlow::<Infallible>::Continue(())
        });
    }

    /// Adds one key.
    #[inline]
    pub fn add_key(&mut self, key: u64) {
        if self.loose.len() < run::MOST_KEYS {
            self.loose.push(key);
        } else {
            self.add_word(key >> 6, bits::bit(key));
        }
    }

    #[inline]
    fn add_word(&mut self, index: u64, word: u64) {
        match self.page(index >> 6) {
            Some(page) => {
                page.mask |= bits::bit(index);
                page.words[index as usize % 64] |= word;
            }
            None => self.spill(index, word),
        }
    }

    #[inline]
    fn page(&mut self, number: u64) -> Option<&mut Page> {
        let slot = number as usize % PAGES;
        let is_ours = self
            .pages
            .get(slot)
            .is_some_and(|page| page.number == number);
        (is_ours || self.claim(number)).then(|| &mut self.pages[slot])
    }

    #[inline(never)]
    fn claim(&mut self, number: u64) -> bool {
        let slot = number as usize % PAGES;
        if self.pages.len() <= slot {
            self.pages.resize(
                slot + 1,
                Page {
                    number: UNUSED,
                    mask: 0,
                    words: [0; 64],
                },
            );
        }
        let is_free = self.pages[slot].number == UNUSED;
        if is_free {
            self.pages[slot].number = number;
            self.used.push(number);
        }
        is_free
    }

    #[inline(never)]
    fn spill(&mut self, index: u64, word: u64) {
        // Merging before the list grows keeps its size near that of the result.
        if self.overflow.len() == self.overflow.capacity() && self.overflow.len() >= 1024 {
            self.overflow.sort_unstable();
            self.overflow.dedup_by(|next, kept| {
                kept.1 |= if next.0 == kept.0 { next.1 } else { 0 };
                next.0 == kept.0
            });
            self.overflow.reserve(self.overflow.len());
        }
        self.overflow.push((index, word));
    }

    /// Adds the keys within `range` that each view of `all` has and no view of `none` has, apart from
    /// those in `except`. With no view in `all`, it adds nothing.
    ///
    /// The cost is bounded by the smallest of `all`, and bitmaps meet 64 keys at a time.
    pub fn add_common(
        &mut self,
        all: &[View<'_>],
        none: &[View<'_>],
        except: &[u64],
        range: RangeInclusive<u64>,
    ) {
        let Some(smallest) = all.iter().min_by_key(|view| view.len()) else {
            return;
        };
        match smallest.shape() {
            Shape::Run(Run { arity: 0, .. }) => {}
            Shape::Run(run) => {
                let mut rows = run.within(&range);
                for view in all.iter().filter(|view| !std::ptr::eq(*view, smallest)) {
                    rows = rows_in(run, rows, view);
                }
                for key in except {
                    rows = select(run, rows, |other| other != *key);
                }
                for view in none {
                    rows &= !rows_in(run, rows, view);
                }
                bits::digits(rows).for_each(|row| self.add_key(run.key(row as u16)));
            }
            _ => self.add_common_tries(all, none, except, range),
        }
    }

    #[inline(never)]
    fn add_common_tries(
        &mut self,
        all: &[View<'_>],
        none: &[View<'_>],
        except: &[u64],
        range: RangeInclusive<u64>,
    ) {
        if all.len() <= INLINE
            && all
                .iter()
                .all(|view| matches!(view.shape(), Shape::Bits(_)))
        {
            return bits::accelerated(
                #[inline(always)]
                || self.add_common_bits(all, none, except, &range),
            );
        }
        let mut cursors: Vec<_> = all.iter().map(View::cursor).collect();
        let mut from = Some(*range.start());
        while let Some(key) = from
            .and_then(|from| ColumnCursor::leapfrog(&mut cursors, from))
            .filter(|key| key <= range.end())
        {
            if !except.contains(&key) && none.iter().all(|view| view.child(key).is_none()) {
                self.add_key(key);
            }
            from = key.checked_add(1);
        }
    }

    /// Leapfrogs over whole leaves, then meets the words that all of them have.
    #[inline(always)]
    fn add_common_bits(
        &mut self,
        all: &[View<'_>],
        none: &[View<'_>],
        except: &[u64],
        range: &RangeInclusive<u64>,
    ) {
        let (first, last) = (range.start() >> 6, range.end() >> 6);
        let mut leaves: [(u64, &[Word]); INLINE] = [(0, &[]); INLINE];
        let leaves = &mut leaves[..all.len()];
        let mut prefix = first & !63;
        'leaves: while prefix <= last {
            let mut common = u64::MAX;
            for (view, leaf) in all.iter().zip(&mut *leaves) {
                let Shape::Bits(root) = view.shape() else {
                    unreachable!("the caller has checked")
                };
                let Some((node, words)) = root.leaf_from(prefix) else {
                    return;
                };
                if node.head().prefix() != prefix {
                    prefix = node.head().prefix();
                    continue 'leaves;
                }
                *leaf = (node.head().mask, words);
                common &= leaf.0;
            }
            for index in bits::digits(common).map(|digit| prefix | digit) {
                let mut word = leaves.iter().fold(u64::MAX, |word, (mask, words)| {
                    word & words[bits::rank(*mask, index)].0
                });
                if index <= first {
                    word &= if index == first {
                        u64::MAX << (range.start() & 63)
                    } else {
                        0
                    };
                }
                if index >= last {
                    word &= if index == last {
                        u64::MAX >> (63 - (range.end() & 63))
                    } else {
                        0
                    };
                }
                for &key in except.iter().filter(|&&key| key >> 6 == index) {
                    word &= !bits::bit(key);
                }
                word = none.iter().fold(word, |word, view| {
                    if word == 0 {
                        0
                    } else {
                        word & !word_of(view, index)
                    }
                });
                if word != 0 {
                    self.add_word(index, word);
                }
            }
            prefix += 64;
        }
    }

    /// The set of the keys added. The scratch space is empty again.
    pub fn finish(&mut self) -> TupleSet {
        let first = std::mem::take(&mut self.first);
        if self.used.is_empty() && self.loose.is_empty() {
            return first;
        } else if self.used.is_empty() && first.is_empty() {
            self.loose.sort_unstable();
            self.loose.dedup();
            let set = build::from_sorted(&self.loose, 1, 0);
            self.loose.clear();
            return set;
        }
        while let Some(key) = self.loose.pop() {
            self.add_word(key >> 6, bits::bit(key));
        }
        if let Shape::Bits(node) = first.view().shape() {
            self.add_leaves(node);
        }
        self.used.sort_unstable();
        let mut set = self.few_keys().unwrap_or_else(|| self.pack_pages());
        for number in self.used.drain(..) {
            let page = &mut self.pages[number as usize % PAGES];
            bits::digits(page.mask).for_each(|digit| page.words[digit as usize % 64] = 0);
            (page.number, page.mask) = (UNUSED, 0);
        }
        if !self.overflow.is_empty() {
            self.overflow.sort_unstable();
            let spilled = tree::from_words(self.overflow.drain(..));
            set.add_all(&[], &TupleSet::from_words(spilled));
        }
        set
    }

    fn used_pages(&self) -> impl Iterator<Item = &Page> {
        self.used
            .iter()
            .map(|&number| &self.pages[number as usize % PAGES])
    }

    /// The keys in the pages as a run, if that is smaller than their leaves would be.
    fn few_keys(&self) -> Option<TupleSet> {
        let mut keys = [0; run::MOST_KEYS];
        let room = if self.used.len() == 1 {
            3
        } else {
            run::capacity(1)
        };
        let mut count = 0;
        for page in self.used_pages() {
            for digit in bits::digits(page.mask) {
                for member in bits::digits(page.words[digit as usize % 64]) {
                    *keys[..room].get_mut(count)? = page.number << 12 | digit << 6 | member;
                    count += 1;
                }
            }
        }
        Some(build::from_sorted(&keys[..count], 1, 0))
    }

    fn pack_pages(&self) -> TupleSet {
        let mut tree = None;
        for page in self.used_pages() {
            let leaf = Block::build(
                Head::new(page.number << 6, 0),
                bits::count(page.mask),
                |leaf| {
                    bits::digits(page.mask).for_each(|digit| {
                        leaf.append(digit, Word(page.words[digit as usize % 64]))
                    });
                },
            );
            graft(&mut tree, Node::leaf(leaf));
        }
        TupleSet::from_words(tree)
    }
}

impl std::fmt::Debug for Gather {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Gather")
            .field(&self.clone().finish())
            .finish()
    }
}

/// Of the rows of `run` whose bits are set, those whose key passes `test`. With no branch on the
/// outcomes, the tests overlap.
#[inline(always)]
fn select(run: Run<'_>, rows: u64, test: impl Fn(u64) -> bool) -> u64 {
    bits::digits(rows).fold(0, |kept, row| {
        kept | u64::from(test(run.key(row as u16))) << row
    })
}

/// Of the rows of `run` whose bits are set, those whose key `view` has.
#[inline(always)]
fn rows_in(run: Run<'_>, rows: u64, view: &View<'_>) -> u64 {
    match view.shape() {
        _ if rows == 0 => 0,
        Shape::Run(other) if let Some(keys) = other.as_keys() => {
            let candidates = match rows.is_power_of_two() {
                true => rows,
                false => {
                    // Most keys miss, and their last six bits are enough to show it.
                    let seen = keys.iter().fold(0, |seen, &key| seen | bits::bit(key));
                    select(run, rows, |key| seen & bits::bit(key) != 0)
                }
            };
            select(run, candidates, |key| keys.binary_search(&key).is_ok())
        }
        Shape::Bits(node) => select(run, rows, |key| node.has_member(key)),
        _ => select(run, rows, |key| view.child(key).is_some()),
    }
}

/// The keys of `view` from `index << 6` to the 63 after it, as a word.
#[inline]
fn word_of(view: &View<'_>, index: u64) -> u64 {
    match view.shape() {
        Shape::Bits(node) => node.get(index).map_or(0, |word| word.0),
        Shape::Nested(_, node) => node
            .leaf_at(index << 6)
            .map_or(0, |(leaf, _)| leaf.head().mask),
        Shape::Run(run) => run
            .iter()
            .flat_map(<[u64]>::first)
            .filter(|&key| key >> 6 == index)
            .fold(0, |word, &key| word | bits::bit(key)),
    }
}
