//! The tuning constants of the planner and the evaluator, each with its reason. None changes which facts hold.
//!
//! Work is counted in *steps*. A step is about one binding of one variable in a join.

/// What the planner takes each operation to cost, in rough nanoseconds.
pub(crate) mod cost {
    /// Binding a register to the next key of one atom.
    pub const BIND: f64 = 12.0;
    /// Looking up one key in one atom.
    pub const PROBE: f64 = 20.0;
    /// A functor on symbols or records, or of the host.
    pub const CALL: f64 = 80.0;
    /// Adding one row, or one whole set, to the head.
    pub const EMIT: f64 = 90.0;
    /// One member of a set of keys that is gathered into a bitmap, or merged into the head's trie.
    pub const SET_MEMBER: f64 = 1.0;
    pub const EMITTED_MEMBER: f64 = 5.0;
    /// One tuple of a subtrie of several columns that moves as a whole.
    pub const SUBTRIE_TUPLE: f64 = 10.0;
    /// Sorting a tuple into an index: of any relation, of one with large sets of its last column, and
    /// of a pair whose sets fill their words, which are transposed 64 tuples at a time.
    pub const SPARSE_INDEX_TUPLE: f64 = 150.0;
    pub const DENSE_INDEX_TUPLE: f64 = 40.0;
    pub const TRANSPOSED_TUPLE: f64 = 5.0;
    /// Reading a tuple whose projection is a repeat.
    pub const REPEATED_TUPLE: f64 = 30.0;
    /// Passing over a tuple that a partial index leaves out.
    pub const SKIPPED_TUPLE: f64 = 8.0;
    /// Setting up the index of one delta, however small.
    pub const DELTA_INDEX: f64 = 300.0;
    /// A relation that is still growing will be about this many times as large.
    pub const EXPECTED_GROWTH: f64 = 3.0;
    /// The share of a growing index's upkeep that one more reader pays for.
    pub const UPKEEP_SHARE: f64 = 0.25;
    /// One step, which converts these costs to what a run measures.
    pub const STEP: f64 = 30.0;
}

/// What the planner assumes where a sample cannot tell.
pub(crate) mod estimate {
    /// The most sets of constants whose share a sample remembers. Queries can bring ever new ones.
    pub const MAX_SELECTIONS: usize = 256;
    /// The least share of bindings that an atom is taken to let through. Real data are correlated,
    /// and a filter that is trusted too much hides the cost of all that follows it.
    pub const MIN_SELECTIVITY: f64 = 0.02;
    /// The shares that pass `!=`, any other test, and one known field of a record.
    pub const UNEQUAL_SHARE: f64 = 0.95;
    pub const TEST_SHARE: f64 = 0.6;
    pub const FIELD_SHARE: f64 = 0.3;
    /// The share of keys on one side of a bound.
    pub const ONE_BOUND_SHARE: f64 = 0.5;
    /// Of n keys, n to this power lie between two variables, or are spans that hold a point.
    pub const INTERVAL_EXPONENT: f64 = 0.25;
    /// The values of a `range`.
    pub const RANGE_LENGTH: f64 = 16.0;
    /// The least share of bindings for which an existence test succeeds.
    pub const MIN_WITNESSED_SHARE: f64 = 0.1;
    /// A scan with at most this fan-out is taken to be a function, which causes no repeats.
    pub const FUNCTIONAL_FANOUT: f64 = 1.3;
    /// A set with fewer members than this is cheaper to emit row by row.
    pub const MIN_TAIL: f64 = 3.0;
    /// Words are full enough to be transposed if they have this many members around most of a few rows.
    pub const FULL_WORD: u64 = 8;
    /// The most rows in a sample, and the fewest from which to estimate the rows with a constant.
    pub const MAX_SAMPLE_ROWS: u64 = 2048;
    pub const MIN_SELECTED_ROWS: usize = 8;
}

