//! The sources that `ocamllex` and `ocamlyacc` generate.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Sort, file_name};
use crate::Error;
use crate::input::read_all;
use crate::ocaml::tools::{self, File};

/// The implementation of a lexer, or the interface and the implementation of a parser. Their line
/// directives make errors in actions name the original.
pub(super) fn generate(path: &Path, sort: Sort) -> Result<Vec<File>, Error> {
    // The tools' own messages for a file that cannot be read do not give the cause.
    read_all(&path.display().to_string(), fs::File::open(path))?;
    let folder = tools::folder_with(&[])?;
    let stem = folder.path().join("generated");
    let (tool, flag, output, extensions): (_, _, _, &[_]) = match sort {
        Sort::Lexer => ("ocamllex", "-o", stem.with_extension("ml"), &["ml"]),
        _ => ("ocamlyacc", "-b", stem.clone(), &["mli", "ml"]),
    };
    let is_like_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    let input = PathBuf::from(if is_like_flag { "." } else { "" }).join(path);
    let mut command = tools::command(tool, Path::new("."));
    tools::run(command.arg(flag).arg(output).arg(input))?;
    let read = |extension| {
        let made = stem.with_extension(extension);
        Ok(File {
            name: file_name(path, extension),
            text: read_all(&made.display().to_string(), fs::File::open(&made))?,
        })
    };
    extensions.iter().copied().map(read).collect()
}
