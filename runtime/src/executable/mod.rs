//! The part of the runtime that only an executable has: its start and end, and what native code calls.

// All here is called from generated code, which lays out its data and its frames as `image.rs` says.
#![allow(unsafe_code)]

mod ending;
mod frames;
mod prims;
mod stack;
mod start;
mod x86_64;

use std::mem::MaybeUninit;

use self::x86_64 as machine;
use crate::image::{DATA, Image, RAISED_AND_FULL};
use crate::{Runtime, Step, Stop};

static mut RUNTIME: MaybeUninit<Runtime<'static>> = MaybeUninit::uninit();

#[inline(always)]
fn runtime() -> &'static mut Runtime<'static> {
    // SAFETY: `main` sets it first, there is one thread, and no caller that native code comes back to holds it.
    unsafe { &mut *(&raw mut RUNTIME).cast() }
}

#[inline(always)]
fn image() -> &'static mut Image {
    // SAFETY: the linker has put it there.
    unsafe { &mut *(DATA as *mut Image) }
}

/// A result or an exception, in two registers.
#[repr(C)]
pub(crate) struct Returned {
    value: u64,
    is_raised: u64,
}

/// Gives the heap its nursery for the length of `work`.
#[inline(always)]
fn with_nursery<T>(work: impl FnOnce(&mut Runtime) -> T) -> T {
    let runtime = runtime();
    runtime.heap.take_back(image().allocation as usize - 1);
    let result = work(runtime);
    image().allocation = runtime.heap.lend() as u64 + 1;
    result
}

#[inline(always)]
pub(crate) fn external(allocates: bool, call: impl FnOnce(&mut Runtime) -> Step) -> Returned {
    let result = if allocates {
        with_nursery(call)
    } else {
        call(runtime())
    };
    match result {
        Ok(value) => Returned {
            value,
            is_raised: 0,
        },
        Err(stop) => failed(stop),
    }
}

#[cold]
#[inline(never)]
#[allow(clippy::boxed_local)]
fn failed(stop: Box<Stop>) -> Returned {
    match *stop {
        Stop::Raise(value) => Returned {
            value,
            is_raised: if runtime().heap.is_overgrown() {
                RAISED_AND_FULL
            } else {
                1
            },
        },
        stop => ending::stop(stop, None),
    }
}
