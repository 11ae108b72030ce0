//! Given facts from files and streams.

use std::io::{self, Read};
use std::path::Path;

use super::Database;
use crate::error::{Diagnostic, Error};
use crate::eval::Guard;
use crate::io::{Input, Options};
use crate::ir::DirectiveKind;
use crate::program::Relation;
use crate::store::Loader;
use crate::value::Cell;

impl Database {
    /// Adds the rows of a file as given facts, and returns warnings about it.
    ///
    /// The format is that of the relation's `.input`, or tab-separated if it has none. Of several,
    /// the one that names such a file counts, or else the first.
    pub fn load<T>(
        &mut self,
        relation: &Relation<T>,
        path: impl AsRef<Path>,
    ) -> Result<Vec<Diagnostic>, Error> {
        let (path, mut warnings) = (path.as_ref(), Vec::new());
        let options = self.options_for(relation, DirectiveKind::Input, path)?;
        self.read(
            relation,
            &[(options, Some(path.to_owned()))],
            &mut io::empty(),
            &mut warnings,
        )?;
        Ok(warnings)
    }

    /// Follows every `.input` of the program, with file names relative to `dir`. Returns warnings.
    ///
    /// Those that name standard input are skipped with a warning.
    pub fn load_inputs(&mut self, dir: impl AsRef<Path>) -> Result<Vec<Diagnostic>, Error> {
        let (mut loaded, mut warnings) = (self.clone(), Vec::new());
        for relation in self.program().inputs() {
            warnings.extend(loaded.load_input(&relation, &dir, None)?);
        }
        *self = loaded;
        Ok(warnings)
    }

    /// Like [`Database::load_inputs`], for one relation.
    ///
    /// A directive that names standard input reads `stdin`, if there is one.
    pub fn load_input<T>(
        &mut self,
        relation: &Relation<T>,
        dir: impl AsRef<Path>,
        stdin: Option<&mut dyn Read>,
    ) -> Result<Vec<Diagnostic>, Error> {
        let (mut sources, mut warnings) = (Vec::new(), Vec::new());
        for options in self.options(relation, DirectiveKind::Input, &mut warnings)? {
            let path = options.path(dir.as_ref());
            if path.is_none() && stdin.is_none() {
                let message = format!("`{}` is not read from standard input here", relation.name());
                warnings.push(Diagnostic::new(message).warning());
            } else {
                sources.push((options, path));
            }
        }
        self.read(
            relation,
            &sources,
            stdin.unwrap_or(&mut io::empty()),
            &mut warnings,
        )?;
        Ok(warnings)
    }

    /// The options of each directive of `kind` that names the relation, without repeats.
    fn options<T>(
        &self,
        relation: &Relation<T>,
        kind: DirectiveKind,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Options>, Error> {
        let (program, mut all) = (self.program().0, Vec::new());
        program.expect(relation)?;
        for directive in &program.directives {
            if (directive.kind, directive.relation) == (kind, relation.id()) {
                let options = Options::new(directive, relation.declaration(), warnings)?;
                if !all.contains(&options) {
                    all.push(options);
                }
            }
        }
        Ok(all)
    }

    /// The options for a file that the caller has chosen.
    pub(super) fn options_for<T>(
        &self,
        relation: &Relation<T>,
        kind: DirectiveKind,
        path: &Path,
    ) -> Result<Options, Error> {
        let all = self.options(relation, kind, &mut Vec::new())?;
        let is_named = |options: &&Options| {
            options
                .path(Path::new(""))
                .is_some_and(|own| own.file_name() == path.file_name())
        };
        let chosen = all.iter().find(is_named).or(all.first()).cloned();
        Ok(chosen.unwrap_or_else(|| Options::plain(relation.declaration())))
    }

    fn read<T>(
        &mut self,
        relation: &Relation<T>,
        sources: &[(Options, Option<std::path::PathBuf>)],
        stdin: &mut dyn Read,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(), Error> {
        let version = self.version_mut();
        let (guard, crew) = (Guard::new(&version.limits), version.limits.crew());
        let (mut loader, mut keys) = (Loader::new(&crew), Vec::new());
        let mut codes = relation.interner().write();
        let mut add = |row: &[Cell<'_>]| {
            relation.encode(row, &mut codes, &mut keys);
            loader.push(&keys);
        };
        for (options, path) in sources {
            let input = Input {
                file: &path
                    .as_deref()
                    .map_or("<stdin>".into(), Path::to_string_lossy),
                relation: relation.declaration(),
                options,
                warnings,
                proceed: &mut || guard.check_while("reading", relation.name()),
            };
            let outcome = match path {
                Some(path) => input.read_file(path, &mut add),
                None => input.read_stream(stdin, &mut add),
            };
            outcome.map_err(|error| error.with_warnings(warnings))?;
        }
        drop(codes);
        version.give(relation.id(), &loader.finish());
        Ok(())
    }
}
