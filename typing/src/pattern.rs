//! The hypotheses of triggers and queries.

use trielog::raw::{self, Slot};

use crate::id::{Id, SchemaId};
use crate::schema::Shared;
use crate::table::{Function, Key, Lattice};

/// What a [`Pattern`] asks of one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Term {
    /// A variable. They are numbered from 0, without gaps.
    Var(usize),
    /// This id, or any alias of it. In a trigger it must be a constant.
    Is(Id),
    /// Anything.
    Any,
}

impl From<Id> for Term {
    fn from(id: Id) -> Self {
        Self::Is(id)
    }
}

/// Rows that must all be there. A *match* is an id for each variable.
///
/// ```
/// use trielog_typing::{Id, Pattern, Schema, Term::Var};
///
/// let mut schema = Schema::new();
/// let ints = schema.ints::<64>();
/// // x * 2 = z
/// let doubling = Pattern::new().row(ints.mul, [Var(0), Id::int(2).into()], Var(1));
/// schema.rule("double", 0, &doubling, move |env, found| {
///     env.set(ints.add, [found[0], found[0]], found[1]);
/// });
///
/// let mut env = schema.build();
/// let (x, y) = (env.declare(), env.declare());
/// let product = env.apply(ints.mul, [x, y]);
/// env.equate(y, Id::int(2));
/// assert_eq!(env.get(ints.add, [x, x]), Some(product));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    atoms: Vec<(raw::Table, Vec<Term>)>,
    /// The terms that must be constants.
    constants: Vec<Term>,
    /// The schema of each atom's table.
    schemas: Vec<SchemaId>,
}

impl Pattern {
    /// The pattern of no rows.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks for a row of a function.
    #[must_use]
    pub fn row<const N: usize>(
        mut self,
        table: Function<N>,
        key: impl Key<N, Term>,
        result: impl Into<Term>,
    ) -> Self {
        self.schemas.push(table.1);
        self.atoms
            .push((table.0, [key.as_ref(), &[result.into()]].concat()));
        self
    }

    /// Asks for a row of a lattice. A trigger wakes each time that its value tightens.
    #[must_use]
    pub fn value<D, const N: usize>(
        mut self,
        table: Lattice<D, N>,
        key: impl Key<N, Term>,
    ) -> Self {
        self.schemas.push(table.1);
        self.atoms
            .push((table.0.table(), [key.as_ref(), &[Term::Any]].concat()));
        self
    }

    /// Asks that a variable equal some constant.
    #[must_use]
    pub fn constant(mut self, variable: Term) -> Self {
        self.constants.push(variable);
        self
    }

    pub(crate) fn variables(&self) -> usize {
        let numbers = self.terms().filter_map(|term| match term {
            Term::Var(number) => Some(number + 1),
            _ => None,
        });
        numbers.max().unwrap_or(0)
    }

    /// The ids that it mentions, without repeats.
    pub(crate) fn ids(&self) -> Vec<Id> {
        let ids = self.terms().filter_map(|term| match term {
            Term::Is(id) => Some(id),
            _ => None,
        });
        ids.collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// Translates this to the engine's pattern. Its variables are renumbered from `first_variable`
    /// on, and each of [`Pattern::ids`] becomes a variable from `first_id` on, which the caller
    /// must bind.
    pub(crate) fn lower(
        &self,
        shared: &Shared,
        first_variable: usize,
        first_id: usize,
    ) -> raw::Pattern {
        self.schemas.iter().for_each(|&it| shared.check_table(it));
        let ids = self.ids();
        let slot = |term: &Term| match term {
            Term::Var(number) => Slot::Var(first_variable + number),
            Term::Is(id) => Slot::Var(first_id + ids.partition_point(|other| other < id)),
            Term::Any => Slot::Any,
        };
        let rows = (self.atoms.iter()).fold(raw::Pattern::new(), |all, (table, terms)| {
            all.atom(*table, terms.iter().map(slot))
        });
        self.constants.iter().fold(rows, |all, term| {
            all.atom(shared.constants, [slot(term), Slot::Any])
        })
    }

    fn terms(&self) -> impl Iterator<Item = Term> {
        self.atoms
            .iter()
            .flat_map(|(_, terms)| terms)
            .chain(&self.constants)
            .copied()
    }
}
