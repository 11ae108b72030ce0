//! All that the runtime knows of the processor.
//!
//! Native code keeps the allocation pointer in `r15`, and a frame pointer in `rbp`. A handler expects its exception
//! in `rax`, and no other register to have been kept.

use std::arch::{asm, global_asm};
use std::mem::offset_of;
use std::ops::Range;

use libc::{REG_R11, REG_RBP, REG_RDI, REG_RIP, REG_RSP, ucontext_t};

use super::{Returned, frames, image};
use crate::heap::MAX_NURSERY_BYTES;
use crate::image::{DATA, Image, NURSERY, REMEMBERED, RUNTIME_STACK_BYTES, Site};

global_asm!(
    r#"
    .section .text.trielog_stubs, "ax"
    .macro function name
        .globl \name
        .type \name, @function
        .p2align 4
        \name:
    .endm

    # Calls the runtime with the first argument as it is, then the caller's frame pointer and its address.
    .macro keeping_registers callee
        cmp [rsp - {probe}], rax
        push rbp
        mov rbp, rsp
        .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
            push \register
        .endr
        sub rsp, 136
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
            movsd [rsp + 8 * \n], xmm\n
        .endr
        mov rsi, [rbp]
        mov rdx, [rbp + 8]
        mov [{allocation}], r15
        call \callee
        mov r15, [{allocation}]
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
            movsd xmm\n, [rsp + 8 * \n]
        .endr
        add rsp, 136
        .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbp
            pop \register
        .endr
        ret
    .endm

    # Takes the bytes that are wanted, and keeps every register.
    function trielog_collect
        keeping_registers {collect}
    .size trielog_collect, . - trielog_collect

    # Takes a field that is about to be given a young object, and keeps every register.
    # A field that holds one already has been noted.
    function trielog_remember
        push rax
        mov rax, [rdi]
        sub rax, {nursery} + 1
        ror rax, 1
        cmp rax, {nursery_bytes} / 2
        jb 2f
        mov rax, [{count}]
        mov [{remembered} + 8 * rax], rdi
        inc rax
        mov [{count}], rax
        cmp rax, {capacity}
        je 3f
    2:  pop rax
        ret
    3:  pop rax
        keeping_registers {pass_on}
    .size trielog_remember, . - trielog_remember

    # Takes an exception, and leaves the caller's frame and those above it, up to a call that has a handler.
    function trielog_raise
        mov rax, rdi
        mov r8, [{code}]
        mov r9, [{sites}]
        mov r10, [{site_mask}]
        mov r11d, {factor}
    2:  mov rdx, [rbp + 8]
        mov rbp, [rbp]
        sub rdx, r8
        mov rcx, rdx
        imul rcx, r11
        shr rcx, 24
    3:  and rcx, r10
        mov rsi, rcx
        shl rsi, 4
        inc rcx
        cmp [r9 + rsi], edx
        jne 3b
        mov edx, [r9 + rsi + {handler}]
        test edx, edx
        jz 2b
        mov ecx, [r9 + rsi + {frame_bytes}]
        mov rdi, rbp
        sub rdi, rcx
        mov rsp, rdi
        add rdx, r8
        jmp rdx
    .size trielog_raise, . - trielog_raise

    function trielog_enter
        push r15
        mov r15, [{allocation}]
        mov rax, rdi
        mov rdi, rsi
        mov rsi, rdx
        call rax
        mov [{allocation}], r15
        pop r15
        ret
    .size trielog_enter, . - trielog_enter
    "#,
    probe = const RUNTIME_STACK_BYTES,
    nursery = const NURSERY,
    nursery_bytes = const MAX_NURSERY_BYTES,
    capacity = const REMEMBERED,
    factor = const Site::HASH_FACTOR,
    allocation = const DATA + offset_of!(Image, allocation),
    count = const DATA + offset_of!(Image, remembered_count),
    remembered = const DATA + offset_of!(Image, remembered),
    code = const DATA + offset_of!(Image, code),
    sites = const DATA + offset_of!(Image, sites),
    site_mask = const DATA + offset_of!(Image, site_mask),
    handler = const offset_of!(Site, handler),
    frame_bytes = const offset_of!(Site, frame_bytes),
    collect = sym frames::collect,
    pass_on = sym frames::pass_on_remembered,
);

unsafe extern "C" {
    fn trielog_collect();
    fn trielog_raise();
    /// Calls one of [`Image::entries`].
    #[link_name = "trielog_enter"]
    pub(super) safe fn enter(entry: u64, code: u64, args: *const u64) -> Returned;
}

pub(super) fn run_on_stack(top: usize, run: extern "C" fn() -> !) -> ! {
    // SAFETY: the stack is mapped and aligned, and nothing returns to the old one.
    unsafe { asm!("mov rsp, {0}", "call {1}", in(reg) top, in(reg) run, options(noreturn)) }
}

/// Whether a fault is in native code, or in a stub that has not yet changed its frame pointer.
pub(super) fn is_in_program(context: &ucontext_t) -> bool {
    let pc = context.uc_mcontext.gregs[REG_RIP as usize] as u64;
    let stubs = trielog_collect as *const () as u64..trielog_raise as *const () as u64;
    (image().code..image().code + image().code_bytes).contains(&pc) || stubs.contains(&pc)
}

/// Makes the function that has faulted raise `exception`.
pub(super) fn raise_from(context: &mut ucontext_t, guard: &Range<usize>, exception: u64) {
    let registers = &mut context.uc_mcontext.gregs;
    // A prologue that makes room for the arguments of a tail call moves its frame down through `r11`. If it faults
    // then, that holds the caller's frame pointer.
    if guard.contains(&(registers[REG_RBP as usize] as usize)) {
        registers[REG_RBP as usize] = registers[REG_R11 as usize];
    }
    registers[REG_RDI as usize] = exception as i64;
    registers[REG_RIP as usize] = trielog_raise as *const () as i64;
}

/// Makes the thread go on with `run`, at the top of its stack.
pub(super) fn restart(context: &mut ucontext_t, top: usize, run: extern "C" fn() -> !) {
    let registers = &mut context.uc_mcontext.gregs;
    // As if a call had pushed its address.
    registers[REG_RSP as usize] = top as i64 - 8;
    registers[REG_RIP as usize] = run as usize as i64;
}
