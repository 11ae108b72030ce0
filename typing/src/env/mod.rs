//! The environment: assuming facts and asking about them.
//!
//! An optimiser needs equalities (`a = b`), terms (`f(a) = c`) and abstract values (`a` is in 0..9)
//! that stay consistent with each other, and it needs a copy of them at every branch.
//!
//! The representation is that of egglog (Zhang et al., "Better Together: Unifying Datalog and
//! Equality Saturation", PLDI 2023). Equal ids form a *class* in a union-find, and all other facts
//! are rows of tables, keyed by the *roots* of classes. Unlike egglog's, our structures are
//! persistent, so a fork costs O(1).
//!
//! Each public change has two phases. [`rebuild`] adds the fact and restores congruence, and always
//! finishes. [`settle`] then runs the triggers, extensions and splits that the change woke, as far
//! as its fuel goes.

mod classes;
mod dump;
mod extension;
mod extract;
mod query;
mod rebuild;
mod settle;
mod validate;
mod values;

use std::sync::Arc;

use trielog::raw::{self, Store};
use trielog_trie::Map;

pub(crate) use classes::{Classes, Uses};
pub use extension::Guard;
pub(crate) use extension::Watchers;
pub use extract::Form;
pub use query::Query;
pub(crate) use settle::Allowance;
pub use validate::Violation;
pub(crate) use values::Values;

use crate::domain::Domain;
use crate::id::{self, Code, Codes, Const, Id};
use crate::join::Split;
use crate::schema::Shared;
use crate::table::{Function, Key, Lattice};

/// What is known at one point of a program.
///
/// `clone` is a fork and costs O(1). Each change restores canonical form and runs the triggers
/// before it returns. Facts that contradict each other make the environment [bottom](Env::is_bottom).
///
/// An id that comes out is the *preferred* one of its class: the constant, else the oldest declared
/// name, else a hidden name. The environment displays as its aliases and rows.
#[derive(Clone)]
pub struct Env {
    pub(crate) shared: Arc<Shared>,
    /// Every id in it is a root.
    pub(crate) store: Store,
    pub(crate) classes: Classes,
    /// The pending extensions, by a serial number.
    pub(crate) extensions: Map<u64, Arc<extension::Extension>>,
    /// The joins that remember their branches, by a serial number, so the oldest comes first.
    pub(crate) splits: Map<u64, Arc<Split>>,
    work: settle::Work,
    is_bottom: bool,
    /// How many scopes have [begun](Env::begin_scope).
    pub(crate) scope: u8,
}

impl Env {
    pub(crate) fn new(shared: Arc<Shared>) -> Self {
        Self {
            store: shared.empty.clone(),
            shared,
            classes: Classes::default(),
            extensions: Map::new(),
            splits: Map::new(),
            work: settle::Work::default(),
            is_bottom: false,
            scope: 0,
        }
    }

    /// A new name, of which nothing is known. It outlives a join only if the fork has it.
    pub fn declare(&mut self) -> Id {
        self.introduce(self.shared.names.declared(self.scope))
    }

    /// A new hidden name, for a value that exists but that the program cannot mention.
    pub fn declare_hidden(&mut self) -> Id {
        self.introduce(self.shared.names.hidden(self.scope))
    }

    /// A hint that what follows is mostly about new names, as in the body of a local function. Their
    /// rows are then stored apart from those of older names, which makes forks cheaper to change if
    /// this environment is large. It changes no answer.
    #[doc(hidden)]
    pub fn begin_scope(&mut self) {
        self.scope = id::MAX_SCOPE.min(self.scope + 1);
    }

    /// Assumes that `a` and `b` are the same value.
    pub fn equate(&mut self, a: Id, b: Id) {
        let codes = self.codes(&[a, b]);
        self.assume_equal(codes[0], codes[1]);
        self.finish();
    }

    /// Assumes that a term is defined and equals `result`.
    pub fn set<const N: usize>(&mut self, table: Function<N>, key: impl Key<N>, result: Id) {
        self.shared.check_table(table.1);
        let mut row = self.codes(key.as_ref());
        row.push(self.shared.names.code(result));
        self.assume_row(table.0, &row);
        self.finish();
    }

    /// Assumes that a term is defined, and returns its value: a new hidden name if it had none.
    pub fn apply<const N: usize>(&mut self, table: Function<N>, key: impl Key<N>) -> Id {
        self.get(table, key.as_ref()).unwrap_or_else(|| {
            let result = self.shared.names.id(self.shared.names.hidden(self.scope));
            self.set(table, key, result);
            self.preferred(result)
        })
    }

