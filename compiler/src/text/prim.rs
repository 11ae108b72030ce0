//! The spelling of primitives, and the kinds that they give to their literals.

use std::fmt;
use std::sync::LazyLock;

use ahash::AHashMap;

use super::lexer::{Lexer, Phrase};
use crate::Error;
use crate::ir::{Boxed, IntOp, Kind, Op, Prim, Width};

pub const BOXES: [Boxed; 4] = [Boxed::Float, Boxed::Int64, Boxed::Int32, Boxed::Native];

pub fn box_name(boxed: Boxed) -> &'static str {
    match boxed {
        Boxed::Float => "float",
        Boxed::Int64 => "int64",
        Boxed::Int32 => "int32",
        Boxed::Native => "nativeint",
    }
}

macro_rules! int_ops {
    ($($op:ident $name:literal)*) => {
        const INT_OPS: &[IntOp] = &[$(IntOp::$op),*];

        fn int_op_name(op: IntOp) -> &'static str {
            match op { $(IntOp::$op => $name,)* }
        }
    };
}

int_ops! {
    Add "add" Sub "sub" Mul "mul" Div "div" Rem "rem" And "and" Or "or" Xor "xor"
    Shl "shl" Shr "shr" Ushr "ushr" Eq "eq" Ne "ne" Lt "lt" Le "le" Gt "gt" Ge "ge" Ult "ult"
}

impl fmt::Display for Prim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = |mutable| if mutable { ".mut" } else { "" };
        match *self {
            Self::Id => f.write_str("id"),
            Self::Nop => f.write_str("nop"),
            Self::WideLiteral(n) => write!(f, "literal<{n}>"),
            Self::Int(op, width) => write!(f, "{}.i{}", int_op_name(op), width.bits()),
            Self::Op(op) => f.write_str(op.name()),
            Self::MakeBlock { tag, mutable } => write!(f, "block.{tag}{}", suffix(mutable)),
            Self::Field { index, mutable } => write!(f, "field.{index}{}", suffix(mutable)),
            Self::SetField(index) => write!(f, "set_field.{index}"),
            Self::MakeFloats => f.write_str("floats"),
            Self::IsInt => f.write_str("is_int"),
            Self::GetTag => f.write_str("get_tag"),
            Self::Box(boxed) => write!(f, "box.{}", box_name(boxed)),
            Self::Unbox(boxed) => write!(f, "unbox.{}", box_name(boxed)),
            Self::Wrap => f.write_str("wrap"),
            Self::Unwrap(kind) => write!(f, "unwrap<{kind}>"),
            Self::GetGlobal(index, kind) => write!(f, "get_global.{index}<{kind}>"),
            Self::SetGlobal(index) => write!(f, "set_global.{index}"),
            Self::Alloc(kind) => write!(f, "alloc<{kind}>"),
            Self::Free => f.write_str("free"),
            Self::Load => f.write_str("load"),
            Self::Store => f.write_str("store"),
            Self::PtrAdd => f.write_str("ptradd"),
            Self::Print => f.write_str("print"),
        }
    }
}

/// The primitives that have no number or kind in their names.
static PLAIN: LazyLock<AHashMap<String, Prim>> = LazyLock::new(|| {
    use Prim::{Free, GetTag, Id, IsInt, Load, MakeFloats, Nop, Print, PtrAdd, Store, Wrap};
    let widths = [Width::I63, Width::I64, Width::I32];
    [
        Id, Nop, MakeFloats, IsInt, GetTag, Free, Load, Store, PtrAdd, Print, Wrap,
    ]
    .into_iter()
    .chain(
        INT_OPS
            .iter()
            .flat_map(|&op| widths.map(|width| Prim::Int(op, width))),
    )
    .chain(Op::ALL.iter().copied().map(Prim::Op))
    .chain(BOXES.map(Prim::Box))
    .chain(BOXES.map(Prim::Unbox))
    .map(|prim| (prim.to_string(), prim))
    .collect()
});

pub fn named(name: &str) -> Option<Prim> {
    if let Some(&prim) = PLAIN.get(name) {
        return Some(prim);
    }
    match name {
        "literal" => return Some(Prim::WideLiteral(0)),
        "alloc" => return Some(Prim::Alloc(Kind::VALUE)),
        "unwrap" => return Some(Prim::Unwrap(Kind::VALUE)),
        _ => {}
    }
    let (family, number) = name.split_once('.')?;
    let (number, mutable) = number
        .strip_suffix(".mut")
        .map_or((number, false), |number| (number, true));
    let index: u32 = number.parse().ok()?;
    Some(match (family, mutable) {
        ("block", _) => Prim::MakeBlock {
            tag: index.try_into().ok()?,
            mutable,
        },
        ("field", _) => Prim::Field { index, mutable },
        ("set_field", false) => Prim::SetField(index),
        ("get_global", false) => Prim::GetGlobal(index, Kind::VALUE),
        ("set_global", false) => Prim::SetGlobal(index),
        _ => return None,
    })
}

impl Phrase for Prim {
    fn parse(lexer: &mut Lexer) -> Result<Self, Error> {
        let mut prim = lexer.read("a primitive", named)?;
        if let Self::Alloc(kind) | Self::Unwrap(kind) | Self::GetGlobal(_, kind) = &mut prim {
            lexer.expect("<")?;
            *kind = Kind::parse(lexer)?;
            lexer.expect(">")?;
        } else if let Self::WideLiteral(n) = &mut prim {
            lexer.expect("<")?;
            *n = lexer.read("an integer of 64 bits", |digits| digits.parse().ok())?;
            lexer.expect(">")?;
        }
        Ok(prim)
    }
}

/// The kind that `prim` wants at `position`, if it wants just one. `first` is that of its first operand.
pub fn operand_kind(prim: Prim, position: usize, first: Option<Kind>) -> Option<Kind> {
    match (prim, position) {
        (Prim::Int(_, width), _) => Some(width.kind()),
        (Prim::Op(op), _) => op.params().get(position).copied(),
        (Prim::MakeFloats, _) => Some(Kind::F64),
        (Prim::Box(boxed), _) => Some(boxed.kind()),
        (Prim::Alloc(_), _) | (Prim::PtrAdd, 1) => Some(Kind::I64),
        (Prim::Store, 1) => first?.pointee(),
        _ => None,
    }
}

/// Whether the kind of its result follows from that of its first operand.
pub fn is_generic(prim: Prim) -> bool {
    matches!(prim, Prim::Id | Prim::Load | Prim::PtrAdd)
}

/// The kind that a binding has unless it says otherwise. The verifier reports those that make no sense.
pub fn result_kind(prim: Prim, count: usize, first: Option<Kind>) -> Kind {
    let kind = |position| match position {
        0 if is_generic(prim) => first,
        _ => operand_kind(prim, position, first),
    };
    let args: Vec<Kind> = (0..count)
        .map(|position| kind(position).unwrap_or(Kind::VALUE))
        .collect();
    prim.result(&args).ok().flatten().unwrap_or(Kind::VALUE)
}
