//! Bril's memory, in which every access is checked.

use rustc_hash::FxHashMap;

use crate::{Step, trap};

/// The most cells that may be allocated at one time.
const MAX_CELLS: usize = 1 << 27;
/// The region of a pointer whose offset needs more than 32 bits. It indexes [`Cells::far`].
const FAR: u32 = u32::MAX;

struct Region {
    cells: Vec<Option<u64>>,
    is_traced: bool,
}

/// A pointer is a region's number, which is never used again, above a signed offset.
#[derive(Default)]
pub struct Cells {
    regions: FxHashMap<u32, Region>,
    last_region: u32,
    size: usize,
    far: Vec<(u32, i64)>,
}

impl Cells {
    fn split(&self, pointer: u64) -> (u32, i64) {
        match (pointer >> 32) as u32 {
            FAR => self.far[pointer as u32 as usize],
            region => (region, (pointer as i32).into()),
        }
    }

    pub fn add(&mut self, pointer: u64, distance: i64) -> u64 {
        let (region, offset) = self.split(pointer);
        let offset = offset.wrapping_add(distance);
        if let Ok(near) = i32::try_from(offset) {
            return u64::from(region) << 32 | u64::from(near as u32);
        }
        self.far.push((region, offset));
        u64::from(FAR) << 32 | (self.far.len() as u64 - 1)
    }

    pub fn allocate(&mut self, count: i64, is_traced: bool) -> Step {
        if count < 1 {
            return trap(format!("cannot allocate {count} cells"));
        }
        if count as usize > MAX_CELLS - self.size || self.last_region + 1 == FAR {
            return trap(format!("out of memory: the limit is {MAX_CELLS} cells"));
        }
        self.size += count as usize;
        self.last_region += 1;
        let cells = vec![None; count as usize];
        self.regions
            .insert(self.last_region, Region { cells, is_traced });
        Ok(u64::from(self.last_region) << 32)
    }

    pub fn free(&mut self, pointer: u64) -> Step<()> {
        let (region, 0) = self.split(pointer) else {
            return trap("the pointer to free is not the start of its memory");
        };
        let Some(freed) = self.regions.remove(&region) else {
            return trap("the memory has already been freed");
        };
        self.size -= freed.cells.len();
        Ok(())
    }

    pub fn load(&mut self, pointer: u64) -> Step {
        (*self.cell(pointer)?).map_or_else(|| trap("the cell has never been written"), Ok)
    }

    pub fn store(&mut self, pointer: u64, word: u64) -> Step<()> {
        *self.cell(pointer)? = Some(word);
        Ok(())
    }

    fn cell(&mut self, pointer: u64) -> Step<&mut Option<u64>> {
        let (region, offset) = self.split(pointer);
        let Some(Region { cells, .. }) = self.regions.get_mut(&region) else {
            return trap("the memory has been freed");
        };
        let count = cells.len();
        let outside = || trap(format!("offset {offset} is out of bounds of {count} cells"));
        cells.get_mut(offset as usize).map_or_else(outside, Ok)
    }

    /// Traps if any are left, as they must not be at the end of a run.
    pub fn require_all_freed(&self) -> Step<()> {
        if self.regions.is_empty() {
            Ok(())
        } else {
            trap("some memory has not been freed at exit")
        }
    }

    /// The cells that may hold objects.
    pub(crate) fn roots(&mut self) -> impl Iterator<Item = &mut u64> {
        let traced = self.regions.values_mut().filter(|region| region.is_traced);
        traced.flat_map(|region| region.cells.iter_mut().flatten())
    }
}
