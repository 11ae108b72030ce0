//! The roots that the machine has for the collector.

use super::code::{Code, HALT, NONE, RESUME};
use super::machine::{Frame, Machine};

/// Visits the variables that a frame may still use.
fn visit_frame(code: &Code, frame: Frame, stack: &mut [u64], visit: &mut dyn FnMut(&mut u64)) {
    let slots = &mut stack[frame.base as usize..];
    match frame.pc {
        HALT => {}
        RESUME => {
            let count = slots[0] as usize;
            slots[1..=count].iter_mut().for_each(visit);
        }
        pc => {
            let site = &code.sites[pc as usize - 1];
            let mut scope = site.scope;
            // A frame with no roots is work too, and the size of the nursery goes by the count of visits.
            visit(&mut 0);
            while scope != NONE {
                let root = code.roots[scope as usize];
                if root.last_use >= site.horizon {
                    visit(&mut slots[root.offset as usize]);
                }
                scope = root.outer;
            }
        }
    }
}

impl Machine<'_> {
    /// Frees all that the frames cannot reach. `result` is the index of one more root.
    pub(super) fn collect(&mut self, result: Option<usize>) {
        self.runtime.collect(0, &mut |visit| {
            let statics = self.code.static_roots.iter().map(|&index| index as usize);
            (statics.chain(result)).for_each(|index| visit(&mut self.stack[index]));
            for &frame in &self.frames {
                visit_frame(self.code, frame, &mut self.stack, visit);
            }
        });
    }
}
