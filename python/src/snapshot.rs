//! Named versions in one file.

use std::path::PathBuf;

use pyo3::prelude::*;
use trielog::Snapshot;

use crate::call;
use crate::database::Database;
use crate::errors::Result;
use crate::functors::{self, Functions, Functors};
use crate::versions::Version;

#[pyfunction]
pub fn save_snapshot(
    py: Python<'_>,
    path: PathBuf,
    versions: Vec<(String, Py<Database>)>,
    may_drop: bool,
) -> Result<()> {
    call::run(py, |_| {
        let named = (versions.iter()).map(|(name, db)| (name, db.get().current().db.clone()));
        let snapshot = Snapshot::from_iter(named);
        match may_drop {
            true => Ok(snapshot.save(path)?),
            false => Ok(snapshot.save_sparing(&path)?),
        }
    })
}

#[pyfunction]
pub fn open_snapshot(
    py: Python<'_>,
    path: PathBuf,
    functors: Functions,
) -> Result<Vec<(String, Database)>> {
    let functors = Functors::default().with(functors);
    call::run(py, |_| {
        let snapshot = functors.linking(|| Ok(Snapshot::open_with(path, &functors::builder())?))?;
        let named = snapshot.into_iter().map(|(name, db)| {
            let functors = functors.clone();
            (name, Database::holding(Version { db, functors }))
        });
        Ok(named.collect())
    })
}