    /// Assumes `value` of a key, besides what is known of it.
    pub fn restrict<D: Domain, const N: usize>(
        &mut self,
        table: Lattice<D, N>,
        key: impl Key<N>,
        value: D,
    ) {
        self.shared.check_table(table.1);
        self.assume_value(table.0, &self.codes(key.as_ref()), value);
        self.finish();
    }

    /// Assumes something false: this point cannot be reached.
    pub fn contradict(&mut self) {
        let work = self.work.emptied();
        *self = Self {
            is_bottom: true,
            work,
            ..Self::new(self.shared.clone())
        };
    }

    /// Forgets a row of a function, and tells whether it was there. What followed from it stays.
    pub fn remove<const N: usize>(&mut self, table: Function<N>, key: impl Key<N>) -> bool {
        self.shared.check_table(table.1);
        self.remove_row(table.0, &self.roots(key.as_ref()))
    }

    /// Forgets a row of a lattice, and tells whether it was there. What followed from it stays.
    pub fn remove_value<D, const N: usize>(
        &mut self,
        table: Lattice<D, N>,
        key: impl Key<N>,
    ) -> bool {
        self.shared.check_table(table.1);
        self.remove_row(table.0.table(), &self.roots(key.as_ref()))
    }

    /// Whether the facts contradict each other. Such an environment has no rows, ignores further
    /// facts, and is left out of joins.
    pub fn is_bottom(&self) -> bool {
        self.is_bottom
    }

    /// Whether `a` and `b` are known to be the same value. In bottom, all are.
    pub fn equal(&self, a: Id, b: Id) -> bool {
        self.is_bottom || self.root(a) == self.root(b)
    }

    /// The constant that `id` equals, else its oldest declared alias, if it has one.
    pub fn name(&self, id: Id) -> Option<Id> {
        Some(self.preferred(id)).filter(|name| !name.is_hidden())
    }

    /// Like [`Env::name`], but falls back on the oldest hidden alias.
    pub fn preferred(&self, id: Id) -> Id {
        self.id_of_root(self.root(id))
    }

    /// The constant that `id` equals.
    pub fn constant(&self, id: Id) -> Option<Const> {
        id.as_const().or_else(|| self.preferred(id).as_const())
    }

    /// The value of a term, if it is known to be defined.
    pub fn get<const N: usize>(&self, table: Function<N>, key: impl Key<N>) -> Option<Id> {
        self.shared.check_table(table.1);
        Some(self.id_of_root(self.store.get(table.0, &self.roots(key.as_ref()))?))
    }

    /// What is known of a key.
    pub fn value<D: Domain, const N: usize>(&self, table: Lattice<D, N>, key: impl Key<N>) -> D {
        self.shared.check_table(table.1);
        self.value_at(table.0, &self.roots(key.as_ref()))
    }

    /// The rows of a function that have `id` in `column`, each as its key and then its result.
    pub fn rows_with<const N: usize>(
        &self,
        table: Function<N>,
        column: usize,
        id: Id,
    ) -> Vec<Vec<Id>> {
        self.shared.check_table(table.1);
        let mut rows = Vec::new();
        self.store
            .for_each_with(table.0, column, self.root(id), |row| {
                rows.push(
                    row[..=table.arity()]
                        .iter()
                        .map(|&root| self.id_of_root(root))
                        .collect(),
                );
            });
        rows
    }

    pub(crate) fn value_at<D: Domain>(&self, table: raw::Valued<D>, key: &[Code]) -> D {
        self.store
            .value(table, key)
            .cloned()
            .unwrap_or_else(|| match key {
                // A constant has no rows until it is first mentioned.
                &[root] if id::is_constant(root) => self
                    .shared
                    .names
                    .id(root)
                    .as_const()
                    .map_or_else(D::top, D::of_const),
                _ => D::top(),
            })
    }

    #[inline]
    pub(crate) fn root(&self, id: Id) -> Code {
        self.classes.find(self.shared.names.code(id))
    }

    #[inline]
    pub(crate) fn id_of_root(&self, root: Code) -> Id {
        self.shared.names.id(self.classes.preferred(root))
    }

    #[inline]
    fn roots(&self, ids: &[Id]) -> Codes {
        id::map_codes(ids, |id| self.root(id))
    }

    #[inline]
    fn codes(&self, ids: &[Id]) -> Codes {
        id::map_codes(ids, |id| self.shared.names.code(id))
    }

    fn introduce(&mut self, name: Code) -> Id {
        self.mention(name);
        self.shared.names.id(name)
    }
}
