//! The library's errors and warnings as those of `trielog._errors`.

use std::panic::{self, AssertUnwindSafe};

use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use trielog::{Diagnostic, ErrorKind};

const MODULE: &str = "trielog._errors";

/// An error that can be made without the GIL.
pub enum Failure {
    Engine(trielog::Error),
    /// The name of a class, and its message.
    Own(&'static str, String),
    Python(PyErr),
}

pub type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn fact(message: String) -> Self {
        Self::Own("FactError", message)
    }
}

impl From<trielog::Error> for Failure {
    fn from(error: trielog::Error) -> Self {
        Self::Engine(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        Python::attach(|py| match failure {
            Failure::Python(error) => error,
            Failure::Own(class, message) => instance(py, class, (message,)),
            Failure::Engine(error) => {
                let class = match error.kind() {
                    ErrorKind::Program => "ProgramError",
                    ErrorKind::Fact => "FactError",
                    ErrorKind::Evaluation => "EvaluationError",
                    ErrorKind::Io => "FileError",
                    ErrorKind::Limit => "LimitError",
                    ErrorKind::Cancelled => "CancelledError",
                    _ => "Error",
                };
                let first = &error.diagnostics()[0];
                let text = error.to_string();
                // A traceback puts the class where the command puts this word.
                let text = text.strip_prefix("error: ").unwrap_or(&text);
                instance(
                    py,
                    class,
                    (text, first.file(), first.line(), first.column()),
                )
            }
        })
    }
}

fn instance<'py>(py: Python<'py>, class: &str, arguments: impl PyCallArgs<'py>) -> PyErr {
    let made = (py.import(MODULE)).and_then(|module| module.call_method1(class, arguments));
    made.map_or_else(|cause| cause, PyErr::from_value)
}

/// Turns a panic into an `InternalError`. PyO3's own exception would escape `except Exception`.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let cause = (payload.downcast_ref::<&str>().copied())
            .or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        let message = format!("a bug in trielog: {}", cause.unwrap_or("it panicked"));
        Err(Failure::Own("InternalError", message))
    })
}

pub fn warn(py: Python<'_>, warnings: &[Diagnostic]) -> Result<()> {
    for warning in warnings {
        py.import(MODULE)?
            .call_method1("warn", (warning.to_string(),))?;
    }
    Ok(())
}
