//! Reference-counted arrays behind one thin pointer. All unchecked memory access is here.
//!
//! A safe `Arc<(H, Vec<T>)>` takes two allocations per node and two cache misses per step.
//!
//! # Invariant
//!
//! A block's pointer leads to one allocation of `layout::<H, T>(capacity)`: a [`Header`], then
//! `capacity` slots, of which the first `len` hold values. `owners` counts the pointers to it.
//! Nothing but `owners` changes unless it is 1, and holding an [`Editor`] proves that. A [`Nested`] is
//! a block of `Nested` if `holds_nested` is set, and a block of `V` otherwise.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicU32, Ordering, fence};

/// The most items in one block.
pub const MAX_CAPACITY: usize = (1 << 15) - 1;
const HOLDS_NESTED: u16 = 1 << 15;

struct Header<H> {
    owners: AtomicU32,
    len: u16,
    /// The top bit is `HOLDS_NESTED`.
    capacity: u16,
    head: H,
}

fn layout<H, T>(capacity: usize) -> Layout {
    assert!(
        capacity <= MAX_CAPACITY,
        "a block holds at most {MAX_CAPACITY} items"
    );
    let size = items_offset::<H, T>() + capacity * size_of::<T>();
    Layout::from_size_align(size, align_of::<Header<H>>().max(align_of::<T>()))
        .expect("a block fits in memory")
}

const fn items_offset<H, T>() -> usize {
    size_of::<Header<H>>().next_multiple_of(align_of::<T>())
}

#[inline]
fn first_slot<H, T>(header: NonNull<Header<H>>) -> *mut T {
    header
        .as_ptr()
        .wrapping_byte_add(items_offset::<H, T>())
        .cast()
}

/// A fixed-size head `H` and an array of `T` in one allocation. Cloning is O(1), and editing a
/// shared block copies it first (copy on write).
#[repr(transparent)]
pub struct Block<H: Copy, T> {
    header: NonNull<Header<H>>,
    items: PhantomData<T>,
}

// SAFETY: as for `Arc`: any owner, on any thread, may read or drop the contents.
unsafe impl<H: Copy + Send + Sync, T: Send + Sync> Send for Block<H, T> {}
// SAFETY: as above.
unsafe impl<H: Copy + Send + Sync, T: Send + Sync> Sync for Block<H, T> {}

impl<H: Copy, T> Block<H, T> {
    /// Makes a block with room for `capacity` items, and lets `fill` add some.
    #[inline]
    pub fn build(head: H, capacity: usize, fill: impl FnOnce(&mut Editor<'_, H, T>)) -> Self {
        let layout = layout::<H, T>(capacity);
        // SAFETY: the header makes the size non-zero.
        let memory = unsafe { alloc::alloc(layout) };
        let header =
            NonNull::new(memory.cast()).unwrap_or_else(|| alloc::handle_alloc_error(layout));
        // SAFETY: the allocation starts with room for a header.
        unsafe {
            header.write(Header {
                owners: AtomicU32::new(1),
                len: 0,
                capacity: capacity as u16,
                head,
            })
        };
        let mut block = Self {
            header,
            items: PhantomData,
        };
        fill(&mut Editor { block: &mut block });
        block
    }

    #[inline]
    fn header(&self) -> &Header<H> {
        // SAFETY: this owner keeps the allocation alive, and an editor needs `&mut self`.
        unsafe { self.header.as_ref() }
    }

    #[inline]
    fn capacity(&self) -> usize {
        usize::from(self.header().capacity & !HOLDS_NESTED)
    }

    #[inline]
    pub fn items(&self) -> &[T] {
        // SAFETY: the first `len` slots hold values.
        unsafe { std::slice::from_raw_parts(first_slot(self.header), self.header().len.into()) }
    }

    #[inline]
    pub fn is_shared(&self) -> bool {
        self.header().owners.load(Ordering::Acquire) != 1
    }

    #[inline]
    pub fn ptr_eq(&self, other: &Self) -> bool {
        self.header == other.header
    }

    /// What tells it from every other block that is alive.
    pub fn address(&self) -> usize {
        self.header.addr().get()
    }

    /// The size of its allocation.
    pub fn bytes(&self) -> usize {
        layout::<H, T>(self.capacity()).size()
    }

    /// Starts to bring the block into the cache, without waiting for it.
    #[inline]
    pub fn prefetch(&self) {
        #[cfg(all(target_arch = "x86_64", not(miri)))]
        // SAFETY: every x86-64 processor has the instruction, which reads nothing that a program sees.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(self.header.as_ptr().cast());
        }
    }

