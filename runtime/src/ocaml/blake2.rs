//! BLAKE2b, as in RFC 7693, for the `Digest` of OCaml 5.

use super::external::{Convert, Value, span};
use crate::heap::Heap;
use crate::{Step, misshapen};

const BLOCK: usize = 128;

/// The fractional parts of the square roots of the first eight primes.
const START: [u64; 8] = [
    0x6a09_e667_f3bc_c908,
    0xbb67_ae85_84ca_a73b,
    0x3c6e_f372_fe94_f82b,
    0xa54f_f53a_5f1d_36f1,
    0x510e_527f_ade6_82d1,
    0x9b05_688c_2b3e_6c1f,
    0x1f83_d9ab_fb41_bd6b,
    0x5be0_cd19_137e_2179,
];

/// The order in which each round takes the words of a block, as a digit for each.
const SCHEDULE: [u64; 10] = [
    0x0123_4567_89ab_cdef,
    0xea48_9fd6_1c02_b753,
    0xb8c0_52fd_ae36_7194,
    0x7931_dcbe_265a_40f8,
    0x9057_24af_e1bc_683d,
    0x2c6a_0b83_4d75_fe19,
    0xc51f_ed4a_0763_928b,
    0xdb7e_c139_50f4_862a,
    0x6fe9_b308_c2d7_14a5,
    0xa284_7615_fb9e_3cd0,
];

externals! { rt;
    "blake2_create"(size: i64, key: Vec<u8>) => Blake2::new(size, &key).stored();
    "blake2_update"(state: Value, text: Value, start: i64, length: i64) => {
        let mut hash = Blake2::load(&rt.heap, state)?;
        hash.update(part(&rt.heap, text, start, length)?);
        rt.heap.bytes_mut(state)?.copy_from_slice(&hash.stored())
    };
    "blake2_final"(state: Value, size: i64) => Blake2::load(&rt.heap, state)?.finish(size);
    "blake2_string" | "blake2_bytes"(size: i64, key: Vec<u8>, text: Value, start: i64, length: i64) => {
        let mut hash = Blake2::new(size, &key);
        hash.update(part(&rt.heap, text, start, length)?);
        hash.finish(size)
    };
}

fn part(heap: &Heap, text: Value, start: i64, length: i64) -> Step<&[u8]> {
    let bytes = heap.bytes(text)?;
    Ok(&bytes[span(start, length, bytes.len())?])
}

struct Blake2 {
    chain: [u64; 8],
    /// The number of bytes so far. The last block of them is in `pending`, since it is compressed differently.
    length: u64,
    pending: [u8; BLOCK],
}

impl Blake2 {
    fn new(size: i64, key: &[u8]) -> Self {
        let key = &key[..key.len().min(64)];
        let mut hash = Self {
            chain: START,
            length: if key.is_empty() { 0 } else { BLOCK as u64 },
            pending: [0; BLOCK],
        };
        hash.chain[0] ^= 0x0101_0000 | (key.len() as u64) << 8 | size as u64;
        hash.pending[..key.len()].copy_from_slice(key);
        hash
    }

    /// A program holds the state as a string.
    fn stored(&self) -> Vec<u8> {
        let words = self.chain.into_iter().chain([self.length]);
        (words.flat_map(u64::to_le_bytes).chain(self.pending)).collect()
    }

    fn load(heap: &Heap, state: Value) -> Step<Self> {
        let bytes = Vec::<u8>::from_value(heap, state)?;
        let Some((head @ [_, ..], &pending)) = bytes.split_last_chunk() else {
            return misshapen();
        };
        let ([chain @ .., length], []) = head.as_chunks() else {
            return misshapen();
        };
        let chain: [[u8; 8]; 8] = chain.try_into().or_else(|_| misshapen())?;
        Ok(Self {
            chain: chain.map(u64::from_le_bytes),
            length: u64::from_le_bytes(*length),
            pending,
        })
    }

    fn update(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let place = self.length as usize % BLOCK;
            if place == 0 && self.length > 0 {
                self.compress(false);
            }
            self.pending[place] = byte;
            self.length += 1;
        }
    }

    fn finish(mut self, size: i64) -> Vec<u8> {
        self.compress(true);
        let bytes = self.chain.into_iter().flat_map(u64::to_le_bytes);
        bytes.take(size as usize).collect()
    }

    fn compress(&mut self, is_last: bool) {
        let block = std::mem::replace(&mut self.pending, [0; BLOCK]);
        let (words, _) = block.as_chunks();
        let mut rows: [u64; 16] = std::array::from_fn(|at| [self.chain, START][at / 8][at % 8]);
        rows[12] ^= self.length;
        rows[14] ^= if is_last { u64::MAX } else { 0 };
        for order in SCHEDULE.into_iter().cycle().take(12) {
            // Each of the four columns takes two words, and then each of the four diagonals.
            for step in 0..16 {
                let (lane, slope) = (step / 2 % 4, step / 8);
                let [a, b, c, d] = [0, 1, 2, 3].map(|row| 4 * row + (lane + slope * row) % 4);
                let word = u64::from_le_bytes(words[(order >> (60 - 4 * step)) as usize % 16]);
                let (first, second) = [(32, 24), (16, 63)][step % 2];
                rows[a] = rows[a].wrapping_add(rows[b]).wrapping_add(word);
                rows[d] = (rows[d] ^ rows[a]).rotate_right(first);
                rows[c] = rows[c].wrapping_add(rows[d]);
                rows[b] = (rows[b] ^ rows[c]).rotate_right(second);
            }
        }
        (0..8).for_each(|at| self.chain[at] ^= rows[at] ^ rows[at + 8]);
    }
}
