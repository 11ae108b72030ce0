//! Relations from and to files and streams.

use std::fmt::Display;
use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::path::Path;

use trielog_trie::TupleSet;

use super::Database;
use crate::codec::Codes;
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::eval::Guard;
use crate::io::{Format, Input, JsonWriter, Options, RowWriter};
use crate::ir::DirectiveKind;
use crate::program::Relation;
use crate::store::{Loader, bulk};
use crate::value::Cell;

/// The rows that are written between two looks at the limits.
const POLL_ROWS: u64 = 4096;
const FRAME_START: &str = "---------------";
const ROWS_EDGE: &str = "===============";

/// Why rows stopped being written.
pub(super) enum Stop {
    Engine(Error),
    Sink(io::Error),
}

impl From<io::Error> for Stop {
    fn from(cause: io::Error) -> Self {
        Self::Sink(cause)
    }
}

impl Stop {
    /// Only the caller knows what was being written.
    pub fn blame(self, what: impl Display) -> Error {
        match self {
            Self::Engine(error) => error,
            Self::Sink(cause) => {
                Error::plain(ErrorKind::Io, format!("cannot write {what}: {cause}"))
            }
        }
    }
}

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

    /// Writes a relation as tab-separated rows, and warns if they would not read back.
    pub fn write<T>(
        &self,
        relation: &Relation<T>,
        mut out: impl Write,
    ) -> Result<Vec<Diagnostic>, Error> {
        let (options, mut warnings) = (Options::plain(relation.declaration()), Vec::new());
        let written = self.write_as(
            &relation.untyped(),
            &options,
            false,
            &mut out,
            &mut warnings,
        );
        written.map_err(|stop| stop.blame(format_args!("`{}`", relation.name())))?;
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

    /// Writes a relation as text or as JSON. Text may be `framed` by its name and by rules.
    pub(super) fn write_as(
        &self,
        relation: &Relation,
        options: &Options,
        is_framed: bool,
        out: &mut dyn Write,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(), Stop> {
        if options.format == Format::Json {
            let mut writer = JsonWriter::new(out, relation.declaration(), options.has_keys);
            self.for_each_row(relation, |row| writer.row(row))?;
            return Ok(writer.finish(warnings)?);
        }
        let mut writer = RowWriter::new(out, relation.declaration(), options);
        if is_framed {
            writer.line(FRAME_START);
            writer.line(&options.name);
        }
        if options.has_header {
            let names: Vec<&str> = relation.columns().map(|(name, _)| name).collect();
            writer.line(&names.join(&options.delimiter));
        }
        if is_framed {
            writer.line(ROWS_EDGE);
        }
        self.write_rows(relation, &mut writer)?;
        if is_framed {
            writer.line(ROWS_EDGE);
        }
        Ok(writer.finish(warnings)?)
    }

    /// Has the threads each print some rows, and writes those in order.
    fn write_rows(
        &self,
        relation: &Relation,
        writer: &mut RowWriter<'_, impl Write>,
    ) -> Result<(), Stop> {
        let limits = self.version().limits.clone();
        let (guard, crew) = (Guard::new(&limits), limits.crew());
        let facts = self.facts(relation).map_err(Stop::Engine)?;
        let codes = relation.interner().read();
        if !crew.shares(facts.len()) {
            return decode(relation, &facts, &codes, &guard, |row| writer.row(row));
        }
        let mut chunks = bulk::chunks(&facts, crew.grain().saturating_mul(4))
            .into_iter()
            .enumerate();
        while chunks.len() > 0 {
            let wave = chunks.by_ref().take(crew.pieces());
            let jobs = wave
                .map(|(at, chunk)| (chunk, writer.part(at == 0)))
                .collect();
            let parts = crew.map(jobs, |(chunk, mut part)| {
                decode(relation, &chunk, &codes, &guard, |row| part.row(row)).map(|()| part)
            });
            for part in parts {
                writer.append(part?)?;
            }
        }
        Ok(())
    }

    pub(super) fn for_each_row(
        &self,
        relation: &Relation,
        write: impl FnMut(&[Cell<'_>]) -> io::Result<()>,
    ) -> Result<(), Stop> {
        let guard = Guard::new(&self.version().limits);
        let facts = self.facts(relation).map_err(Stop::Engine)?;
        decode(relation, &facts, &relation.interner().read(), &guard, write)
    }
}

/// Hands each of `facts` to `write` as a row of values.
fn decode(
    relation: &Relation,
    facts: &TupleSet,
    codes: &Codes,
    guard: &Guard,
    mut write: impl FnMut(&[Cell<'_>]) -> io::Result<()>,
) -> Result<(), Stop> {
    let (mut row, mut count) = (Vec::new(), 0);
    let stopped = facts.view().try_for_each(|keys| {
        count += 1;
        if count % POLL_ROWS == 0
            && let Err(error) = guard.check_while("writing", relation.name())
        {
            return ControlFlow::Break(Stop::Engine(error));
        }
        relation.decode(keys, codes, &mut row);
        write(&row)
            .map_err(Stop::Sink)
            .map_or_else(ControlFlow::Break, ControlFlow::Continue)
    });
    stopped.break_value().map_or(Ok(()), Err)
}
