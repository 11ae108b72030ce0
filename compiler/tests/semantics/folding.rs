//! The file tests of folding leave no operation out, and their undefined applications trap.

use std::fs;

use trielog_compiler::Options;
use trielog_compiler::interp::Ending;
use trielog_compiler::ir::{Effect, Op, Prim, Program};
use trielog_compiler::pipeline::{Compilation, Registry};

const UNDEFINED: &str = include_str!("../files/fold/undefined.ir");

#[test]
fn each_operation_has_a_file_test() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/fold")).unwrap();
    let texts = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    let defined: String = texts.filter(|text| !text.contains("undefined")).collect();
    for &op in Op::ALL {
        let (effect, application) = (Prim::Op(op).effect(), format!(" {}(", op.name()));
        assert!(
            !matches!(effect, Effect::Pure | Effect::MayTrap) || defined.contains(&application),
            "{application}"
        );
        assert_eq!(
            UNDEFINED.contains(&application),
            effect == Effect::MayTrap,
            "{application}"
        );
    }
}

#[test]
fn an_undefined_application_traps_and_strict_folding_refuses_it_alike() {
    let (registry, mut options) = (Registry::standard(), Options::default());
    options.strict_fold = true;
    let bindings: Vec<_> = UNDEFINED
        .lines()
        .filter(|line| line.starts_with("  let"))
        .collect();
    assert!(!bindings.is_empty());
    for binding in bindings {
        let text = format!("fun main() {{\n{binding}\n  jump ret\n}}");
        let mut compilation = Compilation::new(
            Program::from_text("test.ir", &text).unwrap(),
            &registry,
            &options,
        );
        let error = compilation
            .run(registry.expand(&["simplify"]).unwrap()[0])
            .expect_err(binding);
        assert!(error.to_string().starts_with("test.ir:2:3: "), "{error}");
        assert_eq!(crate::run(&text).1.ending, Ending::Trap(error));
    }
}
