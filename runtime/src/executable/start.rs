//! The start of an executable.

use std::ffi::{CStr, OsStr, OsString, c_char};
use std::fs::File;
use std::io::{self, BufWriter};
use std::os::fd::FromRawFd;
use std::os::unix::ffi::OsStrExt;

use super::{RUNTIME, ending, image, machine, prims, runtime, stack, with_nursery};
use crate::heap::{Heap, MAX_NURSERY_BYTES};
use crate::image::{DATA, NURSERY};
use crate::{Process, Runtime, Stop};

/// The most words that may be live, if the system grants addresses for them.
const MAX_LIVE_WORDS: usize = 1 << 35;

#[unsafe(no_mangle)]
extern "C" fn main(count: i32, args: *const *const c_char) -> i32 {
    // SAFETY: C gives so many strings.
    let arg =
        |index| OsStr::from_bytes(unsafe { CStr::from_ptr(*args.add(index)) }.to_bytes()).into();
    let args: Vec<OsString> = (0..count as usize).map(arg).collect();
    match prepare(args.leak()) {
        Ok(top) => machine::run_on_stack(top, run),
        Err(cause) => {
            ending::note(format_args!("error: cannot reserve memory: {cause}"));
            ending::FAILURE
        }
    }
}

/// Makes the runtime, and gives the top of the program's stack.
fn prepare(args: &'static [OsString]) -> io::Result<usize> {
    let nursery = stack::map(NURSERY, MAX_NURSERY_BYTES, libc::MAP_FIXED_NOREPLACE)?;
    let top = stack::prepare()?;
    // SAFETY: the nursery has just been mapped, and the sites list every root.
    let mut heap = unsafe { Heap::with_nursery_at(nursery, MAX_LIVE_WORDS) }?;
    if nursery != NURSERY || heap.old_start() < DATA {
        return Err(io::ErrorKind::AddrNotAvailable.into());
    }
    if image().collects_always != 0 {
        heap.collect_always();
    }
    image().allocation = heap.lend() as u64 + 1;
    let name = args.first().cloned().unwrap_or_default();
    let process = Process {
        executable: std::env::current_exe().map_or_else(|_| name.clone(), Into::into),
        name,
        args: args.get(1..).unwrap_or_default(),
        // SAFETY: the file is never dropped, so it does not close the descriptor.
        out: Box::leak(Box::new(BufWriter::new(unsafe { File::from_raw_fd(1) }))),
        writes_to_stdout: true,
    };
    let runtime = Runtime::new(heap, &image().constants, process);
    // SAFETY: nothing refers to it yet.
    unsafe { (&raw mut RUNTIME).cast::<Runtime>().write(runtime) };
    Ok(top)
}

extern "C" fn run() -> ! {
    let kinds = prims::kinds(image().main_kinds);
    let args = with_nursery(|runtime| runtime.arguments(&kinds, image().is_bril == 0));
    let args =
        args.unwrap_or_else(|cause| ending::stop(Stop::Trap(cause), Some(image().main_place)));
    let returned = machine::enter(image().entries[0], image().main, args.as_ptr());
    let stop = match runtime().cells.require_all_freed() {
        _ if returned.is_raised != 0 => Stop::Raise(returned.value),
        Ok(()) => Stop::Exit(0),
        Err(stop) => *stop,
    };
    ending::stop(stop, None)
}
