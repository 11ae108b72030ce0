//! Links a program's object file with the runtime's.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use trielog_runtime::image::DATA;

use super::elf::{DATA_SECTION, DATA_SYMBOL};
use crate::Error;

pub(super) fn link(object: &[u8], output: &Path) -> Result<(), Error> {
    let fail =
        |cause: io::Error| Error::new(None, format!("cannot write {}: {cause}", output.display()));
    let existing = fs::metadata(output).ok();
    // A device or a pipe must not be replaced by a file. A file is, by a rename within its own folder.
    let is_replaced = existing.as_ref().is_none_or(fs::Metadata::is_file);
    let output = match existing {
        Some(_) if is_replaced => output.canonicalize(),
        _ => std::path::absolute(output),
    }
    .map_err(fail)?;
    let folder = match output.parent().filter(|_| is_replaced) {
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
    if is_replaced {
        fs::rename(draft, &output)
    } else {
        fs::read(draft).and_then(|bytes| fs::write(&output, bytes))
    }
    .map_err(fail)
}
