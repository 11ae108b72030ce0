//! Given facts from files and streams.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use trielog_trie::TupleSet;

use super::Database;
use super::origin::Source;
use crate::control::LimitChecker;
use crate::error::{Diagnostic, Error, ErrorKind};
use crate::io::{Format, Input, Options, Place};
use crate::ir::DirectiveKind;
use crate::program::{Program, Relation};
use crate::store::Loader;

/// The consecutive rows that go to one process, when each of several reads a whole file.
const DEALT_ROWS: usize = 64;

/// A directive and its file, unless it reads standard input.
type OpenSource<'a> = (&'a Options, Option<PathBuf>);

/// Where and how the `.input` directives of a program find their files.
///
/// A call that fails leaves the database as it was. Each returns warnings.
#[derive(Clone, Debug)]
pub struct Inputs {
    pub(super) dir: PathBuf,
    pub(super) allows_missing: bool,
    /// Which hand of how many it keeps, as the rows are dealt.
    pub(super) share: (usize, usize),
}

impl Inputs {
    /// With file names relative to `dir`.
    pub fn new(dir: impl AsRef<Path>) -> Self {
        Self {
            dir: dir.as_ref().to_owned(),
            allows_missing: false,
            share: (0, 1),
        }
    }

    /// Whether a text file that does not exist counts as empty, as under Soufflé's `-w`.
    #[must_use]
    pub fn allow_missing(mut self, allows_missing: bool) -> Self {
        self.allows_missing = allows_missing;
        self
    }

    /// Follows the directives of one relation. One that names standard input reads `stdin`, or is
    /// skipped with a warning if there is none.
    pub fn load<T>(
        &self,
        db: &mut Database,
        relation: &Relation<T>,
        stdin: Option<&mut dyn Read>,
    ) -> Result<Vec<Diagnostic>, Error> {
        let (_lease, relation) = (db.lease(), relation.untyped());
        let (facts, warnings) = self.follow(db, &relation, 0, stdin)?;
        db.version_mut().add_read(relation.id(), &facts);
        Ok(warnings)
    }

    /// Follows the directives that [`Database::add`] has added since their relation was loaded.
    pub fn load_new(
        &self,
        db: &mut Database,
        stdin: &mut dyn Read,
    ) -> Result<Vec<Diagnostic>, Error> {
        for_each_input(db, |db, relation| {
            let followed = db.version().followed(relation.id());
            let (facts, warnings) = self.follow(db, relation, followed, Some(stdin))?;
            db.version_mut().add_read(relation.id(), &facts);
            Ok(warnings)
        })
    }

    /// Follows every directive again, and applies the difference from what they gave before.
    ///
    /// Facts that the caller has inserted stay, and those that it has retracted stay away.
    pub fn reload(
        &self,
        db: &mut Database,
        stdin: &mut dyn Read,
    ) -> Result<Vec<Diagnostic>, Error> {
        for_each_input(db, |db, relation| {
            let (facts, warnings) = self.follow(db, relation, 0, Some(stdin))?;
            db.version_mut().reread(relation, facts);
            Ok(warnings)
        })
    }

    /// The existing files of the program's inputs. Loading reports the directives that are faulty.
    pub(super) fn places(&self, program: &Program) -> Vec<(Relation, Place)> {
        let directives = program.0.directives.iter();
        let inputs = directives.filter(|directive| directive.kind == DirectiveKind::Input);
        let places = inputs.filter_map(|directive| {
            let relation = &program.0[directive.relation].relation;
            let place = program.place_of(directive, &self.dir)?;
            place.file.exists().then(|| (relation.clone(), place))
        });
        places.collect()
    }

    /// The rows of the relation's directives, apart from the first `skipped`.
    pub(super) fn follow(
        &self,
        db: &mut Database,
        relation: &Relation,
        skipped: usize,
        stdin: Option<&mut dyn Read>,
    ) -> Result<(TupleSet, Vec<Diagnostic>), Error> {
        let (name, directives) = (relation.name(), db.options(relation, DirectiveKind::Input)?);
        let (mut sources, mut warnings) = (Vec::<(&Options, _)>::new(), Vec::new());
        for options in directives.iter().skip(skipped) {
            let path = options.path(&self.dir);
            let is_missing = |path: &PathBuf| matches!(path.try_exists(), Ok(false));
            let is_optional =
                self.allows_missing && matches!(options.format, Format::Plain | Format::Csv);
            if sources.iter().any(|(earlier, _)| *earlier == options)
                || is_optional && path.as_ref().is_some_and(is_missing)
            {
                continue;
            } else if options.is_stream() && stdin.is_none() {
                let message = format!("`{name}` is not read from standard input here");
                warnings.push(Diagnostic::new(message).warning());
                continue;
            } else if options.is_stream() && sources.iter().any(|(earlier, _)| earlier.is_stream())
            {
                let message = format!(
                    "two directives of `{name}` read standard input, which can be read only once"
                );
                return Err(Error::plain(ErrorKind::Program, message));
            }
            sources.push((options, path));
        }
        let facts = db.read(
            relation,
            (&sources, self.share),
            stdin.unwrap_or(&mut io::empty()),
            &mut warnings,
        )?;
        db.version_mut()
            .set_followed(relation.id(), directives.len());
        Ok((facts, warnings))
    }
}

