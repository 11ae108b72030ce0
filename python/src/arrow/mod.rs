//! Columns to and from Arrow's C stream interface, in the capsules of `__arrow_c_stream__`.

mod export;
mod import;

use std::ffi::CStr;

pub use export::export;
pub use import::Stream;

const CAPSULE_NAME: &CStr = c"arrow_array_stream";