/// How much the planner searches.
pub(crate) mod search {
    /// The share of a join's time that planning may take.
    pub const TIME_SHARE: f64 = 0.05;
    /// Estimates that multiply many guesses can be far too high, so before a join has run, its
    /// time is taken to be at most this many times the work that is certain.
    pub const MAX_UNCERTAINTY: f64 = 10.0;
    /// Rough nanoseconds of one greedy search, for each term squared.
    pub const GREEDY_COST: f64 = 600.0;
    /// The most choices that are completed and compared at each decision.
    pub const MAX_BREADTH: usize = 16;
    /// The most atoms that are weighed as the next to read. Past `LARGE_QUERY` terms, fewer are.
    pub const MAX_CANDIDATES: usize = 12;
    pub const LARGE_QUERY: usize = 64;
    /// A relation this small may be crossed with anything.
    pub const TINY_RELATION: f64 = 4.0;
    /// The most atoms that are each tried as the first.
    pub const MAX_FIRST_ATOMS: usize = 8;
}

/// When a plan is made again from estimates.
pub(crate) mod replan {
    /// Deltas up to these sizes have plans of their own, since they repay different indexes.
    pub const DELTA_CLASSES: [u64; 2] = [8, 4096];
    /// A plan serves until it has run this many times as often as all plans before it, so an index
    /// that is too costly for a few runs is built once it would have paid for itself.
    pub const PATIENCE: u64 = 4;
    pub const MIN_RUNS: u64 = 16;
    /// The fewest runs that are expected of a recursive rule in a fresh evaluation.
    pub const MIN_RECURSIVE_RUNS: u64 = 4;
    /// A plan is stale once a relation has grown by this factor, or shrunk by its square.
    pub const DRIFT: u64 = 4;
    /// Sizes this close count as equal.
    pub const DRIFT_SLACK: u64 = 16;
    /// A plan that has taken fewer steps than planning does is not worth replacing.
    pub const PLANNING_STEPS: u64 = 2048;
}

/// When a plan is measured against its rivals. See `join/race.rs`.
pub(crate) mod race {
    /// The steps that a join takes before its first review. Each later one doubles the total.
    pub const FIRST_REVIEW: u64 = 1 << 16;
    /// A plan whose indexes cost this many steps is reviewed before they are built.
    pub const COSTLY_INDEXES: u64 = 1 << 18;
    /// A run may take this many times its expected steps, and at least `MIN_BUDGET`.
    pub const BUDGET_FACTOR: u64 = 4;
    pub const MIN_BUDGET: u64 = 1 << 13;
    /// A run that is out of steps goes on if it should end within this many times its budget,
    /// since starting it again would waste more.
    pub const MAX_OVERRUN: f64 = 3.0;
    /// A projection is trusted up to this many times the steps that it rests on.
    pub const MAX_EXTRAPOLATION: u64 = 32;
    /// A run shorter than this says too little about a plan to compare it with another.
    pub const MIN_EVIDENCE: u64 = 128;
    /// Some rivals are planned for this many times the expected runs, so that they use indexes freely.
    pub const LAVISH_RUNS: f64 = 16.0;
    /// A rival that is estimated this many times faster may spend all the steps at stake on indexes.
    pub const GREAT_PROMISE: u64 = 8;
    /// A winner has only been tried, so its next review comes as if the last had been at this share
    /// of the steps so far.
    pub const PROBATION: f64 = 2.0 / 3.0;
    /// One in so many of the steps at stake may go to the indexes of other promising rivals, to those of
    /// the author's order if it does not look promising, and to the trial of one rival.
    pub const INDEX_SHARE: u64 = 4;
    pub const LONG_SHOT_SHARE: u64 = 32;
    pub const TRIAL_SHARE: u64 = 64;
    /// A trial takes at least this many steps, in this many ranges of the outermost keys.
    pub const MIN_TRIAL: u64 = 2048;
    pub const TRIAL_PIECES: usize = 8;
    /// A rival wins if it needs at most this share of the steps. The margin keeps noise from
    /// switching plans back and forth.
    pub const WINNING_SHARE: f64 = 0.6;
}

