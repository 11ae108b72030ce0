//! The installed `ocamlc`, which is called for its Lambda dump alone.

use std::ffi::OsStr;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::annotator;
use super::tools::{self, File};
use crate::Error;

/// The dump is no stable format, so only these versions are read.
const VERSIONS: [&str; 3] = ["4.13.", "4.14.", "5.3."];

const FLAGS: &str = "-w -a -alert -all -color never -error-style short -dlambda -dno-locations -c";

pub(super) struct Compiler {
    /// The folder of the standard library.
    pub library: PathBuf,
    /// This installation's folder in the user's cache.
    pub cache: Option<PathBuf>,
    annotator: Option<PathBuf>,
}

impl Compiler {
    /// Fails unless the `ocamlc` on the `PATH` has one of the right versions.
    pub fn find() -> Result<Self, Error> {
        let (version, library) = version_and_library()?;
        let sources = annotator::sources(&version, &library);
        // Another installation, or a new build of this one, gets a cache of its own.
        let archive = fs::metadata(library.join("stdlib.cma")).ok();
        let build = archive.map(|archive| (archive.len(), archive.modified().ok()));
        let mut hasher = DefaultHasher::new();
        (&library, build, sources).hash(&mut hasher);
        let name = format!("ocaml-{version}-{:016x}", hasher.finish());
        let cache = dirs::cache_dir().map(|root| root.join("trielog").join(name));
        let annotator = sources
            .zip(cache.as_ref())
            .and_then(|(sources, cache)| annotator::find_or_build(&sources, cache));
        Ok(Self {
            library,
            cache,
            annotator,
        })
    }

    /// Compiles with `args` in a temporary folder that holds `files`, and gives the dump.
    pub fn dump(&self, files: &[File], args: &[String]) -> Result<String, Error> {
        let dump_by = |tool: &OsStr| {
            let folder = tools::folder_with(files)?;
            let mut command = tools::command(tool, folder.path());
            command.env("OCAMLLIB", &self.library);
            let output = tools::run(command.args(FLAGS.split(' ')).args(args))?;
            Ok(String::from_utf8_lossy(&output.stderr).into_owned())
        };
        let Some(annotator) = &self.annotator else {
            return dump_by("ocamlc".as_ref());
        };
        let annotated = dump_by(annotator.as_ref());
        let is_whole = |dump: &String| !dump.is_empty();
        annotated.ok().filter(is_whole).map_or_else(
            || {
                let dump = dump_by("ocamlc".as_ref())?;
                // The sources are sound, so the annotator is damaged. The next run builds it again.
                if is_whole(&dump) {
                    let _ = fs::remove_file(annotator);
                }
                Ok(dump)
            },
            Ok,
        )
    }
}

fn version_and_library() -> Result<(String, PathBuf), Error> {
    let config = tools::run(tools::command("ocamlc", Path::new(".")).arg("-config"))?.stdout;
    let config = String::from_utf8_lossy(&config);
    let setting = |key| {
        config
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))
    };
    let is_known = |version: &str| VERSIONS.iter().any(|known| version.starts_with(known));
    let found = match (setting("version"), setting("standard_library")) {
        (Some(version), Some(folder)) if is_known(version) => {
            let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
            return Ok((version.into(), folder));
        }
        (Some(version), _) => format!("is {version}"),
        (None, _) => "does not tell its version".into(),
    };
    let wanted = "OCaml programs need `ocamlc` 4.13, 4.14 or 5.3";
    let cause = format!("{wanted}, and the one on the PATH {found}");
    Err(Error::new(None, cause))
}
