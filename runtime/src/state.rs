//! All that a run keeps besides its stack.

use std::ffi::OsString;
use std::io::Write;

use crate::cells::Cells;
use crate::heap::{Heap, Roots};
use crate::scalar::Scalar;
use crate::{Kind, Step, ocaml, trap};

/// What a run is given by the process around it.
pub struct Process<'a> {
    /// `Sys.argv.(0)`.
    pub name: OsString,
    /// `Sys.executable_name`.
    pub executable: OsString,
    pub args: &'a [OsString],
    pub out: &'a mut dyn Write,
    /// Whether `out` leads to the process's stdout, which can then be asked to seek.
    pub writes_to_stdout: bool,
}

/// What primitives and externals can reach.
pub struct Runtime<'a> {
    pub heap: Heap,
    pub cells: Cells,
    pub(crate) process: Process<'a>,
    pub(crate) ocaml: ocaml::State,
}

impl<'a> Runtime<'a> {
    /// `constants` start with those of [`ocaml::Exception::ALL`], and then the empty array.
    pub fn new(heap: Heap, constants: &[u64], process: Process<'a>) -> Self {
        Self {
            heap,
            cells: Cells::default(),
            ocaml: ocaml::State::new(constants, process.writes_to_stdout),
            process,
        }
    }

    /// The command line as the arguments of a `main` that takes `kinds`. With `may_ignore`, one that takes none
    /// accepts any.
    pub fn arguments(&mut self, kinds: &[Kind], may_ignore: bool) -> Result<Vec<u64>, String> {
        let (wanted, given) = (kinds.len(), self.process.args.len());
        if wanted != given && (wanted > 0 || !may_ignore) {
            let plural = if wanted == 1 { "" } else { "s" };
            return Err(format!(
                "`main` takes {wanted} argument{plural}, found {given}"
            ));
        }
        let argument = |(&kind, text): (&Kind, &OsString)| {
            let scalar = text.to_str().and_then(|text| Scalar::parse(kind, text));
            let word = scalar.map(|scalar| self.heap.encode(&scalar));
            word.ok_or_else(|| format!("the argument `{}` is no {kind}", text.display()))
        };
        kinds.iter().zip(self.process.args).map(argument).collect()
    }

    /// Traps if the last collection left too much.
    pub fn require_memory(&self) -> Step<()> {
        match self.heap.exceeded_limit() {
            Some(limit) => trap(format!("out of memory: the limit is {limit} live words")),
            None => Ok(()),
        }
    }

    /// Frees what neither `roots` nor the runtime can reach, and leaves room for `words` in the nursery.
    pub fn collect(&mut self, words: usize, roots: Roots) {
        self.heap.collect(words, &mut |visit| {
            roots(visit);
            self.ocaml.roots().for_each(&mut *visit);
            self.cells.roots().for_each(visit);
        });
    }
}