/// What counts as a step in the interpreter of joins.
pub(crate) mod steps {
    /// Starting a join.
    pub const JOIN: u64 = 8;
    /// Emitting one row, beside binding it.
    pub const EMITTED_ROW: i64 = 2;
    /// Sorting one tuple into an index.
    pub const INDEX_TUPLE: u64 = 3;
    /// How many of each take the time of one step: tuples that a partial index leaves out, tuples of
    /// full words that are transposed, members of a set that moves whole, keys that an intersection
    /// passes over, and bytes of a new symbol.
    pub const SKIPPED_TUPLES: u64 = 4;
    pub const TRANSPOSED_TUPLES: u64 = 4;
    pub const SET_MEMBERS: u64 = 32;
    pub const INTERSECTED_KEYS: u64 = 4;
    pub const SYMBOL_BYTES: usize = 64;
    /// The steps between two looks at the limits.
    pub const BETWEEN_POLLS: u64 = 4096;
    /// The steps between two trades of routed facts. More would hold up the other processes and
    /// fill the outbox, and fewer would cut the facts into slivers.
    pub const BETWEEN_TRADES: u64 = 1 << 19;
}

/// The buffers of a running join.
pub(crate) mod buffers {
    /// Up to this many cells or sets are added to the relation one by one. More are first built
    /// into a trie of their own, which removes repeats and is faster in bulk.
    pub const MAX_LOOSE: usize = 1024;
    /// A piece that has noted this many cells of bindings waits for its turn to make their values.
    pub const MAX_DEFERRED_CELLS: usize = 1 << 20;
    /// A set this small is cheaper as rows.
    pub const MAX_SET_AS_ROWS: u64 = 2;
    /// A filter of repeats is switched off if, over this many bindings, it has stopped fewer than
    /// one in `MIN_REPEAT_SHARE`. It comes back on after `FILTER_REST` times as many.
    pub const FILTER_WINDOW: u32 = 1024;
    pub const MIN_REPEAT_SHARE: u32 = 16;
    pub const FILTER_REST: u32 = 8;
    /// An intersection with fewer tuples on one side counts no steps for the keys that miss.
    pub const MIN_CHARGED_INTERSECTION: u64 = 64;
    /// Fewer spans than this are scanned without an interval tree.
    pub const MIN_SPANS: u64 = 32;
}

/// The upkeep of indexes.
pub(crate) mod index {
    /// Up to this many new facts are inserted one by one, and not sorted first.
    pub const MAX_SINGLE_INSERTS: u64 = 32;
    /// An index that no join reads is dropped once half its size, and this many tuples more, have
    /// been added to it: its upkeep has then cost about as much as building it again.
    pub const IDLE_SLACK: u64 = 1024;
    /// An index is dropped, and not patched, if it would lose half its tuples and this many more.
    pub const REMOVAL_SLACK: u64 = 16;
    /// After this many indexes that each hold one constant of a column, one for all is cheaper.
    pub const MAX_SELECTIONS: usize = 12;
}

/// The order in which a recursion takes its pending facts.
pub(crate) mod sweep {
    /// A wide batch has one in so many of the pending facts.
    pub const WIDE_SHARE: u64 = 32;
    /// If each batch costs more steps than this whatever its size, all pending facts go together.
    pub const CHEAP_BATCH: u64 = 256;
    /// After this many wide batches in a row have fed themselves, a sweep tries no more.
    pub const MAX_MISSES: u32 = 8;
    /// A best-first batch has one in so many of the pending facts, which pays for finding them.
    pub const BEST_SHARE: usize = 4;
}

/// The search for keys with like sets. See `fixpoint/twins.rs`.
pub(crate) mod twins {
    /// A smaller set takes too little memory to repay the search.
    pub const MIN_FACTS: u64 = 256;
    /// The most sizes that are remembered.
    pub const SLOTS: usize = 4096;
    /// Twins differ in at most one in so many facts. Other sets have too few equal subtries.
    pub const DIFFERENT_SHARE: u64 = 256;
}

