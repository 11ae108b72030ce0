//! Functions on floats, and conversions between numbers.

use std::num::FpCategory;

use super::external::{Int32, Int64, Native};
use crate::word::truncate;

externals! { rt;
    "sqrt_float"(x: f64) => x.sqrt();
    "cbrt_float"(x: f64) => x.cbrt();
    "exp_float"(x: f64) => x.exp();
    "exp2_float"(x: f64) => x.exp2();
    "expm1_float"(x: f64) => x.exp_m1();
    "log_float"(x: f64) => x.ln();
    "log2_float"(x: f64) => x.log2();
    "log10_float"(x: f64) => x.log10();
    "log1p_float"(x: f64) => x.ln_1p();
    "sin_float"(x: f64) => x.sin();
    "cos_float"(x: f64) => x.cos();
    "tan_float"(x: f64) => x.tan();
    "asin_float"(x: f64) => x.asin();
    "acos_float"(x: f64) => x.acos();
    "atan_float"(x: f64) => x.atan();
    "sinh_float"(x: f64) => x.sinh();
    "cosh_float"(x: f64) => x.cosh();
    "tanh_float"(x: f64) => x.tanh();
    "asinh_float"(x: f64) => libm::asinh(x);
    "acosh_float"(x: f64) => libm::acosh(x);
    "atanh_float"(x: f64) => libm::atanh(x);
    "erf_float"(x: f64) => libm::erf(x);
    "erfc_float"(x: f64) => libm::erfc(x);
    "ceil_float"(x: f64) => x.ceil();
    "floor_float"(x: f64) => x.floor();
    "round_float"(x: f64) => x.round();
    "trunc_float"(x: f64) => x.trunc();
    "atan2_float"(y: f64, x: f64) => y.atan2(x);
    "hypot_float"(x: f64, y: f64) => x.hypot(y);
    "power_float"(x: f64, y: f64) => x.powf(y);
    "fmod_float"(x: f64, y: f64) => x % y;
    "copysign_float"(x: f64, y: f64) => x.copysign(y);
    "nextafter_float"(x: f64, y: f64) => libm::nextafter(x, y);
    "fma_float"(x: f64, y: f64, z: f64) => x.mul_add(y, z);
    "ldexp_float"(x: f64, exponent: i64) => libm::ldexp(x, exponent as i32);
    "signbit_float"(x: f64) => x.is_sign_negative();
    "frexp_float"(x: f64) => {
        let (fraction, exponent) = libm::frexp(x);
        tuple!(rt; fraction, i64::from(exponent))
    };
    "modf_float"(x: f64) => {
        let (fraction, whole) = libm::modf(x);
        tuple!(rt; fraction, whole)
    };
    "classify_float"(x: f64) => match x.classify() {
        FpCategory::Normal => 0i64,
        FpCategory::Subnormal => 1,
        FpCategory::Zero => 2,
        FpCategory::Infinite => 3,
        FpCategory::Nan => 4,
    };

    "int_of_float"(x: f64) => truncate(x);
    "float_of_int"(n: i64) => n as f64;
    "int32_of_float"(x: f64) => Int32(truncate(x).try_into().unwrap_or(i32::MIN));
    "int64_of_float"(x: f64) => Int64(truncate(x));
    "nativeint_of_float"(x: f64) => Native(truncate(x));
    "int32_to_float"(n: Int32) => f64::from(n.0);
    "int64_to_float"(n: Int64) => n.0 as f64;
    "nativeint_to_float"(n: Native) => n.0 as f64;
    "int32_bits_of_float"(x: f64) => Int32((x as f32).to_bits() as i32);
    "int64_bits_of_float"(x: f64) => Int64(x.to_bits() as i64);
    "int32_float_of_bits"(n: Int32) => f64::from(f32::from_bits(n.0 as u32));
    "int64_float_of_bits"(n: Int64) => f64::from_bits(n.0 as u64);
}
