//! The tables and triggers that a family of environments shares.

use std::fmt;
use std::sync::Arc;

use trielog::raw::{self, Slot, Store};

use crate::count::{Count, Totals};
use crate::domain::{Domain, Tags};
use crate::env::{Env, Values, Watchers};
use crate::id::{Id, Names, SchemaId};
use crate::ints::Ints;
use crate::limits::Limits;
use crate::pattern::{Pattern, Term};
use crate::rules::{Installed, Seed};
use crate::table::{Function, Lattice};

/// Collects tables and triggers, and [builds](Schema::build) the environment that knows nothing.
///
/// Tables and names belong to one schema. Any call that is given those of another panics.
pub struct Schema(pub(crate) Shared);

/// A built schema. All environments that descend from it point to this.
pub(crate) struct Shared {
    /// The store with no rows.
    pub empty: Store,
    pub names: Names,
    pub limits: Limits,
    pub times_joins: bool,
    pub times_triggers: bool,
    /// By their index in the store.
    pub tables: Vec<TableInfo>,
    pub triggers: Vec<TriggerInfo>,
    /// The rules that were given as text, once for each width.
    pub rules: Vec<Installed>,
    /// For each table, the plans of `rules` that its rows start. It is filled in last.
    pub seeds: Vec<Vec<Seed>>,
    pub ints: Vec<Ints>,
    /// Each column that holds ids, as a table and a position.
    pub columns: Vec<(raw::Table, usize)>,
    /// The lattices of one key, which say what a value may be.
    pub unary: Vec<raw::Table>,
    /// From a root to the constant in its class. A class can gain a constant and keep its root,
    /// which changes none of its other rows. Triggers that test for a constant read this table, so
    /// they still wake.
    pub constants: raw::Table,
    /// From a root to the extensions and splits that wait on its class.
    pub watchers: raw::Valued<Watchers>,
    pub tags: Option<Lattice<Tags, 1>>,
    pub totals: Totals,
}

pub(crate) struct TableInfo {
    pub name: String,
    pub table: raw::Table,
    /// The operations of a lattice's domain. `None` for a function.
    pub values: Option<Box<dyn Values>>,
    /// The position of its first column in [`Shared::columns`].
    pub first_column: usize,
    /// Whether the client declared it. `constants` and `watchers` are internal.
    pub is_visible: bool,
    /// False for internal tables, and after [`Schema::drop_from_joins`].
    pub is_joined: bool,
    /// False after [`Schema::disable`].
    pub is_enabled: bool,
    /// Whether each row is stored in both orders of its key.
    pub is_commutative: bool,
    pub rewrites: Count,
    pub kept: Count,
}

type Closure = dyn Fn(&mut Env, &[Id]) + Send + Sync;

pub(crate) enum Action {
    Call(Box<Closure>),
    /// Runs the rules that read this table.
    Rules(raw::Table),
}

pub(crate) struct TriggerInfo {
    pub name: String,
    pub trigger: raw::Trigger,
    pub variables: usize,
    pub action: Action,
    pub nanoseconds: Count,
}

impl Schema {
    /// A schema with no tables and the default [`Limits`].
    pub fn new() -> Self {
        let mut empty = Store::new();
        let (constants, watchers) = (empty.add_table(1), empty.add_valued(1));
        let mut schema = Self(Shared {
            empty,
            names: Names::default(),
            limits: Limits::default(),
            times_joins: false,
            times_triggers: false,
            tables: Vec::new(),
            triggers: Vec::new(),
            rules: Vec::new(),
            seeds: Vec::new(),
            ints: Vec::new(),
            columns: Vec::new(),
            unary: Vec::new(),
            constants,
            watchers,
            tags: None,
            totals: Totals::default(),
        });
        schema.register("constants", constants, None, 0);
        schema.register("watchers", watchers.table(), Some(Box::new(watchers)), 1);
        for table in &mut schema.0.tables {
            (table.is_visible, table.is_joined) = (false, false);
        }
        schema
    }

    /// Adds a function of `N` keys. Statistics and dumps call it `name`.
    pub fn function<const N: usize>(&mut self, name: &str) -> Function<N> {
        Function(self.function_of_arity(name, N).0, self.0.names.schema)
    }

