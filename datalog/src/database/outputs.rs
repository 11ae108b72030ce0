//! The `.output` directives of a program, followed all together.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::origin::Source;
use super::shard::Remote;
use super::write::{Results, Stop, verdict};
use super::{Database, Inputs};
use crate::control::Cancel;
use crate::error::{Diagnostic, Error, ErrorKind};
#[cfg(feature = "sqlite")]
use crate::io::sqlite::Transaction;
use crate::io::{Format, Options, Place, Staging};
use crate::ir::{Directive, DirectiveKind, RelationId};
use crate::program::{Program, Relation};

/// Where and how the `.output` directives of a program write their relations.
///
/// Making one checks their options and their files, so it is worth doing before an evaluation.
#[derive(Debug, Default)]
pub struct Outputs {
    files: Vec<File>,
    printed: Vec<(Relation, Options)>,
    warnings: Vec<Diagnostic>,
}

/// An output to a path.
#[derive(Debug)]
struct File {
    relation: Relation,
    options: Options,
    path: PathBuf,
    /// `None` for a device or a pipe.
    place: Option<Place>,
    /// Whether the file's name is the default one, which may be an input's by accident.
    has_default_name: bool,
}

impl File {
    fn new(relation: Relation, options: Options, path: PathBuf) -> Result<Self, Error> {
        Ok(Self {
            place: Place::of(&options, &path).map_err(unwritable(&path))?,
            relation,
            options,
            path,
            has_default_name: false,
        })
    }

    fn replaces(&self, place: &Place) -> bool {
        self.place.as_ref().is_some_and(|own| own.overlaps(place))
    }

    fn refusal(&self, cause: &str) -> Error {
        let (output, path) = (self.relation.name(), self.path.display());
        let message = format!("cannot write `{output}` to {path}: {cause}");
        let help = "choose another file or another output directory";
        Error::new(ErrorKind::Io, Diagnostic::new(message).help(help))
    }

    /// Writes the text aside. Returns a message if a row would not read back.
    fn write(
        &self,
        results: Results<'_>,
        staging: &Mutex<Staging>,
    ) -> Result<Option<Diagnostic>, Error> {
        let (relation, options, path) = (&self.relation, &self.options, &self.path);
        let write = || -> Result<_, Stop> {
            let mut file = (staging.lock().unwrap_or_else(PoisonError::into_inner)).create(path)?;
            if !options.is_compressed {
                return results.write_as(relation, options, false, &mut file);
            }
            let mut gzip = GzEncoder::new(file, Compression::default());
            let flaw = results.write_as(relation, options, false, &mut gzip)?;
            gzip.try_finish()?;
            Ok(flaw)
        };
        match write().map_err(|stop| stop.blame(path.display()))? {
            Some(flaw)
                if results
                    .db
                    .sources()
                    .iter()
                    .any(|it| self.replaces(&it.place)) =>
            {
                let cause = format!("it is an input, and {}", flaw.message());
                Err(unwritable(path)(io::Error::other(cause)))
            }
            flaw => Ok(flaw),
        }
    }

    fn is_named_and_derived(&self, db: &Database, inputs: &[RelationId]) -> bool {
        !self.has_default_name
            && !inputs.is_empty()
            && db.program().derives_from(self.relation.id(), inputs)
    }

    /// Fails if this would replace a file of the program, or a database with text.
    fn spare_other_files(&self, program: &Program) -> Result<(), Error> {
        match &self.place {
            Some(place) if program.is_read_from(&place.file) => {
                Err(self.refusal("that is a file of the program"))
            }
            Some(place) if place.table.is_none() && place.is_database() => {
                Err(self.refusal("that is a SQLite database, and its tables would be lost"))
            }
            _ => Ok(()),
        }
    }

