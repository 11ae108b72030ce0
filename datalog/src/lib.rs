//! A Datalog engine on persistent Patricia tries.

#![allow(dead_code)]

mod error;
mod ir;
mod source;
mod value;

pub use error::{Diagnostic, Error, ErrorKind};
pub use value::{Type, Value};