    /// Adds a function for which `f(x, y) = f(y, x)`. Each row is stored in both orders, so lookups,
    /// patterns and joins find either, and triggers see both.
    pub fn commutative(&mut self, name: &str) -> Function<2> {
        let table = self.function(name);
        self.0.tables[table.0.index()].is_commutative = true;
        table
    }

    /// Adds a function whose arity is known only at run time. It is at most 255.
    pub fn function_of_arity(&mut self, name: &str, arity: usize) -> Function {
        let table = self.0.empty.add_table(arity);
        self.register(name, table, None, arity + 1);
        Function(table, self.0.names.schema)
    }

    /// Adds a lattice of `N` keys. "The type of `x`" is a lattice of one.
    pub fn lattice<D: Domain, const N: usize>(&mut self, name: &str) -> Lattice<D, N> {
        Lattice(self.lattice_of_arity(name, N).0, self.0.names.schema)
    }

    /// Adds a lattice whose arity is known only at run time. It is at most 255.
    pub fn lattice_of_arity<D: Domain>(&mut self, name: &str, arity: usize) -> Lattice<D> {
        let valued = self.0.empty.add_valued(arity);
        self.register(name, valued.table(), Some(Box::new(valued)), arity);
        self.0.unary.extend((arity == 1).then_some(valued.table()));
        Lattice(valued, self.0.names.schema)
    }

    /// The table `tags`, added on first use. When a value loses a tag there, an earlier join is
    /// made again without the branches that this rules out.
    pub fn tags(&mut self) -> Lattice<Tags, 1> {
        let tags = self.0.tags.unwrap_or_else(|| self.lattice("tags"));
        *self.0.tags.insert(tags)
    }

    /// Makes joins keep only the fork's rows of the tables called `name`. Tells whether there is one.
    pub fn drop_from_joins(&mut self, name: &str) -> bool {
        self.edit_tables(name, |table| table.is_joined = false)
    }

    /// Makes the tables called `name` stay empty, whatever is assumed of them. That shows how much
    /// precision they add. Tells whether there is such a table.
    pub fn disable(&mut self, name: &str) -> bool {
        self.edit_tables(name, |table| table.is_enabled = false)
    }

    /// Turns off the rule whose [text](crate::RuleStats::text) this is. Tells whether there is one.
    pub fn disable_rule(&mut self, text: &str) -> bool {
        let named = self.0.rules.iter_mut().filter(|it| it.rule.text == text);
        named.map(|it| it.is_enabled = false).count() > 0
    }

    /// Calls `action` with the key and the result of each new or rewritten row of a function.
    pub fn on<const N: usize>(
        &mut self,
        table: Function<N>,
        action: impl Fn(&mut Env, [Id; N], Id) + Send + Sync + 'static,
    ) {
        self.0.check_table(table.1);
        let pattern = Pattern::new().row(
            table,
            std::array::from_fn::<_, N, _>(Term::Var),
            Term::Var(N),
        );
        self.rule(
            &self.trigger_name(table.0),
            0,
            &pattern,
            move |env, found| {
                action(env, std::array::from_fn(|column| found[column]), found[N]);
            },
        );
    }

    /// Calls `action` with the key and the value of each new, tightened or rewritten row of a lattice.
    pub fn on_value<D: Domain, const N: usize>(
        &mut self,
        table: Lattice<D, N>,
        action: impl Fn(&mut Env, [Id; N], D) + Send + Sync + 'static,
    ) {
        self.0.check_table(table.1);
        let pattern = Pattern::new().value(table, std::array::from_fn::<_, N, _>(Term::Var));
        self.rule(
            &self.trigger_name(table.0.table()),
            0,
            &pattern,
            move |env, found| {
                let key: [Id; N] = std::array::from_fn(|column| found[column]);
                let value = env.value(table, key);
                action(env, key, value);
            },
        );
    }