    /// Copies the block first if it has other owners.
    #[inline]
    pub fn edit(&mut self) -> Editor<'_, H, T>
    where
        T: Clone,
    {
        if self.is_shared() {
            self.unshare();
        }
        Editor { block: self }
    }

    #[inline(never)]
    fn unshare(&mut self)
    where
        T: Clone,
    {
        *self = Self::build(self.header().head, self.items().len(), |copy| {
            copy.header_mut().capacity |= self.header().capacity & HOLDS_NESTED;
            copy.extend(self.items().iter().cloned());
        });
    }

    #[inline(never)]
    fn release(&mut self) {
        // A sole owner needs no atomic write: nobody else can clone the block.
        if self.is_shared() {
            if self.header().owners.fetch_sub(1, Ordering::Release) != 1 {
                return;
            }
            fence(Ordering::Acquire);
        }
        let layout = layout::<H, T>(self.capacity());
        let items =
            ptr::slice_from_raw_parts_mut(first_slot::<H, T>(self.header), self.items().len());
        // SAFETY: this was the last owner, and it is being dropped.
        unsafe {
            ptr::drop_in_place(items);
            alloc::dealloc(self.header.as_ptr().cast(), layout);
        }
    }
}

impl<H: Copy, T> Clone for Block<H, T> {
    #[inline]
    fn clone(&self) -> Self {
        // As in `Arc`, a count that wrapped would free the block too early.
        if self.header().owners.fetch_add(1, Ordering::Relaxed) > u32::MAX / 2 {
            std::process::abort();
        }
        Self {
            header: self.header,
            items: PhantomData,
        }
    }
}

impl<H: Copy, T> Drop for Block<H, T> {
    #[inline]
    fn drop(&mut self) {
        self.release();
    }
}

/// Write access to a block that has exactly one owner.
pub struct Editor<'a, H: Copy, T> {
    block: &'a mut Block<H, T>,
}

impl<'a, H: Copy, T> Editor<'a, H, T> {
    #[inline]
    fn header_mut(&mut self) -> &mut Header<H> {
        // SAFETY: the only owner is borrowed exclusively.
        unsafe { self.block.header.as_mut() }
    }

    #[inline]
    pub fn head(&mut self) -> &mut H {
        &mut self.header_mut().head
    }

    #[inline]
    pub fn items(&mut self) -> &mut [T] {
        Editor { block: self.block }.into_items()
    }

    #[inline]
    pub fn into_items(self) -> &'a mut [T] {
        let len = self.block.items().len();
        // SAFETY: the first `len` slots hold values, and the only owner is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(first_slot(self.block.header), len) }
    }

    #[inline]
    pub fn reserve(&mut self, extra: usize) {
        let needed = self
            .block
            .items()
            .len()
            .checked_add(extra)
            .expect("a block fits in memory");
        if needed > self.block.capacity() {
            self.grow(needed);
        }
    }

    #[inline(never)]
    fn grow(&mut self, needed: usize) {
        // Grow by half, but not past the next multiple of 64: a node never has more than 64 items.
        let capacity = (needed + needed / 2)
            .min(needed.next_multiple_of(64))
            .min(MAX_CAPACITY)
            .max(needed);
        let (old, new) = (
            layout::<H, T>(self.block.capacity()),
            layout::<H, T>(capacity),
        );
        // SAFETY: `old` is the allocation's layout, and no other owner points to it.
        let memory = unsafe { alloc::realloc(self.block.header.as_ptr().cast(), old, new.size()) };
        self.block.header =
            NonNull::new(memory.cast()).unwrap_or_else(|| alloc::handle_alloc_error(new));
        let header = self.header_mut();
        header.capacity = header.capacity & HOLDS_NESTED | capacity as u16;
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        self.insert(self.block.items().len(), item);
    }

    #[inline]
    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) {
        items.into_iter().for_each(|item| self.push(item));
    }

    /// Opens a gap of `count` slots at `index`, which the caller must fill at once.
    #[inline]
    unsafe fn open_gap(&mut self, index: usize, count: usize) -> *mut T {
        self.reserve(count);
        let len = self.block.items().len();
        assert!(index <= len);
        self.header_mut().len += count as u16;
        // SAFETY: `index + count` and `len + count` are within the capacity.
        unsafe {
            let gap = first_slot::<H, T>(self.block.header).add(index);
            if index < len {
                ptr::copy(gap, gap.add(count), len - index);
            }
            gap
        }
    }

    #[inline]
    pub fn insert(&mut self, index: usize, item: T) {
        // SAFETY: the gap is filled before anything can see it.
        unsafe { self.open_gap(index, 1).write(item) }
    }

    #[inline]
    pub fn insert_slice(&mut self, index: usize, items: &[T])
    where
        T: Copy,
    {
        // SAFETY: the gap is filled before anything can see it; `items` cannot lie in this block.
        unsafe {
            ptr::copy_nonoverlapping(
                items.as_ptr(),
                self.open_gap(index, items.len()),
                items.len(),
            )
        }
    }

    #[inline]
    pub fn remove(&mut self, index: usize) -> T {
        let tail = &mut self.items()[index..];
        assert!(!tail.is_empty());
        let (gap, after) = (tail.as_mut_ptr(), tail.len() - 1);
        // SAFETY: the item is moved out, and the rest close the gap before `len` drops its slot.
        let item = unsafe {
            let item = gap.read();
            ptr::copy(gap.add(1), gap, after);
            item
        };
        self.header_mut().len -= 1;
        item
    }

    pub fn remove_range(&mut self, range: Range<usize>)
    where
        T: Copy,
    {
        assert!(range.start <= range.end);
        self.items().copy_within(range.end.., range.start);
        self.header_mut().len -= range.len() as u16;
    }
}

