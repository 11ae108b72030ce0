//! The front end for OCaml.
//!
//! The installed `ocamlc` checks the sources and dumps them in its Lambda language. They are
//! translated, with what they use of the standard library, to a program that needs no OCaml to run.

mod annotator;
mod callbacks;
mod lambda;
mod library;
mod ocamlc;
mod sources;
mod tools;
mod translate;

use std::path::PathBuf;

use crate::Error;
use crate::ir::{Name, Program};
use lambda::Unit;
use library::Library;
use ocamlc::Compiler;
use tools::File;

/// The unit that runs last, and flushes the output.
const EXIT: &str = "Std_exit";

/// The externals through which a program can tell how long a value lives.
const SEEING_DEATH: [&str; 4] = [
    "caml_weak_create",
    "caml_ephe_create",
    "caml_final_register",
    "caml_final_register_called_without_value",
];

/// Compiles `.ml`, `.mli`, `.mll` and `.mly` files, given in link order, to a whole program. A folder
/// stands for the files in it, in dependency order.
///
/// It needs `ocamlc` 4.13, 4.14 or 5.3 on the `PATH`, and keeps dumps of the library in the user's cache folder.
pub fn compile(files: &[PathBuf]) -> Result<Program, Error> {
    let compiler = Compiler::find()?;
    let files = sources::gather(files)?;
    let args: Vec<String> = files.iter().map(File::argument).collect();
    let dump = compiler.dump(&files, &args);
    let own = read_dump(&dump.map_err(|error| with_advice_on_order(error, &files))?)?;
    let mut needed: Vec<Name> = vec!["Stdlib".into()];
    for (place, unit) in own.iter().enumerate() {
        for import in unit
            .imports
            .iter()
            .filter(|&import| own[..place].iter().all(|earlier| earlier.name != *import))
        {
            if files
                .iter()
                .any(|file| file.name.eq_ignore_ascii_case(&format!("{import}.mli")))
            {
                let cause = format!(
                    "the module {} uses {import}, whose source must come before it",
                    unit.name
                );
                return Err(Error::new(None, cause));
            }
            needed.push(import.clone());
        }
    }
    needed.push(EXIT.into());
    let mut units = Library(&compiler).load(&needed)?;
    let places = units.len() - 1..units.len() - 1 + own.len();
    units.splice(places.start..places.start, own);
    let link = |keeps_top_level| {
        translate::link(&units, |index| !places.contains(&index), keeps_top_level)
    };
    let mut program = link(false)?;
    if program.mentions_external(&SEEING_DEATH) {
        program = link(true)?;
    }
    callbacks::add(&mut program);
    Ok(program)
}

/// `ocamlc` does not know of the files that come later, so it calls their modules unbound.
fn with_advice_on_order(error: Error, files: &[File]) -> Error {
    let unbound = error.message().strip_prefix("Unbound module ");
    let Some(module) = unbound.and_then(|rest| rest.split_whitespace().next()) else {
        return error;
    };
    let is_source = |file: &&File| file.name.eq_ignore_ascii_case(&format!("{module}.ml"));
    let Some(file) = files.iter().find(is_source) else {
        return error;
    };
    let advice = format!(
        "give {} before the files that use it, or give their folder",
        file.name
    );
    Error::new(
        error.location(),
        format!("Unbound module {module}; {advice}"),
    )
}

fn read_dump(dump: &str) -> Result<Vec<Unit>, Error> {
    lambda::read(dump)
        .map_err(|cause| Error::new(None, format!("cannot read the dump of `ocamlc`: {cause}")))
}

/// Makes room for one more level of a recursion over a program, which may nest as deeply as it likes.
fn with_stack<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, step)
}
