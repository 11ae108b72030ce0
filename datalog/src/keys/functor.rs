//! Functors of the host, as evaluation calls them.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Cell, Encoding, ValueTables};
use crate::ir::HostFunction;
use crate::value::key::{key_word, word_key};
use crate::value::{Shape, Type, Value};

/// A functor on [words](crate::keys). [`Builder::link_word_functors`] binds one to a `.functor`.
///
/// It must be pure: evaluation may call it any number of times, from any thread.
///
/// [`Builder::link_word_functors`]: crate::build::Builder::link_word_functors
pub trait Functor: Send + Sync {
    /// The result for a word of each declared parameter. A failure is like a division by zero.
    fn call(&self, tables: &ValueTables, arguments: &[u64]) -> Result<u64, String>;

    /// Whether a call may add symbols or records, other than its result, to the tables. One evaluation
    /// makes such calls one at a time and in a fixed order, and others on several threads at once.
    fn adds_values(&self) -> bool {
        true
    }

    /// Fails if no call could succeed, as when foreign code is missing.
    /// [`Program::check_functors`](crate::Program::check_functors) asks this before an evaluation.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }

    /// Whether it may keep a word after the call that gave it, or reckon with the codes themselves.
    /// A program that links such a functor reclaims no symbol or record.
    fn keeps_words(&self) -> bool {
        true
    }
}

/// The code of a functor: a closure on values, or a [`Functor`] on words.
#[derive(Clone)]
pub(crate) enum HostCode {
    Values(Arc<HostCall>),
    Words(Arc<dyn Functor>),
}

type HostCall = dyn Fn(Vec<Value>) -> Result<Value, String> + Send + Sync;

/// A functor with the types that one of its calls has.
#[derive(Clone)]
pub(crate) struct BoundFunctor {
    code: Arc<dyn Functor>,
    parameters: Arc<[Type]>,
    result: Type,
    result_shape: Option<Shape>,
}

impl BoundFunctor {
    /// The shapes are those of the records that this call passes and expects.
    pub fn new(
        function: &HostFunction,
        code: &HostCode,
        argument_shapes: Vec<Option<Shape>>,
        result_shape: Option<Shape>,
    ) -> Self {
        let code = match code {
            HostCode::Words(functor) => functor.clone(),
            HostCode::Values(closure) => Arc::new(Closure {
                closure: closure.clone(),
                parameters: function
                    .parameters
                    .iter()
                    .copied()
                    .zip(argument_shapes)
                    .collect(),
                result: (function.result, result_shape.clone()),
            }),
        };
        Self {
            code,
            parameters: function.parameters.clone(),
            result: function.result,
            result_shape,
        }
    }

    /// Whether a call may give a symbol or a record its code.
    pub fn may_make_values(&self) -> bool {
        self.code.adds_values() || matches!(self.result, Type::Symbol | Type::Record)
    }

    /// The key of the result, from the plainly encoded keys of the arguments.
    #[inline(never)]
    pub fn call(&self, tables: &ValueTables, keys: &[u64]) -> Result<u64, String> {
        let word = |(&key, &ty)| key_word(key, ty);
        let words: SmallVec<[u64; 8]> = keys.iter().zip(&*self.parameters).map(word).collect();
        let result = self.code.call(tables, &words)?;
        if !tables.has_whole_word(result, self.result, self.result_shape.as_ref()) {
            return Err(format!(
                "the functor returned {}, which is the code of no {}",
                result as i64, self.result
            ));
        }
        Ok(word_key(result, self.result))
    }
}

impl fmt::Debug for BoundFunctor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BoundFunctor").finish_non_exhaustive()
    }
}

/// Adapts a closure on values.
struct Closure {
    closure: Arc<HostCall>,
    parameters: Vec<(Type, Option<Shape>)>,
    result: (Type, Option<Shape>),
}

impl Functor for Closure {
    fn adds_values(&self) -> bool {
        false
    }

    fn call(&self, tables: &ValueTables, arguments: &[u64]) -> Result<u64, String> {
        let value = |(&word, (ty, shape)): (&u64, &(Type, Option<Shape>))| {
            let cell = tables.decode(word_key(word, *ty), Encoding::plain(*ty), shape.as_ref());
            cell.to_value()
        };
        let result = (self.closure)(arguments.iter().zip(&self.parameters).map(value).collect())?;
        let (ty, shape) = (self.result.0, self.result.1.as_ref());
        if result.ty() != ty {
            return Err(format!(
                "the closure returned a `{}`, not a `{ty}`",
                result.ty()
            ));
        } else if let Some(shape) = shape.filter(|shape| !shape.admits(&result)) {
            let (value, name) = (result.literal(), &shape.definition().name);
            return Err(format!(
                "the closure returned `{value}`, which is no `{name}`"
            ));
        }
        Ok(key_word(
            tables.encode(Cell::of(&result), Encoding::plain(ty), shape),
            ty,
        ))
    }
}
