//! The primitives that native code leaves to the runtime. Each takes first the place to name if it traps.

use super::{ending, runtime, with_nursery};
use crate::{Kind, Op, Step, Stop};

#[inline(always)]
fn at<T>(place: u64, step: Step<T>) -> T {
    step.unwrap_or_else(|stop| ending::stop(*stop, Some(place)))
}

/// The kinds that an object of bytes lists.
pub(super) fn kinds(list: u64) -> Vec<Kind> {
    let (pairs, _) = runtime().heap.bytes(list).unwrap_or_default().as_chunks();
    pairs.iter().copied().map(Kind::from_bytes).collect()
}

/// The text has the cause too.
#[unsafe(no_mangle)]
extern "C" fn trielog_trap(text: u64) -> ! {
    ending::stop(Stop::Trap(String::new()), Some(text))
}

/// An operation whose result is no object.
#[unsafe(no_mangle)]
extern "C" fn trielog_evaluate(place: u64, op: usize, a: u64, b: u64, c: u64, d: u64) -> u64 {
    at(place, runtime().heap.evaluate(Op::ALL[op], &[a, b, c, d]))
}

#[unsafe(no_mangle)]
extern "C" fn trielog_evaluate_to_object(
    place: u64,
    op: usize,
    a: u64,
    b: u64,
    c: u64,
    d: u64,
) -> u64 {
    at(
        place,
        with_nursery(|runtime| runtime.heap.evaluate(Op::ALL[op], &[a, b, c, d])),
    )
}

#[unsafe(no_mangle)]
extern "C" fn trielog_print(place: u64, list: u64, args: *const u64) {
    let kinds = kinds(list);
    // SAFETY: there is an operand for each kind.
    let args = unsafe { std::slice::from_raw_parts(args, kinds.len()) };
    at(place, runtime().print(&kinds, args));
}

#[unsafe(no_mangle)]
extern "C" fn trielog_alloc(place: u64, count: i64, is_traced: u64) -> u64 {
    at(place, runtime().cells.allocate(count, is_traced != 0))
}

#[unsafe(no_mangle)]
extern "C" fn trielog_free(place: u64, pointer: u64) {
    at(place, runtime().cells.free(pointer));
}

#[unsafe(no_mangle)]
extern "C" fn trielog_load(place: u64, pointer: u64) -> u64 {
    at(place, runtime().cells.load(pointer))
}

#[unsafe(no_mangle)]
extern "C" fn trielog_store(place: u64, pointer: u64, word: u64) {
    at(place, runtime().cells.store(pointer, word));
}

#[unsafe(no_mangle)]
extern "C" fn trielog_ptradd(_place: u64, pointer: u64, distance: i64) -> u64 {
    runtime().cells.add(pointer, distance)
}
