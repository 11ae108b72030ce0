//! The program's stack, and the guard below it that turns an overflow into `Stack_overflow`.

use std::ffi::{c_int, c_void};
use std::io;
use std::ops::Range;
use std::sync::OnceLock;

use super::{ending, image, machine};
use crate::Stop;
use crate::ocaml::Exception;

const STACK_BYTES: usize = 1 << 28;
/// Larger than any frame, so that none reaches past it.
const GUARD_BYTES: usize = 1 << 24;
const SIGNAL_STACK_BYTES: usize = 1 << 16;

static GUARD: OnceLock<Range<usize>> = OnceLock::new();

fn checked(status: c_int) -> io::Result<()> {
    if status == 0 {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}

/// Reserves addresses, which take memory only as they are touched.
pub(super) fn map(address: usize, bytes: usize, flags: c_int) -> io::Result<usize> {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: no caller asks to replace a mapping.
    match unsafe {
        libc::mmap(
            address as _,
            bytes,
            libc::PROT_READ | libc::PROT_WRITE,
            flags,
            -1,
            0,
        )
    } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        start => Ok(start as usize),
    }
}

/// Makes the stack and its guard, and gives its top.
pub(super) fn prepare() -> io::Result<usize> {
    let start = map(0, GUARD_BYTES + STACK_BYTES, libc::MAP_STACK)?;
    let signal_stack = libc::stack_t {
        ss_sp: map(0, SIGNAL_STACK_BYTES, libc::MAP_STACK)? as _,
        ss_flags: 0,
        ss_size: SIGNAL_STACK_BYTES,
    };
    GUARD.get_or_init(|| start..start + GUARD_BYTES);
    // SAFETY: the memory has just been mapped, and zeros are an empty mask.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_fault as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        checked(libc::mprotect(start as _, GUARD_BYTES, libc::PROT_NONE))?;
        checked(libc::sigaltstack(&signal_stack, std::ptr::null_mut()))?;
        checked(libc::sigaction(
            libc::SIGSEGV,
            &action,
            std::ptr::null_mut(),
        ))?;
    }
    Ok(start + GUARD_BYTES + STACK_BYTES)
}

extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the system passes both.
    let (address, context) = unsafe { ((*info).si_addr() as usize, &mut *context.cast()) };
    match GUARD.get() {
        Some(guard) if guard.contains(&address) && machine::is_in_program(context) => {
            if image().is_bril == 0 {
                machine::raise_from(
                    context,
                    guard,
                    image().constants[Exception::StackOverflow as usize],
                );
            } else {
                machine::restart(context, guard.end + STACK_BYTES, overflow);
            }
        }
        // SAFETY: both may be called in a handler. The signal ends the process once this returns.
        _ => unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        },
    }
}

extern "C" fn overflow() -> ! {
    ending::stop(Stop::Trap("stack overflow".into()), None)
}
