//! The primitives whose operands and results have fixed kinds.

use crate::{Effect, Kind};

macro_rules! ops {
    ($($op:ident $name:literal ($($param:ident),*) $(-> $result:ident)?, $effect:ident $(, $commutes:ident)?;)*) => {
        /// A primitive with fixed kinds. `docs/compiler/primitives.md` says what each does.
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

            #[doc(hidden)]
            pub fn effect(self) -> Effect {
                match self { $(Self::$op => Effect::$effect,)* }
            }

            #[doc(hidden)]
            pub fn is_commutative(self) -> bool {
                match self { $(Self::$op => !concat!($(stringify!($commutes))?).is_empty(),)* }
            }
        }
    };
}

ops! {
    Not "not" (BOOL) -> BOOL, Pure;
    And "and" (BOOL, BOOL) -> BOOL, Pure, commutes;
    Or "or" (BOOL, BOOL) -> BOOL, Pure, commutes;
    AndThen "and_then" (BOOL, BOOL) -> BOOL, Pure, commutes;
    OrElse "or_else" (BOOL, BOOL) -> BOOL, Pure, commutes;
    Xor "xor" (BOOL, BOOL) -> BOOL, Pure, commutes;
    Implies "implies" (BOOL, BOOL) -> BOOL, Pure;
    EqBool "eq.bool" (BOOL, BOOL) -> BOOL, Pure, commutes;
    NeBool "ne.bool" (BOOL, BOOL) -> BOOL, Pure, commutes;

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

    RemF64 "rem.f64" (F64, F64) -> F64, Pure;
    PowF64 "pow.f64" (F64, F64) -> F64, Pure;
    MinF64 "min.f64" (F64, F64) -> F64, Pure;
    MaxF64 "max.f64" (F64, F64) -> F64, Pure;
    Atan2F64 "atan2.f64" (F64, F64) -> F64, Pure;
    SqrtF64 "sqrt.f64" (F64) -> F64, Pure;
    FloorF64 "floor.f64" (F64) -> F64, Pure;
    CeilF64 "ceil.f64" (F64) -> F64, Pure;
    ExpF64 "exp.f64" (F64) -> F64, Pure;
    LogF64 "log.f64" (F64) -> F64, Pure;
    SinF64 "sin.f64" (F64) -> F64, Pure;
    CosF64 "cos.f64" (F64) -> F64, Pure;
    TanF64 "tan.f64" (F64) -> F64, Pure;
    AsinF64 "asin.f64" (F64) -> F64, Pure;
    AcosF64 "acos.f64" (F64) -> F64, Pure;
    AtanF64 "atan.f64" (F64) -> F64, Pure;
    RootF64 "root.f64" (F64, BIG) -> F64, MayTrap;
    SignF64 "sign.f64" (F64) -> BOOL, Pure;
    IsNanF64 "is_nan.f64" (F64) -> BOOL, Pure;
    ExponentF64 "exponent.f64" (F64) -> BIG, Pure;
    PrecisionF64 "precision.f64" (F64) -> BIG, Pure;
    ExponentBitsF64 "exponent_bits.f64" (F64) -> BIG, Pure;
    LeastF64 "least.f64" () -> F64, Pure;
    GreatestF64 "greatest.f64" () -> F64, Pure;
    F32ToF64 "of_f32.f64" (F32) -> F64, Pure;
    BigToF64 "of_big.f64" (BIG) -> F64, Pure;
    F64ToBig "of_f64.big" (F64) -> BIG, MayTrap;
    F64ToStr "of_f64.str" (F64) -> STR, Pure;
    StrToF64 "of_str.f64" (STR) -> F64, MayTrap;

    AddF32 "add.f32" (F32, F32) -> F32, Pure, commutes;
    SubF32 "sub.f32" (F32, F32) -> F32, Pure;
    MulF32 "mul.f32" (F32, F32) -> F32, Pure, commutes;
    DivF32 "div.f32" (F32, F32) -> F32, Pure;
    NegF32 "neg.f32" (F32) -> F32, Pure;
    AbsF32 "abs.f32" (F32) -> F32, Pure;
    EqF32 "eq.f32" (F32, F32) -> BOOL, Pure, commutes;
    NeF32 "ne.f32" (F32, F32) -> BOOL, Pure, commutes;
    LtF32 "lt.f32" (F32, F32) -> BOOL, Pure;
    LeF32 "le.f32" (F32, F32) -> BOOL, Pure;
    GtF32 "gt.f32" (F32, F32) -> BOOL, Pure;
    GeF32 "ge.f32" (F32, F32) -> BOOL, Pure;
    RemF32 "rem.f32" (F32, F32) -> F32, Pure;
    PowF32 "pow.f32" (F32, F32) -> F32, Pure;
    MinF32 "min.f32" (F32, F32) -> F32, Pure;
    MaxF32 "max.f32" (F32, F32) -> F32, Pure;
    Atan2F32 "atan2.f32" (F32, F32) -> F32, Pure;
    FloorF32 "floor.f32" (F32) -> F32, Pure;
    CeilF32 "ceil.f32" (F32) -> F32, Pure;
    ExpF32 "exp.f32" (F32) -> F32, Pure;
    LogF32 "log.f32" (F32) -> F32, Pure;
    SinF32 "sin.f32" (F32) -> F32, Pure;
    CosF32 "cos.f32" (F32) -> F32, Pure;
    TanF32 "tan.f32" (F32) -> F32, Pure;
    AsinF32 "asin.f32" (F32) -> F32, Pure;
    AcosF32 "acos.f32" (F32) -> F32, Pure;
    AtanF32 "atan.f32" (F32) -> F32, Pure;
    RootF32 "root.f32" (F32, BIG) -> F32, MayTrap;
    SignF32 "sign.f32" (F32) -> BOOL, Pure;
    IsNanF32 "is_nan.f32" (F32) -> BOOL, Pure;
    ExponentF32 "exponent.f32" (F32) -> BIG, Pure;
    PrecisionF32 "precision.f32" (F32) -> BIG, Pure;
    ExponentBitsF32 "exponent_bits.f32" (F32) -> BIG, Pure;
    LeastF32 "least.f32" () -> F32, Pure;
    GreatestF32 "greatest.f32" () -> F32, Pure;
    F64ToF32 "of_f64.f32" (F64) -> F32, Pure;
    BigToF32 "of_big.f32" (BIG) -> F32, Pure;
    F32ToBig "of_f32.big" (F32) -> BIG, MayTrap;
    F32ToStr "of_f32.str" (F32) -> STR, Pure;
    StrToF32 "of_str.f32" (STR) -> F32, MayTrap;

    AddBig "add.big" (BIG, BIG) -> BIG, Pure, commutes;
    SubBig "sub.big" (BIG, BIG) -> BIG, Pure;
    MulBig "mul.big" (BIG, BIG) -> BIG, Pure, commutes;
    AndBig "and.big" (BIG, BIG) -> BIG, Pure, commutes;
    OrBig "or.big" (BIG, BIG) -> BIG, Pure, commutes;
    XorBig "xor.big" (BIG, BIG) -> BIG, Pure, commutes;
    MinBig "min.big" (BIG, BIG) -> BIG, Pure, commutes;
    MaxBig "max.big" (BIG, BIG) -> BIG, Pure, commutes;
    DivBig "div.big" (BIG, BIG) -> BIG, MayTrap;
    RemBig "rem.big" (BIG, BIG) -> BIG, MayTrap;
    EuclidDivBig "ediv.big" (BIG, BIG) -> BIG, MayTrap;
    EuclidModBig "emod.big" (BIG, BIG) -> BIG, MayTrap;
    PowBig "pow.big" (BIG, BIG) -> BIG, MayTrap;
    ShlBig "shl.big" (BIG, BIG) -> BIG, MayTrap;
    ShrBig "shr.big" (BIG, BIG) -> BIG, MayTrap;
    PowModBig "powmod.big" (BIG, BIG, BIG) -> BIG, MayTrap;
    BitsBig "bits.big" (BIG, BIG, BIG) -> BIG, MayTrap;
    SignedBitsBig "signed_bits.big" (BIG, BIG, BIG) -> BIG, MayTrap;
    NotBig "not.big" (BIG) -> BIG, Pure;
    AbsBig "abs.big" (BIG) -> BIG, Pure;
    Log2Big "log2.big" (BIG) -> BIG, MayTrap;
    EqBig "eq.big" (BIG, BIG) -> BOOL, Pure, commutes;
    NeBig "ne.big" (BIG, BIG) -> BOOL, Pure, commutes;
    LtBig "lt.big" (BIG, BIG) -> BOOL, Pure;
    LeBig "le.big" (BIG, BIG) -> BOOL, Pure;
    GtBig "gt.big" (BIG, BIG) -> BOOL, Pure;
    GeBig "ge.big" (BIG, BIG) -> BOOL, Pure;
    I64ToBig "of_i64.big" (I64) -> BIG, Pure;
    BigToI64 "of_big.i64" (BIG) -> I64, Pure;

    Concat "concat.str" (STR, STR) -> STR, Pure;
    LengthStr "length.str" (STR) -> BIG, Pure;
    Chr "chr.str" (BIG) -> STR, MayTrap;
    Ord "ord.str" (STR) -> BIG, MayTrap;
    Substr "substr.str" (STR, BIG, BIG) -> STR, MayTrap;
    Find "find.str" (STR, STR, BIG) -> BIG, MayTrap;
    Rfind "rfind.str" (STR, STR, BIG) -> BIG, MayTrap;
    FindChar "find_char.str" (STR, STR, BIG) -> BIG, MayTrap;
    RfindChar "rfind_char.str" (STR, STR, BIG) -> BIG, MayTrap;
    ReplaceFirst "replace_first.str" (STR, STR, STR) -> STR, MayTrap;
    Replace "replace.str" (STR, STR, STR, BIG) -> STR, MayTrap;
    ReplaceAll "replace_all.str" (STR, STR, STR) -> STR, MayTrap;
    Count "count.str" (STR, STR) -> BIG, MayTrap;
    EqStr "eq.str" (STR, STR) -> BOOL, Pure, commutes;
    NeStr "ne.str" (STR, STR) -> BOOL, Pure, commutes;
    LtStr "lt.str" (STR, STR) -> BOOL, Pure;
    LeStr "le.str" (STR, STR) -> BOOL, Pure;
    GtStr "gt.str" (STR, STR) -> BOOL, Pure;
    GeStr "ge.str" (STR, STR) -> BOOL, Pure;
    FormatF64 "format.f64" (F64, STR) -> STR, MayTrap;
    BigToStr "of_big.str" (BIG) -> STR, Pure;
    StrToBig "of_str.big" (STR) -> BIG, MayTrap;
    BigToBase "to_base.big" (BIG, BIG) -> STR, MayTrap;
    BaseToBig "of_base.big" (STR, BIG) -> BIG, MayTrap;
    StrToId "to_id.str" (STR) -> STR, MayTrap;
    IdToStr "of_id.str" (STR) -> STR, MayTrap;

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

    TrapUnset "trap.unset" (), Writes;
    TrapNoResult "trap.no_result" (), Writes;

    Opaque "opaque" (VALUE) -> VALUE, Writes;
    Length "length" (VALUE) -> VALUE, Pure;
    Get "get" (VALUE, VALUE) -> VALUE, Reads;
    GetFixed "get.fixed" (VALUE, VALUE) -> VALUE, Pure;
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
