//! The primitives whose operands and results have fixed kinds.

use super::{Effect, Kind};

macro_rules! ops {
    ($($op:ident $name:literal ($($param:ident),*) $(-> $result:ident)?, $effect:ident $(, $commutes:ident)?;)*) => {
        /// A primitive with fixed kinds. `docs/primitives.md` says what each does.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Op {
            $(#[doc = concat!("`", $name, "`.")] $op,)*
        }

        impl Op {
            /// Every one.
            pub const ALL: &[Self] = &[$(Self::$op),*];

            /// Its name in the text form.
            pub fn name(self) -> &'static str {
                match self { $(Self::$op => $name,)* }
            }

            /// The kinds of its operands.
            pub fn params(self) -> &'static [Kind] {
                match self { $(Self::$op => &[$(Kind::$param),*],)* }
            }

            /// The kind of its result, if it has one.
            pub fn result(self) -> Option<Kind> {
                match self { $(Self::$op => None$(.or(Some(Kind::$result)))?,)* }
            }

            pub(super) fn effect(self) -> Effect {
                match self { $(Self::$op => Effect::$effect,)* }
            }

            pub(super) fn is_commutative(self) -> bool {
                match self { $(Self::$op => !concat!($(stringify!($commutes))?).is_empty(),)* }
            }
        }
    };
}

ops! {
    Not "not" (BOOL) -> BOOL, Pure;
    And "and" (BOOL, BOOL) -> BOOL, Pure, commutes;
    Or "or" (BOOL, BOOL) -> BOOL, Pure, commutes;

    AddF64 "add.f64" (F64, F64) -> F64, Pure, commutes;
    SubF64 "sub.f64" (F64, F64) -> F64, Pure;
    MulF64 "mul.f64" (F64, F64) -> F64, Pure, commutes;
    DivF64 "div.f64" (F64, F64) -> F64, Pure;
    NegF64 "neg.f64" (F64) -> F64, Pure;
    AbsF64 "abs.f64" (F64) -> F64, Pure;
    EqF64 "eq.f64" (F64, F64) -> BOOL, Pure, commutes;
    NeF64 "ne.f64" (F64, F64) -> BOOL, Pure, commutes;
    LtF64 "lt.f64" (F64, F64) -> BOOL, Pure;
    LeF64 "le.f64" (F64, F64) -> BOOL, Pure;
    GtF64 "gt.f64" (F64, F64) -> BOOL, Pure;
    GeF64 "ge.f64" (F64, F64) -> BOOL, Pure;
    FloatToBits "bits_of.f64" (F64) -> I64, Pure;
    BitsToFloat "of_bits.f64" (I64) -> F64, Pure;

    EqChar "eq.char" (CHAR, CHAR) -> BOOL, Pure, commutes;
    LtChar "lt.char" (CHAR, CHAR) -> BOOL, Pure;
    LeChar "le.char" (CHAR, CHAR) -> BOOL, Pure;
    GtChar "gt.char" (CHAR, CHAR) -> BOOL, Pure;
    GeChar "ge.char" (CHAR, CHAR) -> BOOL, Pure;
    CharToInt "code.char" (CHAR) -> I64, Pure;
    IntToChar "of_code.char" (I64) -> CHAR, MayTrap;

    IntToI64 "of_i63.i64" (VALUE) -> I64, Pure;
    IntToI32 "of_i63.i32" (VALUE) -> I32, Pure;
    IntToF64 "of_i63.f64" (VALUE) -> F64, Pure;
    I64ToInt "of_i64.i63" (I64) -> VALUE, Pure;
    I64ToI32 "of_i64.i32" (I64) -> I32, Pure;
    I64ToF64 "of_i64.f64" (I64) -> F64, Pure;
    I32ToInt "of_i32.i63" (I32) -> VALUE, Pure;
    I32ToI64 "of_i32.i64" (I32) -> I64, Pure;
    F64ToInt "of_f64.i63" (F64) -> VALUE, Pure;
    F64ToI64 "of_f64.i64" (F64) -> I64, Pure;
    CompareInt "compare.i63" (VALUE, VALUE) -> VALUE, Pure;
    CompareI64 "compare.i64" (I64, I64) -> VALUE, Pure;
    CompareI32 "compare.i32" (I32, I32) -> VALUE, Pure;
    CompareF64 "compare.f64" (F64, F64) -> VALUE, Pure;
    Swap16 "bswap16" (VALUE) -> VALUE, Pure;
    SwapI32 "bswap.i32" (I32) -> I32, Pure;
    SwapI64 "bswap.i64" (I64) -> I64, Pure;

    Opaque "opaque" (VALUE) -> VALUE, Writes;
    Length "length" (VALUE) -> VALUE, Pure;
    Get "get" (VALUE, VALUE) -> VALUE, Reads;
    Set "set" (VALUE, VALUE, VALUE), Writes;
    GetFloat "get.f64" (VALUE, VALUE) -> F64, Reads;
    SetFloat "set.f64" (VALUE, VALUE, F64), Writes;
    BytesLength "length.bytes" (VALUE) -> VALUE, Pure;
    GetByte "get.bytes" (VALUE, VALUE) -> VALUE, Reads;
    SetByte "set.bytes" (VALUE, VALUE, VALUE), Writes;
    Get16 "get16.bytes" (VALUE, VALUE) -> VALUE, Reads;
    Set16 "set16.bytes" (VALUE, VALUE, VALUE), Writes;
    Get32 "get32.bytes" (VALUE, VALUE) -> I32, Reads;
    Set32 "set32.bytes" (VALUE, VALUE, I32), Writes;
    Get64 "get64.bytes" (VALUE, VALUE) -> I64, Reads;
    Set64 "set64.bytes" (VALUE, VALUE, I64), Writes;
    GetAny "get.any" (VALUE, VALUE) -> VALUE, Reads;
    SetAny "set.any" (VALUE, VALUE, VALUE), Writes;
    // These both read and allocate, so they may be neither shared nor moved.
    Duplicate "duplicate" (VALUE) -> VALUE, Writes;
    ToArray "to_array" (VALUE) -> VALUE, Writes;
}
