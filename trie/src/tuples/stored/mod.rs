//! Tuple sets as bytes, cut into chunks that are found by the hash of their content.
//!
//! A set is written node by node, so reading it sorts and searches nothing. A node is written inside
//! its parent until its bytes reach [`CHUNK_BYTES`]. It then becomes a chunk, and the parent holds
//! its address (a Merkle tree). The cuts depend only on what lies below them, so a change alters only
//! the chunks on its path, and equal subtries are one chunk, which is read into one node.
//!
//! Files keep this form, so any change to it needs a new version of their format. All numbers are
//! those of [`wire`](crate::wire).
//!
//! | Part | Form |
//! |---|---|
//! | A set | A number, whose two low bits are one of the four tags below and whose others are *n* |
//! | `TREE` | Then a node |
//! | `RUN` | Then *n* rows: at most 16, or 32 of one column. The first has each key rotated left by a bit; the others have signed differences from the row before. |
//! | `SIBLING` | The set equals entry *n* of the leaf that it is in |
//! | `BARE` | It has no columns, and *n* tuples |
//! | A node | The byte `CHUNK` and an address; or the byte of its shift, its prefix, and a leaf or a branch |
//! | A leaf | Its mask as a word, and a set for each entry, or in the last column a word |
//! | A branch | A byte that counts its children, and a node for each |
//! | A word | The byte `ONE_DIGIT` plus its only digit; or a count below 8 and so many digits; or the byte 8 and eight bytes |
//! | A chunk | The number of columns, which is never 0, and a node |

mod read;
mod write;

pub use read::Chunk;
pub use write::Encoder;

/// Smaller chunks would share more, but each costs an address and a row of its store.
const CHUNK_BYTES: usize = 512;

// A stored run is read as a run, so runs must stay able to hold the longest that files have.
const _: () = assert!(super::run::MAX_KEYS >= 32 && super::run::MAX_ROWS >= 16);

const TREE: u64 = 0;
const RUN: u64 = 1;
const SIBLING: u64 = 2;
const BARE: u64 = 3;

const CHUNK: u8 = u8::MAX;

const WHOLE_WORD: u8 = 8;
const ONE_DIGIT: u8 = 64;
