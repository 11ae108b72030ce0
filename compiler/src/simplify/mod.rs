//! The simplifier: constant folding, common subexpression elimination, branch elimination, jump
//! threading and inlining, all in one walk. The design follows Flambda 2's `Simplify`.
//!
//! Each of these optimisations enables the others, so run apart they would have to be repeated. Here
//! one walk goes down each function in reverse postorder. It reads the *old* function, writes a *new*
//! one, and carries a typing environment ([`Env`]) that holds everything known at the current point.
//!
//! ```text
//! let small = lt.i64(n, 10)
//! switch small { true -> a, false -> b }    # forks the environment: `a` assumes n < 10
//! a: let t = lt.i64(n, 20)                  # the environment answers `true`, so `t` is not written
//!    switch t { true -> c, false -> d }     # becomes a jump to `c`
//! ```
//!
//! The environment knows values by [`Id`], not by variable. A [`Frame`] maps old variables to ids, and
//! `values` maps ids to the new variables that hold them.
//!
//! A *handler* is a continuation, that is, a basic block with parameters. A jump to one is not written
//! at once, but recorded as an [`Arrival`]. The handler is visited after all its arrivals, in the join of
//! their environments.
//!
//! | Module | Handles |
//! |---|---|
//! | `walk` | The order of handlers, loops, and jump threading, which `lift` prepares |
//! | `binding`, `branch`, `call`, `define` | A `let`, a switch, a call, and a local function |
//! | `merge`, `interest`, `scope`, `induction` | Joins, which are worth making, the fork that they start from, and loop invariants |
//! | `inline`, `growth`, `higher_order` | Which calls to inline, and the limits on code growth |
//! | `summary` | What the callers of a function know of its results |
//! | `theory`, `peephole`, `cheapest` | The environment's tables, what is inferred on them, and which form of a value to write |
//!
//! The walk only goes forward, so it cannot tell what is dead: `clean` removes that afterwards. One
//! walk of the whole program is a *round*.

mod allocation;
mod binding;
mod branch;
mod call;
mod cheapest;
mod define;
mod growth;
mod higher_order;
mod induction;
mod inline;
mod interest;
mod lift;
mod merge;
mod peephole;
mod scope;
mod summary;
mod tail_loops;
mod theory;
mod values;
mod walk;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use ahash::{AHashMap, AHashSet};
use trielog_typing::{Env, Id};

use self::growth::Growth;
use self::inline::{Inlining, Known};
use self::merge::Origin;
use self::scope::Scope;
use self::summary::Returns;
use self::theory::Theory;
pub(crate) use self::theory::{OFF_BY_DEFAULT, TABLES};
use self::values::Constants;
use crate::analysis::{Callee, Calls};
use crate::edit::hide_mistyped_calls;
use crate::ir::{Const, ContId, Function, Kind, Program, Var, Vars};
use crate::{Error, Options, clean};

/// The most rounds in one run. Another round is made only if the last one inlined a call, threaded a
/// jump, or asked for lifting.
const MAX_ROUNDS: usize = 4;
/// The same for a [large](Program::is_large) program.
const FRUGAL_ROUNDS: usize = 2;
/// A large program gets its next round only after a rewrite for each so many bindings and exits.
const FRUGAL_SIZE_PER_REWRITE: usize = 20;
/// A function with a single call is moved into its caller, where its body is walked again. In a chain of
/// such functions that would take quadratic time, so a round moves any code at most this often.
const MAX_MOVES: usize = 16;

/// What the simplifier did.
#[derive(Debug, Default)]
pub(crate) struct Report {
    /// Bindings replaced, arms removed, calls inlined and jumps threaded.
    pub rewrites: u64,
    pub joins: u64,
    pub join_time: Duration,
    /// How often each rule fired, by its text.
    pub firings: BTreeMap<String, u64>,
}

