//! A stand-in for `ocamlc`, whose dump says which loads are immutable and which values are numbers.
//!
//! `ocamlc` knows this from the types, but its dump shows little of it, and of loads nothing before version
//! 5. The annotator is a small OCaml program on the compiler's own libraries. It is built on first
//! use and cached. Where it cannot be, `ocamlc` serves, and the program is only optimised less.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::tools;

const MAIN: &str = include_str!("main.ml");

/// The sources for a version of OCaml, in link order. `None` if `library` lacks the compiler's libraries.
pub(super) fn sources(version: &str, library: &Path) -> Option<[(&'static str, &'static str); 2]> {
    let particular = if version.starts_with('4') {
        include_str!("version4.ml")
    } else {
        include_str!("version5.ml")
    };
    let is_complete = library.join("compiler-libs/ocamlbytecomp.cmxa").exists();
    is_complete.then_some([("version.ml", particular), ("main.ml", MAIN)])
}

/// The executable in `cache`, which is built if it is not there. It appears by a rename.
pub(super) fn find_or_build(sources: &[(&str, &str)], cache: &Path) -> Option<PathBuf> {
    let executable = cache.join("annotator.exe");
    if !executable.exists() {
        fs::create_dir_all(cache).ok()?;
        let folder = tempfile::tempdir_in(cache).ok()?;
        let mut command = tools::command("ocamlopt", folder.path());
        command.args(["-w", "-a", "-I", "+compiler-libs", "-o", "built.exe"]);
        command.args(["ocamlcommon.cmxa", "ocamlbytecomp.cmxa"]);
        for (name, text) in sources {
            fs::write(folder.path().join(name), text).ok()?;
            command.arg(name);
        }
        succeeds(&mut command).then_some(())?;
        fs::rename(folder.path().join("built.exe"), &executable).ok()?;
    }
    Some(executable)
}

fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}
