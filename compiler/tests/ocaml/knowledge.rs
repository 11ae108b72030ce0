//! What the types of a program tell the passes.
//!
//! Each `cases/NAME.ml` defines a function `NAME`, whose callers are hidden. `NAME.out` has it at `-O2`.

use std::fs;
use std::path::Path;
use std::process::Output;

use trielog_compiler::ir::{Const, IntOp, Kind, Let, Operand, Prim, Program, Stmt, Width};

use crate::sandbox::{Sandbox, stderr, stdout};

#[test]
fn functions_are_optimised_as_expected() {
    let Some(sandbox) = Sandbox::with_ocaml() else {
        return;
    };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ocaml/cases");
    let mut files: Vec<_> = (folder.read_dir().unwrap().map(|it| it.unwrap().path())).collect();
    files.retain(|file| file.extension().is_some_and(|it| it == "ml"));
    assert!(!files.is_empty());
    for file in files {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let source = fs::read_to_string(&file).unwrap();
        sandbox.write(
            "a.ml",
            format!("{source}let _ = Sys.opaque_identity {name}"),
        );
        let output = sandbox.trielogc(&["opt", "--verify-each", "a.ml"]);
        assert!(output.status.success(), "{}", stderr(&output));
        let mut program = Program::from_text(name, &stdout(&output)).unwrap();
        let mut found = Vec::new();
        program.functions[0].for_each_function(&mut |_, function| {
            found.extend((&*function.name == name).then(|| function.clone()))
        });
        program.functions = found;
        expect_test::expect_file![file.with_extension("out")].assert_eq(&program.to_text());
    }
}

/// Runs a program at `-O2`, with an addition after each binding that is marked as an integer. The
/// interpreter traps if one gets a pointer.
pub fn run_checking_integers(sandbox: &Sandbox, file: &str) -> Output {
    let optimised = sandbox.trielogc(&["opt", file]);
    let mut program = Program::from_text(file, &stdout(&optimised)).unwrap();
    program.functions[0].for_each_function_mut(&mut |_, function| {
        for cont in &mut function.conts {
            for stmt in std::mem::take(&mut cont.body) {
                let marked = match &stmt {
                    Stmt::Let(it) if it.meta.has("int") => {
                        it.var.map(Operand::Var).or(it.args.last().cloned())
                    }
                    _ => None,
                };
                cont.body.push(stmt);
                cont.body.extend(marked.map(|value| {
                    let sum = program.vars.fresh(Kind::VALUE, None);
                    let args = vec![value, Const::Int(0).into()];
                    Stmt::Let(Let::new(Some(sum), Prim::Int(IntOp::Add, Width::I63), args))
                }));
            }
        }
    });
    sandbox.write("checked.ir", program.to_text());
    sandbox.trielogc(&["run", "-O0", "checked.ir"])
}
