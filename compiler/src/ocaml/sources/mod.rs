//! The user's files and folders, as the files that `ocamlc` gets.

mod generated;
mod order;

use std::fs;
use std::path::{Path, PathBuf};

use super::tools::File;
use crate::Error;
use crate::input::read_all;

/// What a file holds, by its extension.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    Implementation,
    Interface,
    Lexer,
    Parser,
}

impl Sort {
    fn of(path: &Path) -> Option<Self> {
        Some(match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "ml" => Self::Implementation,
            "mli" => Self::Interface,
            "mll" => Self::Lexer,
            "mly" => Self::Parser,
            _ => return None,
        })
    }
}

/// Copies of the files in order. An interface that lies beside its source comes before it, and the files
/// of a folder are put in dependency order.
pub(super) fn gather(paths: &[PathBuf]) -> Result<Vec<File>, Error> {
    let mut gathered = Gathered::default();
    for path in paths {
        if path.is_dir() {
            let start = gathered.files.len();
            (listing(path)?.iter()).try_for_each(|path| gathered.add(path))?;
            let sorted = order::sort(gathered.files.split_off(start))?;
            gathered.files.extend(sorted);
        } else {
            gathered.add(path)?;
        }
    }
    Ok(gathered.files)
}

#[derive(Default)]
struct Gathered {
    files: Vec<File>,
    /// The name of each file, with the path that it was made from.
    origins: Vec<(String, PathBuf)>,
}

impl Gathered {
    fn add(&mut self, path: &Path) -> Result<(), Error> {
        let sort = Sort::of(path).unwrap_or(Sort::Implementation);
        if matches!(sort, Sort::Implementation | Sort::Lexer) {
            let beside = ["mli", "MLI"].map(|extension| path.with_extension(extension));
            if let Some(interface) = beside.iter().find(|it| it.is_file()) {
                self.add(interface)?;
            }
        }
        let made = match sort {
            Sort::Implementation => vec![copy(path, "ml")?],
            Sort::Interface => vec![copy(path, "mli")?],
            Sort::Lexer | Sort::Parser => generated::generate(path, sort)?,
        };
        for file in made {
            match (self.origins.iter()).find(|(known, _)| is_same_unit(known, &file.name)) {
                None => {
                    self.origins.push((file.name.clone(), path.into()));
                    self.files.push(file);
                }
                Some((_, known)) if known == path && sort == Sort::Interface => {}
                Some((_, known)) => {
                    let both = format!("{} and {}", known.display(), path.display());
                    return Err(Error::new(None, format!("{both} define the same module")));
                }
            }
        }
        Ok(())
    }
}

/// The sources directly in a folder, by name but with `main` last. Hidden files are left out, and so
/// is what an earlier build generated.
fn listing(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let shown = folder.display();
    let mut paths: Vec<PathBuf> = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
        .map_err(|cause| Error::new(None, format!("cannot read {shown}: {cause}")))?;
    paths.retain(|path| {
        let is_beside = |extension| path.with_extension(extension).is_file();
        let is_source = match Sort::of(path) {
            Some(Sort::Implementation) => !is_beside("mll") && !is_beside("mly"),
            Some(Sort::Interface) => !is_beside("mly"),
            sort => sort.is_some(),
        };
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        is_source && !name.starts_with(b".") && !path.is_dir()
    });
    if paths.is_empty() {
        let cause = format!("{shown} is a folder with no .ml, .mli, .mll or .mly file");
        return Err(Error::new(None, cause));
    }
    paths.sort_by_cached_key(|path| (is_same_unit(&file_name(path, ""), "main."), path.clone()));
    Ok(paths)
}

/// Only the case of the first letter makes no difference.
fn is_same_unit(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b) && a.chars().skip(1).eq(b.chars().skip(1))
}

fn copy(path: &Path, extension: &str) -> Result<File, Error> {
    let shown = path.display().to_string();
    let source = read_all(&shown, fs::File::open(path))?;
    // The directive makes errors and `assert` name the original. It has no escapes.
    let original: Vec<u8> = (path.as_os_str().as_encoded_bytes().iter())
        .map(|byte| {
            if b"\"\n\r".contains(byte) {
                b'?'
            } else {
                *byte
            }
        })
        .collect();
    let source = source
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(&source);
    let text = [b"# 1 \"", &original[..], b"\"\n", source].concat();
    let name = file_name(path, extension);
    Ok(File { name, text })
}

/// The name of the unit that `path` defines, with `extension`.
fn file_name(path: &Path, extension: &str) -> String {
    let whole = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = whole.split('.').next().filter(|stem| !stem.is_empty());
    format!("{}.{extension}", stem.unwrap_or("main"))
}
