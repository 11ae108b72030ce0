//! Runs a case as an executable, beside the interpreter.

use std::process::Command;

use trielog_compiler::Target;
use trielog_compiler::interp::Ending;
use trielog_compiler::native::{self, BuildOptions};

use super::Case;
use super::check::{FUEL, Fault, SLOWDOWN, Verdict, behaviour, compile, fault, unwinding, verdict};

/// Builds the case after its passes, and compares output, status and message on each input for which the
/// interpreter gives a result that is specified. Half the cases collect at every allocation.
pub fn check_native(case: &Case) -> Result<Vec<Verdict>, Fault> {
    unwinding(|| compare(case))
}

fn compare(case: &Case) -> Result<Vec<Verdict>, Fault> {
    let mut case = case.clone();
    case.options.target = Some(Target::Native);
    let original = case.program().map_err(fault("the program is refused"))?;
    let program = compile(&case, original.clone())?;
    let folder = tempfile::tempdir().unwrap();
    let (executable, mut options) = (folder.path().join("case"), BuildOptions::default());
    options.collects_always = case.text.len().is_multiple_of(2);
    native::build(program.clone(), &options, &executable).map_err(fault("the build fails"))?;
    let mut verdicts = Vec::new();
    for args in &case.inputs {
        verdicts.push(verdict(&behaviour(&original, args, FUEL)));
        if matches!(
            verdicts.last(),
            Some(Verdict::OutOfFuel | Verdict::Unspecified)
        ) {
            continue;
        }
        let expected = behaviour(&program, args, FUEL * SLOWDOWN);
        let message = match &expected.ending {
            Ending::Uncaught(exception) => format!("Fatal error: exception {exception}\n"),
            Ending::Trap(error) => format!("error: {error}\n"),
            _ => String::new(),
        };
        let run = Command::new("timeout")
            .arg("20")
            .arg(&executable)
            .args(args)
            .output()
            .unwrap();
        let [output, said] =
            [&run.stdout, &run.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        let (ours, theirs) = (
            (run.status.code(), said, output),
            (Some(expected.ending.status()), message, expected.output),
        );
        if ours != theirs {
            return Err(Fault {
                sort: "the executable differs from the interpreter",
                detail: format!(
                    "{:.400}\n{:.400}",
                    format!("interpreted: {theirs:?}"),
                    format!("native:      {ours:?}")
                ),
            });
        }
    }
    Ok(verdicts)
}
