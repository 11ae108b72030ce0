//! Partial application and over-application.

use trielog_runtime::heap::Shape;
use trielog_runtime::ocaml::Exception;

use super::code::{RESUME, UNCURRIED, routine_of};
use super::machine::{Frame, MAX_FRAMES, MISTYPED_CALL, Machine};
use super::{Step, trap};

impl Machine<'_> {
    /// Calls a function whose arity may not be `count`, in place of the current frame.
    pub(super) fn curry(&mut self, mut count: usize) -> Step<()> {
        let (base, heap) = (self.current.base as usize, &mut self.runtime.heap);
        let headroom = self.code.headroom as usize;
        while heap.is(self.closure, Shape::Partial) {
            let held = heap.words(self.closure);
            let room = base + held.len() + count + headroom;
            if self.stack.len() < room {
                self.stack.resize(room, 0);
            }
            for index in (base..base + count).rev() {
                self.stack[index + held.len() - 1] = self.stack[index];
            }
            for (slot, &arg) in self.stack[base..].iter_mut().zip(&held[1..]) {
                *slot = arg;
            }
            (self.closure, count) = (held[0], count + held.len() - 1);
        }
        let Ok(routine) = heap.first(self.closure, Shape::Closure) else {
            return trap("the callee is not a function");
        };
        let routine = self.code.routines[routine_of(routine)];
        if routine.signature >= UNCURRIED {
            return trap(MISTYPED_CALL);
        }
        let arity = routine.signature as usize;
        if count < arity {
            self.stack[base + count] = self.closure;
            let held = &mut self.stack[base..=base + count];
            held.rotate_right(1);
            self.stack[base] = heap.shaped(Shape::Partial, held.iter().copied());
            if heap.is_full() {
                self.collect(Some(base));
                self.runtime.require_memory()?;
            }
            self.current = self.frames.pop().unwrap_or(self.current);
            return Ok(());
        }
        if count > arity {
            if self.frames.len() >= MAX_FRAMES {
                // The call's own frame is on the list already, and has the handler.
                self.current.pc = RESUME;
                return self.runtime.raise(Exception::StackOverflow);
            }
            let left_over = count - arity;
            if self.stack.len() <= base + count + headroom {
                self.stack.resize(2 * (base + count + headroom), 0);
            }
            self.stack[base + count] = left_over as u64;
            self.stack[base..=base + count].rotate_left(arity);
            self.stack[base..=base + left_over].rotate_right(1);
            self.frames.push(Frame {
                pc: RESUME,
                base: base as u32,
            });
            self.current.base += 1 + left_over as u32;
        }
        self.current.pc = routine.entry;
        Ok(())
    }

    pub(super) fn resume(&mut self) -> Step<()> {
        let base = self.current.base as usize;
        let count = self.stack[base] as usize;
        self.closure = self.stack[base + 1 + count];
        self.stack.copy_within(base + 1..=base + count, base);
        self.curry(count)
    }
}
