//! The calls on a database.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;
use trielog::{Commit, Limits, Outputs, Preprocessor, Relation, Text, Value};

use crate::commit::{Changed, Edit, PassedEdit, changed};
use crate::errors::{Result, guarded, warn};
use crate::feed::Feed;
use crate::functors::{self, Functions, Functors};
use crate::proof::Proof;
use crate::rows::{self, Rows};
use crate::source::{Passed, Source};
use crate::versions::{Version, Versions};
use crate::{call, values};

#[pyclass(frozen, module = "trielog._native")]
pub struct Database(Versions);

#[pyclass(frozen, module = "trielog._native")]
pub struct Query(trielog::Query<Vec<Value>>);

/// A rule's place and text, and its terms that hold and that fail.
type Attempt = (String, String, Vec<String>, Vec<String>);

/// A relation's name, and the bytes of its given facts, its derived facts and its indexes.
type RelationBytes = (String, u64, u64, u64);

impl Database {
    pub fn holding(version: Version) -> Self {
        Self(Versions::new(version))
    }

    pub fn current(&self) -> Arc<Version> {
        self.0.current()
    }

    fn check(text: Text, functions: Functions) -> Result<Self> {
        let functors = Functors::default().with(functions);
        let build = || Ok(functors::builder().text(text).build()?);
        let db = trielog::Database::new(&functors.linking(build)?);
        Ok(Self::holding(Version { db, functors }))
    }

    fn relation(&self, name: &str) -> Result<Relation> {
        Ok(self.0.current().db.program().relation(name)?)
    }

    fn fact(&self, name: &str, row: &[Bound<'_, PyAny>]) -> Result<(Relation, Vec<Value>)> {
        let (relation, mut row) = (self.relation(name)?, values::row(row)?);
        relation.convert(&mut row);
        Ok((relation, row))
    }
}

#[pymethods]
impl Database {
    #[staticmethod]
    fn parse(py: Python<'_>, text: &str, functors: Functions) -> Result<Self> {
        call::run(py, |_| Self::check(Text::new("<program>", text), functors))
    }

    #[staticmethod]
    fn from_file(
        py: Python<'_>,
        path: PathBuf,
        functors: Functions,
        include: Vec<PathBuf>,
        macros: BTreeMap<String, String>,
    ) -> Result<Self> {
        let (db, warnings) = call::run(py, |_| {
            let preprocessor =
                (include.iter()).fold(Preprocessor::new(), Preprocessor::include_dir);
            let preprocessor =
                (macros.iter()).fold(preprocessor, |it, (name, body)| it.define(name, body));
            let (text, warnings) = preprocessor.expand(Text::from_file(path)?)?;
            Ok((Self::check(text, functors)?, warnings))
        })?;
        warn(py, &warnings).map(|()| db)
    }

    fn fork(&self, py: Python<'_>) -> Self {
        py.detach(|| Self::holding(Version::clone(&self.0.current())))
    }

    fn set_limits(
        &self,
        py: Python<'_>,
        threads: Option<NonZeroUsize>,
        seconds: Option<f64>,
        memory: Option<u64>,
        fuel: Option<u64>,
    ) -> Result<()> {
        let cores = || std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        let threads = threads.unwrap_or_else(cores);
        let time = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let limits = time
            .into_iter()
            .fold(Limits::new().threads(threads), Limits::time);
        let limits = memory.into_iter().fold(limits, Limits::memory);
        let limits = fuel.into_iter().fold(limits, Limits::fuel);
        self.0.write(py, |version| {
            version.db.set_limits(limits);
            Ok(())
        })
    }

    fn cancel(&self) {
        self.0.cancel();
    }

    fn relations(&self) -> Vec<String> {
        let relations = self.0.current().db.program().relations();
        relations.iter().map(|it| it.name().to_owned()).collect()
    }

    fn columns(&self, name: &str) -> Result<Vec<(String, String)>> {
        Ok(rows::columns(&self.relation(name)?))
    }

    fn match_columns(&self, name: &str, names: Vec<String>, source: &str) -> Result<Vec<usize>> {
        let names = Vec::from_iter(names.iter().map(String::as_str));
        Ok(self.relation(name)?.match_columns(&names, source)?)
    }

    fn warnings(&self) -> Result<Vec<String>> {
        let program = self.0.current().db.program();
        guarded(|| Ok(program.warnings().iter().map(ToString::to_string).collect()))
    }

    fn insert(&self, py: Python<'_>, name: &str, rows: Passed<'_>) -> Result<u64> {
        let (relation, source) = (self.relation(name)?, Source::new(rows)?);
        self.0.write(py, |version| {
            let (source, fill) = source.into_filler(&relation);
            version.db.insert_columns(&relation, &source, fill)
        })
    }

    fn remove(&self, py: Python<'_>, name: &str, rows: Passed<'_>) -> Result<u64> {
        let (relation, source) = (self.relation(name)?, Source::new(rows)?);
        self.0.write(py, |version| {
            let (source, fill) = source.into_filler(&relation);
            version.db.remove_columns(&relation, &source, fill)
        })
    }

    fn add(&self, py: Python<'_>, text: &str, functors: Functions) -> Result<()> {
        self.0.write(py, |version| {
            version.functors = version.functors.with(functors);
            (version.functors).linking(|| Ok(version.db.add(Text::new("<added>", text))?))
        })
    }

    fn replace_program(&self, py: Python<'_>, text: &str, functors: Functions) -> Result<()> {
        let warnings = self.0.write(py, |version| {
            version.functors = version.functors.with(functors);
            let texts = [Text::new("<program>", text)];
            (version.functors).linking(|| Ok(version.db.replace_program(texts)?))
        })?;
        warn(py, &warnings)
    }

