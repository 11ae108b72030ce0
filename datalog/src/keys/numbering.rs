//! From the code of a row to its position, and back.

/// Codes ascend with positions, and are equal to them until a collection leaves gaps. Then they form
/// runs of consecutive codes, of which the last has no end and takes all new rows.
#[derive(Default)]
pub(super) struct Numbering {
    earlier: Vec<Run>,
    last: Run,
}

/// The start of a run.
#[derive(Clone, Copy, Default)]
struct Run {
    code: u64,
    position: usize,
}

impl Numbering {
    /// Gives `code` to the row at `position`, which is the first that has not been numbered.
    pub fn skip_to(&mut self, code: u64, position: usize) {
        if self.code(position) != code {
            if position > self.last.position {
                self.earlier.push(self.last);
            }
            self.last = Run { code, position };
        }
    }

    #[inline]
    pub fn code(&self, position: usize) -> u64 {
        match position.checked_sub(self.last.position) {
            Some(offset) => self.last.code + offset as u64,
            None => self.earlier_code(position),
        }
    }

    /// The position, which may lie past the last row, unless the code falls in a gap.
    #[inline]
    pub fn position(&self, code: u64) -> Option<usize> {
        match code.checked_sub(self.last.code) {
            // A run's position is never above its code, so the sum is at most `code`.
            Some(offset) => usize::try_from(offset + self.last.position as u64).ok(),
            None => self.earlier_position(code),
        }
    }

    /// The number of positions with lower codes.
    pub fn positions_below(&self, code: u64) -> usize {
        self.position(code).unwrap_or_else(|| {
            let after = self.earlier.partition_point(|run| run.code <= code);
            self.earlier.get(after).unwrap_or(&self.last).position
        })
    }

    pub fn bytes(&self) -> usize {
        self.earlier.capacity() * size_of::<Run>()
    }

    #[cold]
    fn earlier_code(&self, position: usize) -> u64 {
        let after = self.earlier.partition_point(|run| run.position <= position);
        let run = self.earlier[after - 1];
        run.code + (position - run.position) as u64
    }

    #[cold]
    fn earlier_position(&self, code: u64) -> Option<usize> {
        let after = self.earlier.partition_point(|run| run.code <= code);
        let run = self.earlier[after.checked_sub(1)?];
        let end = self.earlier.get(after).unwrap_or(&self.last).position;
        let offset = usize::try_from(code - run.code).ok()?;
        (offset < end - run.position).then(|| run.position + offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_list_of_the_codes() {
        let mut random = fastrand::Rng::with_seed(1);
        for density in 0..=8 {
            let codes = Vec::from_iter((0..200).filter(|_| random.u8(..8) < density).chain([200]));
            let mut numbering = Numbering::default();
            for (position, &code) in codes.iter().enumerate() {
                numbering.skip_to(code, position);
            }
            for code in 0..=200 {
                let position = codes.binary_search(&code).ok();
                assert_eq!(numbering.position(code), position);
                let below = codes.partition_point(|&other| other < code);
                assert_eq!(numbering.positions_below(code), below);
                assert!(position.is_none_or(|position| numbering.code(position) == code));
            }
        }
    }
}
