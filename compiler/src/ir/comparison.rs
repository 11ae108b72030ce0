//! OCaml's polymorphic comparisons, and the primitives that do their work on numbers.

use super::{IntOp, Op};

/// What the external called `name` does on two integers, and on two floats, if it is a test.
pub fn specialised(name: &str) -> Option<(IntOp, Op)> {
    Some(match name {
        "caml_equal" => (IntOp::Eq, Op::EqF64),
        "caml_notequal" => (IntOp::Ne, Op::NeF64),
        "caml_lessthan" => (IntOp::Lt, Op::LtF64),
        "caml_lessequal" => (IntOp::Le, Op::LeF64),
        "caml_greaterthan" => (IntOp::Gt, Op::GtF64),
        "caml_greaterequal" => (IntOp::Ge, Op::GeF64),
        _ => return None,
    })
}
