//! `Obj`, lazy values, exception constructors, and the blocks that `let rec` fills in later.

use std::iter::repeat_n;

use rustc_hash::FxHashSet;

use super::Runtime;
use super::external::Value;
use crate::Step;
use crate::heap::{Shape, is_object};
use crate::misshapen;
use crate::tag;
use crate::word;

/// `Obj.int_tag`.
const INT_TAG: i64 = 1000;

externals! { rt;
    #[noalloc] "obj_tag"(value: Value) => if is_object(value) { rt.heap.tag(value)?.into() } else { INT_TAG };
    #[noalloc] "obj_is_block"(value: Value) => is_object(value);
    #[noalloc] "obj_set_tag"(block: Value, tag: i64) => rt.heap.set_tag(block, tag as u8)?;
    #[noalloc] "obj_reachable_words"(value: Value) => rt.reachable_words(value)? as i64;
    "obj_dup"(value: Value) => rt.heap.duplicate(value)?;
    "obj_with_tag"(tag: i64, block: Value) => {
        let fields = rt.heap.contents(block, Shape::Block)?.to_vec();
        rt.heap.block_of(tag as u8, fields.into_iter())
    };
    "obj_block"(tag: i64, size: i64) => match (tag as u8, size) {
        (tag::CUSTOM, _) | (tag::STRING, 0) => rt.invalid("Obj.new_block")?,
        (1.., 0) => rt.heap.block(tag as u8, []),
        _ => {
            let block = rt.filled(if tag as u8 == tag::FLOATS { Shape::Floats } else { Shape::Block }, size, 0, "Obj.new_block")?;
            if tag as u8 != tag::FLOATS {
                rt.heap.set_tag(block, tag as u8)?;
            }
            block
        }
    };
    #[noalloc] "obj_make_forward"(lazy: Value, value: Value) => {
        rt.heap.set_field(lazy, 0, value)?;
        rt.heap.set_tag(lazy, tag::FORWARD)?
    };
    "lazy_make_forward"(value: Value) => rt.heap.block(tag::FORWARD, [value]);
    "fresh_oo_id"(_: ()) => rt.fresh_id();
    "set_oo_id"(object: Value) => {
        rt.renumber(object)?;
        object
    };
    #[noalloc] "get_public_method"(object: Value, tag: i64) => rt.public_method(object, tag)?;
    "alloc_dummy"(size: i64) => rt.filled(Shape::Block, size, 0, "alloc_dummy")?;
    "alloc_dummy_float"(size: i64) => rt.filled(Shape::Floats, size, 0, "alloc_dummy")?;
    // A function applied to no arguments stands for that function, whatever its size.
    "alloc_dummy_function"(_: Value, _: Value) => rt.heap.shaped(Shape::Partial, repeat_n(0, 1));
    "update_dummy"(dummy: Value, value: Value) => rt.fill_in(dummy, value)?;
}

impl Runtime<'_> {
    /// Gives an object or an exception constructor a new id.
    pub(super) fn renumber(&mut self, object: Value) -> Step<()> {
        let id = word::of_int(self.fresh_id());
        self.heap.set_field(object, 1, id)
    }

    fn fresh_id(&mut self) -> i64 {
        self.ocaml.next_object_id += 1;
        self.ocaml.next_object_id - 1
    }

    /// An object's table has a count, a mask, and then each method before its tag, by ascending tag.
    fn public_method(&mut self, object: Value, tag: i64) -> Step {
        let table = self.heap.field(object, 0)?;
        let count = word::to_int(self.heap.field(table, 0)?) as usize;
        let (pairs, _) = self.heap.items(table)?.as_chunks::<2>();
        let methods = pairs.get(1..=count).map_or_else(misshapen, Ok)?;
        let place = methods.binary_search_by_key(&tag, |&[_, tag]| word::to_int(tag));
        Ok(place.map_or(0, |place| methods[place][0]))
    }

    /// It counts constants too, and nothing within a closure of the interpreter or an ephemeron.
    fn reachable_words(&self, value: Value) -> Step<usize> {
        let (mut seen, mut todo, mut words) = (FxHashSet::default(), vec![value], 0);
        while let Some(value) = todo.pop() {
            if is_object(value) && seen.insert(value) {
                words += 1 + self
                    .heap
                    .size(value)
                    .unwrap_or(self.heap.header(value)?.count());
                todo.extend(self.heap.contents(value, Shape::Block).unwrap_or_default());
            }
        }
        Ok(words)
    }

    fn fill_in(&mut self, dummy: Value, value: Value) -> Step<()> {
        let heap = &mut self.heap;
        if heap.tag(dummy)? == tag::CLOSURE && heap.tag(value)? == tag::CLOSURE {
            // It calls the function in its last word, be it the interpreter's or the block that `flatten` makes.
            let shape = if heap.is(dummy, Shape::Block) {
                Shape::Block
            } else {
                Shape::Partial
            };
            return heap.set_word(dummy, shape, heap.words(dummy).len().wrapping_sub(1), value);
        }
        let length = heap.items(value)?.len();
        if length != heap.items(dummy)?.len() {
            return misshapen();
        }
        if heap.is(dummy, Shape::Block) {
            heap.set_tag(dummy, heap.tag(value)?)?;
        }
        heap.copy_words(value, 0..length, dummy, 0)
    }
}
