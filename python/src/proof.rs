//! Proofs.

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::errors::{Result, guarded};
use crate::values;

#[pyclass(frozen, module = "trielog._native")]
pub struct Proof(pub trielog::Proof);

#[pymethods]
impl Proof {
    fn text(&self) -> Result<String> {
        guarded(|| Ok(self.0.to_string()))
    }

    fn fact(&self) -> String {
        self.0.fact()
    }

    fn relation(&self) -> &str {
        self.0.relation().name()
    }

    fn row<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        values::tuple(py, self.0.row())
    }

    fn is_given(&self) -> bool {
        self.0.is_given()
    }

    fn rule(&self) -> Option<&str> {
        self.0.rule()
    }

    fn location(&self) -> Option<String> {
        self.0.location()
    }

    fn bindings<'py>(&self, py: Python<'py>) -> Result<Vec<(&str, Bound<'py, PyAny>)>> {
        let bindings = self.0.bindings();
        (bindings.map(|(name, value)| Ok((name, values::to_python(py, value)?)))).collect()
    }

    fn premises(&self) -> Vec<Self> {
        self.0.premises().map(Self).collect()
    }

    fn conditions(&self) -> Result<Vec<String>> {
        guarded(|| Ok(self.0.conditions()))
    }
}
