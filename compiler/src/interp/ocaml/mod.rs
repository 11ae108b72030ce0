//! OCaml's runtime: its externals and its predefined exceptions.

use std::io::Write;

use super::heap::{Heap, Shape};
use super::{Step, Stop};
use crate::eval::word;
use crate::ir::{Const, Data};

/// A function of the runtime.
#[derive(Debug)]
pub(super) struct External {
    name: &'static str,
    pub arity: usize,
    pub call: fn(&mut Runtime, &[u64]) -> Step,
}

/// The external called `name`.
pub(super) fn external(name: &str) -> Option<&'static External> {
    let name = name.strip_prefix("caml_")?;
    let tables: [&[External]; 0] = [];
    tables
        .into_iter()
        .flatten()
        .find(|external| external.name == name)
}

/// The predefined exceptions that the runtime raises, in the order of their ids.
#[derive(Clone, Copy)]
pub(super) enum Exception {
    OutOfMemory,
    SysError,
    Failure,
    InvalidArgument,
    EndOfFile,
    NotFound,
    StackOverflow,
}

impl Exception {
    pub const ALL: [Self; 7] = [
        Self::OutOfMemory,
        Self::SysError,
        Self::Failure,
        Self::InvalidArgument,
        Self::EndOfFile,
        Self::NotFound,
        Self::StackOverflow,
    ];

    pub fn constant(self) -> Const {
        let (name, id) = match self {
            Self::OutOfMemory => ("Out_of_memory", -1),
            Self::SysError => ("Sys_error", -2),
            Self::Failure => ("Failure", -3),
            Self::InvalidArgument => ("Invalid_argument", -4),
            Self::EndOfFile => ("End_of_file", -5),
            Self::NotFound => ("Not_found", -7),
            Self::StackOverflow => ("Stack_overflow", -9),
        };
        Data::Block(
            OBJECT_TAG,
            vec![Data::Bytes(name.into()).into(), Const::Int(id)],
        )
        .into()
    }
}

const OBJECT_TAG: u8 = 248;
/// The indexes in [`Runtime::roots`] that follow the exceptions.
const EMPTY_ARRAY: usize = Exception::ALL.len();
const AT_EXIT: usize = EMPTY_ARRAY + 1;

/// What externals can reach.
pub(super) struct Runtime<'a> {
    pub heap: Heap,
    /// The objects that the runtime holds.
    pub roots: Vec<u64>,
    pub out: &'a mut dyn Write,
    pub args: &'a [String],
}

impl<'a> Runtime<'a> {
    /// `statics` start with the exceptions and the empty array.
    pub fn new(heap: Heap, statics: &[u64], args: &'a [String], out: &'a mut dyn Write) -> Self {
        let mut roots = statics[..=EMPTY_ARRAY].to_vec();
        roots.push(0);
        Self {
            heap,
            roots,
            out,
            args,
        }
    }

    pub fn raise<T>(&self, exception: Exception) -> Step<T> {
        Err(Box::new(Stop::Raise(self.roots[exception as usize])))
    }

    /// The function that the standard library wants called at the end.
    pub fn at_exit(&self) -> Option<u64> {
        Some(self.roots[AT_EXIT]).filter(|&function| function != 0)
    }

    /// An exception as OCaml reports it, such as `Failure("hd")`.
    pub fn describe(&self, exception: u64) -> String {
        let heap = &self.heap;
        let fields = |value| match (heap.shape(value), heap.items(value)) {
            (Some(Shape::Block), Ok(items)) => &heap.words[items],
            _ => &[][..],
        };
        let text = |value| heap.bytes(value).ok().map(String::from_utf8_lossy);
        let show = |&value: &u64| match (heap.shape(value), text(value)) {
            (None, _) => word::to_int(value).to_string(),
            (_, Some(text)) => format!("\"{text}\""),
            _ => "_".into(),
        };
        let name = |constructor| fields(constructor).first().and_then(|&name| text(name));
        if let Some(name) = name(exception) {
            return name.into();
        }
        let Some((name, mut args)) = fields(exception)
            .split_first()
            .and_then(|(&first, args)| Some((name(first)?, args)))
        else {
            return show(&exception);
        };
        if let ("Match_failure" | "Assert_failure" | "Undefined_recursive_module", &[place]) =
            (&*name, args)
        {
            args = fields(place);
        }
        format!(
            "{name}({})",
            args.iter().map(show).collect::<Vec<_>>().join(", ")
        )
    }
}
