//! The tables of integers as rules see them, and the identities that are such rules.

use std::sync::{Arc, LazyLock};

use trielog::raw;

use super::Ints;
use super::operation::Operand;
use crate::domain::{Bits, Domain, Interval, Order};
use crate::env::Env;
use crate::id::Code;
use crate::rules::{self, Rule, Table};
use crate::schema::Schema;

impl Schema {
    pub(super) fn add_identities(&mut self, ints: &Ints) {
        for rule in Ints::identities() {
            let (bits, tables) = (self.0.resolve(rule, Some(ints)))
                .expect("the identities name only the tables of integers");
            self.install(rule, bits, &tables);
        }
    }
}

impl Ints {
    /// The text of the [rules](Schema::add_rules) that each width starts with, such as
    /// `mul(x, 1) = x.`
    pub const IDENTITIES: &str = include_str!("identities.rules");

    /// The rules of [`Ints::IDENTITIES`], which are read once.
    #[doc(hidden)]
    pub fn identities() -> &'static [Arc<Rule>] {
        static RULES: LazyLock<Vec<Arc<Rule>>> = LazyLock::new(|| {
            rules::parse(Ints::IDENTITIES).expect("the identities are well-formed")
        });
        &RULES
    }

    pub(crate) fn bit_count(&self) -> u32 {
        self.width.0
    }

    pub(crate) fn table_named(&self, name: &str) -> Option<Table> {
        Some(Table::function(match name {
            "add" => self.add,
            "sub" => self.sub,
            "mul" => self.mul,
            "div" => self.div,
            "rem" => self.rem,
            "shl" => self.shl,
            "shr" => self.shr,
            "ushr" => self.ushr,
            "and" => self.and,
            "or" => self.or,
            "xor" => self.xor,
            "lt" => self.lt,
            "le" => self.le,
            "eq" => self.eq,
            "ult" => self.ult,

            "gt" => return Some(Table::function(self.lt).swapped()),
            "ge" => return Some(Table::function(self.le).swapped()),
            "interval" => return Some(Table::lattice(self.interval)),
            "bits" => return Some(Table::lattice(self.bits)),
            "order" => return Some(Table::lattice(self.order)),
            _ => return None,
        }))
    }

    pub(crate) fn has_lattice(&self, table: raw::Table) -> bool {
        [
            self.interval.0.table(),
            self.bits.0.table(),
            self.order.0.table(),
        ]
        .contains(&table)
    }

    /// Whether a guard on one of its lattices holds. It uses all that is known of the integers in
    /// `key`, and not only that lattice's row.
    pub(crate) fn knows(
        &self,
        env: &Env,
        table: raw::Table,
        key: &[Code],
        name: &str,
        arguments: &[i64],
    ) -> Option<bool> {
        let x = env.id_of_root(key[0]);
        Some(if table == self.interval.0.table() {
            self.range(env, x)
                .implies(&Interval::spelled(name, arguments)?)
        } else if table == self.bits.0.table() {
            let Operand { range, bits } = self.operand(env, x);
            bits.meet(&Bits::of_interval(range))?
                .implies(&Bits::spelled(name, arguments)?)
        } else {
            self.compare(env, x, env.id_of_root(key[1]))
                .implies(&Order::spelled(name, arguments)?)
        })
    }
}
