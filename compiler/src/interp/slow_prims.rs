//! The primitives that have no instruction of their own.

use trielog_runtime::heap::{Heap, Shape, index};
use trielog_runtime::{Runtime, Step, misshapen};

use crate::ir::{Kind, Op, Prim};
use crate::prims::word;

/// Applies a primitive. One with no result gives 0.
pub(super) fn apply(prim: Prim, kinds: &[Kind], args: &[u64], runtime: &mut Runtime) -> Step {
    let Runtime { heap, cells, .. } = runtime;
    match (prim, args) {
        (Prim::Alloc(kind), &[count]) => {
            let pointer = cells.allocate(count as i64, kind.is_traced())?;
            heap.count(1 + count as usize);
            Ok(pointer)
        }
        (Prim::Free, &[pointer]) => cells.free(pointer).map(|()| 0),
        (Prim::Load, &[pointer]) => cells.load(pointer),
        (Prim::Store, &[pointer, word]) => cells.store(pointer, word).map(|()| 0),
        (Prim::PtrAdd, &[pointer, distance]) => Ok(cells.add(pointer, distance as i64)),
        (Prim::Print, _) => runtime.print(kinds, args).map(|()| 0),
        (Prim::Wrap, &[word]) if !kinds[0].is_traced() => Ok(heap.boxed(Shape::Int64, word)),
        (Prim::Unwrap(kind), &[value]) if !kind.is_traced() => heap.first(value, Shape::Int64),
        (Prim::Wrap | Prim::Unwrap(_), &[value]) => Ok(value),
        (Prim::MakeFloats, _) => Ok(heap.shaped(Shape::Floats, args.iter().copied())),
        (Prim::Op(Op::Duplicate), &[value]) => heap.duplicate(value),
        (Prim::Op(Op::ToArray), &[block]) => heap.unbox_floats(block),
        (Prim::Op(Op::Get16), &[bytes, at]) => Ok(word::of_int(
            u16::from_le_bytes(*chunk(heap, bytes, at)?).into(),
        )),
        (Prim::Op(Op::Get32), &[bytes, at]) => {
            Ok(i32::from_le_bytes(*chunk(heap, bytes, at)?) as u64)
        }
        (Prim::Op(Op::Get64), &[bytes, at]) => Ok(u64::from_le_bytes(*chunk(heap, bytes, at)?)),
        (Prim::Op(op @ (Op::Set16 | Op::Set32 | Op::Set64)), &[bytes, at, n]) => {
            match op {
                Op::Set16 => *chunk(heap, bytes, at)? = (word::to_int(n) as u16).to_le_bytes(),
                Op::Set32 => *chunk(heap, bytes, at)? = (n as u32).to_le_bytes(),
                _ => *chunk(heap, bytes, at)? = n.to_le_bytes(),
            }
            Ok(0)
        }
        (Prim::Op(op), _) => heap.evaluate(op, args),
        _ => misshapen(),
    }
}

fn chunk<const N: usize>(heap: &mut Heap, bytes: u64, at: u64) -> Step<&mut [u8; N]> {
    let rest = heap.bytes_mut(bytes)?.get_mut(index(at)..);
    rest.and_then(<[u8]>::first_chunk_mut)
        .map_or_else(misshapen, Ok)
}
