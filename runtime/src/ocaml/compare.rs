//! Structural comparison.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::bigarray::{Number, View};
use super::external::{Convert, Int32, Int64, Native, Value};
use super::{Exception, Runtime};
use crate::Step;
use crate::heap::{Heap, Shape, is_object};
use crate::tag;
use crate::word::compare_floats;

/// The most blocks whose later fields may wait to be compared, as in OCaml.
const MAX_DEPTH: usize = 1 << 20;

externals! { rt;
    #[noalloc] "compare"(a: Value, b: Value) => rt.compare(a, b, true)?.map_or(0, |order| order as i64);
    #[noalloc] "equal"(a: Value, b: Value) => rt.compare(a, b, false)?.is_some_and(Ordering::is_eq);
    #[noalloc] "notequal"(a: Value, b: Value) => !rt.compare(a, b, false)?.is_some_and(Ordering::is_eq);
    #[noalloc] "lessthan"(a: Value, b: Value) => rt.compare(a, b, false)?.is_some_and(Ordering::is_lt);
    #[noalloc] "lessequal"(a: Value, b: Value) => rt.compare(a, b, false)?.is_some_and(Ordering::is_le);
    #[noalloc] "greaterthan"(a: Value, b: Value) => rt.compare(a, b, false)?.is_some_and(Ordering::is_gt);
    #[noalloc] "greaterequal"(a: Value, b: Value) => rt.compare(a, b, false)?.is_some_and(Ordering::is_ge);
    #[noalloc] "int_compare"(a: i64, b: i64) => a.cmp(&b) as i64;
    #[noalloc] "float_compare"(a: f64, b: f64) => compare_floats(a, b) as i64;
    #[noalloc] "int32_compare"(a: Int32, b: Int32) => a.0.cmp(&b.0) as i64;
    #[noalloc] "int64_compare"(a: Int64, b: Int64) => a.0.cmp(&b.0) as i64;
    #[noalloc] "nativeint_compare"(a: Native, b: Native) => a.0.cmp(&b.0) as i64;
}

impl Runtime<'_> {
    /// `None` if a NaN is met, unless the order is to be total.
    #[inline]
    fn compare(&mut self, a: Value, b: Value, is_total: bool) -> Step<Option<Ordering>> {
        if is_object(a | b) {
            self.compare_objects(a, b, is_total)
        } else {
            Ok(Some((a as i64).cmp(&(b as i64))))
        }
    }

    fn compare_objects(
        &mut self,
        mut a: Value,
        mut b: Value,
        is_total: bool,
    ) -> Step<Option<Ordering>> {
        let heap = &self.heap;
        // The fields that are left of the blocks being compared, and of those around them.
        let mut rest: (&[Value], &[Value]) = (&[], &[]);
        let mut waiting = SmallVec::<[_; 8]>::new();
        loop {
            let order = if !is_object(a | b) || a == b && is_total {
                Some((a as i64).cmp(&(b as i64)))
            } else if is_object(a & b)
                && let header = heap.header(a)?
                && header == heap.header(b)?
                && header.is(Shape::Block)
                && (header.tag() < tag::CLOSURE)
            {
                if !rest.0.is_empty() {
                    if waiting.len() == MAX_DEPTH {
                        return self.raise(Exception::OutOfMemory);
                    }
                    waiting.push(rest);
                }
                rest = (heap.words(a), heap.words(b));
                EQUAL
            } else if let Some(value) = forwarded(heap, a) {
                a = value;
                continue;
            } else if let Some(value) = forwarded(heap, b) {
                b = value;
                continue;
            } else {
                match leaves(heap, a, b, is_total)? {
                    Ok(order) => order,
                    Err(sort) => {
                        drop(waiting);
                        return self.invalid(&format!("compare: {sort} value"));
                    }
                }
            };
            if order != EQUAL {
                return Ok(order);
            }
            loop {
                if let ([x, xs @ ..], [y, ys @ ..]) = rest {
                    (a, b, rest) = (*x, *y, (xs, ys));
                    break;
                }
                let Some(outer) = waiting.pop() else {
                    return Ok(EQUAL);
                };
                rest = outer;
            }
        }
    }
}

