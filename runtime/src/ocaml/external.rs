//! Writing externals on Rust's types.

use std::ops::Range;

use crate::heap::{Heap, Shape, is_object};
use crate::{Runtime, Step, misshapen, word};

/// A function of the runtime. Native code calls it as `caml_` and its first name.
#[derive(Debug)]
pub struct External {
    /// Without `caml_`.
    pub names: &'static [&'static str],
    pub arity: usize,
    /// If not, native code neither hands over the nursery nor collects afterwards. An exception may still be made.
    pub allocates: bool,
    pub call: fn(&mut Runtime, &[u64]) -> Step,
}

/// Any value, as it is.
pub(super) type Value = u64;
pub(super) struct Int32(pub i32);
pub(super) struct Int64(pub i64);
pub(super) struct Native(pub i64);

/// A type that stands for some OCaml values. `i64` is `int`, and `Vec<u8>` is a copy of a string.
pub(super) trait Convert: Sized {
    fn from_value(heap: &Heap, value: Value) -> Step<Self>;
    fn into_value(self, heap: &mut Heap) -> Value;
}

macro_rules! conversions {
    ($heap:ident, $it:ident; $($type:ty: $from:expr, $into:expr;)*) => {$(
        #[allow(unused_variables)]
        impl Convert for $type {
            #[inline]
            fn from_value($heap: &Heap, $it: Value) -> Step<Self> {
                Ok($from)
            }

            #[inline]
            fn into_value(self, $heap: &mut Heap) -> Value {
                let $it = self;
                $into
            }
        }
    )*};
}

conversions! { heap, it;
    Value: it, it;
    (): (), 0;
    bool: it != 0, word::of_bool(it);
    i64: if is_object(it) { misshapen()? } else { word::to_int(it) }, word::of_int(it);
    f64: f64::from_bits(heap.first(it, Shape::Float)?), heap.boxed(Shape::Float, it.to_bits());
    Int32: Self(heap.first(it, Shape::Int32)? as i32), heap.boxed(Shape::Int32, it.0 as u64);
    Int64: Self(heap.first(it, Shape::Int64)? as i64), heap.boxed(Shape::Int64, it.0 as u64);
    Native: Self(heap.first(it, Shape::Native)? as i64), heap.boxed(Shape::Native, it.0 as u64);
    Vec<u8>: heap.bytes(it)?.to_vec(), heap.string(&it);
    String: String::from_utf8_lossy(heap.bytes(it)?).into(), heap.string(it.as_bytes());
}

/// Makes a tuple of converted values.
macro_rules! tuple {
    ($runtime:ident; $($item:expr),*) => {{
        let fields = [$(super::external::Convert::into_value($item, &mut $runtime.heap)),*];
        $runtime.heap.block(0, fields)
    }};
}

/// Makes `EXTERNALS`, and for an executable a C function for each. Its first word names the runtime in the
/// bodies, which may use `?`. Mark with `#[noalloc]` one that makes no object unless it fails.
macro_rules! externals {
    ($runtime:ident; $(
        $(#[$noalloc:ident])? $first:literal $(| $name:literal)* ($($param:tt: $type:ty),*) => $body:expr;
    )*) => {
        #[allow(clippy::let_unit_value)]
        pub(super) const EXTERNALS: &[super::External] = &[$({
            const ALLOCATES: bool = stringify!($($noalloc)?).is_empty();

            #[inline]
            fn call($runtime: &mut crate::Runtime, args: &[u64]) -> crate::Step {
                use super::external::Convert;
                let mut args = args.iter().copied();
                $(let $param = <$type>::from_value(&$runtime.heap, args.next().unwrap_or(0))?;)*
                Ok(Convert::into_value($body, &mut $runtime.heap))
            }

            #[cfg(feature = "executable")]
            #[allow(unsafe_code)]
            #[unsafe(export_name = concat!("caml_", $first))]
            extern "C" fn entry(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64) -> crate::executable::Returned {
                crate::executable::external(ALLOCATES, |runtime| call(runtime, &[a, b, c, d, e, f]))
            }

            super::External {
                names: &[$first $(, $name)*],
                arity: [$(stringify!($param)),*].len(),
                allocates: ALLOCATES,
                call,
            }
        }),*];
    };
}

/// The range of `length` items from `start`, which must lie within `size`.
#[inline]
pub(super) fn span(start: i64, length: i64, size: usize) -> Step<Range<usize>> {
    if start < 0 || length < 0 || start + length > size as i64 {
        return misshapen();
    }
    Ok(start as usize..(start + length) as usize)
}