    /// Fails if this would replace a file that `db` has read, and that holds what this would not.
    /// Rows are compared only if the caller gives the inputs that the run has `rewritten`.
    fn spare_inputs(
        &self,
        results: Results<'_>,
        rewritten: Option<&[RelationId]>,
    ) -> Result<(), Error> {
        let db = results.db;
        let (_lease, sources) = (db.lease(), db.sources());
        let replaced = || sources.iter().filter(|source| self.replaces(&source.place));
        // A relation that reads every column stands for the file, whichever others read it too.
        let whole = || replaced().filter(|source| !source.has_unread_column);
        let output = &self.relation;
        // A run that filters a set of files in place may rebuild one of them from another.
        let may_drop_rows = rewritten.is_none_or(|inputs| self.is_named_and_derived(db, inputs));
        for source in replaced() {
            let input = &source.relation;
            let lacks_rows = || -> Result<bool, Error> {
                if !output.types().eq(input.types()) {
                    return Ok(true);
                }
                let mut lacking = output.adopt(input, &source.facts)?;
                let compared = results.for_each_part(output, &mut |facts| {
                    lacking.remove_all(facts);
                    Ok(())
                });
                compared.map_err(|cause| Stop::from(cause).blame(self.path.display()))?;
                Ok(!lacking.is_empty())
            };
            let lost = if source.columns > output.arity() || whole().next().is_none() {
                "other columns"
            } else if source.has_header && !self.options.has_header {
                "header"
            } else if !may_drop_rows
                && input != output
                && !source.has_unread_column
                && (source.has_concealed_rows || !source.facts.is_empty() && lacks_rows()?)
            {
                "rows"
            } else {
                continue;
            };
            let input = input.name();
            return Err(self.refusal(&format!(
                "that is the input of `{input}`, and its {lost} would be lost"
            )));
        }
        Ok(())
    }
}

impl Outputs {
    /// The outputs with file names relative to `dir`. Without one, they are all printed.
    pub fn new(program: &Program, dir: Option<&Path>) -> Result<Self, Error> {
        if let Some(dir) = dir {
            let found = dir.metadata().and_then(|found| match found.is_dir() {
                true => Ok(()),
                false => Err(io::ErrorKind::NotADirectory.into()),
            });
            found.map_err(|cause| {
                let message = format!("cannot use the output directory {}: {cause}", dir.display());
                Error::plain(ErrorKind::Io, message)
            })?;
        }
        // Nothing of the trial is kept, so that an interrupted evaluation leaves nothing behind.
        let (mut outputs, mut trial) = (Self::default(), Staging::default());
        let mut by_file = BTreeMap::<PathBuf, Vec<usize>>::new();
        let mut seen = BTreeMap::<_, Vec<Options>>::new();
        let directives = program.0.directives.iter();
        for directive in directives.filter(|directive| directive.kind == DirectiveKind::Output) {
            let relation = program.0[directive.relation].relation.clone();
            let mut options =
                Options::new(directive, relation.declaration(), &mut outputs.warnings)?;
            if dir.is_none() {
                options = options.framed();
            }
            let earlier = seen.entry(relation.id()).or_default();
            if earlier.contains(&options) {
                continue;
            }
            earlier.push(options.clone());
            let Some(path) = dir.and_then(|dir| options.path(dir)) else {
                outputs.printed.push((relation, options));
                continue;
            };
            let mut file = File::new(relation, options, path)?;
            let is_name = |key: &str| matches!(key, "filename" | "dbname" | "name");
            file.has_default_name = !directive.options.iter().any(|(key, _)| is_name(key));
            if let Some(place) = &file.place {
                (trial.scratch_for(place.file.clone())).map_err(unwritable(&file.path))?;
                if program.is_read_from(&place.file) {
                    return Err(clash(directive, &file, "the program"));
                }
                let sharers = by_file.entry(place.file.clone()).or_default();
                let mut others = sharers.iter().map(|&index| &outputs.files[index]);
                match others.find(|other| other.replaces(place)) {
                    None => sharers.push(outputs.files.len()),
                    Some(other)
                        if other.relation == file.relation
                            && other.options.writes_like(&file.options) =>
                    {
                        continue;
                    }
                    Some(other) => {
                        return Err(clash(
                            directive,
                            &file,
                            &format!("the output of `{}`", other.relation.name()),
                        ));
                    }
                }
            }
            file.spare_other_files(program)?;
            outputs.files.push(file);
        }
        Ok(outputs)
    }

