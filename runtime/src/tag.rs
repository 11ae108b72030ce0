//! The tags that OCaml's runtime reserves.

/// Tags from here on belong to the runtime, which changes some of them in place.
pub const FIRST_SPECIAL: u8 = 244;
/// A lazy value that OCaml 5 is forcing.
pub(crate) const FORCING: u8 = 244;
pub(crate) const LAZY: u8 = 246;
pub const CLOSURE: u8 = 247;
/// An object or an exception constructor, whose second field is its id.
pub const OBJECT: u8 = 248;
/// A lazy value that has been forced.
pub(crate) const FORWARD: u8 = 250;
pub(crate) const ABSTRACT: u8 = 251;
pub const STRING: u8 = 252;
pub(crate) const FLOAT: u8 = 253;
pub const FLOATS: u8 = 254;
/// A boxed integer or a bigarray.
pub(crate) const CUSTOM: u8 = 255;