pub(crate) fn run(
    program: &mut Program,
    options: &Options,
    target: crate::Target,
) -> Result<Report, Error> {
    if let Some(name) = options
        .disabled_tables
        .iter()
        .find(|name| !TABLES.contains(&name.as_str()))
    {
        return Err(Error::new(
            None,
            format!("there is no typing table `{name}`"),
        ));
    }
    clean::program(program);
    let (theory, empty) = Theory::new(program, options);
    let (mut report, mut growth) = (
        Report::default(),
        Growth::new(program, options.inline_budget),
    );
    let mut settled = AHashSet::new();
    let rounds = if growth.is_frugal {
        FRUGAL_ROUNDS
    } else {
        MAX_ROUNDS
    };
    for round in 1..=rounds {
        for top in &mut program.functions {
            top.for_each_function_mut(&mut |var, function| {
                tail_loops::run(&Callee::named(var, function), function, &mut program.vars);
                lift::run(function, &mut program.vars, options.lift_budget);
            });
        }
        hide_mistyped_calls(program);
        let calls = Calls::new(program);
        let mut simplifier = Simplifier {
            options,
            target,
            theory: &theory,
            calls: &calls,
            vars: &mut program.vars,
            constants: Constants::default(),
            names: AHashMap::new(),
            ids: AHashMap::new(),
            functions: AHashMap::new(),
            origins: AHashMap::new(),
            immediates: AHashMap::new(),
            summaries: AHashMap::new(),
            out: Output::default(),
            outputs: 0,
            pending: Vec::new(),
            inlining: Vec::new(),
            settled: &mut settled,
            growth: &mut growth,
            moves: 0,
            rewrites: 0,
            may_lift: round < rounds && options.lift_budget > 0,
            wants_round: false,
        };
        program.functions = simplifier.top_level(&program.functions, &empty)?;
        let (wants_round, rewrites) = (simplifier.wants_round, simplifier.rewrites);
        drop(simplifier);
        report.rewrites += rewrites;
        clean::program(program);
        if !wants_round {
            break;
        } else if growth.is_frugal && rewrites < (program.size() / FRUGAL_SIZE_PER_REWRITE) as u64 {
            for top in &mut program.functions {
                top.for_each_function_mut(&mut |_, function| lift::unmark(function));
            }
            break;
        }
    }
    let stats = empty.stats();
    Ok(Report {
        joins: stats.joins,
        join_time: stats.join_time,
        firings: (stats.rules.into_iter())
            .filter(|rule| rule.firings > 0)
            .map(|rule| (rule.text, rule.firings))
            .collect(),
        ..report
    })
}

struct Simplifier<'a> {
    options: &'a Options,
    target: crate::Target,
    theory: &'a Theory,
    /// How each function is used in this round's input.
    calls: &'a Calls,
    vars: &'a mut Vars,
    constants: Constants,
    /// The new variable that holds each id, with the [number](Output::number) of the function that binds it.
    names: AHashMap<Id, (Var, usize)>,
    /// The id that each new variable holds.
    ids: AHashMap<Var, Id>,
    /// The ids that are known to be particular functions.
    functions: AHashMap<Id, Known>,
    /// The values that joins have found, and that no variable holds yet.
    origins: AHashMap<Id, Origin>,
    /// See [`Self::immediates_of`].
    immediates: AHashMap<Id, u64>,
    /// What is known of the results of each function that has been walked.
    summaries: AHashMap<Id, Returns>,
    out: Output,
    /// How many new functions have been started, which gives each its number.
    outputs: usize,
    /// The arrivals so far at each handler that has yet to be visited. Each walk in progress owns a range.
    pending: Vec<Vec<Arrival>>,
    /// The functions that are being inlined, the innermost last.
    inlining: Vec<Inlining>,
    /// The local functions that asked for no further round. The next round may copy them without a walk.
    settled: &'a mut AHashSet<Var>,
    /// How much more code inlining and jump threading may copy.
    growth: &'a mut Growth,
    /// How many simplified functions have been moved to their only call.
    moves: usize,
    rewrites: u64,
    /// Whether a later round is allowed, which could do the lifting that this one asks for.
    may_lift: bool,
    wants_round: bool,
}

