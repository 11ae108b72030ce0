//! What the back end lays down for the runtime of an executable, and where.
//!
//! Static data and the nursery have fixed, low addresses. So each constant is an immediate operand, and so are
//! the limit of an allocation and the test for a young object.

use crate::heap::MAX_NURSERY_BYTES;
use crate::ocaml::Exception;

pub const NURSERY: usize = 1 << 28;

/// The address of the [`Image`], and after it of all static data. Every object from here up is old.
pub const DATA: usize = NURSERY + MAX_NURSERY_BYTES;

/// The most bytes of static data, which keeps every address in it below 2^31.
pub const MAX_DATA_BYTES: usize = 1 << 30;

/// The most bytes of code, which lies below the nursery with the runtime's.
pub const MAX_CODE_BYTES: usize = NURSERY - (1 << 24);

/// The stack that a function of the runtime may use. Native code touches its end before it calls one, so that an
/// overflow never happens within the runtime.
pub const RUNTIME_STACK_BYTES: i32 = 1 << 16;

/// How many fields the write barrier notes before it passes them on.
pub const REMEMBERED: usize = 512;

/// What an external gives beside an exception, in place of 1, if the collector must run. One that is not handed the
/// nursery makes its exceptions in the old space.
pub const RAISED_AND_FULL: u64 = 2;

/// The start of the static data. Texts and lists of kinds are objects of bytes.
#[repr(C)]
pub struct Image {
    /// Where native code leaves the allocation pointer for the runtime, and finds it again. It is the value that
    /// the newest object has.
    pub allocation: u64,
    pub code: u64,
    pub code_bytes: u64,
    /// A hash table of [`Site`]s with linear probing, and its size less 1.
    pub sites: u64,
    pub site_mask: u64,
    /// The global variables that may hold objects.
    pub globals: u64,
    pub global_count: u64,
    pub main: u64,
    pub main_kinds: u64,
    pub main_place: u64,
    /// C functions that take the address of code and that of its arguments, and give a value and whether it was
    /// raised: for `main`, and for closures of one and of two arguments.
    pub entries: [u64; 3],
    pub is_bril: u64,
    pub collects_always: u64,
    /// What [`Runtime::new`](crate::Runtime::new) takes.
    pub constants: [u64; Exception::ALL.len() + 1],
    pub remembered_count: u64,
    pub remembered: [u64; REMEMBERED],
}

/// A call after which a frame may be scanned or unwound. Code is given by its offset from [`Image::code`].
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Site {
    /// 0 in an empty entry of the table.
    pub return_offset: u32,
    /// 0 if there is none.
    pub handler: u32,
    /// The distance from the frame pointer down to the stack pointer.
    pub frame_bytes: u32,
    /// The address of its runs of roots, which end with an empty one. A run is two numbers of 32 bits: the distance
    /// from the frame pointer down to its first word, and its length.
    pub roots: u32,
}

impl Site {
    pub(crate) const HASH_FACTOR: u32 = 0x9e37_79b1;

    /// Where the search for a site starts, before it is masked.
    pub const fn hash(return_offset: u32) -> usize {
        ((return_offset as u64 * Self::HASH_FACTOR as u64) >> 24) as usize
    }
}
