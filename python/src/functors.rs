//! Python functions behind `.functor` declarations.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use pyo3::prelude::*;
use trielog::build::{Builder, Signature};
use trielog::{Alarm, Type, Value};

use crate::call::note_exception;
use crate::errors::{Failure, Result};
use crate::values;

/// The functions of one version, by name.
#[derive(Clone, Default)]
pub struct Functors(Arc<HashMap<String, Arc<Py<PyAny>>>>);

/// The functions as Python passes them.
pub type Functions = HashMap<String, Py<PyAny>>;

thread_local! {
    /// What [`link`] draws on, and the first name that it did not find. All forks of a program share
    /// one linker, but each has its own functions.
    static LINKING: RefCell<(Functors, Option<String>)> = RefCell::default();

    static IS_CALLING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is inside a functor.
pub fn is_calling() -> bool {
    IS_CALLING.get()
}

impl Functors {
    pub fn with(&self, functions: Functions) -> Self {
        let mut all = HashMap::clone(&self.0);
        all.extend(functions.into_iter().map(|(name, it)| (name, Arc::new(it))));
        Self(Arc::new(all))
    }

    /// Runs `check`, whose `.functor` declarations must each have a function here.
    pub fn linking<T>(&self, check: impl FnOnce() -> Result<T>) -> Result<T> {
        LINKING.set((self.clone(), None));
        let checked = check();
        match LINKING.take().1 {
            Some(name) if checked.is_ok() => Err(Failure::Own("ProgramError", unbound(&name))),
            _ => checked,
        }
    }
}

fn unbound(name: &str) -> String {
    format!("`@{name}` has no function; pass one as `functors={{\"{name}\": …}}`")
}

/// An empty program whose functors are linked by [`Functors::linking`].
pub fn builder() -> Builder {
    Builder::new().link_functors(link).clone()
}

fn link(
    signature: &Signature,
) -> impl Fn(Vec<Value>) -> std::result::Result<Value, String> + use<> {
    let signature = signature.clone();
    let function = LINKING.with_borrow_mut(|(functors, missing)| {
        let function = functors.0.get(signature.name()).cloned();
        if function.is_none() {
            missing.get_or_insert_with(|| signature.name().to_owned());
        }
        function
    });
    move |arguments| {
        let function = function.as_ref().ok_or_else(|| unbound(signature.name()))?;
        Python::attach(|py| {
            if Alarm::rings() {
                return Err("the call was stopped".to_owned());
            }
            let result = values::tuple(py, &arguments)
                .and_then(|arguments| {
                    let was_calling = IS_CALLING.replace(true);
                    let result = function.bind(py).call1(arguments);
                    IS_CALLING.set(was_calling);
                    Ok(result?)
                })
                .and_then(|result| Ok(values::from_python(&result)?));
            match result {
                Ok(Ok(Value::Nil)) if signature.result() != Type::Record => Err(format!(
                    "the function returned `None`, not a `{}`",
                    signature.result()
                )),
                Ok(Ok(value)) => Ok(signature.convert(value)),
                Ok(Err(found)) => Err(format!("the function returned {found}")),
                Err(failure) => Err(note_exception(py, failure.into())),
            }
        })
    }
}
