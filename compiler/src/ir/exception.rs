//! OCaml's predefined exceptions, which are static data.

use trielog_runtime::ocaml::Exception;

use super::{Const, Data, tag};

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

/// The constructor called `name`, if there is one.
pub fn predefined(name: &str) -> Option<Const> {
    let place = NAMES.iter().position(|known| *known == name)?;
    let fields = vec![string(name), Const::Int(-1 - place as i64)];
    Some(Data::Block(tag::OBJECT, fields).into())
}

/// The same, for a name in our own code.
pub fn named(name: &'static str) -> Const {
    predefined(name).expect("it is one of the names")
}

/// What the runtime must be given first: the exceptions that it raises, and the empty array.
pub fn runtime_constants() -> impl Iterator<Item = Const> {
    let exceptions = Exception::ALL.into_iter().map(|it| named(it.name()));
    exceptions.chain([Data::Block(0, Vec::new()).into()])
}

fn string(text: &str) -> Const {
    Data::Bytes(text.into()).into()
}

pub fn index_out_of_bounds() -> Const {
    let fields = vec![named("Invalid_argument"), string("index out of bounds")];
    Data::Block(0, fields).into()
}