/// When a repair gives way to a fresh run.
pub(crate) mod repair {
    /// A repair may take one in so many of the steps of a fresh run, and `MIN_BUDGET` more.
    pub const BUDGET_SHARE: u64 = 3;
    pub const MIN_BUDGET: u64 = 256;
    /// Up to this many overdeleted facts are removed from the indexes at once.
    pub const MAX_EAGER_REMOVALS: u64 = 64;
    /// Looking for another derivation of a fact takes fewer steps than this, unless it scans.
    pub const STEPS_PER_REDERIVATION: u64 = 64;
    /// Preimages are dropped, and not repaired, by a change that is over one in so many of them.
    pub const PREIMAGE_SHARE: u64 = 4;
}

/// When bound queries give way to deriving their relations whole. See `program/demand/accounts.rs`.
pub(crate) mod demand {
    /// The steps of demand before the first trial, for each fact that the rules read. One index
    /// of those facts, with the scans before it, must not be enough: it is built only once.
    pub const FIRST_TRIAL: u64 = 16;
    /// Likewise the steps at which one query is cut short for a trial. It then has to start again,
    /// so this leaves room for some indexes and some passes over those facts.
    pub const FIRST_QUERY: u64 = 128;
    /// Any input counts as this many facts more, so that small ones are not tried at every query.
    pub const MIN_INPUT: u64 = 1024;
    /// The steps that setting up one table of a part is worth.
    pub const TABLE: u64 = 64;
    /// The most rewritten queries that a program keeps, and the most counts of steps.
    pub const MAX_SHAPES: usize = 64;
    pub const MAX_ACCOUNTS: usize = 1024;
}

/// Sharing work among threads.
pub(crate) mod threads {
    use std::time::Duration;

    /// Sorting this many facts, or taking this many steps, takes far longer than waking a thread.
    pub const GRAIN: u64 = 8192;
    /// A job that needs no cutting is worth a thread at [`GRAIN`] divided by this.
    pub const SMALL_JOBS: u64 = 8;
    /// Work is divided into tasks if it has the steps of at least so many such jobs.
    pub const MIN_TASKS: u64 = 4;
    /// The steps that a sweep is taken to need for each pending fact.
    pub const SWEEP_STEPS: u64 = 16;
    /// A stratum may run before its turn if it is among the next so many. Its facts then take memory
    /// for longer.
    pub const LOOKAHEAD: usize = 32;
    /// More threads than this are never started, nor is a join cut into more pieces.
    pub const MAX_THREADS: usize = 256;
    /// A job is cut finer than one piece a thread, since equal pieces do not take equal time.
    pub const PIECES_PER_THREAD: usize = 2;
    /// That of a main thread, so that any thread can run the longest rule.
    pub const STACK_BYTES: usize = 8 << 20;
    /// How long a thread with nothing to do stays awake.
    pub const IDLE_SPIN: Duration = Duration::from_micros(200);
    /// The cells that a loader sorts at once, for each fact of the grain.
    pub const LOAD_BATCH_CELLS: u64 = 16;
}

/// When values that nothing holds are reclaimed. Amounts of values are weights, of which a short
/// symbol or a small record has one.
pub(crate) mod collect {
    /// Less than this is not worth the fixed cost of a cycle.
    pub const MIN_GARBAGE: u64 = 1024;
    /// A cycle begins when one in so many values may be garbage, which pays for copying the others.
    pub const GARBAGE_SHARE: u64 = 4;
    /// It also waits for one possible piece of garbage for each so many steps of the last marking.
    pub const STEPS_PER_GARBAGE: u64 = 16;
    /// The steps that a call takes for each value that it adds or releases. Cycles then run for at
    /// most an eighth of the time.
    pub const PACE: u64 = 8 * STEPS_PER_GARBAGE;
    /// The survivors are copied only if more than one in so many values is garbage.
    pub const WORTH_COPYING: u64 = 8;
    /// The most sets that wait to be traced while a cycle waits for a slow call.
    pub const MAX_BACKLOG: usize = 4096;
}
