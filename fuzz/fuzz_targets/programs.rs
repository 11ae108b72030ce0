//! Generated programs give the same answers as a naive evaluator.

#![no_main]

#[path = "../../datalog/tests/model/mod.rs"]
#[expect(
    dead_code,
    unused_imports,
    reason = "libFuzzer shrinks bytes, and counts no verdicts"
)]
mod model;

libfuzzer_sys::fuzz_target!(|case: model::Case| {
    if let Err(disagreement) = model::check(&case) {
        panic!("{disagreement}\n{case:?}");
    }
});
