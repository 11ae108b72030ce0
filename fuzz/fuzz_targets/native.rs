//! Executables of generated programs behave as the interpreter does. Run with `-len_control=0`.

#![no_main]

use trielog_models::compiler::{self as model, Case, Dice, Language};

libfuzzer_sys::fuzz_target!(
    // libFuzzer's hook aborts, and a case that panics is still to be shrunk.
    init: drop(std::panic::take_hook()),
    |bytes: &[u8]| {
        let make = |dice: &mut Dice| Case::new(dice.pick(&[Language::Bril, Language::Ir]), dice);
        let outcome = model::check_native(&make(&mut Dice::new(bytes)));
        assert!(outcome.is_ok(), "{}", model::report(bytes, make, model::check_native));
    }
);
