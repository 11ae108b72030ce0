//! From the IR to the register code.

mod bindings;
mod constants;
mod exits;
mod function;
mod survey;

use ahash::AHashMap;
use trielog_runtime::heap::Heap;

use super::code::{Code, Instr, NONE, Routine, Site, Slot, UNCURRIED, curried_signature};
use crate::ir::{Function, Kind, Meta, Name, Program, Var, Vars, exception};
use survey::Survey;

/// Where a variable is, in the function that is being translated.
#[derive(Clone, Copy)]
struct Place {
    slot: Slot,
    /// Its entry in [`Code::roots`], if it has one.
    root: u32,
}

impl Place {
    fn fixed(slot: Slot) -> Self {
        Self { slot, root: NONE }
    }
}

/// A function that has a routine, but no instructions yet.
struct Pending<'a> {
    function: &'a Function,
    routine: u32,
    /// Its own variable and then those that it captures, if it has a closure to unpack.
    unpacked: Vec<Var>,
}

struct Translator<'a> {
    vars: &'a Vars,
    survey: Survey,
    code: Code,
    heap: Heap,
    constants: constants::Known,
    /// A local function is translated after the one around it, and moves what it captures.
    places: Vec<Place>,
    /// The routines of the variables that are bound to local functions.
    local_routines: AHashMap<Var, u32>,
    top_routines: AHashMap<Name, u32>,
    signatures: AHashMap<(Vec<Kind>, Vec<Kind>), u32>,
    pending: Vec<Pending<'a>>,
}

/// The code of a program, and the heap that holds its static data.
pub(super) fn program(program: &Program, heap: Heap) -> (Code, Heap) {
    let survey = Survey::new(program);
    let mut translator = Translator {
        vars: &program.vars,
        code: Code {
            dialect: program.dialect,
            ..Code::default()
        },
        survey,
        heap,
        constants: constants::Known::default(),
        places: vec![Place::fixed(Slot::fixed(0)); program.vars.count()],
        local_routines: AHashMap::new(),
        top_routines: AHashMap::new(),
        signatures: AHashMap::new(),
        pending: Vec::new(),
    };
    for constant in exception::runtime_constants() {
        translator.constant(&constant);
    }
    // The site before each return address is read, so there is one before the first.
    for instr in [Instr::Halt, Instr::Halt, Instr::Resume] {
        translator.code.instrs.push(instr);
        let meta = Meta::default();
        translator.code.sites.push(Site {
            scope: NONE,
            horizon: 0,
            handler: NONE,
            top: 0,
            meta,
        });
    }
    for function in &program.functions {
        let routine = translator.declare(function, Vec::new());
        translator
            .top_routines
            .insert(function.name.clone(), routine);
    }
    translator.code.main = translator.top_routines[Program::MAIN];
    while let Some(pending) = translator.pending.pop() {
        function::translate(&mut translator, &pending);
    }
    (translator.code, translator.heap)
}

impl<'a> Translator<'a> {
    fn declare(&mut self, function: &'a Function, unpacked: Vec<Var>) -> u32 {
        let captured = unpacked.iter().skip(1);
        let routine = Routine {
            entry: 0,
            signature: self.signature(self.kinds(function.params()), function.results.clone()),
            traced: captured
                .filter(|&&var| self.vars.kind(var).is_traced())
                .count() as u32,
        };
        self.code.routines.push(routine);
        let routine = self.code.routines.len() as u32 - 1;
        self.pending.push(Pending {
            function,
            routine,
            unpacked,
        });
        routine
    }

    fn kinds(&self, vars: &[Var]) -> Vec<Kind> {
        vars.iter().map(|&var| self.vars.kind(var)).collect()
    }

    fn signature(&mut self, mut params: Vec<Kind>, mut results: Vec<Kind>) -> u32 {
        for kind in params.iter_mut().chain(&mut results) {
            if kind.fits(Kind::VALUE) {
                *kind = Kind::VALUE;
            }
        }
        if results == [Kind::VALUE] && params.iter().all(|&kind| kind == Kind::VALUE) {
            return curried_signature(params.len() as u32);
        }
        let next = UNCURRIED + self.signatures.len() as u32;
        *self.signatures.entry((params, results)).or_insert(next)
    }
}
