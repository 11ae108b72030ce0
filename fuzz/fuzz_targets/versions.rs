//! Every version of a database that is forked, changed and merged agrees with a naive evaluator.

#![no_main]

#[path = "../../datalog/tests/model/mod.rs"]
#[expect(
    dead_code,
    unused_imports,
    reason = "libFuzzer shrinks bytes, and counts no events"
)]
mod model;

libfuzzer_sys::fuzz_target!(|history: model::versions::History| {
    if let Err(disagreement) = model::versions::replay(&history) {
        panic!("{disagreement}\n{history:?}");
    }
});
