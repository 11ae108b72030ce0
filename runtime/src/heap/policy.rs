//! How large the generations are, which trades memory for time.

/// It fits the processor's second cache.
pub(super) const MIN_NURSERY_BYTES: usize = 1 << 20;
pub const MAX_NURSERY_BYTES: usize = 1 << 28;

/// The size to which a nursery may grow however small the old space is.
const SMALL_NURSERY_BYTES: usize = 1 << 21;

/// The fewest bytes that are promoted between two major collections.
const MIN_OLD_ROOM: usize = 1 << 21;

/// The fewest remembered fields among which repeats are looked for.
pub(super) const MIN_REMEMBERED: usize = 1 << 16;

/// What a minor collection went through, in words.
#[derive(Clone, Copy)]
pub(super) struct Work {
    pub roots: usize,
    pub promoted: usize,
}

/// The next size of the nursery. It doubles while much survives, since objects then get longer to die, and
/// while the stack is deep, since each collection scans all of it. It is kept in proportion to those two.
pub(super) fn nursery_bytes(size: usize, work: Work, old_bytes: usize) -> usize {
    let cost = 8 * (work.promoted + 2 * work.roots);
    let most = (old_bytes / 2 + 64 * work.roots).clamp(SMALL_NURSERY_BYTES, MAX_NURSERY_BYTES);
    let wanted = if cost > size / 32 {
        2 * size
    } else if cost < size / 512 {
        size / 2
    } else {
        size
    };
    wanted.clamp(MIN_NURSERY_BYTES, most) & !7
}

/// The size at which the old space is compacted again, when `live` bytes have survived.
pub(super) fn old_bytes(live: usize) -> usize {
    live + MIN_OLD_ROOM.max(live)
}

/// The most words between two major collections, if a program waits for weak references or finalisers. Little may be
/// promoted meanwhile, so the growth of the old space does not set the pace alone.
pub(super) fn watched_words(old_bytes: usize) -> u64 {
    (8 * old_bytes).max(1 << 21) as u64
}

/// Whether a heap that always collects also compacts this time. It does so less often as it grows, which keeps
/// the cost of an allocation constant.
pub(super) fn is_stress_major(collections: u64, old_bytes: usize) -> bool {
    collections.is_multiple_of((old_bytes as u64 / 256).next_power_of_two())
}
