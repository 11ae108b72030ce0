//! Keys for things that are numbered as they come.
//!
//! Consecutive keys fill a trie's nodes, and a fork that copies a full node counts 64 references.
//! These use four bits of each six, so a write copies narrow nodes, though a few more of them.

/// The digits that are spread out. Higher ones stay packed, so that few numbers are lost.
const DIGITS: u32 = 6;

/// The key for a serial number below 2^52, which suits a table that forks change. It keeps order.
///
/// Which key a number gets may change with the layout of the tries, so write no keys to files.
///
/// ```
/// use trielog::raw::{serial_key, serial_of};
///
/// for number in [0, 15, 4095, (1 << 24) - 1, (1 << 52) - 2] {
///     assert!(serial_key(number) < serial_key(number + 1));
///     assert_eq!(serial_of(serial_key(number)), number);
/// }
/// ```
#[inline]
pub fn serial_key(number: u64) -> u64 {
    regroup(number, 4, 6)
}

/// The inverse of [`serial_key`].
pub fn serial_of(key: u64) -> u64 {
    regroup(key, 6, 4)
}

#[inline]
fn regroup(bits: u64, from: u32, to: u32) -> u64 {
    let high = bits >> (from * DIGITS) << (to * DIGITS);
    (0..DIGITS).fold(high, |all, digit| {
        all | (bits >> (from * digit) & 15) << (to * digit)
    })
}
