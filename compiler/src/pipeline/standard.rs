//! The passes and pipelines of `trielogc`.

use super::{Context, Pass, Registry, invariants};
use crate::analysis::{Cache, Cfg, Loops};
use crate::bril::passes::{coalesce, duplicate_tails, layout, legalize, place_constants};
use crate::ir::{Meta, Program};
use crate::passes::control::{dead_code, merge_switches, prune, save_jumps, short_circuit, sink};
use crate::passes::functions::{accumulate, base_cases, contify, eta, flatten, float_out, unfold};
use crate::passes::loops::{hoist, regroup, rotate, unroll};
use crate::passes::memory::{dead_stores, forward_loads, freeze, specialize, unbox, unpack_cells};
use crate::passes::normalize;
use crate::{Error, Target, simplify};

const PIPELINES: &[(&str, &[&str])] = &[
    ("O0", &[]),
    ("O2", &["reduce", "restructure", "move", "finish"]),
    (
        "reduce",
        &[
            "dead-code",
            "eta",
            "simplify",
            "specialize",
            "freeze",
            "float-out",
            "contify",
            "unpack-cells",
            "unbox",
            "eta",
        ],
    ),
    (
        "restructure",
        &[
            "accumulate",
            "unfold",
            "unroll",
            "rotate",
            "rotate-checks",
            "forward-loads",
            "simplify",
        ],
    ),
    (
        "move",
        &[
            "base-cases",
            "unroll",
            "short-circuit",
            "forward-loads",
            "dead-stores",
            "regroup",
            "hoist",
            "simplify",
            "sink",
            "eta",
        ],
    ),
    ("finish", &["merge-switches", "save-jumps", "finish-bril"]),
    (
        "finish-bril",
        &[
            "legalize",
            "duplicate-tails",
            "place-constants",
            "coalesce",
            "layout",
        ],
    ),
    ("lower", &["simplify", "contify", "flatten"]),
];

/// A pass that cannot fail.
fn infallible(
    name: &'static str,
    purpose: &'static str,
    run: impl Fn(&mut Program, &mut Context) + Send + Sync + 'static,
) -> Pass {
    Pass::on_program(name, purpose, move |program, context| {
        run(program, context);
        Ok(())
    })
}

/// One that needs only the program.
fn plain(name: &'static str, purpose: &'static str, run: fn(&mut Program)) -> Pass {
    infallible(name, purpose, move |program, _| run(program))
}

/// One that asks for the control-flow graph.
fn with_cfg(name: &'static str, purpose: &'static str, run: fn(&mut Program, &mut Cache)) -> Pass {
    infallible(name, purpose, move |program, context| {
        run(program, context.cache)
    })
    .requires(&["flow"])
}

/// One that also asks for loops. To make room for code around them it may add free jumps.
fn with_loops(
    name: &'static str,
    purpose: &'static str,
    run: fn(&mut Program, &mut Cache),
) -> Pass {
    with_cfg(name, purpose, run)
        .requires(&["loops"])
        .writes(&[Meta::FREE])
}

fn run_simplifier(program: &mut Program, context: &mut Context) -> Result<(), Error> {
    let report = simplify::run(program, context.options(), context.target())?;
    context.statistics.rewrites = report.rewrites;
    context.statistics.joins = report.joins;
    context.statistics.join_time = report.join_time;
    context.statistics.firings = report.firings;
    Ok(())
}

fn general_passes() -> Vec<Pass> {
    vec![
        Pass::on_program(
            "simplify",
            "Folds, shares, inlines and removes branches, by what the typing environment knows",
            run_simplifier,
        )
        .provides(&["reachable", "no-copies"])
        .reads(&[Meta::SAFE, Meta::NOINLINE, "lift"])
        .writes(&[Meta::SAFE, Meta::FREE, Meta::NOINLINE, "lift"]),
        infallible(
            "normalize",
            "Chooses names and orders from the structure alone, so that a diff shows only meaning",
            |program, context| normalize::run(program, context.options()),
        )
        .invalidates_only(&["flow", "loops", "no-unused"]),
    ]
}

fn control_passes() -> Vec<Pass> {
    vec![
 plain("dead-code", "Removes copies, and the bindings, parameters, calls and functions that nothing depends on", dead_code::run).provides(&["reachable", "no-copies"]).reads(&[Meta::SAFE]),
 with_cfg("prune", "Removes the handlers that control cannot reach", prune::run).provides(&["reachable"]).invalidates_only(&["flow", "loops", "no-unused"]),
 plain("short-circuit", "Replaces a branch on `and`, `or` or `not` by branches on the operands", short_circuit::run),
 infallible("merge-switches", "Replaces a chain of tests of one value by one switch", |program, context| merge_switches::run(program, context.target)).reads(&[Meta::CONSTANTS]),
 with_loops("sink", "Moves a computation or an allocation into the one branch that uses it", sink::run),
]
}

