//! The primitives of Lambda on bigarrays.

use trielog_runtime::heap::Shape;
use trielog_runtime::ocaml::bigarray::Element;

/// A read or a write of one item. Its operands are the array, the indexes, and for a write the item.
#[derive(Clone, Copy, Debug)]
pub(in crate::ocaml) struct BigarrayAccess {
    pub writes: bool,
    pub is_checked: bool,
    pub is_fortran: bool,
    pub element: Element,
}

impl BigarrayAccess {
    /// Such as `Bigarray.unsafe_get[float64,C]`. `None` for one that is left to the runtime: of an unknown kind or
    /// layout, of 32-bit floats, or of complex numbers.
    pub(super) fn named(name: &str) -> Option<Self> {
        let (whole, details) = name
            .strip_prefix("Bigarray.")?
            .strip_suffix(']')?
            .split_once('[')?;
        let (action, (kind, layout)) = (
            whole.trim_start_matches("unsafe_"),
            details.split_once(',')?,
        );
        Some(Self {
            writes: action == "set",
            is_checked: action == whole,
            is_fortran: ["C", "Fortran"].iter().position(|&known| known == layout)? == 1,
            element: match kind {
                "float64" => Element::Float(8),
                "sint8" => Element::Signed(1),
                "uint8" => Element::Unsigned(1),
                "sint16" => Element::Signed(2),
                "uint16" => Element::Unsigned(2),
                "camlint" => Element::Signed(8),
                "int32" => Element::Boxed(Shape::Int32),
                "int64" => Element::Boxed(Shape::Int64),
                "nativeint" => Element::Boxed(Shape::Native),
                _ => return None,
            },
        })
    }
}
