//! Values to and from Python. A record is a tuple, `nil` is `None` and a branch is a `Branch`.
//!
//! Both directions keep their own stack, as a list is a record that nests as deep as it is long.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyList, PyString, PyTuple};
use pyo3::{IntoPyObjectExt, intern};
use trielog::{Record, Value};

use crate::errors::{Failure, Result};

/// CPython hashes a nested tuple by an unchecked recursion, which a deeper one could overflow.
const MAX_DEPTH: usize = 10_000;

/// How a symbol that is not UTF-8 becomes a `str` and comes back, as a file's name does.
const CODEC: (&str, &str) = ("utf-8", "surrogateescape");

/// A value, or words for what is there instead.
pub type Converted = std::result::Result<Value, String>;

fn branch_class(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
    static CLASS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    CLASS.import(py, "trielog._values", "Branch")
}

fn too_deep() -> String {
    format!("a record that nests deeper than the limit of {MAX_DEPTH}")
}

pub fn tuple<'py>(py: Python<'py>, row: &[Value]) -> Result<Bound<'py, PyTuple>> {
    let values = row.iter().map(|value| to_python(py, value));
    Ok(PyTuple::new(py, values.collect::<Result<Vec<_>>>()?)?)
}

pub fn to_python<'py>(py: Python<'py>, value: &Value) -> Result<Bound<'py, PyAny>> {
    let refusal = |found| Failure::Own("LimitError", format!("Python cannot be given {found}"));
    if !value.is_printable() {
        let limit = Record::MAX_TEXT >> 20;
        return Err(refusal(format!("a record of over {limit} MiB of text")));
    }
    // The unfinished records, each with its fields so far.
    let (mut open, mut next) = (Vec::<(&Record, Vec<_>)>::new(), value);
    loop {
        let mut done = match next {
            Value::Number(n) => Some(n.into_bound_py_any(py)?),
            Value::Unsigned(n) => Some(n.into_bound_py_any(py)?),
            Value::Float(x) => Some(x.into_bound_py_any(py)?),
            Value::Nil => Some(py.None().into_bound(py)),
            Value::Symbol(bytes) => Some(match str::from_utf8(bytes) {
                Ok(text) => PyString::new(py, text).into_any(),
                Err(_) => PyBytes::new(py, bytes).call_method1("decode", CODEC)?,
            }),
            Value::Record(_) if open.len() == MAX_DEPTH => return Err(refusal(too_deep())),
            Value::Record(record) => {
                open.push((record, Vec::new()));
                None
            }
        };
        next = loop {
            let Some((record, mut fields)) = open.pop() else {
                return Ok(done.expect("a value that opens no record is done"));
            };
            fields.extend(done);
            if let Some(field) = record.fields().get(fields.len()) {
                open.push((record, fields));
                break field;
            }
            done = Some(match record.branch() {
                None => PyTuple::new(py, fields)?.into_any(),
                Some(name) => {
                    fields.insert(0, PyString::new(py, name).into_any());
                    branch_class(py)?.call1(PyTuple::new(py, fields)?)?
                }
            });
        };
    }
}

/// The values of a row. Its integers have yet to get the types of their columns.
pub fn row(objects: &[Bound<'_, PyAny>]) -> Result<Vec<Value>> {
    let value = |object| {
        from_python(object)?.map_err(|found| Failure::fact(format!("the row has {found}")))
    };
    objects.iter().map(value).collect()
}

/// A record that is being read.
struct Open<'py> {
    branch: Option<String>,
    rest: std::vec::IntoIter<Bound<'py, PyAny>>,
    fields: Vec<Value>,
}

pub fn from_python(object: &Bound<'_, PyAny>) -> PyResult<Converted> {
    let (mut open, mut next) = (Vec::<Open<'_>>::new(), object.clone());
    loop {
        let mut done = match scalar(&next)? {
            Some(Ok(value)) => Some(value),
            Some(Err(found)) => return Ok(Err(found)),
            None if open.len() == MAX_DEPTH => return Ok(Err(too_deep())),
            None => {
                // Tuples share their parts, so a few may stand for more than can be read.
                object.py().check_signals()?;
                open.push(Open::new(&next)?);
                None
            }
        };
        next = loop {
            let Some(mut record) = open.pop() else {
                return Ok(Ok(done.expect("a value that opens no record is done")));
            };
            record.fields.extend(done);
            if let Some(field) = record.rest.next() {
                open.push(record);
                break field;
            }
            done = Some(Value::Record(match record.branch {
                None => Record::new(record.fields),
                Some(name) => Record::of_branch(&name, record.fields),
            }));
        };
    }
}

impl<'py> Open<'py> {
    fn new(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let py = object.py();
        let (branch, fields): (_, Vec<_>) = match object.is_instance(branch_class(py)?)? {
            false => (None, object.extract()?),
            true => (
                Some(object.getattr(intern!(py, "name"))?.extract()?),
                object.getattr(intern!(py, "fields"))?.extract()?,
            ),
        };
        Ok(Self {
            branch,
            rest: fields.into_iter(),
            fields: Vec::new(),
        })
    }
}

/// `None` for a record or a branch.
fn scalar(object: &Bound<'_, PyAny>) -> PyResult<Option<Converted>> {
    static INTEGRAL: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    static REAL: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = object.py();
    let integer = || {
        (object.extract().map(Value::Number))
            .or_else(|_| object.extract().map(Value::Unsigned))
            .map_err(|_| "an integer of over 64 bits".to_owned())
    };
    Ok(Some(if let Ok(text) = object.cast::<PyString>() {
        (text.to_str().map(Value::from))
            .or_else(|_| {
                let bytes = text.call_method1("encode", CODEC)?;
                Ok(Value::Symbol(bytes.cast::<PyBytes>()?.as_bytes().into()))
            })
            .map_err(|_: PyErr| "a string with a lone surrogate".to_owned())
    } else if object.is_instance_of::<PyBool>() {
        Err("a boolean".to_owned())
    } else if object.is_instance_of::<PyInt>() {
        integer()
    } else if let Ok(x) = object.cast::<PyFloat>() {
        Ok(Value::Float(x.value()))
    } else if object.is_none() {
        Ok(Value::Nil)
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        Ok(Value::Symbol(bytes.as_bytes().into()))
    } else if object.is_instance_of::<PyTuple>()
        || object.is_instance_of::<PyList>()
        || object.is_instance(branch_class(py)?)?
    {
        return Ok(None);
    } else if object.is_instance(INTEGRAL.import(py, "numbers", "Integral")?)? {
        integer()
    } else if object.is_instance(REAL.import(py, "numbers", "Real")?)? {
        Ok(Value::Float(object.extract()?))
    } else {
        Err(format!(
            "a value of the type `{}`",
            object.get_type().name()?
        ))
    }))
}
