//! Strings of bytes that are found by their hashes.
//!
//! An address is the 128-bit XXH3 hash of a chunk. A chunk that starts with the byte 0 is a *blob*,
//! which is read when the snapshot is opened. Any other is a node of a trie.
//!
//! Where a blob is needed, a string stands for it. That is the blob itself if it is short, without
//! its first byte, or else empty and followed by an address.

use ahash::AHashMap;
use trielog_trie::Chunk;
use trielog_trie::wire::{Address, Reader, Writer};
use twox_hash::XxHash3_128;

use super::Fault;

const BLOB: u8 = 0;
/// A longer blob is a chunk, so that the next save need not write it again.
const MAX_INLINE: usize = 48;

pub(super) type Chunks = AHashMap<Address, Box<[u8]>>;

/// All that a file holds.
pub(super) struct Image {
    /// The blob from which all other chunks are reached.
    pub manifest: Address,
    /// In the order in which they were written.
    pub chunks: Vec<(Address, Box<[u8]>)>,
}

pub(super) fn address_of(bytes: &[u8]) -> Address {
    XxHash3_128::oneshot(bytes)
}

pub(super) fn is_blob(chunk: &[u8]) -> bool {
    chunk.first() == Some(&BLOB)
}

/// Collects the chunks of a snapshot, each once.
#[derive(Default)]
pub(super) struct Sink {
    chunks: Vec<(Address, Box<[u8]>)>,
    positions: AHashMap<Address, usize>,
    /// The hash is not cryptographic, so crafted facts could give two chunks one address.
    has_collision: bool,
}

impl Sink {
    pub fn store(&mut self, bytes: Vec<u8>) -> Address {
        let address = address_of(&bytes);
        let position = *self.positions.entry(address).or_insert(self.chunks.len());
        match self.chunks.get(position) {
            Some((_, known)) => self.has_collision |= **known != *bytes,
            None => self.chunks.push((address, bytes.into())),
        }
        address
    }

    /// Appends to `out` what stands for `bytes`.
    pub fn blob(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        if (1..=MAX_INLINE).contains(&bytes.len()) {
            out.string(bytes);
        } else {
            out.string(&[]);
            out.address(self.store_blob(bytes));
        }
    }

    pub fn finish(mut self, manifest: &[u8]) -> Result<Image, Fault> {
        let (manifest, chunks) = (self.store_blob(manifest), self.chunks);
        match self.has_collision {
            true => Err(Fault::file("two of its chunks have the same hash")),
            false => Ok(Image { manifest, chunks }),
        }
    }

    fn store_blob(&mut self, bytes: &[u8]) -> Address {
        self.store([&[BLOB], bytes].concat())
    }
}

/// The blobs of a snapshot that is being opened.
pub(super) struct Blobs(Chunks);

/// The chunks of its tries.
pub(super) type Nodes = AHashMap<Address, Chunk>;

impl Image {
    pub fn split(self) -> (Blobs, Nodes) {
        let (mut blobs, mut nodes) = (Chunks::new(), Nodes::with_capacity(self.chunks.len()));
        for (address, bytes) in self.chunks {
            match is_blob(&bytes) {
                true => _ = blobs.insert(address, bytes),
                false => _ = nodes.insert(address, Chunk::new(bytes)),
            }
        }
        (Blobs(blobs), nodes)
    }
}

impl Blobs {
    pub fn get(&self, address: Address) -> Option<&[u8]> {
        Some(&self.0.get(&address)?[1..])
    }

    /// Reads what [`Sink::blob`] wrote.
    pub fn read<'a>(&'a self, input: &mut Reader<'a>) -> Option<&'a [u8]> {
        match input.string()? {
            [] => self.get(input.address()?),
            bytes => Some(bytes),
        }
    }
}

/// Appends the number of `items`, and then each of them.
pub(super) fn write_list<I: IntoIterator>(
    out: &mut Vec<u8>,
    items: I,
    mut write: impl FnMut(&mut Vec<u8>, I::Item),
) {
    let items = Vec::from_iter(items);
    out.count(items.len());
    items.into_iter().for_each(|item| write(out, item));
}

/// Reads what [`write_list`] wrote.
pub(super) fn read_list<'a, T>(
    input: &mut Reader<'a>,
    mut read: impl FnMut(&mut Reader<'a>) -> Option<T>,
) -> Option<Vec<T>> {
    (0..input.number()?).map(|_| read(input)).collect()
}

pub(super) fn read_text(input: &mut Reader<'_>) -> Option<String> {
    String::from_utf8(input.string()?.to_vec()).ok()
}

/// Up to eight flags as a byte, with the first in its lowest bit.
pub(super) fn write_flags<const N: usize>(out: &mut Vec<u8>, flags: [bool; N]) {
    out.push((flags.iter().rev()).fold(0, |byte, &flag| byte << 1 | u8::from(flag)));
}

pub(super) fn read_flags<const N: usize>(input: &mut Reader<'_>) -> Option<[bool; N]> {
    let byte = input.byte()?;
    Some(std::array::from_fn(|bit| byte >> bit & 1 == 1))
}
