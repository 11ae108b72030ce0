//! A plan: the steps that the evaluator runs.

use std::sync::Arc;

use crate::ir::{Comparison, Fold, RelationId};
use crate::plan::logical::{Effect, Expr, Packing, Reducer, Reg, TermId};
use crate::store::{Forest, IndexShape};
use crate::value::Type;

/// The join of one query. Each step runs for every binding that the steps before it produce.
///
/// A *slot* holds a view of an atom below some of its columns; the next slot is one column deeper.
#[derive(Debug)]
pub(crate) struct Plan {
    pub sources: Vec<Source>,
    pub steps: Vec<Step>,
    /// The registers as they are at the start.
    pub registers: Vec<u64>,
    pub slots: usize,
    /// The number of memories, in which [`Step::Distinct`], [`Step::Aggregate`] and
    /// [`Step::ScanSpans`] keep what they have found.
    pub memories: usize,
    /// The estimated bindings that a run makes however small its delta is.
    pub overhead: u64,
    /// The estimated steps of one run.
    pub estimated_steps: u64,
    /// Where a run can be cut into pieces, if anywhere.
    pub leader: Option<Leader>,
    /// Whether other threads may run those pieces.
    pub is_shareable: bool,
    /// The greatest effect of what it computes.
    pub effect: Effect,
}

/// The atom of the outermost loop that has several keys.
#[derive(Debug)]
pub(crate) struct Leader {
    /// A position in [`Plan::sources`].
    pub source: usize,
    /// The columns that the plan passes before that loop, each with its key if it is a constant.
    pub path: Vec<Option<u64>>,
}

/// What an atom reads, into which slot.
#[derive(Debug)]
pub(crate) struct Source {
    pub term: TermId,
    pub relation: RelationId,
    pub is_delta: bool,
    /// Whether the join has no answers if it is empty.
    pub is_required: bool,
    /// `None` is the primary order.
    pub index: Option<IndexShape>,
    pub slot: usize,
    /// The size that the plan was made for, and the estimated part of it with the atom's constants.
    pub len: u64,
    pub selected: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Bounds {
    /// Comparisons of a scanned register, on their left, with others.
    pub limits: Vec<(Comparison, Reg)>,
    /// Floats are scanned in a range that may be a little too wide, and compared afterwards.
    pub is_float: bool,
}

/// A scan of the spans that hold a point. Their near ends are the keys of `slot`, and their far ends
/// are the keys one column deeper.
#[derive(Debug)]
pub(crate) struct Spans {
    pub reg: Reg,
    pub slot: usize,
    pub bounds: Bounds,
    pub point: Reg,
    /// Whether the far end must be at most the point, and not at least.
    pub is_end_below: bool,
    pub is_end_float: bool,
    /// The registers above `slot`, by which `memory` keeps an interval tree for each set of spans.
    pub prefix: Vec<Reg>,
    pub memory: usize,
    /// The trees that runs leave to each other, if the atom's facts do not change between them.
    pub forest: Option<Forest>,
}

#[derive(Debug)]
pub(crate) enum Step {
    /// Binds `reg` to each key that all `slots` have, and descends in them.
    Scan {
        reg: Reg,
        slots: Vec<usize>,
        bounds: Bounds,
    },
    /// Like [`Step::Scan`], from the greatest key down.
    ScanDown {
        reg: Reg,
        slots: Vec<usize>,
        bounds: Bounds,
    },
    /// Binds the registers to each distinct prefix of a slot, and descends past it.
    ScanColumns(Vec<Reg>, usize),
    ScanSpans(Spans),
    /// Descends in a slot, if it has the key.
    Probe(usize, Reg),
    /// Descends in the slot of a negated atom, to no tuples if it lacks the key.
    Enter(usize, Reg),
    NotEmpty(usize),
    Absent(usize, Vec<Reg>),
    Compare(Comparison, Type, Reg, Reg),
    /// Binds the register, or compares with it if `is_check`.
    Let {
        term: TermId,
        reg: Reg,
        expr: Expr,
        is_check: bool,
        effect: Effect,
    },
    /// Binds each register to a field of a record, or compares with it if marked.
    Unpack(Reg, Packing, Vec<(Reg, bool)>),
    /// Binds the register to the record with these fields, if it has a code.
    FindRecord(Reg, Packing, Vec<Reg>),
    /// Binds the register to each value from a start to an end, perhaps with a step.
    Range {
        reg: Reg,
        ty: Type,
        limits: Vec<Reg>,
        is_check: bool,
    },
    Round {
        reg: Reg,
        is_check: bool,
    },
    Fails(TermId, Expr),
    Aggregate {
        result: Reg,
        is_check: bool,
        fold: Fold,
        reducer: Option<Arc<Reducer>>,
        ty: Type,
        steps: Vec<Step>,
        /// If a group may come up again: the memory for the values, and the group's registers.
        memo: Option<(usize, Vec<Reg>)>,
    },
    Exists(Vec<Step>),
    /// Empties a memory.
    Forget(usize),
    /// Goes on if the memory did not hold the keys yet.
    Distinct(usize, Vec<Reg>),
    /// From here on, the set of [`Step::EmitTail`] is the same.
    FixTail,

