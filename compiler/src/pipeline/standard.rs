//! The passes and pipelines of `trielogc`.

use super::{Pass, Registry, invariants};
use crate::analysis::{Flow, Loops};

const PIPELINES: &[(&str, &[&str])] = &[("O0", &[]), ("O2", &["prune"])];

fn passes() -> Vec<Pass> {
    vec![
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
