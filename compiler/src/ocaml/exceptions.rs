//! OCaml's predefined exceptions, which are static data.

use crate::ir::{Const, Data};

/// The tag of an exception constructor, which is a block of its name and its id.
pub(super) const CONSTRUCTOR_TAG: u8 = 248;

/// Their ids count down from -1.
const NAMES: [&str; 12] = [
    "Out_of_memory",
    "Sys_error",
    "Failure",
    "Invalid_argument",
    "End_of_file",
    "Division_by_zero",
    "Not_found",
    "Match_failure",
    "Stack_overflow",
    "Sys_blocked_io",
    "Assert_failure",
    "Undefined_recursive_module",
];

pub(super) fn predefined(name: &str) -> Option<Const> {
    NAMES
        .iter()
        .position(|known| *known == name)
        .map(constructor)
}

fn constructor(place: usize) -> Const {
    let fields = vec![string(NAMES[place]), Const::Int(-1 - place as i64)];
    Data::Block(CONSTRUCTOR_TAG, fields).into()
}

fn string(text: &str) -> Const {
    Data::Bytes(text.into()).into()
}

pub(super) fn division_by_zero() -> Const {
    constructor(5)
}

pub(super) fn index_out_of_bounds() -> Const {
    Data::Block(0, vec![constructor(3), string("index out of bounds")]).into()
}