    /// Adds a trigger, which calls `action` with each match of `pattern` that uses a new, tightened
    /// or rewritten row. It may see a match twice. A lower `priority` runs first.
    ///
    /// The action may assume facts, make hidden names and remove rows. Other triggers see its work
    /// once it has returned.
    ///
    /// # Panics
    ///
    /// If the pattern mentions a name, or skips the number of a variable.
    pub fn rule(
        &mut self,
        name: &str,
        priority: u8,
        pattern: &Pattern,
        action: impl Fn(&mut Env, &[Id]) + Send + Sync + 'static,
    ) {
        let (variables, constants) = (pattern.variables(), self.0.constants);
        let mut lowered = pattern.lower(&self.0, 0, variables);
        for (place, id) in pattern.ids().into_iter().enumerate() {
            assert!(
                id.as_const().is_some(),
                "a trigger can mention only constants"
            );
            lowered = lowered.atom(
                constants,
                [
                    Slot::Var(variables + place),
                    Slot::Is(self.0.names.code(id)),
                ],
            );
        }
        self.0.triggers.push(TriggerInfo {
            name: name.to_owned(),
            trigger: self.0.empty.add_trigger(priority, &lowered),
            variables,
            action: Action::Call(Box::new(action)),
            nanoseconds: Count::default(),
        });
    }

    /// The limits, to read or to change.
    pub fn limits(&mut self) -> &mut Limits {
        &mut self.0.limits
    }

    /// Makes [`Env::stats`] tell the time spent in joins and in each trigger.
    pub fn measure_time(&mut self) {
        (self.0.times_joins, self.0.times_triggers) = (true, true);
    }

    /// Like [`Schema::measure_time`] for joins alone, which does not slow each trigger by reading the clock.
    #[doc(hidden)]
    pub fn measure_join_time(&mut self) {
        self.0.times_joins = true;
    }

    /// The environment that knows nothing. Clone it for as many as you need.
    pub fn build(mut self) -> Env {
        self.0.seeds = self.0.seeds();
        for index in (0..self.0.tables.len()).filter(|&it| !self.0.seeds[it].is_empty()) {
            let info = &self.0.tables[index];
            let (table, variables) = (
                info.table,
                info.table.keys() + usize::from(info.values.is_none()),
            );
            let slots = (0..variables).map(Slot::Var).chain([Slot::Any]);
            let pattern = raw::Pattern::new().atom(table, slots.take(table.keys() + 1));
            self.0.triggers.push(TriggerInfo {
                name: format!("rules on {}", info.name),
                trigger: self.0.empty.add_trigger(0, &pattern),
                variables,
                action: Action::Rules(table),
                nanoseconds: Count::default(),
            });
        }
        Env::new(Arc::new(self.0))
    }

    fn register(
        &mut self,
        name: &str,
        table: raw::Table,
        values: Option<Box<dyn Values>>,
        id_columns: usize,
    ) {
        self.0.tables.push(TableInfo {
            name: name.to_owned(),
            table,
            values,
            first_column: self.0.columns.len(),
            is_visible: true,
            is_joined: true,
            is_enabled: true,
            is_commutative: false,
            rewrites: Count::default(),
            kept: Count::default(),
        });
        self.0
            .columns
            .extend((0..id_columns).map(|column| (table, column)));
    }

    fn edit_tables(&mut self, name: &str, edit: impl Fn(&mut TableInfo)) -> bool {
        let tables = self.0.tables.iter_mut();
        let named = tables.filter(|table| table.is_visible && table.name == name);
        named.map(edit).count() > 0
    }

    fn trigger_name(&self, table: raw::Table) -> String {
        format!("on {}", self.0.info(table).name)
    }
}

impl Shared {
    #[inline]
    #[track_caller]
    pub fn check_table(&self, owner: SchemaId) {
        assert!(
            owner == self.names.schema,
            "this table is of another schema"
        );
    }

    #[inline]
    pub fn info(&self, table: raw::Table) -> &TableInfo {
        &self.tables[table.index()]
    }

    /// The lattices of one key.
    pub fn unary_values(&self) -> impl Iterator<Item = &dyn Values> {
        self.unary
            .iter()
            .filter(|&&table| self.info(table).is_enabled)
            .filter_map(|&table| self.info(table).values.as_deref())
    }
}

impl Default for Schema {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tables = self.0.tables.iter().filter(|table| table.is_visible);
        f.debug_set()
            .entries(tables.map(|table| &table.name))
            .finish()
    }
}
