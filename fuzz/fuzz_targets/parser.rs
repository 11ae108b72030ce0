//! Any text is accepted or refused with a message. Run with `-dict=fuzz/parser.dict`.

#![no_main]

use trielog::Program;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Program::parse(text) {
        Ok(program) => {
            for warning in program.warnings() {
                assert!(!warning.to_string().is_empty());
            }
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
});