    /// The input relations whose files these outputs would replace. Only a file that has been read
    /// is protected, so load them even if no result needs them.
    #[doc(hidden)]
    pub fn replaced_inputs(&self, program: &Program, inputs: &Inputs) -> Vec<Relation> {
        let exists = |file: &&File| file.place.as_ref().is_some_and(|place| place.file.exists());
        let replacing: Vec<&File> = self.files.iter().filter(exists).collect();
        if replacing.is_empty() {
            return Vec::new();
        }
        let mut places = inputs.places(program);
        places.retain(|(_, place)| replacing.iter().any(|file| file.replaces(place)));
        places.into_iter().map(|(relation, _)| relation).collect()
    }

    /// Fails if an output would replace an input of `db` that has a header or other columns.
    /// [`Outputs::save`] checks this too, but only after the evaluation.
    #[doc(hidden)]
    pub fn check(&self, db: &Database) -> Result<(), Error> {
        (self.files.iter()).try_for_each(|file| file.spare_inputs(Results::of(db), None))
    }

    /// The inputs that are rewritten in place: an output names the file, and is derived from it.
    fn rewritten_inputs(&self, db: &Database) -> Vec<RelationId> {
        let is_rewritten = |source: &&Source| {
            let mut replacing = self
                .files
                .iter()
                .filter(|file| file.replaces(&source.place));
            !source.has_unread_column
                && replacing.any(|file| file.is_named_and_derived(db, &[source.relation.id()]))
        };
        let sources = db.sources();
        let rewritten = sources.iter().filter(is_rewritten);
        rewritten.map(|source| source.relation.id()).collect()
    }

    pub(super) fn replaces(&self, place: &Place) -> bool {
        self.files.iter().any(|file| file.replaces(place))
    }

    /// What is legal in the directives but looks like a mistake.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Writes every file aside, and only then moves them into place. Returns warnings.
    ///
    /// An error of the kind [`ErrorKind::Fact`] comes after all files are in place. It names a row
    /// that would read back as other rows, because a symbol holds the delimiter or a line break.
    pub fn save(&self, db: &Database) -> Result<Vec<Diagnostic>, Error> {
        self.save_with(db, None)
    }

    /// Like [`Outputs::save`], with the facts that other processes hold.
    #[doc(hidden)]
    pub fn save_with(
        &self,
        db: &Database,
        remote: Option<&dyn Remote>,
    ) -> Result<Vec<Diagnostic>, Error> {
        let (results, rewritten) = (Results { db, remote }, self.rewritten_inputs(db));
        for file in &self.files {
            file.spare_other_files(&db.program())?;
            file.spare_inputs(results, Some(&rewritten))?;
        }
        let texts = self.files.iter().filter(|file| !file.options.is_table());
        // A pipe can block until the process is killed, so it goes before anything is staged.
        let (pipes, files): (Vec<&File>, _) = texts.partition(|file| file.place.is_none());
        let (staging, mut messages) = (Mutex::default(), Vec::new());
        for pipe in pipes {
            messages.extend(pipe.write(results, &staging)?);
        }
        messages.extend(write_files(results, &files, &staging)?);
        #[cfg_attr(not(feature = "sqlite"), expect(unused_mut))]
        let mut staging = staging.into_inner().unwrap_or_else(PoisonError::into_inner);
        #[cfg(feature = "sqlite")]
        self.save_tables(results, &mut staging)?;
        staging
            .commit()
            .map_err(|(path, cause)| unwritable(&path)(cause))?;
        verdict(messages)
    }

    /// Writes the outputs that go to standard output. Returns warnings.
    pub fn print(&self, db: &Database, out: impl Write) -> Result<Vec<Diagnostic>, Error> {
        self.print_with(db, None, out)
    }

    /// Like [`Outputs::print`], with the facts that other processes hold.
    #[doc(hidden)]
    pub fn print_with(
        &self,
        db: &Database,
        remote: Option<&dyn Remote>,
        mut out: impl Write,
    ) -> Result<Vec<Diagnostic>, Error> {
        let (results, mut warnings) = (Results { db, remote }, Vec::new());
        for (relation, options) in &self.printed {
            let is_framed = options.format != Format::Json;
            let flaw = (results.write_as(relation, options, is_framed, &mut out))
                .map_err(|stop| stop.blame(format_args!("`{}`", relation.name())))?;
            // Frames are for people, and no directive reads them back.
            warnings.extend(flaw.map(Diagnostic::warning));
        }
        Ok(warnings)
    }

