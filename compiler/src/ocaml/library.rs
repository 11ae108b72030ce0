//! The units of the standard library, dumped from their installed sources and cached.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::{fs, thread};

use ahash::AHashMap;

use super::lambda::Unit;
use super::ocamlc::Compiler;
use super::read_dump;
use super::tools::File;
use crate::Error;
use crate::ir::Name;

pub(super) struct Library<'a>(pub &'a Compiler);

impl Library<'_> {
    /// The units with these names and all that they need, each after those that it uses.
    pub fn load(&self, roots: &[Name]) -> Result<Vec<Unit>, Error> {
        let (mut units, mut wanted) = (AHashMap::new(), roots.to_vec());
        while !wanted.is_empty() {
            wanted.sort();
            wanted.dedup();
            let loaded = self.units(&wanted)?;
            let imports: Vec<Name> = loaded
                .iter()
                .flat_map(|unit| unit.imports.clone())
                .collect();
            units.extend(wanted.into_iter().zip(loaded));
            wanted = imports
                .into_iter()
                .filter(|name| !units.contains_key(name))
                .collect();
        }
        let mut ordered = Vec::new();
        roots
            .iter()
            .for_each(|root| place(root, &mut units, &mut ordered));
        Ok(ordered)
    }

    /// Those that are not in the cache are dumped side by side.
    fn units(&self, names: &[Name]) -> Result<Vec<Unit>, Error> {
        thread::scope(|scope| {
            let start = |name| {
                self.cached(name)
                    .ok_or_else(|| scope.spawn(move || self.dumped(name)))
            };
            let started: Vec<_> = names.iter().map(|name| start(&**name)).collect();
            let finish = |job: thread::ScopedJoinHandle<_>| {
                job.join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            started
                .into_iter()
                .map(|unit| unit.or_else(finish))
                .collect()
        })
    }

    /// A damaged entry counts as missing.
    fn cached(&self, name: &str) -> Option<Unit> {
        let dump = fs::read_to_string(self.0.cache.as_ref()?.join(name)).ok()?;
        read_dump(&dump)
            .ok()?
            .pop()
            .filter(|unit| &*unit.name == name)
    }

    fn dumped(&self, name: &str) -> Result<Unit, Error> {
        let dump = self
            .dump(name)
            .map_err(|error| error.after(&format!("cannot link the module {name}")))?;
        let unit = read_dump(&dump)?.pop();
        if let Some(cache) = &self.0.cache {
            // A cache that cannot be written costs only time.
            let _ = store(cache, name, &dump);
        }
        unit.ok_or_else(|| Error::new(None, format!("`ocamlc` gave no dump of the module {name}")))
    }

    fn dump(&self, name: &str) -> Result<String, Error> {
        let stem = uncapitalize(name.strip_prefix("Stdlib__").unwrap_or(name));
        let source = format!("{stem}.ml");
        let path = self.0.library.join(&source);
        let mut text = fs::read(&path).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound
                if name.starts_with("Stdlib") || name.starts_with("Camlinternal") =>
            {
                Error::new(
                    None,
                    format!("its source, {}, is not installed", path.display()),
                )
            }
            ErrorKind::NotFound => Error::new(
                None,
                "it is neither in the standard library nor among the files",
            ),
            _ => Error::new(None, format!("cannot read {}: {cause}", path.display())),
        })?;
        let flags: &[&str] = match name {
            "Stdlib" => &["-nopervasives", "-no-alias-deps"],
            "CamlinternalFormatBasics" | "CamlinternalAtomic" => &["-nopervasives"],
            _ if name == "Stdlib__Float" || name.ends_with("Labels") => {
                &["-nolabels", "-no-alias-deps"]
            }
            _ => &[],
        };
        if name == "Stdlib" {
            text = expand_aliases(&String::from_utf8_lossy(&text)).into();
        }
        let target = format!("{}.cmo", uncapitalize(name));
        let args: Vec<String> = flags
            .iter()
            .chain(&["-o", &target, &source])
            .map(|&arg| arg.into())
            .collect();
        let mut files = vec![File { name: source, text }];
        // Any interface beside the source makes `ocamlc` lay the unit out by the installed one.
        if path.with_extension("mli").exists() {
            files.push(File {
                name: format!("{stem}.mli"),
                text: Vec::new(),
            });
        }
        self.0.dump(&files, &args)
    }
}

fn place(name: &Name, units: &mut AHashMap<Name, Unit>, ordered: &mut Vec<Unit>) {
    if let Some(unit) = units.remove(name) {
        unit.imports
            .iter()
            .for_each(|import| place(import, units, ordered));
        ordered.push(unit);
    }
}

/// An entry appears by a rename, so another run sees all of it or none. Indentation is left out.
fn store(cache: &Path, name: &str, dump: &str) -> io::Result<()> {
    fs::create_dir_all(cache)?;
    let mut file = tempfile::NamedTempFile::new_in(cache)?;
    file.write_all(
        dump.lines()
            .map(str::trim_ascii_start)
            .collect::<Vec<_>>()
            .join("\n")
            .as_bytes(),
    )?;
    file.persist(cache.join(name))?;
    Ok(())
}

fn uncapitalize(name: &str) -> String {
    let mut letters = name.chars();
    letters
        .next()
        .map(|first| first.to_ascii_lowercase())
        .into_iter()
        .chain(letters)
        .collect()
}

/// Turns each `module X = X` into `module X = Stdlib__X`, as OCaml's own build does.
fn expand_aliases(source: &str) -> String {
    let expand = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["module", name, "=", same] if name == same => format!("module {name} = Stdlib__{name}\n"),
        _ => format!("{line}\n"),
    };
    source.lines().map(expand).collect()
}
