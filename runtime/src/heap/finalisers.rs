//! Functions that are to be called once a value is dead.

use std::collections::VecDeque;

use super::marks::Marks;

struct Finaliser {
    function: u64,
    value: u64,
    /// Whether the function is given the value, which then lives again. If not, it is given `()`.
    takes_value: bool,
}

#[derive(Default)]
pub(crate) struct Finalisers {
    watched: Vec<Finaliser>,
    /// The first so many of those were there at the last collection, and hold nothing young.
    settled: usize,
    /// Functions and their arguments, in the order in which they are to be called.
    due: VecDeque<[u64; 2]>,
}

impl Finalisers {
    pub fn watch(&mut self, function: u64, value: u64, takes_value: bool) {
        self.watched.push(Finaliser {
            function,
            value,
            takes_value,
        });
    }

    pub fn next_due(&mut self) -> Option<[u64; 2]> {
        self.due.pop_front()
    }

    /// The places that may hold young objects. They count as settled afterwards.
    pub(super) fn take_recent(&mut self) -> impl Iterator<Item = &mut u64> {
        let first = std::mem::replace(&mut self.settled, self.watched.len());
        (self.watched[first..].iter_mut()).flat_map(|it| [&mut it.function, &mut it.value])
    }

    pub(super) fn values(&mut self) -> impl Iterator<Item = &mut u64> {
        let watched = (self.watched.iter_mut()).flat_map(|it| [&mut it.function, &mut it.value]);
        watched.chain(self.due.iter_mut().flatten())
    }

    /// Finishes the marking. As in OCaml, values that die together are finalised from the newest to the oldest,
    /// and one that a finaliser is given keeps all that it can reach.
    pub(super) fn mark(&mut self, marks: &mut Marks) {
        self.watched.iter().for_each(|it| marks.reach(it.function));
        self.due
            .iter()
            .flatten()
            .for_each(|&value| marks.reach(value));
        marks.finish();
        for takes_value in [true, false] {
            let is_due =
                |it: &mut Finaliser| it.takes_value == takes_value && marks.is_dead(it.value);
            let dead: Vec<_> = self.watched.extract_if(.., is_due).collect();
            for finaliser in dead.iter().rev() {
                let argument = if takes_value { finaliser.value } else { 0 };
                marks.reach(argument);
                self.due.push_back([finaliser.function, argument]);
            }
            marks.finish();
        }
        self.settled = self.watched.len();
    }
}
