//! The functions through which the runtime calls the program.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::isa::CallConv;

use super::{Lowered, builder};
use crate::ir::Kind;

/// A C function that takes the address of code and that of its arguments. It catches any exception, and gives that
/// and whether there was one.
pub(in crate::native) fn entry(name: &str, params: &[Kind], results: &[Kind]) -> Lowered {
    let signature = builder::signature(CallConv::SystemV, &[I64; 2], &[I64; 2]);
    builder::build(
        &format!("trielog_{name}").into(),
        signature,
        |mut out, given| {
            let mut args = Vec::new();
            for (&kind, offset) in params.iter().zip((0..).step_by(8)) {
                let word = out.load(I64, given[1], offset);
                args.push(out.value_of(kind, word));
            }
            let signature = out.signature(builder::own_signature(params, results));
            let (table, [(normal, _), (handler, exception)]) = out.landings(signature);
            let call = out.ins().try_call_indirect(given[0], &args, table);
            out.safepoint(call, Vec::new());
            out.enter(normal);
            let zero = out.int(0);
            out.ins().return_(&[zero, zero]);
            out.enter(handler);
            let one = out.int(1);
            out.ins().return_(&[exception[0], one]);
            out
        },
    )
}
