//! The passes and pipelines of `trielogc`.

use super::{Pass, Registry, invariants};
use crate::analysis::{Flow, Loops};
use crate::ir::Meta;
use crate::{passes, simplify};

const PIPELINES: &[(&str, &[&str])] = &[
    ("O0", &[]),
    (
        "O2",
        &[
            "dead-code",
            "eta",
            "simplify",
            "unbox",
            "eta",
            "simplify",
            "eta",
        ],
    ),
];

fn passes() -> Vec<Pass> {
    vec![
Pass::on_program("simplify", "Folds, shares, inlines and removes branches, by what the typing environment knows", |program, context| {
    let report = simplify::run(program, context.options())?;
    let statistics = &mut context.statistics;
    (statistics.rewrites, statistics.joins, statistics.join_time) = (report.rewrites, report.joins, report.join_time);
    Ok(())
}).provides(&["reachable", "no-copies"]).reads(&[Meta::SAFE, "lift"]).writes(&[Meta::SAFE, Meta::FREE, "lift"]),
Pass::on_program("dead-code", "Removes copies, and the bindings, parameters, calls and functions that nothing depends on", |program, _| {
    passes::dead_code::run(program);
    Ok(())
}).provides(&["reachable", "no-copies"]).reads(&[Meta::SAFE]),
Pass::on_functions("eta", "Replaces a handler that only returns or raises its parameters by that exit, which makes tail calls", |function, _, _| {
    passes::eta::run(function);
    Ok(())
}).provides(&["reachable"]),
Pass::on_functions("unbox", "Passes boxes, tuples and variants to handlers as their parts", |function, vars, _| {
    passes::unbox::run(function, vars);
    Ok(())
}).reads(&[Meta::SAFE]),
        Pass::on_functions(
            "prune",
            "Removes the handlers that control cannot reach",
            |function, _, context| {
                let flow = context.analysis::<Flow>(function);
                function.reorder(
                    &function
                        .ids()
                        .filter(|&id| flow.rank(id).is_some())
                        .collect::<Vec<_>>(),
                );
                Ok(())
            },
        )
        .requires(&["flow"])
        .provides(&["reachable"])
        .invalidates_only(&["flow", "loops", "no-unused"]),
    ]
}

pub fn register(registry: &mut Registry) {
    registry.add_analysis::<Flow>();
    registry.add_analysis::<Loops>();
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
    passes()
        .into_iter()
        .for_each(|pass| registry.add_pass(pass));
    PIPELINES
        .iter()
        .for_each(|(name, steps)| registry.add_pipeline(name, steps));
}
