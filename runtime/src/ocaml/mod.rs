//! OCaml's runtime: its externals and its predefined exceptions.

#[macro_use]
mod external;
mod arrays;
mod automata;
pub mod bigarray;
mod blake2;
mod channels;
mod compare;
mod domain;
mod gc;
mod hash;
mod marshal;
mod numbers;
mod numerals;
mod objects;
mod os;
mod random;
mod signals;
mod strings;
mod system;
mod weak;

use crate::heap::Shape;
use crate::{Runtime, Step, Stop, word};
pub use external::External;

/// The external called `name`.
pub fn external(name: &str) -> Option<&'static External> {
    let name = name.strip_prefix("caml_")?;
    let tables = [
        arrays::EXTERNALS,
        automata::EXTERNALS,
        bigarray::EXTERNALS,
        blake2::EXTERNALS,
        channels::EXTERNALS,
        compare::EXTERNALS,
        domain::EXTERNALS,
        gc::EXTERNALS,
        hash::EXTERNALS,
        marshal::EXTERNALS,
        numbers::EXTERNALS,
        numerals::EXTERNALS,
        objects::EXTERNALS,
        random::EXTERNALS,
        signals::EXTERNALS,
        strings::EXTERNALS,
        system::EXTERNALS,
        weak::EXTERNALS,
    ];
    tables
        .into_iter()
        .flatten()
        .find(|external| external.names.contains(&name))
}

/// The predefined exceptions that the runtime raises, in the order of their ids.
#[derive(Clone, Copy)]
pub enum Exception {
    OutOfMemory,
    SysError,
    Failure,
    InvalidArgument,
    EndOfFile,
    NotFound,
    StackOverflow,
    SysBlockedIo,
}

impl Exception {
    pub const ALL: [Self; 8] = [
        Self::OutOfMemory,
        Self::SysError,
        Self::Failure,
        Self::InvalidArgument,
        Self::EndOfFile,
        Self::NotFound,
        Self::StackOverflow,
        Self::SysBlockedIo,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::OutOfMemory => "Out_of_memory",
            Self::SysError => "Sys_error",
            Self::Failure => "Failure",
            Self::InvalidArgument => "Invalid_argument",
            Self::EndOfFile => "End_of_file",
            Self::NotFound => "Not_found",
            Self::StackOverflow => "Stack_overflow",
            Self::SysBlockedIo => "Sys_blocked_io",
        }
    }
}

/// `Sys.max_array_length`.
const MAX_ARRAY_LENGTH: i64 = (1 << 54) - 1;

/// The indexes in [`State::roots`] that follow the exceptions.
const EMPTY_ARRAY: usize = Exception::ALL.len();
const AT_EXIT: usize = EMPTY_ARRAY + 1;
const ON_UNCAUGHT: usize = AT_EXIT + 1;
const GC_SETTINGS: usize = ON_UNCAUGHT + 1;
const DOMAIN_STORAGE: usize = GC_SETTINGS + 1;
const ARGV: usize = DOMAIN_STORAGE + 1;

/// What an external raises, in place of an exception, if a signal came while it waited. It can be called again.
pub const INTERRUPTED: i64 = 0;

/// What externals keep between calls.
pub(crate) struct State {
    /// The objects that they hold.
    roots: [u64; ARGV + 1],
    channels: channels::Channels,
    /// The values of top-level variables.
    kept: Vec<u64>,
    signals: signals::Signals,
    is_finalising: bool,
    next_object_id: i64,
    records_backtraces: bool,
    wants_warnings: bool,
    /// The processor time that was spent before the run, in seconds.
    started: f64,
}

impl State {
    pub fn new(constants: &[u64], writes_to_stdout: bool) -> Self {
        let mut roots = [0; ARGV + 1];
        roots[..=EMPTY_ARRAY].copy_from_slice(&constants[..=EMPTY_ARRAY]);
        Self {
            roots,
            channels: channels::Channels::new(writes_to_stdout),
            kept: Vec::new(),
            signals: signals::Signals::default(),
            is_finalising: false,
            next_object_id: 0,
            records_backtraces: false,
            wants_warnings: false,
            started: os::processor_time(),
        }
    }

    pub fn roots(&mut self) -> impl Iterator<Item = &mut u64> {
        self.roots
            .iter_mut()
            .chain(&mut self.kept)
            .chain(self.signals.roots())
    }
}

impl Runtime<'_> {
    #[cold]
    pub fn raise<T>(&self, exception: Exception) -> Step<T> {
        Err(Box::new(Stop::Raise(self.ocaml.roots[exception as usize])))
    }

    #[cold]
    fn raise_with<T>(&mut self, exception: Exception, message: &[u8]) -> Step<T> {
        let fields = [
            self.ocaml.roots[exception as usize],
            self.heap.string(message),
        ];
        Err(Box::new(Stop::Raise(self.heap.block(0, fields))))
    }

    fn fail<T>(&mut self, message: &str) -> Step<T> {
        self.raise_with(Exception::Failure, message.as_bytes())
    }

    fn invalid<T>(&mut self, message: &str) -> Step<T> {
        self.raise_with(Exception::InvalidArgument, message.as_bytes())
    }

    /// The function with which `Printexc`, if it is linked, reports an exception.
    pub fn on_uncaught(&self) -> Option<u64> {
        Some(self.ocaml.roots[ON_UNCAUGHT]).filter(|&function| function != 0)
    }

    /// The function that the standard library wants called at the end.
    pub fn at_exit(&self) -> Option<u64> {
        Some(self.ocaml.roots[AT_EXIT]).filter(|&function| function != 0)
    }

    /// An exception as OCaml reports it, such as `Failure("hd")`.
    pub fn describe(&self, exception: u64) -> String {
        let heap = &self.heap;
        let fields = |value| heap.contents(value, Shape::Block).unwrap_or_default();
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