/// The function that is being written.
struct Output {
    function: Function,
    /// Tells this function from the others of the round, such as those around it.
    number: usize,
    parameters: Vec<Value>,
    /// What holds at all of its returns so far.
    returns: Returns,
}

impl Default for Output {
    fn default() -> Self {
        Self {
            function: Function::new("".into(), Vec::new(), Vec::new()),
            number: 0,
            parameters: Vec::new(),
            returns: Returns::Unknown,
        }
    }
}

/// The place at which the walk is writing.
struct Point {
    /// A new handler, whose exit is still to be written.
    at: ContId,
    /// What is known at the end of that handler.
    env: Env,
    /// The last fork on the way here.
    scope: Option<Rc<Scope>>,
}

/// An id with its kind. The id alone does not tell the kind, since `true`, `1:i64` and `1` share one.
#[derive(Clone, Copy)]
struct Value {
    id: Id,
    kind: Kind,
}

/// A jump to a handler, which is not written until the handler is visited.
struct Arrival {
    point: Point,
    args: Vec<Value>,
}

/// What a jump to an old continuation becomes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Target {
    /// A continuation that exists already: an exit of the new function, or the header of a loop.
    Written(ContId),
    /// A handler that is still to be visited, as an index into [`Simplifier::pending`].
    Pending(usize),
}

/// What the variables of an old function stand for. Each inlined copy of a function has its own frame.
#[derive(Default)]
struct Frame<'f> {
    values: AHashMap<Var, Id>,
    /// Local functions with a single call. They are skipped where they are defined, and walked at that
    /// call. The number is how deep such walks will nest, starting from this function.
    deferred: AHashMap<Var, (&'f Function, usize)>,
}

impl Simplifier<'_> {
    /// Simplifies callees before their callers, so that what is inlined is already simplified. The
    /// result has the order of `old`.
    fn top_level(&mut self, old: &[Function], empty: &Env) -> Result<Vec<Function>, Error> {
        let places: AHashMap<Callee, usize> = old
            .iter()
            .enumerate()
            .map(|(place, function)| (Callee::named(None, function), place))
            .collect();
        let ids: Vec<Id> = old
            .iter()
            .map(|function| self.constants.id(&Const::Function(function.name.clone())))
            .collect();
        self.functions.extend(
            ids.iter()
                .zip(old)
                .map(|(&id, function)| (id, Known::opaque(function, self.vars))),
        );
        let (mut new, mut seen) = (Vec::new(), AHashSet::new());
        let mut todo: Vec<(usize, bool)> =
            (0..old.len()).rev().map(|place| (place, false)).collect();
        let callees = |place: usize| {
            let mut callees = Vec::<usize>::new();
            old[place].for_each_operand(&mut |operand| {
                callees.extend(
                    operand
                        .constant()
                        .and_then(|_| places.get(&Callee::of(operand)?)),
                );
            });
            callees
        };
        // For each function that may move into its caller: the length of the chain of moves that this ends.
        let mut moves = vec![0; old.len()];
        while let Some((place, is_ready)) = todo.pop() {
            if is_ready {
                let name = Callee::named(None, &old[place]);
                self.growth.enter(&name, &old[place]);
                let function = self.function(
                    ids[place],
                    &old[place],
                    &mut Frame::default(),
                    empty.clone(),
                )?;
                self.growth.leave(name.clone());
                let so_far = callees(place)
                    .into_iter()
                    .fold(0, |most, callee| moves[callee].max(most));
                if so_far < MAX_MOVES && self.is_called_once(&name) {
                    moves[place] = so_far + 1;
                }
                self.learn(ids[place], &name, &function, moves[place] > 0);
                new.push((place, function));
            } else if seen.insert(place) {
                todo.push((place, true));
                todo.extend(callees(place).into_iter().map(|callee| (callee, false)));
            }
        }
        new.sort_by_key(|(place, _)| *place);
        Ok(new.into_iter().map(|(_, function)| function).collect())
    }
}
