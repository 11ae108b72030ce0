//! Bounds on the work of an environment.

/// Bounds on the work of an environment. Reaching one loses facts, but never gives a wrong one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The matches that triggers may act on in one call. The default is 20,000.
    pub fuel: u64,
    /// The longest chain of hidden names that a join makes. The default is 3.
    pub depth: u32,
    /// The steps after which a join stops looking for rows. The default is 10 million.
    pub join_steps: u64,
    /// How many of the newest joins remember their branches, so that a later fact can rule some
    /// out. The default is 256, and 0 turns this off.
    pub splits: usize,
    /// The widenings after which a loop's parameters are left unconstrained. The default is 10.
    pub loop_rounds: u32,
    /// The rows that one [extraction](crate::Env::cheapest) may read. The default is 256.
    pub extraction: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            fuel: 20_000,
            depth: 3,
            join_steps: 10_000_000,
            splits: 256,
            loop_rounds: 10,
            extraction: 256,
        }
    }
}