const EQUAL: Option<Ordering> = Some(Ordering::Equal);

/// What a lazy value has been forced to.
#[inline]
fn forwarded(heap: &Heap, value: Value) -> Option<Value> {
    let first = heap.words(value).first().copied();
    first.filter(|_| heap.tag(value).is_ok_and(|tag| tag == tag::FORWARD))
}

#[inline]
fn floats(a: f64, b: f64, is_total: bool) -> Option<Ordering> {
    if is_total {
        Some(compare_floats(a, b))
    } else {
        a.partial_cmp(&b)
    }
}

fn first_difference(mut orders: impl Iterator<Item = Option<Ordering>>) -> Option<Ordering> {
    orders.find(|&order| order != EQUAL).unwrap_or(EQUAL)
}

/// Two values whose order does not depend on values within them. The error names a sort that has no order.
#[inline]
fn leaves(
    heap: &Heap,
    a: Value,
    b: Value,
    is_total: bool,
) -> Step<Result<Option<Ordering>, &'static str>> {
    if !is_object(a & b) {
        return Ok(Ok(Some(is_object(a).cmp(&is_object(b)))));
    }
    let (x, y, xs, ys) = (
        heap.header(a)?,
        heap.header(b)?,
        heap.words(a),
        heap.words(b),
    );
    let float_words = |(&x, &y)| floats(f64::from_bits(x), f64::from_bits(y), is_total);
    Ok(Ok(match (x.tag(), x.shape(), y.shape()) {
        (tag, ..) if tag != y.tag() => Some(tag.cmp(&y.tag())),
        (_, Shape::Bytes, _) => Some(heap.bytes(a)?.cmp(heap.bytes(b)?)),
        (_, Shape::Float | Shape::Floats, _) if xs.len() == ys.len() => {
            first_difference(xs.iter().zip(ys).map(float_words))
        }
        (tag::CLOSURE, ..) => return Ok(Err("functional")),
        (tag::ABSTRACT, ..) => return Ok(Err("abstract")),
        (tag::OBJECT, ..) if let ([_, x, ..], [_, y, ..]) = (xs, ys) => {
            Some((*x as i64).cmp(&(*y as i64)))
        }
        (tag::CUSTOM, Shape::Block, Shape::Block) => bigarrays(heap, a, b, is_total)?,
        (tag::CUSTOM, x, y) if x != y => Some(x.cmp(&y)),
        (tag::CUSTOM, shape, _) => {
            Some((heap.first(a, shape)? as i64).cmp(&(heap.first(b, shape)? as i64)))
        }
        _ => Some(xs.len().cmp(&ys.len())),
    }))
}

/// As in OCaml, a higher kind or more dimensions come first.
#[cold]
fn bigarrays(heap: &Heap, a: Value, b: Value, is_total: bool) -> Step<Option<Ordering>> {
    let (a, b) = (View::from_value(heap, a)?, View::from_value(heap, b)?);
    let sort = |it: &View| (it.layout, it.kind, it.dimensions.len());
    let outline = sort(&b)
        .cmp(&sort(&a))
        .then(a.dimensions.cmp(&b.dimensions));
    let pairs = (a.element.numbers(a.bytes(heap)?)).zip(b.element.numbers(b.bytes(heap)?));
    let items = pairs.map(|pair| match pair {
        (Number::Integer(x), Number::Integer(y)) => Some(x.cmp(&y)),
        (Number::Float(x), Number::Float(y)) => floats(x, y, is_total),
        _ => None,
    });
    Ok(first_difference([Some(outline)].into_iter().chain(items)))
}