/// A block of values or a block of further `Nested`, in one word.
#[repr(transparent)]
pub struct Nested<H: Copy, V> {
    block: ManuallyDrop<Block<H, V>>,
}

/// The two things that a [`Nested`] may hold.
pub enum Kind<Leaf, Branch> {
    Leaf(Leaf),
    Branch(Branch),
}

impl<H: Copy, V> Nested<H, V> {
    #[inline]
    pub fn leaf(block: Block<H, V>) -> Self {
        Self {
            block: ManuallyDrop::new(block),
        }
    }

    #[inline]
    pub fn branch(mut block: Block<H, Self>) -> Self {
        block.edit().header_mut().capacity |= HOLDS_NESTED;
        let header = ManuallyDrop::new(block).header;
        Self::leaf(Block {
            header,
            items: PhantomData,
        })
    }

    #[inline]
    fn holds_nested(&self) -> bool {
        self.block.header().capacity & HOLDS_NESTED != 0
    }

    #[inline]
    pub fn head(&self) -> &H {
        &self.block.header().head
    }

    #[inline]
    pub fn is_shared(&self) -> bool {
        self.block.is_shared()
    }

    #[inline]
    pub fn ptr_eq(&self, other: &Self) -> bool {
        self.block.ptr_eq(&other.block)
    }

    pub fn address(&self) -> usize {
        self.block.address()
    }

    pub fn bytes(&self) -> usize {
        match self.holds_nested() {
            true => layout::<H, Self>(self.block.capacity()).size(),
            false => self.block.bytes(),
        }
    }

    #[inline]
    pub fn prefetch(&self) {
        self.block.prefetch();
    }

    #[inline]
    pub fn items(&self) -> Kind<&[V], &[Self]> {
        if self.holds_nested() {
            // SAFETY: the flag says what the block holds, and both types are one header pointer.
            Kind::Branch(unsafe { &*ptr::from_ref(self).cast::<Block<H, Self>>() }.items())
        } else {
            Kind::Leaf(self.block.items())
        }
    }

    /// The block, with its true item type. Private, because a caller that replaced the block could
    /// make `HOLDS_NESTED` disagree with that type.
    #[inline]
    fn block_mut(&mut self) -> Kind<&mut Block<H, V>, &mut Block<H, Self>> {
        if self.holds_nested() {
            // SAFETY: as in `items`.
            Kind::Branch(unsafe { &mut *ptr::from_mut(self).cast::<Block<H, Self>>() })
        } else {
            Kind::Leaf(&mut self.block)
        }
    }

    #[inline]
    pub fn edit(&mut self) -> Kind<Editor<'_, H, V>, Editor<'_, H, Self>>
    where
        V: Clone,
    {
        match self.block_mut() {
            Kind::Leaf(block) => Kind::Leaf(block.edit()),
            Kind::Branch(block) => Kind::Branch(block.edit()),
        }
    }
}

impl<H: Copy, V> Clone for Nested<H, V> {
    #[inline]
    fn clone(&self) -> Self {
        Self {
            block: self.block.clone(),
        }
    }
}

impl<H: Copy, V> Drop for Nested<H, V> {
    #[inline]
    fn drop(&mut self) {
        match self.block_mut() {
            Kind::Leaf(block) => block.release(),
            Kind::Branch(block) => block.release(),
        }
    }
}