    /// Ends an [`Step::Exists`].
    Found,
    /// Ends an aggregate with its target.
    Fold(Option<Reg>),
    /// Ends a count with the tuples of a slot whose keys are within the bounds.
    Tally(usize, Bounds),
    /// Ends a tail with the keys in `all`, less those under the prefixes in `none` and `except`.
    Gather {
        all: Vec<usize>,
        none: Vec<(usize, Vec<Reg>)>,
        except: Vec<Reg>,
        bounds: Bounds,
    },
    /// Ends a tail with one key.
    GatherOne(Reg),
    EmitRow(Vec<Reg>),
    /// Emits a prefix before each tuple of a slot.
    EmitSlot(Vec<Reg>, usize),
    /// Emits a prefix before each key that the steps gather. They run when first needed.
    EmitTail(Vec<Reg>, Vec<Step>),
    /// Takes the place of [`Step::EmitRow`] or [`Step::GatherOne`] if new values are made just before.
    Conclude(Conclusion),
}

/// The last steps of a binding, which need only its registers and so can be put off.
#[derive(Debug)]
pub(crate) struct Conclusion {
    /// Each is a [`Step::Let`] or a [`Step::Compare`].
    pub steps: Vec<Step>,
    pub head: Vec<Reg>,
    /// The last column of the head, if it is gathered as a tail.
    pub gathered: Option<Reg>,
}

impl Step {
    /// The slot whose keys the step gathers, if it takes them all.
    #[inline]
    pub fn gathered_whole(&self) -> Option<usize> {
        let Self::Gather {
            all,
            none,
            except,
            bounds,
        } = self
        else {
            return None;
        };
        (all.len() == 1 && none.len() + except.len() + bounds.limits.len() == 0).then(|| all[0])
    }

    /// The register and the slot of a scan of all keys of one atom.
    pub(super) fn lone_scan(&self) -> Option<(Reg, usize)> {
        match self {
            Self::Scan { reg, slots, bounds } if slots.len() == 1 && bounds.limits.is_empty() => {
                Some((*reg, slots[0]))
            }
            _ => None,
        }
    }

    /// The steps inside this one.
    fn inner(&self) -> &[Self] {
        match self {
            Self::Aggregate { steps, .. }
            | Self::Exists(steps)
            | Self::EmitTail(_, steps)
            | Self::Conclude(Conclusion { steps, .. }) => steps,
            _ => &[],
        }
    }

    /// Whether another thread may run the step, which it may not if the step can raise a fault.
    pub(super) fn is_shareable(&self) -> bool {
        !matches!(
            self,
            Self::Fails(..)
                | Self::Aggregate {
                    reducer: Some(_),
                    ..
                }
        ) && self.inner().iter().all(Self::is_shareable)
    }

    pub(super) fn effect(&self) -> Effect {
        match self {
            Self::Let { effect, .. } => *effect,
            _ => (self.inner().iter().map(Self::effect).max()).unwrap_or_default(),
        }
    }
}