/// Calls `load` for each input relation, and changes `db` only if every call succeeds.
fn for_each_input(
    db: &mut Database,
    mut load: impl FnMut(&mut Database, &Relation) -> Result<Vec<Diagnostic>, Error>,
) -> Result<Vec<Diagnostic>, Error> {
    let _lease = db.lease();
    let (mut loaded, mut warnings) = (db.clone(), Vec::new());
    for relation in db.program().inputs() {
        warnings.extend(load(&mut loaded, &relation)?);
    }
    *db = loaded;
    Ok(warnings)
}

impl Database {
    /// Adds the rows of a file as given facts, and returns warnings about it.
    ///
    /// The format is that of the relation's `.input` that names such a file. Otherwise it is that
    /// of the first one that suits the file's extension, or else the extension's own: JSON for
    /// `.json`, JSON Lines for `.jsonl` and `.ndjson`, Parquet for `.parquet`, SQLite for `.sqlite`
    /// and `.db`, and tab-separated text for any other.
    pub fn load<T>(
        &mut self,
        relation: &Relation<T>,
        path: impl AsRef<Path>,
    ) -> Result<Vec<Diagnostic>, Error> {
        let _lease = self.lease();
        let (path, mut warnings) = (path.as_ref(), Vec::new());
        let options = self.options_for(relation, DirectiveKind::Input, path)?;
        let sources = [(&options, Some(path.to_owned()))];
        let facts = self.read(
            &relation.untyped(),
            (&sources, (0, 1)),
            &mut io::empty(),
            &mut warnings,
        )?;
        self.version_mut().give(relation.id(), &facts);
        Ok(warnings)
    }

    /// Follows every `.input` of the program, with file names relative to `dir`. Returns warnings.
    ///
    /// Those that name standard input are skipped with a warning.
    pub fn load_inputs(&mut self, dir: impl AsRef<Path>) -> Result<Vec<Diagnostic>, Error> {
        for_each_input(self, |db, relation| db.load_input(relation, &dir, None))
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
        Inputs::new(dir).load(self, relation, stdin)
    }

    /// The options of each directive of `kind` that names the relation.
    pub(super) fn options<T>(
        &self,
        relation: &Relation<T>,
        kind: DirectiveKind,
    ) -> Result<Vec<Options>, Error> {
        let program = self.program().0;
        program.expect(relation)?;
        (program.directives.iter())
            .filter(|directive| (directive.kind, directive.relation) == (kind, relation.id()))
            .map(|directive| Options::new(directive, relation.declaration(), &mut Vec::new()))
            .collect()
    }

    /// The options for a file that the caller has chosen.
    pub(super) fn options_for<T>(
        &self,
        relation: &Relation<T>,
        kind: DirectiveKind,
        path: &Path,
    ) -> Result<Options, Error> {
        Options::for_file(&self.options(relation, kind)?, relation.declaration(), path)
    }

    /// The files that this version has read.
    pub(super) fn sources(&self) -> Arc<Vec<Source>> {
        self.version().origins.sources.clone()
    }

    /// One hand of the rows of `sources`. If all can be read, it notes what each file holds.
    fn read(
        &mut self,
        relation: &Relation,
        (sources, (hand, hands)): (&[OpenSource<'_>], (usize, usize)),
        stdin: &mut dyn Read,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<TupleSet, Error> {
        if sources.is_empty() {
            return Ok(TupleSet::new());
        }
        let version = &mut *self.version_mut();
        let (guard, pool) = (LimitChecker::new(&version.limits), version.limits.pool());
        let (mut loader, mut files) = (Loader::new(&pool), Vec::new());
        let mut rows = 0;
        let mut add = |row: &[u64]| {
            rows += 1;
            if hands == 1 || rows / DEALT_ROWS % hands == hand {
                loader.push(row);
            }
        };
        for (options, path) in sources {
            let input = Input {
                file: &path
                    .as_deref()
                    .map_or("<stdin>".into(), Path::to_string_lossy),
                relation,
                options,
                pool: &pool,
                warnings,
                proceed: &mut || guard.check_while("reading", relation.name()),
            };
            let outcome = match path {
                Some(path) => match version.origins.streams.claim(path, relation.name()) {
                    Ok(()) => input.read_file(path, &mut add),
                    Err(cause) => Err(input.unreadable(cause)),
                },
                None => input.read_stream(stdin, &mut add),
            };
            let columns = outcome.map_err(|error| error.with_warnings(warnings))?;
            let place = path
                .as_ref()
                .and_then(|path| Place::of(options, path).ok()?);
            files.extend(place.map(|place| (place, columns, options)));
        }
        let facts = loader.finish();
        for (place, columns, options) in files {
            let is_text = matches!(options.format, Format::Plain | Format::Csv);
            let is_read =
                |column| (0..relation.arity()).any(|own| options.source_of(own) == column);
            version.origins.note(Source {
                relation: relation.clone(),
                place,
                columns,
                has_unread_column: !(0..columns).all(is_read),
                has_header: is_text && options.has_header,
                has_concealed_rows: false,
                facts: facts.clone().into(),
            });
        }
        Ok(facts)
    }
}
