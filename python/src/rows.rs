//! Facts and answers.

use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyTuple};
use trielog::Relation;

use crate::errors::{Result, guarded};
use crate::{arrow, values};

/// Rows of which none has been passed.
#[pyclass(frozen, module = "trielog._native")]
pub struct Rows(pub trielog::Rows);

#[pymethods]
impl Rows {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn columns(&self) -> Vec<(String, String)> {
        columns(self.0.relation())
    }

    fn contains(&self, row: Vec<Bound<'_, PyAny>>) -> Result<bool> {
        guarded(|| {
            let mut row = values::row(&row)?;
            self.0.relation().convert(&mut row);
            Ok(self.0.contains(row)?)
        })
    }

    fn cursor(&self) -> Cursor {
        Cursor(self.0.clone())
    }

    fn arrow_stream<'py>(&self, py: Python<'py>, has_views: bool) -> Result<Bound<'py, PyCapsule>> {
        arrow::export(py, &self.0, has_views)
    }
}

/// The name and the type of each column.
pub fn columns(relation: &Relation) -> Vec<(String, String)> {
    let named = |(name, ty): (&str, trielog::Type)| (name.to_owned(), ty.to_string());
    relation.columns().map(named).collect()
}

#[pyclass(module = "trielog._native")]
pub struct Cursor(trielog::Rows);

#[pymethods]
impl Cursor {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> Result<Option<Bound<'py, PyTuple>>> {
        // `list(rows)` runs no bytecode between the rows, so nothing else would hear Ctrl-C.
        py.check_signals()?;
        guarded(|| self.0.next().map(|row| values::tuple(py, &row)).transpose())
    }
}
