//! The loop over instructions.

use trielog_runtime::heap::{Header, Heap, Shape, index, is_object};
use trielog_runtime::misshapen;
use trielog_runtime::scalar::{DIVISION_BY_ZERO, UNSET_READ};

use super::code::{Code, Group, Instr, List, UNCURRIED, closure_word, routine_of};
use super::machine::{Frame, MAX_FRAMES, MISTYPED_CALL, Machine, Request, unwind};
use super::{Step, Stop, slow_prims, trap};
use crate::ir::{IntOp, Width};
use crate::prims::word::{self, integers, of_bool, of_int};

impl Machine<'_> {
    /// Runs until something needs the whole machine. The hot state is held in locals meanwhile.
    #[inline(never)]
    pub(super) fn execute(&mut self) -> Step<Request> {
        let (code, stack, frames) = (self.code, &mut self.stack[..], &mut self.frames);
        let (instrs, runtime) = (&code.instrs[..], &mut self.runtime);
        let (Frame { mut pc, mut base }, mut fuel) = (self.current, self.fuel);

        let request = 'run: loop {
            macro_rules! get {
                ($slot:expr) => {
                    stack[$slot.index(base)]
                };
            }
            macro_rules! set {
                ($to:expr, $value:expr) => {{
                    let value = $value;
                    stack[base.wrapping_add($to) as usize] = value;
                }};
            }
            macro_rules! check {
                ($step:expr) => {
                    match $step {
                        Ok(value) => value,
                        Err(stop) => break 'run Err(stop),
                    }
                };
            }
            macro_rules! allocated {
                ($to:expr, $value:expr) => {{
                    set!($to, $value);
                    if runtime.heap.is_full() {
                        break 'run Ok(Request::Collect(None));
                    }
                }};
            }
            macro_rules! pay {
                ($cost:expr) => {
                    fuel -= i64::from($cost);
                    if fuel < 0 {
                        break 'run Err(Box::new(Stop::OutOfFuel));
                    }
                };
            }
            macro_rules! integers {
                ($guard:expr, $a:expr, $b:expr) => {{
                    let (a, b) = (get!($a), get!($b));
                    if (a | b) as u8 & $guard != 0 {
                        break 'run misshapen();
                    }
                    (a, b)
                }};
            }
            macro_rules! compute {
                ($to:expr, $op:expr, $width:expr, $operands:expr) => {{
                    let (a, b) = $operands;
                    let Some(result) = integers($op, $width, a, b) else {
                        break 'run trap(DIVISION_BY_ZERO);
                    };
                    set!($to, result);
                }};
            }
            macro_rules! branch { ($ways:expr, $condition:expr) => {{
                // A real branch, which is predicted, and not a move that the next fetch waits for.
                if $condition {
                    pay!($ways.cost);
                    pc = $ways.yes;
                } else {
                    pc = std::hint::black_box($ways.no);
                    pay!($ways.cost);
                }
                self.branches += 1;
            }}; }
            macro_rules! push_frame {
                ($top:expr) => {
                    let end = base as usize + $top as usize + code.headroom as usize;
                    if end > stack.len() || frames.len() >= MAX_FRAMES {
                        break 'run Ok(Request::Grow);
                    }
                    frames.push(Frame { pc, base });
                };
            }
            macro_rules! leave {
                ($cost:expr) => {{
                    pay!($cost);
                    let Some(caller) = frames.pop() else {
                        break 'run Ok(Request::Halt);
                    };
                    Frame { pc, base } = caller;
                }};
            }

            let instr = &instrs[pc as usize];
            pc = pc.wrapping_add(1);
            let heap = &mut runtime.heap;
            match *instr {
                Instr::Move { to, a } => set!(to, get!(a)),
                Instr::SetStatic { index, a } => stack[index as usize] = get!(a),
                Instr::Add { guard, to, a, b } => {
                    compute!(to, IntOp::Add, Width::I64, integers!(guard, a, b))
                }
                Instr::Sub { guard, to, a, b } => {
                    compute!(to, IntOp::Sub, Width::I64, integers!(guard, a, b))
                }
                Instr::Int63 { op, to, a, b } => compute!(to, op, Width::I63, integers!(1, a, b)),
                Instr::Int {
                    op,
                    width,
                    to,
                    a,
                    b,
                } => compute!(to, op, width, (get!(a), get!(b))),
                Instr::Word {
                    guard,
                    to,
                    a,
                    b,
                    apply,
                } => {
                    let (a, b) = integers!(guard, a, b);
                    set!(to, apply(a, b))
                }
                Instr::IsInt { to, a } => set!(to, of_bool(!is_object(get!(a)))),
                Instr::GetTag { to, a } => set!(to, of_int(check!(heap.tag(get!(a))).into())),
                Instr::Field { to, a, index } => {
                    set!(to, check!(heap.field(get!(a), index as usize)))
                }
                Instr::SetField { a, index, b } => {
                    check!(heap.set_field(get!(a), index as usize, get!(b)))
                }
                Instr::Length { to, a } => set!(to, of_int(check!(heap.size(get!(a))) as i64)),
                Instr::Get { to, a, b } => set!(to, check!(heap.field(get!(a), index(get!(b))))),
                Instr::Set { a, b, c } => check!(heap.set_field(get!(a), index(get!(b)), get!(c))),
                Instr::GetAny { to, a, b } => {
                    allocated!(to, check!(heap.get_any(get!(a), index(get!(b)))))
                }
                Instr::SetAny { a, b, c } => check!(heap.set_any(get!(a), index(get!(b)), get!(c))),
                Instr::GetFloat { to, a, b } => {
                    set!(
                        to,
                        check!(heap.word(get!(a), Shape::Floats, index(get!(b))))
                    )
                }
                Instr::SetFloat { a, b, c } => {
                    check!(heap.set_word(get!(a), Shape::Floats, index(get!(b)), get!(c)))
                }
                Instr::BytesLength { to, a } => {
                    set!(to, of_int(check!(heap.bytes(get!(a))).len() as i64))
                }
                Instr::GetByte { to, a, b } => {
                    match check!(heap.bytes(get!(a))).get(index(get!(b))) {
                        Some(&byte) => set!(to, of_int(byte.into())),
                        None => break misshapen(),
                    }
                }
                Instr::SetByte { a, b, c } => {
                    match check!(heap.bytes_mut(get!(a))).get_mut(index(get!(b))) {
                        Some(byte) => *byte = word::to_int(get!(c)) as u8,
                        None => break misshapen(),
                    }
                }
                Instr::Box { shape, to, a } => allocated!(to, heap.boxed(shape, get!(a))),
                Instr::Unbox { shape, to, a } => {
                    set!(to, check!(heap.first(get!(a), shape)))
                }
                Instr::Pair { tag, to, a, b } => {
                    allocated!(to, heap.block(tag, [get!(a), get!(b)]));
                }
                Instr::Block { tag, to, args } => {
                    allocated!(
                        to,
                        heap.block_of(tag, code.list(args).iter().map(|arg| get!(arg)))
                    );
                }
                Instr::Closures { to, group } => {
                    close(code, &code.groups[group as usize], heap, stack, base, to);
                    if heap.is_full() {
                        break Ok(Request::Collect(None));
                    }
                }
                Instr::Unpack { to, count } => {
                    set!(to, self.closure);
                    for offset in 1..=count {
                        set!(to + offset, heap.words(self.closure)[offset as usize]);
                    }
                }
                Instr::Slow { to, index, args } => {
                    let (prim, kinds) = &code.slow_prims[index as usize];
                    copy(code, stack, base, args, to);
                    let args = &stack[(base + to) as usize..][..kinds.len()];
                    allocated!(to, check!(slow_prims::apply(*prim, kinds, args, runtime)));
                }
                Instr::CheckSet { a } => {
                    if get!(a) == 0 {
                        break trap(UNSET_READ);
                    }
                }
                Instr::Burn => {
                    self.full_tank -= 1;
                    pay!(1u32);
                }
                Instr::Goto { target, cost } => {
                    pay!(cost);
                    pc = target;
                }
                Instr::Jump {
                    to,
                    args,
                    target,
                    cost,
                } => {
                    pay!(cost);
                    copy(code, stack, base, args, to);
                    pc = target;
                }
                Instr::IfEq { a, b, ref ways } => branch!(ways, get!(a) == get!(b)),
                Instr::IfLt {
                    guard,
                    a,
                    b,
                    ref ways,
                } => {
                    let (a, b) = integers!(guard, a, b);
                    branch!(ways, integers(IntOp::Lt, Width::I64, a, b) != Some(0));
                }
                Instr::IfUlt {
                    guard,
                    a,
                    b,
                    ref ways,
                } => {
                    let (a, b) = integers!(guard, a, b);
                    branch!(ways, integers(IntOp::Ult, Width::I64, a, b) != Some(0));
                }
                Instr::IfInt { a, ref ways } => branch!(ways, !is_object(get!(a))),
                Instr::Switch {
                    on_tag,
                    a,
                    table,
                    cost,
                } => {
                    let key = if on_tag {
                        of_int(check!(heap.tag(get!(a))).into())
                    } else {
                        get!(a)
                    };
                    pay!(cost);
                    self.branches += 1;
                    pc = code.tables[table as usize].target(key);
                }
                Instr::Call {
                    top,
                    args,
                    closure,
                    routine,
                    cost,
                } => {
                    push_frame!(top);
                    pay!(cost);
                    self.closure = get!(closure);
                    copy(code, stack, base, args, top);
                    (pc, base) = (code.routines[routine as usize].entry, base + top);
                }
                Instr::TailCall {
                    args,
                    closure,
                    routine,
                    cost,
                } => {
                    pay!(cost);
                    self.closure = get!(closure);
                    copy(code, stack, base, args, 0);
                    pc = code.routines[routine as usize].entry;
                }
                Instr::Apply {
                    is_tail,
                    top,
                    args,
                    closure,
                    signature,
                    cost,
                } => {
                    if !is_tail {
                        push_frame!(top);
                    }
                    pay!(cost);
                    self.closure = get!(closure);
                    copy(code, stack, base, args, top);
                    base += top;
                    let is_closure = heap.is(self.closure, Shape::Closure);
                    let routine =
                        is_closure.then(|| &code.routines[routine_of(heap.words(self.closure)[0])]);
                    match routine {
                        Some(routine) if routine.signature == signature => pc = routine.entry,
                        _ if signature < UNCURRIED => break Ok(Request::Curry(signature)),
                        _ => break trap(MISTYPED_CALL),
                    }
                }
                Instr::External {
                    top,
                    args,
                    cost,
                    external,
                } => {
                    pay!(cost);
                    copy(code, stack, base, args, top);
                    let start = (base + top) as usize;
                    stack[start] =
                        check!((external.call)(runtime, &stack[start..][..external.arity]));
                    if runtime.heap.is_full() {
                        break Ok(Request::Collect(Some(start)));
                    }
                }
                Instr::Return { a, cost } => {
                    set!(0, get!(a));
                    leave!(cost);
                }
                Instr::ReturnAll { args, cost } => {
                    copy(code, stack, base, args, 0);
                    leave!(cost);
                }
                Instr::Raise { a, cost } => {
                    pay!(cost);
                    let Some((handler, slot)) = unwind(code, frames, Frame { pc, base }) else {
                        break Err(Box::new(Stop::Raise(get!(a))));
                    };
                    stack[slot] = get!(a);
                    Frame { pc, base } = handler;
                }
                Instr::Trap { message } => break trap(&code.messages[message as usize]),
                Instr::Resume => break Ok(Request::Resume),
                Instr::Halt => break Ok(Request::Halt),
            }
        };
        (self.current, self.fuel) = (Frame { pc, base }, fuel);
        request
    }
}

/// Copies operands in order into consecutive slots. None of them is overwritten before it is read.
#[inline(always)]
fn copy(code: &Code, stack: &mut [u64], base: u32, args: List, to: u32) {
    for (to, arg) in (base.wrapping_add(to) as usize..).zip(code.list(args)) {
        stack[to] = stack[arg.index(base)];
    }
}

/// Makes a group of closures. Their slots are set first, so that they can capture each other.
fn close(code: &Code, group: &Group, heap: &mut Heap, stack: &mut [u64], base: u32, to: u32) {
    heap.count(group.words as usize);
    let first = (base + to) as usize;
    for (slot, &(_, captured)) in stack[first..].iter_mut().zip(&group.members) {
        *slot = heap.blank(Header::new(Shape::Closure, 1 + code.list(captured).len()));
    }
    for (&closure, &(routine, captured)) in stack[first..].iter().zip(&group.members) {
        let words = heap.words_mut(closure);
        words[0] = closure_word(routine, code.routines[routine as usize].traced);
        for (word, slot) in words[1..].iter_mut().zip(code.list(captured)) {
            *word = stack[slot.index(base)];
        }
    }
}
