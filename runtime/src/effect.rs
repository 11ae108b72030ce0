//! The classes of side effects, which decide how passes may treat a primitive.

/// What passes may do with an application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Effect {
    /// Share it, drop it, and move it, though not above a test that it needs (`Prim::needs_guard`).
    Pure,
    /// Drop it. Share it only if it is immutable and its identity is never observed.
    Allocates,
    /// Share it until a write that may alias. Drop it unless it can trap (`Prim::can_trap`).
    Reads,
    /// Share it. Drop it, or move it past an effect or another trap, only if it is proved safe.
    MayTrap,
    /// It writes, or does input or output. Keep it in order.
    Writes,
}