    fn merge(&self, py: Python<'_>, other: &Self, base: &Self) -> Result<()> {
        let (other, base) = (other.0.current(), base.0.current());
        (self.0).write(py, |version| Ok(version.db.merge(&other.db, &base.db)?))
    }

    fn commit(
        &self,
        py: Python<'_>,
        edits: Vec<PassedEdit<'_>>,
        watch: Vec<String>,
    ) -> Result<Changed> {
        let (mut commit, mut pending) = (Commit::new(), Vec::new());
        for name in &watch {
            commit.watch(&self.relation(name)?);
        }
        for edit in edits {
            let relation = self.relation(&edit.1)?;
            pending.push((Edit::new(edit, &relation)?, relation));
        }
        self.0.write(py, |version| {
            for (edit, relation) in pending {
                edit.add_to(&mut commit, &relation)?;
            }
            Ok(changed(&version.db.commit(&commit)?))
        })
    }

    fn subscribe(
        &self,
        py: Python<'_>,
        names: Vec<String>,
        backlog: NonZeroUsize,
    ) -> Result<(Feed, Self)> {
        let (feed, token) = self.0.subscribe(py, &names, backlog)?;
        Ok(Feed::new(feed, token, self.0.current().functors.clone()))
    }

    fn forget(&self, py: Python<'_>, name: &str) -> Result<()> {
        let relation = self.relation(name)?;
        self.0
            .write(py, |version| Ok(version.db.forget(&relation)?))
    }

    fn memory(&self, py: Python<'_>, beside: Vec<Py<Self>>) -> Result<(Vec<RelationBytes>, u64)> {
        self.0.read(py, |db| {
            let others = Vec::from_iter(beside.iter().map(|other| other.get().current()));
            let memory = db.memory_beside(others.iter().map(|other| &other.db));
            let relations = memory.relations().iter().map(|it| {
                let name = it.relation().name().to_owned();
                (name, it.given(), it.derived(), it.indexes())
            });
            Ok((relations.collect(), memory.values()))
        })
    }

    fn evaluate(&self, py: Python<'_>) -> Result<(u64, u64, u64, u64)> {
        let report = self.0.write(py, |version| Ok(version.db.evaluate()?))?;
        let (repaired, fresh) = (report.repaired_strata(), report.fresh_strata());
        Ok((report.derived(), report.steps(), repaired, fresh))
    }

    fn rows(&self, py: Python<'_>, name: &str) -> Result<Rows> {
        (self.0).read(py, |db| Ok(Rows(db.rows(&db.program().relation(name)?)?)))
    }

    fn given(&self, py: Python<'_>, name: &str) -> Result<Rows> {
        (self.0).read(py, |db| Ok(Rows(db.given(&db.program().relation(name)?)?)))
    }

    fn prepare(&self, py: Python<'_>, body: &str, parameters: Vec<String>) -> Result<Query> {
        let parameters = Vec::from_iter(parameters.iter().map(String::as_str));
        let body = Text::new("<query>", body);
        (self.0).read(py, |db| Ok(Query(db.program().query(&parameters, body)?)))
    }

    fn ask(&self, py: Python<'_>, query: &Query, arguments: Vec<Bound<'_, PyAny>>) -> Result<Rows> {
        let mut arguments = values::row(&arguments)?;
        query.0.convert(&mut arguments);
        self.0.read(py, |db| Ok(Rows(db.ask(&query.0, arguments)?)))
    }

    fn diff(&self, py: Python<'_>, old: &Self, name: &str) -> Result<(Rows, Rows)> {
        self.0.read(py, |db| {
            let diff = db.diff(&old.0.current().db, &db.program().relation(name)?)?;
            Ok((Rows(diff.added()), Rows(diff.removed())))
        })
    }

    fn why(&self, py: Python<'_>, name: &str, row: Vec<Bound<'_, PyAny>>) -> Result<Proof> {
        let (relation, row) = self.fact(name, &row)?;
        self.0.read(py, |db| Ok(Proof(db.explain(&relation, row)?)))
    }

    fn why_not(
        &self,
        py: Python<'_>,
        name: &str,
        row: Vec<Bound<'_, PyAny>>,
    ) -> Result<(String, Vec<Attempt>)> {
        let (relation, row) = self.fact(name, &row)?;
        self.0.read(py, |db| {
            let absence = db.explain_absence(&relation, row)?;
            let attempts = absence.attempts().iter().map(|it| {
                let (matched, failed) = (it.matched().to_vec(), it.failed().to_vec());
                (it.location(), it.rule().to_owned(), matched, failed)
            });
            Ok((absence.to_string(), attempts.collect()))
        })
    }

    fn load(&self, py: Python<'_>, name: &str, path: PathBuf) -> Result<()> {
        let relation = self.relation(name)?;
        let warnings = (self.0).write(py, |version| Ok(version.db.load(&relation, path)?))?;
        warn(py, &warnings)
    }

    fn load_inputs(&self, py: Python<'_>, directory: PathBuf) -> Result<()> {
        let warnings = (self.0).write(py, |version| Ok(version.db.load_inputs(directory)?))?;
        warn(py, &warnings)
    }

    fn write(&self, py: Python<'_>, name: &str, path: PathBuf) -> Result<()> {
        let relation = self.relation(name)?;
        warn(py, &self.0.read(py, |db| Ok(db.save(&relation, path)?))?)
    }

    fn write_outputs(&self, py: Python<'_>, directory: PathBuf) -> Result<()> {
        let warnings = self.0.read(py, |db| {
            let outputs = Outputs::new(&db.program(), Some(&directory))?;
            Ok([outputs.warnings(), &outputs.save(db)?].concat())
        })?;
        warn(py, &warnings)
    }
}