fn function_passes() -> Vec<Pass> {
    vec![
 plain("eta", "Replaces a handler that only returns or raises its parameters by that exit, which makes tail calls", eta::run).provides(&["reachable"]),
 plain("contify", "Turns a function that always returns to one place into handlers of the function there", contify::run).provides(&["reachable"]).reads(&[Meta::SAFE]),
 plain("flatten", "Moves every function to top level, by lambda lifting or closure conversion", flatten::run).provides(&["reachable", "control-flow"]).reads(&[Meta::SAFE]),
 plain("float-out", "Moves a local function out of the one around it, if it needs nothing from there", float_out::run),
 with_cfg("accumulate", "Turns linear recursion over a sum or a product into a loop", accumulate::run).writes(&[Meta::FREE]),
 infallible("unfold", "Copies a small recursive function, for `simplify` to inline into itself once", |program, context| unfold::run(program, context.options())),
 infallible("base-cases", "Splits off the test for a local recursive function's base case, for `simplify` to inline", |program, context| base_cases::run(program, context.options())).reads(&[Meta::SAFE]),
]
}

fn loop_passes() -> Vec<Pass> {
    vec![
        infallible(
            "unroll",
            "Unrolls a loop whose turns constants decide",
            |program, context| unroll::run(program, context.cache, context.options, context.target),
        )
        .requires(&["flow", "loops"])
        .writes(&[Meta::FREE]),
        with_loops("rotate", "Moves a loop's test to its bottom", rotate::run),
        with_loops(
            "rotate-checks",
            "Moves the bounds check at a loop's top to its bottom, where the loop's test may imply it",
            rotate::checks,
        ),
        with_loops(
            "regroup",
            "Regroups sums, products and addresses so that a part can leave a loop, or go",
            regroup::run,
        ),
        with_loops(
            "hoist",
            "Moves what a loop does not change out of it",
            hoist::run,
        )
        .writes(&[Meta::SAFE, Meta::CONSTANTS]),
    ]
}

fn memory_passes() -> Vec<Pass> {
    vec![
        plain(
            "specialize",
            "Replaces polymorphic comparisons and generic array accesses where the flow of values shows the type",
            specialize::run,
        )
        .reads(&[Meta::INTEGER, Meta::CONSTANTS])
        .writes(&[Meta::INTEGER]),
        plain(
            "freeze",
            "Makes an array or a block immutable if it is only ever read",
            freeze::run,
        ),
        plain(
            "unpack-cells",
            "Keeps the fields of a mutable block in variables, if nothing else can reach it",
            unpack_cells::run,
        )
        .writes(&[Meta::FREE]),
        with_loops(
            "unbox",
            "Passes boxes, tuples and variants to handlers as their parts",
            unbox::run,
        )
        .reads(&[Meta::SAFE]),
        with_cfg(
            "forward-loads",
            "Replaces a read by what its place is known to hold",
            forward_loads::run,
        )
        .writes(&[Meta::FREE]),
        with_cfg(
            "dead-stores",
            "Removes stores and allocations that nothing reads",
            dead_stores::run,
        ),
    ]
}

/// The last passes, each of which tunes for one target's costs.
fn target_passes() -> Vec<Pass> {
    let for_interpreter = [with_loops(
        "save-jumps",
        "Steps counters early and copies small handlers, to save jumps",
        save_jumps::run,
    )
    .reads(&[Meta::SAFE])];
    let for_bril = [
        plain(
            "legalize",
            "Spells out what has no one instruction",
            legalize::run,
        )
        .reads(&[legalize::EXPANDED])
        .writes(&[legalize::EXPANDED]),
        with_loops(
            "duplicate-tails",
            "Replaces a jump by a copy of the code that it leads to",
            duplicate_tails::run,
        ),
        with_loops(
            "place-constants",
            "Binds each constant where that costs least",
            place_constants::run,
        ),
        with_loops(
            "coalesce",
            "Shares variables between parameters and arguments, and binds the copies that remain",
            coalesce::run,
        ),
        with_loops(
            "layout",
            "Orders handlers so that the most frequent jumps fall through",
            layout::run,
        ),
    ];
    let for_interpreter = for_interpreter.map(|pass| pass.for_target(Target::Interpreter));
    let for_bril = for_bril.map(|pass| pass.for_target(Target::Bril));
    for_interpreter.into_iter().chain(for_bril).collect()
}

impl Registry {
    /// The passes, pipelines, invariants and analyses of `trielogc`.
    pub fn standard() -> Self {
        let mut registry = Self::empty();
        register(&mut registry);
        registry
    }
}

fn register(registry: &mut Registry) {
    registry.add_analysis::<Cfg>();
    registry.add_analysis::<Loops>();
    registry.add_invariant(
        "control-flow",
        "Functions are at top level, and each call is exact",
        Program::verify_control_flow,
    );
    registry.add_invariant(
        "strict-control-flow",
        "The same, with no code pointers",
        Program::verify_strict_control_flow,
    );
    registry.add_invariant(
        "reachable",
        "Control can reach every handler",
        invariants::reachable,
    );
    registry.add_invariant(
        "no-copies",
        "No variable is the `id` of another",
        invariants::no_copies,
    );
    registry.add_invariant(
        "no-unused",
        "Every pure binding is used",
        invariants::no_unused,
    );
    [
        general_passes(),
        control_passes(),
        function_passes(),
        loop_passes(),
        memory_passes(),
        target_passes(),
    ]
    .into_iter()
    .flatten()
    .for_each(|pass| registry.add_pass(pass));
    PIPELINES
        .iter()
        .for_each(|(name, steps)| registry.add_pipeline(name, steps));
}
