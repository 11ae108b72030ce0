//! A hash that is the same on every machine and with every compiler, since names are made of it.

use std::fmt::{self, Display, Write};

use crate::ir::{Const, Let, Meta, Operand};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(u64);

impl Digest {
    pub fn of(text: impl Display) -> Self {
        let mut digest = Self::default();
        write!(digest, "{text}").expect("hashing cannot fail");
        digest
    }

    pub fn of_constant(constant: &Const) -> Self {
        Self::of(format_args!("{constant}:{}", constant.kind()))
    }

    pub fn of_attributes(meta: &Meta) -> Self {
        meta.attributes()
            .fold(Self::default(), |digest, (name, text)| {
                digest.then(Self::of(name)).then(Self::of(text))
            })
    }

    pub fn of_application(binding: &Let, operand: impl Fn(&Operand) -> Self) -> Self {
        let (prim, args) = (Self::of(binding.prim), binding.args.iter().map(operand));
        if binding.prim.is_commutative() {
            prim.then(args.fold(Self::default(), Self::plus))
        } else {
            args.fold(prim, Self::then)
        }
    }

    /// A sequence: the order matters. The mixing is SplitMix64's.
    pub fn then(self, next: Self) -> Self {
        let mut x = (self.0.rotate_left(23) ^ next.0).wrapping_add(0x9e37_79b9_7f4a_7c15);
        x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(x ^ x >> 31)
    }

    pub fn number(self, number: usize) -> Self {
        self.then(Self(number as u64))
    }

    /// A multiset: the order does not matter.
    pub fn plus(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }

    pub fn name(self, initial: char) -> String {
        format!("{initial}{:06x}", self.0 >> 40)
    }
}

impl Write for Digest {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        *self = text
            .bytes()
            .fold(*self, |digest, byte| digest.number(byte.into()));
        Ok(())
    }
}
