//! From the stored form to a set. Any bytes give a valid set or none.

use std::sync::OnceLock;

use super::{BARE, CHUNK, ONE_DIGIT, RUN, SIBLING, TREE, WHOLE_WORD};
use crate::bits;
use crate::block::{Block, Editor};
use crate::tree::{Head, Item, Node, Word};
use crate::tuples::{Repr, TupleSet, run};
use crate::wire::{Address, Reader};

/// Above the shift of any node.
const NO_PARENT: u32 = 64;

/// The bytes of a chunk, and its node once that has been read, which all sets with it then share.
pub struct Chunk {
    bytes: Box<[u8]>,
    node: OnceLock<TupleSet>,
}

impl Chunk {
    /// A chunk that has not been read yet.
    pub fn new(bytes: Box<[u8]>) -> Self {
        Self {
            bytes,
            node: OnceLock::new(),
        }
    }
}

impl TupleSet {
    /// The set of `arity` columns that [`Encoder::encode`](super::Encoder::encode) wrote as `bytes`.
    #[doc(hidden)]
    pub fn decode<'a>(
        bytes: &[u8],
        arity: usize,
        chunks: &'a dyn Fn(Address) -> Option<&'a Chunk>,
    ) -> Option<Self> {
        let (mut input, arity) = (Reader(bytes), u16::try_from(arity).ok()?);
        let tag = input
            .number()
            .filter(|_| usize::from(arity) <= Self::MAX_ARITY)?;
        let set = match (tag & 3, tag >> 2, arity) {
            (BARE, 0, _) => Self::new(),
            (BARE, 1, 0) => Self(Repr::Unit),
            (_, _, 0) => return None,
            _ => Decoder(chunks).set(tag, &mut input, arity)?,
        };
        input.0.is_empty().then_some(set)
    }
}

#[derive(Clone, Copy)]
struct Decoder<'a>(&'a dyn Fn(Address) -> Option<&'a Chunk>);

impl Decoder<'_> {
    #[inline]
    fn set(self, tag: u64, input: &mut Reader<'_>, arity: u16) -> Option<TupleSet> {
        match (tag & 3, arity) {
            (RUN, _) => read_run(input, arity, (tag >> 2).try_into().ok()?),
            (TREE, 1) => Some(TupleSet::from_words(Some(self.node(input, 1, NO_PARENT)?))),
            (TREE, _) => Some(TupleSet::wrap(self.node(input, arity, NO_PARENT)?, arity)),
            _ => None,
        }
    }

    /// Reads a node whose shift is below `parent`, which bounds the depth of the recursion.
    fn node<V: Entry>(self, input: &mut Reader<'_>, arity: u16, parent: u32) -> Option<Node<V>> {
        if input.0.first() != Some(&CHUNK) {
            return self.inline_node(input, arity, parent);
        }
        input.byte()?;
        let chunk = self.0(input.address()?)?;
        let mut input = Reader(&chunk.bytes);
        input.number().filter(|&found| found == arity.into())?;
        // Two threads may both read the chunk, so that neither waits.
        if chunk.node.get().is_none() {
            let node = self.inline_node::<V>(&mut input, arity, parent)?;
            _ = chunk.node.set(V::wrap(node, arity));
        }
        let node = V::unwrap(chunk.node.get()?)?;
        (node.head().shift() < parent).then(|| node.clone())
    }

    fn inline_node<V: Entry>(
        self,
        input: &mut Reader<'_>,
        arity: u16,
        parent: u32,
    ) -> Option<Node<V>> {
        let shift = u32::from(input.byte()?);
        if shift >= parent || !shift.is_multiple_of(6) {
            return None;
        }
        let prefix = input.number()?;
        let head = Head::new(prefix >> 1 << shift << 6 | prefix << 63, shift);
        if head.prefix() > V::MAX_KEY {
            return None;
        } else if shift == 0 {
            let mask = read_word(input)?;
            let leaf = build(head, bits::count(mask), |leaf| {
                bits::digits(mask).try_for_each(|digit| {
                    let entry = V::read(self, input, arity, leaf.items())?;
                    append(leaf, digit, entry)
                })
            });
            return leaf.map(Node::leaf);
        }
        let count = input.byte().filter(|count| (2..=64).contains(count))?;
        let branch = build(head, count.into(), |branch| {
            (0..count).try_for_each(|_| {
                let child = self.node::<V>(input, arity, shift)?;
                let key = child.head().prefix();
                let digit = head.digit(key);
                (head.covers(key) && branch.head().mask >> digit == 0).then_some(())?;
                append(branch, digit, child)
            })
        });
        branch.map(Node::branch)
    }
}

