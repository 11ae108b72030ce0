//! What is known once the runtime has made an array or a string: its length is the one asked for.

use trielog_typing::{Env, Tags};

use super::{Simplifier, Value};
use crate::ir::{Const, Op, Operand, Prim};

impl Simplifier<'_> {
    /// Adds what holds of `result` if the call returns. It raises for a length that no array can have.
    pub(super) fn describe_allocation(
        &self,
        env: &mut Env,
        callee: &Operand,
        args: &[Value],
        result: Value,
    ) {
        let Operand::Const(Const::External(name)) = callee else {
            return;
        };
        let (measure, length) = match (&**name, args) {
            ("caml_make_vect", [length, _])
            | ("caml_make_float_vect" | "caml_floatarray_create", [length])
            | ("caml_array_sub", [_, _, length]) => (Op::Length, length),
            ("caml_create_bytes", [length]) => (Op::BytesLength, length),
            _ => return,
        };
        env.restrict(self.theory.tags, [result.id], Tags::any_block());
        self.record(env, Prim::Op(measure), &[result], length.id);
    }
}
