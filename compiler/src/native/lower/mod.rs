//! From one function of the IR to one of Cranelift's.
//!
//! The collector moves objects, and knows only the roots that lie in a frame's slots. So a variable that may hold
//! an object is not one value of Cranelift's: it is stored before the first safepoint that it outlives, and loaded
//! at its first use after each (`roots.rs`). An allocation is a safepoint only on its cold path (`heap.rs`).

mod bindings;
mod builder;
mod calls;
mod entry;
mod flow;
mod heap;
mod merges;
mod numbers;
mod roots;
mod switches;

use ahash::AHashMap;
use cranelift_codegen::ir::{self as clif, Block, InstBuilder, Value};

use self::builder::Builder;
pub(super) use self::entry::entry;
use self::flow::Flow;
use self::merges::Arrival;
use self::roots::State;
use super::data::Data;
use super::survey::Survey;
use super::symbols::Symbols;
use crate::ir::{ContId, Exit, Function, Kind, Name, Var, lets};

/// A function that is ready for Cranelift.
pub(super) struct Lowered {
    pub name: Name,
    /// Its first stack slot holds the roots.
    pub function: clif::Function,
    pub symbols: Symbols,
    /// The words of that slot that are roots at each safepoint, as the starts and the lengths of runs.
    pub safepoints: Vec<Vec<(u32, u32)>>,
}

struct Lowerer<'a, 'f> {
    survey: &'a Survey<'a>,
    data: &'a mut Data,
    function: &'a Function,
    flow: &'a Flow<'a>,
    out: Builder<'f>,
    /// The variables that are no roots, each of which has one value.
    values: AHashMap<Var, Value>,
    /// The condition that a bool was made from, and the tag that an integer was, which a switch tests directly.
    conditions: AHashMap<Var, Value>,
    tags: AHashMap<Var, Value>,
    state: State,
    /// The slot that each root was last given. Branches that agree on it need no move where they meet.
    hints: AHashMap<Var, u32>,
    /// The continuation at hand, and the position in it of the last use of each root that dies there.
    at: ContId,
    deaths: AHashMap<Var, usize>,
    position: usize,
    /// The room that has been taken for the objects to come, as a value and the bytes of it that are left.
    room: Option<(Value, usize)>,
    arrivals: Vec<Vec<Arrival>>,
    /// The block of each loop's header, and the state that it expects.
    headers: AHashMap<ContId, (Block, State)>,
    /// The block that raises its parameter out of the function.
    raise: Option<Block>,
    /// The block that comes before that one, when an external that does not allocate has raised.
    failure: Option<Block>,
}

pub(super) fn function(function: &Function, survey: &Survey, data: &mut Data) -> Lowered {
    let vars = &survey.program.vars;
    let kinds: Vec<Kind> = function
        .params()
        .iter()
        .map(|&param| vars.kind(param))
        .collect();
    let flow = Flow::new(function, survey);
    builder::build(
        &function.name,
        builder::own_signature(&kinds, &function.results),
        |out, args| {
            let mut lowerer = Lowerer {
                survey,
                data,
                function,
                flow: &flow,
                out,
                values: AHashMap::new(),
                conditions: AHashMap::new(),
                tags: AHashMap::new(),
                state: State::default(),
                hints: AHashMap::new(),
                at: ContId::ENTRY,
                deaths: AHashMap::new(),
                position: 0,
                room: None,
                arrivals: function.ids().map(|_| Vec::new()).collect(),
                headers: AHashMap::new(),
                raise: None,
                failure: None,
            };
            lowerer.arrive(ContId::ENTRY, args);
            flow.cfg.order().iter().for_each(|&id| lowerer.cont(id));
            lowerer.out
        },
    )
}

impl Lowerer<'_, '_> {
    fn cont(&mut self, id: ContId) {
        let cont = &self.function[id];
        if self.arrivals[id.index()].is_empty() {
            return;
        }
        (self.at, self.position) = (id, 0);
        self.enter(id);
        self.deaths = self.flow.deaths(id);
        for binding in lets(&cont.body) {
            self.binding(binding);
            self.position += 1;
        }
        match &cont.exit {
            Exit::Jump(edge) => self.edge(edge),
            Exit::Switch { on, cases, default } => self.switch(on, cases, default.as_ref()),
            Exit::Call {
                callee,
                args,
                ret,
                exn,
            } => self.call(callee, args, *ret, *exn),
            Exit::Unreachable => self.trap(&cont.exit_meta, "unreachable code was reached"),
        }
    }

    /// Ends the block at hand by passing `args` to a continuation or out of the function.
    fn go(&mut self, to: ContId, args: Vec<Value>) {
        match to {
            ContId::RETURN => _ = self.out.ins().return_(&args),
            ContId::RAISE => {
                let raise = self.raise_block();
                self.out.jump(raise, &args);
            }
            _ => self.arrive(to, args),
        }
    }

    fn edge(&mut self, edge: &crate::ir::Edge) {
        let args = self.read_all(&edge.args);
        self.go(edge.to, args);
    }
}