/// What a leaf holds.
trait Entry: Item {
    const MAX_KEY: u64;

    /// Reads an entry of a tree of `arity` columns, which follows `siblings`.
    fn read(
        decoder: Decoder<'_>,
        input: &mut Reader<'_>,
        arity: u16,
        siblings: &[Self],
    ) -> Option<Self>;

    fn wrap(node: Node<Self>, arity: u16) -> TupleSet;

    fn unwrap(set: &TupleSet) -> Option<&Node<Self>>;
}

impl Entry for Word {
    const MAX_KEY: u64 = u64::MAX >> 6;

    #[inline]
    fn read(_: Decoder<'_>, input: &mut Reader<'_>, _: u16, _: &[Self]) -> Option<Self> {
        read_word(input).map(Self)
    }

    fn wrap(node: Node<Self>, _: u16) -> TupleSet {
        TupleSet(Repr::Bits(node))
    }

    fn unwrap(set: &TupleSet) -> Option<&Node<Self>> {
        match &set.0 {
            Repr::Bits(node) => Some(node),
            _ => None,
        }
    }
}

impl Entry for TupleSet {
    const MAX_KEY: u64 = u64::MAX;

    #[inline]
    fn read(
        decoder: Decoder<'_>,
        input: &mut Reader<'_>,
        arity: u16,
        siblings: &[Self],
    ) -> Option<Self> {
        match input.number()? {
            tag if tag & 3 == SIBLING => siblings.get(usize::try_from(tag >> 2).ok()?).cloned(),
            tag => decoder.set(tag, input, arity - 1),
        }
    }

    fn wrap(node: Node<Self>, arity: u16) -> Self {
        Self(Repr::Nested(arity, node))
    }

    fn unwrap(set: &Self) -> Option<&Node<Self>> {
        match &set.0 {
            Repr::Nested(_, node) => Some(node),
            _ => None,
        }
    }
}

/// Like [`Block::build`], with a `fill` that can fail.
#[inline]
fn build<H: Copy, T>(
    head: H,
    capacity: usize,
    fill: impl FnOnce(&mut Editor<'_, H, T>) -> Option<()>,
) -> Option<Block<H, T>> {
    let mut filled = None;
    let block = Block::build(head, capacity, |editor| filled = fill(editor));
    filled.map(|()| block)
}

/// Shared subtries can stand for more tuples than a weight can count.
#[inline]
fn append<T: Item>(node: &mut Editor<'_, Head, T>, digit: u64, entry: T) -> Option<()> {
    node.head().weight.checked_add(entry.weight())?;
    node.append(digit, entry);
    Some(())
}

#[inline]
fn read_run(input: &mut Reader<'_>, arity: u16, rows: u16) -> Option<TupleSet> {
    let (width, length) = (usize::from(arity), usize::from(rows));
    if (arity, rows) == (1, 1) {
        return Some(TupleSet(Repr::One(input.number()?.rotate_right(1))));
    } else if !(1..=run::capacity(width)).contains(&length) {
        return None;
    }
    let cells = build((), width * length, |cells| {
        for _ in 0..width {
            cells.push(input.number()?.rotate_right(1));
        }
        for above in 0..width * (length - 1) {
            let key = cells.items()[above].wrapping_add(input.signed()?);
            cells.push(key);
        }
        Some(())
    })?;
    let ascends = cells.items().chunks_exact(width).is_sorted_by(|a, b| a < b);
    ascends.then_some(TupleSet(Repr::Run(arity, rows, cells)))
}

/// Reads a word that is not 0.
#[inline]
fn read_word(input: &mut Reader<'_>) -> Option<u64> {
    match input.byte()? {
        digit @ ONE_DIGIT.. => Some(bits::bit(digit.into())),
        WHOLE_WORD => Some(u64::from_le_bytes(input.array()?)),
        count => {
            let digits = input.0.split_off(..usize::from(count))?.iter();
            Some(digits.fold(0, |word, &digit| word | bits::bit(digit.into())))
        }
    }
    .filter(|&word| word != 0)
}
