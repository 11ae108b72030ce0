//! Links a program's object file with the runtime's.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use trielog_runtime::image::DATA;

use super::elf::{DATA_SECTION, DATA_SYMBOL};
use crate::Error;
use crate::destination::file_to_replace;

pub(super) fn link(object: &[u8], output: &Path) -> Result<(), Error> {
    let fail =
        |cause: io::Error| Error::new(None, format!("cannot write {}: {cause}", output.display()));
    let replaced = file_to_replace(output).map_err(fail)?;
    // A rename works only within one file system.
    let folder = match replaced.as_deref().and_then(Path::parent) {
        Some(parent) => fs::metadata(parent).and_then(|_| tempfile::tempdir_in(parent)),
        None => tempfile::tempdir(),
    }
    .map_err(fail)?;
    for (name, bytes) in [
        ("program.o", object),
        ("runtime.o", trielog_runtime::OBJECT),
    ] {
        fs::write(folder.path().join(name), bytes).map_err(fail)?;
    }
    let linker = Command::new("cc")
        .current_dir(&folder)
        .args([
            "-no-pie",
            "-static-libgcc",
            "-o",
            "program",
            "program.o",
            "runtime.o",
        ])
        .args([
            "-Wl,--gc-sections,--strip-debug,--as-needed",
            "-lm",
            "-lpthread",
            "-ldl",
        ])
        .arg(format!(
            "-Wl,--undefined={DATA_SYMBOL},--section-start={DATA_SECTION}={DATA:#x}"
        ))
        .output()
        .map_err(|cause| {
            Error::new(
                None,
                format!("cannot run `cc`, which links executables: {cause}"),
            )
        })?;
    if !linker.status.success() {
        let said = String::from_utf8_lossy(&linker.stderr);
        return Err(Error::new(
            None,
            format!("`cc` could not link the program: {}", said.trim_end()),
        ));
    }
    let draft = folder.path().join("program");
    match replaced {
        Some(file) => fs::rename(draft, file),
        None => fs::read(draft).and_then(|bytes| fs::write(output, bytes)),
    }
    .map_err(fail)
}
