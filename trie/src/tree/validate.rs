//! Checks the invariants of a tree.

use std::fmt;

use super::{Item, Node};
use crate::bits;
use crate::block::Kind;

/// A broken invariant, which is a bug in this crate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation(&'static str);

impl Violation {
    pub(crate) fn unless(holds: bool, rule: &'static str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self(rule)) }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "broken invariant: {}", self.0)
    }
}

impl std::error::Error for Violation {}

impl<V: Item> Node<V> {
    pub fn validate(
        &self,
        validate_item: &impl Fn(&V) -> Result<(), Violation>,
    ) -> Result<(), Violation> {
        let head = self.head();
        Violation::unless(
            head.shift().is_multiple_of(6),
            "a shift is a multiple of six",
        )?;
        Violation::unless(
            head.prefix() & !(!63 << head.shift()) == 0,
            "a prefix ends above its digit",
        )?;
        let (len, weight) = match self.items() {
            Kind::Leaf(items) => {
                Violation::unless(head.shift() == 0, "a leaf takes the last digit")?;
                Violation::unless(!items.is_empty(), "a leaf has an item")?;
                Violation::unless(
                    items.iter().all(|item| item.weight() > 0),
                    "no item is empty",
                )?;
                items.iter().try_for_each(validate_item)?;
                (items.len(), items.iter().map(Item::weight).sum())
            }
            Kind::Branch(children) => {
                Violation::unless(children.len() >= 2, "a branch has two children")?;
                for (digit, child) in bits::digits(head.mask).zip(children) {
                    let key = child.head().prefix();
                    Violation::unless(
                        child.head().shift() < head.shift(),
                        "a child takes a later digit",
                    )?;
                    Violation::unless(
                        head.covers(key) && head.digit(key) == digit,
                        "a child lies on its path",
                    )?;
                    child.validate(validate_item)?;
                }
                (
                    children.len(),
                    children.iter().map(Item::weight).sum::<u64>(),
                )
            }
        };
        Violation::unless(
            len == bits::count(head.mask),
            "a node has an entry for each bit of its mask",
        )?;
        Violation::unless(weight == head.weight, "a node weighs what its entries do")
    }
}