    /// A new database is written aside, and an old one is changed in a transaction.
    #[cfg(feature = "sqlite")]
    fn save_tables(&self, results: Results<'_>, staging: &mut Staging) -> Result<(), Error> {
        use std::collections::btree_map::Entry;

        let mut transactions = BTreeMap::new();
        for file in self.files.iter().filter(|file| file.options.is_table()) {
            let (path, target) = (&file.path, file.place.as_ref().map(|place| &place.file));
            let mut write = || {
                let (transaction, _) = match transactions.entry(target.unwrap_or(path)) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => {
                        let new = target.filter(|file| !file.exists());
                        let scratch = new
                            .map(|new| staging.scratch_for(new.clone()))
                            .transpose()?;
                        entry.insert((Transaction::begin(scratch.as_ref().unwrap_or(path))?, path))
                    }
                };
                let mut table =
                    transaction.table(&file.options.name, file.relation.declaration())?;
                results.for_each_row(&file.relation, |row| table.row(row))
            };
            write().map_err(|stop| stop.blame(path.display()))?;
        }
        (transactions.values()).try_for_each(|(transaction, path)| {
            transaction.sweep_symbols().map_err(unwritable(path))
        })?;
        (transactions.into_values())
            .try_for_each(|(transaction, path)| transaction.commit().map_err(unwritable(path)))
    }
}

impl Database {
    /// Writes a relation to a file, whole or not at all, and returns warnings.
    ///
    /// The format is that of the relation's `.output`, chosen as in [`Database::load`]. It fails as
    /// [`Outputs::save`] does.
    pub fn save<T>(
        &self,
        relation: &Relation<T>,
        path: impl AsRef<Path>,
    ) -> Result<Vec<Diagnostic>, Error> {
        let options = self.options_for(relation, DirectiveKind::Output, path.as_ref())?;
        let files = vec![File::new(
            relation.untyped(),
            options,
            path.as_ref().to_owned(),
        )?];
        Outputs {
            files,
            ..Outputs::default()
        }
        .save(self)
    }
}

/// Writes `files` aside, and returns their messages in order.
///
/// Only one thread at a time can write to a file. So each thread takes whole files, unless one file
/// is most of the work, and then they all print for each file in turn.
fn write_files(
    results: Results<'_>,
    files: &[&File],
    staging: &Mutex<Staging>,
) -> Result<Vec<Diagnostic>, Error> {
    let db = results.db;
    let size = |file: &&File| Ok(db.len(&file.relation)? as f64 * file.relation.arity() as f64);
    let sizes: Vec<f64> = files.iter().map(size).collect::<Result<_, Error>>()?;
    let (total, limits) = (sizes.iter().sum::<f64>(), db.version().limits.clone());
    let pool = limits.pool();
    if results.remote.is_some()
        || !pool.is_worth_splitting(total as u64)
        || sizes.iter().any(|size| 3.0 * size > 2.0 * total)
    {
        let flaws = files
            .iter()
            .filter_map(|file| file.write(results, staging).transpose());
        return flaws.collect();
    }
    let (mut alone, mut order) = (db.clone(), Vec::from_iter(0..files.len()));
    alone.set_limits(limits.threads(NonZeroUsize::MIN));
    order.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    let cancel = Cancel::watched();
    let write = |at: usize| {
        (
            at,
            cancel.watch(|| files[at].write(Results::of(&alone), staging)),
        )
    };
    let mut outcomes = pool.map(order, write);
    outcomes.sort_by_key(|(at, _)| *at);
    outcomes
        .into_iter()
        .filter_map(|it| it.1.transpose())
        .collect()
}

fn clash(directive: &Directive, file: &File, victim: &str) -> Error {
    let message = format!(
        "this output would replace {victim} in {}",
        file.path.display()
    );
    Error::new(ErrorKind::Program, Diagnostic::at(&directive.span, message))
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    |cause| Stop::Sink(cause).blame(path.display())
}
