//! The ways in which a step of a run may fail.

/// Why the normal course of a run is left.
#[derive(Debug)]
pub enum Stop {
    Raise(u64),
    Trap(String),
    Exit(i32),
    OutOfFuel,
}

/// Boxed, so that a result is returned in registers.
pub type Step<T = u64> = Result<T, Box<Stop>>;

#[cold]
pub fn trap<T>(cause: impl Into<String>) -> Step<T> {
    Err(Box::new(Stop::Trap(cause.into())))
}

#[cold]
pub fn misshapen<T>() -> Step<T> {
    trap("a value has the wrong shape, or an index is out of bounds")
}
