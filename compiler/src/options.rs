//! What the passes may be told.

use crate::{Rules, Target, simplify};

/// The settings of the passes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The machine to optimise for. By default the program's dialect decides.
    pub target: Option<Target>,
    /// Whether primitives on constants are evaluated.
    pub folds: bool,
    /// Whether an application that is sure to trap is an error.
    pub strict_fold: bool,
    /// The size of the largest function that is copied into its callers. 0 turns inlining off.
    pub inline_budget: usize,
    /// The most variables that continuation lifting may create in one function in one round.
    pub lift_budget: usize,
    /// Whether a handler knows what all its uses know. If not, it knows what their fork knew.
    pub joins: bool,
    /// The longest chain of values without names that a join keeps.
    pub join_depth: u32,
    /// The typing tables that are to stay empty. By default that is `bits`.
    pub disabled_tables: Vec<String>,
    /// The peephole rules of the simplifier.
    pub rules: Rules,
    /// The steps that the normaliser is to leave out.
    pub disabled_steps: Vec<String>,
    /// Whether the normaliser keeps the names that the source gave.
    pub keeps_names: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target: None,
            folds: true,
            strict_fold: false,
            inline_budget: 40,
            lift_budget: 1000,
            joins: true,
            join_depth: 2,
            disabled_tables: simplify::OFF_BY_DEFAULT
                .iter()
                .map(|&it| it.into())
                .collect(),
            rules: Rules::default(),
            disabled_steps: Vec::new(),
            keeps_names: false,
        }
    }
}
