//! Finding what is live in the old space. The bitmap has a bit for each word of a live object, so that counting
//! bits gives an object's place after compaction, as in Kermany and Petrank's Compressor.

use rustc_hash::FxHashMap;

use super::object::{DATA, FIRST_KEY, address, traced};
use super::spaces::{OldSpace, is_within};
use super::{ABSENT, Header, Shape};

/// How many objects are on their way from memory while one is scanned.
const PREFETCHED: usize = 16;

pub(super) struct Marks {
    pub start: usize,
    pub bytes: usize,
    pub bits: Vec<u64>,
    /// Objects that are reached, but may not be marked yet.
    todo: Vec<u64>,
    ephemerons: Vec<u64>,
    /// Those whose keys are to be looked at, and those that wait for a key to be marked.
    woken: Vec<u64>,
    waiting: FxHashMap<u64, Vec<u64>>,
}

#[inline(always)]
fn prefetch(object: u64) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it is only a hint.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(object as *const i8);
    }
}

/// The words of an object, after its header.
fn words<'a>(object: u64) -> &'a mut [u64] {
    let start = address(object);
    // SAFETY: the header counts the words, and the callers hold one object at a time.
    unsafe { std::slice::from_raw_parts_mut(start.add(1), Header(*start).count()) }
}

impl Marks {
    pub fn new(old: &OldSpace) -> Self {
        Self {
            start: old.start,
            bytes: old.used(),
            bits: vec![0; old.used() / 512 + 1],
            todo: Vec::new(),
            ephemerons: Vec::new(),
            woken: Vec::new(),
            waiting: FxHashMap::default(),
        }
    }

    /// The number of the word at which an object starts.
    #[inline(always)]
    pub fn position(&self, object: u64) -> usize {
        (object as usize - self.start) / 8
    }

    /// Whether a value is an object of the old space that has not been marked.
    #[inline(always)]
    pub fn is_dead(&self, value: u64) -> bool {
        is_within(value, self.start, self.bytes) && {
            let position = self.position(value);
            self.bits[position / 64] >> (position % 64) & 1 == 0
        }
    }

    #[inline(always)]
    pub fn reach(&mut self, value: u64) {
        if self.is_dead(value) {
            self.todo.push(value);
        }
    }

    #[inline(always)]
    fn set(&mut self, first: usize, count: usize) {
        let (last, mut index) = (first + count - 1, first / 64);
        let mut mask = !0 << (first % 64);
        while index < last / 64 {
            self.bits[index] |= mask;
            (index, mask) = (index + 1, !0);
        }
        self.bits[index] |= mask & !0 >> (63 - last % 64);
    }

    #[inline(always)]
    fn mark(&mut self, object: u64) {
        if !self.is_dead(object) {
            return;
        }
        if !self.waiting.is_empty() {
            self.wake(object);
        }
        let start = address(object);
        // SAFETY: it is an object, and its header counts its words.
        unsafe {
            let header = Header(*start);
            self.set(self.position(object), 1 + header.count());
            if header.is(Shape::Ephemeron) {
                self.woken.push(object);
                return self.ephemerons.push(object);
            }
            // The first field is followed first, so that a list of objects does not pile up.
            for offset in traced(start, header).rev() {
                self.reach(*start.add(offset));
            }
        }
    }

    /// Objects wait in a short queue between the stack and their scan, which hides the time to fetch them.
    fn drain(&mut self) {
        let (mut queue, mut head, mut tail) = ([0; PREFETCHED], 0, 0);
        loop {
            while tail - head < PREFETCHED
                && let Some(object) = self.todo.pop()
            {
                prefetch(object);
                queue[tail % PREFETCHED] = object;
                tail += 1;
            }
            if head == tail {
                return;
            }
            self.mark(queue[head % PREFETCHED]);
            head += 1;
        }
    }

    /// Marks all that has been reached can reach. An ephemeron leads to its data once all its keys are live.
    pub fn finish(&mut self) {
        self.drain();
        while let Some(ephemeron) = self.woken.pop() {
            let words = words(ephemeron);
            if !self.is_dead(words[DATA]) {
                continue;
            }
            match words[FIRST_KEY..].iter().find(|&&key| self.is_dead(key)) {
                Some(&key) => self.waiting.entry(key).or_default().push(ephemeron),
                None => self.todo.push(words[DATA]),
            }
            self.drain();
        }
    }

    #[cold]
    fn wake(&mut self, key: u64) {
        self.woken
            .extend(self.waiting.remove(&key).into_iter().flatten());
    }

    /// Empties the places of dead keys, and the data that went with them.
    pub fn clear_ephemerons(&self) {
        for &ephemeron in &self.ephemerons {
            let (data, keys) = words(ephemeron).split_at_mut(FIRST_KEY);
            for key in keys.iter_mut().filter(|key| self.is_dead(**key)) {
                (*key, data[DATA]) = (ABSENT, ABSENT);
            }
        }
    }
}
