//! Binds rules to the tables of a schema.

use std::sync::Arc;

use smallvec::SmallVec;
use trielog::raw;

use super::plan::{self, Start};
use super::{Atom, Goal, Rule, RuleError, Variable};
use crate::count::Count;
use crate::id::SchemaId;
use crate::ints::Ints;
use crate::schema::{Schema, Shared};
use crate::table::{Function, Lattice};

/// The table that an atom of a rule stands for.
#[derive(Clone, Copy, Debug)]
pub struct Table {
    table: raw::Table,
    schema: SchemaId,
    is_swapped: bool,
}

impl Table {
    /// A function.
    pub fn function<const N: usize>(table: Function<N>) -> Self {
        Self::new(table.0, table.1)
    }

    /// A lattice.
    pub fn lattice<D, const N: usize>(table: Lattice<D, N>) -> Self {
        Self::new(table.0.table(), table.1)
    }

    /// The same table with its key reversed, as `gt` is of `lt`.
    #[must_use]
    pub fn swapped(self) -> Self {
        let is_swapped = !self.is_swapped;
        Self { is_swapped, ..self }
    }

    fn new(table: raw::Table, schema: SchemaId) -> Self {
        Self {
            table,
            schema,
            is_swapped: false,
        }
    }
}

/// A rule at one width, with a table for each atom.
pub(crate) struct Installed {
    pub rule: Arc<Rule>,
    pub(super) bits: u32,
    pub(super) atoms: Vec<Bound>,
    pub is_enabled: bool,
    pub firings: Count,
}

pub(super) struct Bound {
    pub table: raw::Table,
    /// The variables of its key and of its result, in the table's order.
    pub columns: SmallVec<[Variable; 3]>,
    /// For a lattice of integers, their index in [`Shared::ints`].
    pub ints: Option<usize>,
}

/// A plan that a changed row of some table starts.
#[derive(Clone, Copy)]
pub(crate) struct Seed {
    pub(super) rule: usize,
    pub(super) plan: usize,
    /// For a plan that starts from a class, a position in [`Shared::columns`] where the class must
    /// occur. Testing that first skips most such plans.
    pub(super) needs: Option<usize>,
}

impl Schema {
    /// Adds the rules of a text, over the tables added so far. Each runs as a trigger, whichever
    /// of its facts comes last. After an error, none has been added.
    ///
    /// A table of [`Ints`] with no width, such as `add`, stands for that of each width, and `add.i32`
    /// for one. The rules are trusted: a false one makes answers false. `docs/typing/rules.md`
    /// describes the language.
    ///
    /// ```
    /// use trielog_typing::Schema;
    ///
    /// let mut schema = Schema::new();
    /// let ints = schema.ints::<64>();
    /// schema.add_rules("xor(xor(x, y), y) = x.")?;
    ///
    /// let mut env = schema.build();
    /// let (a, b) = (env.declare(), env.declare());
    /// let mixed = env.apply(ints.xor, [a, b]);
    /// assert_eq!(env.apply(ints.xor, [a, mixed]), b);
    /// # Ok::<(), trielog_typing::RuleError>(())
    /// ```
    pub fn add_rules(&mut self, text: &str) -> Result<(), RuleError> {
        let mut instances = Vec::new();
        for rule in super::parse(text)? {
            let shared = &self.0;
            let is_generic = |atom: &Atom| {
                (shared.ints.iter()).any(|ints| ints.table_named(&atom.name).is_some())
            };
            let widths: Vec<Option<&Ints>> = match rule.atoms.iter().any(is_generic) {
                true => shared.ints.iter().map(Some).collect(),
                false => vec![None],
            };
            let before = instances.len();
            for ints in widths {
                let (bits, tables) = shared.resolve(&rule, ints)?;
                instances.extend(rule.fits(bits).then(|| (rule.clone(), bits, tables)));
            }
            if instances.len() == before {
                return Err(rule.place.error("no width can hold this rule's literals"));
            }
        }
        for (rule, bits, tables) in instances {
            self.install(&rule, bits, &tables);
        }
        Ok(())
    }

    /// Adds a rule whose arithmetic wraps at `bits` bits. `tables` has one of the right shape for
    /// each of its atoms.
    #[doc(hidden)]
    pub fn install(&mut self, rule: &Arc<Rule>, bits: u32, tables: &[Table]) {
        assert_eq!(rule.atoms.len(), tables.len(), "each atom needs a table");
        let bind = |(atom, table): (&Atom, &Table)| {
            self.0.check_table(table.schema);
            let mut columns: SmallVec<_> = atom.columns().collect();
            if table.is_swapped {
                columns[..atom.key.len()].reverse();
            }
            Bound {
                table: table.table,
                columns,
                ints: self
                    .0
                    .ints
                    .iter()
                    .position(|it| it.has_lattice(table.table)),
            }
        };
        let atoms = rule.atoms.iter().zip(tables).map(bind).collect();
        self.0.rules.push(Installed {
            rule: rule.clone(),
            bits,
            atoms,
            is_enabled: true,
            firings: Count::default(),
        });
    }
}

impl Shared {
    /// The width of a rule, which is the greatest that it mentions, and the table of each atom.
    /// `generic` has the tables that are named without a width.
    pub(crate) fn resolve(
        &self,
        rule: &Rule,
        generic: Option<&Ints>,
    ) -> Result<(u32, Vec<Table>), RuleError> {
        let (mut bits, mut tables) = (None, Vec::new());
        for atom in &rule.atoms {
            let (name, ints) = match atom.name.rsplit_once(".i") {
                Some((name, width)) => {
                    let mut all = self.ints.iter();
                    (name, all.find(|ints| width.parse() == Ok(ints.bit_count())))
                }
                None => (&*atom.name, generic),
            };
            let table = match ints.and_then(|ints| ints.table_named(name)) {
                Some(table) => {
                    bits = bits.max(ints.map(Ints::bit_count));
                    table
                }
                None => self.table_of(atom)?,
            };
            let is_function = self.info(table.table).values.is_none();
            atom.check_shape(table.table.keys(), is_function)?;
            tables.push(table);
        }
        for (atom, value) in rule.spellings() {
            if let Some(values) = &self.info(tables[atom].table).values {
                value.check(&rule.atoms[atom].name, values.spellings())?;
            }
        }
        Ok((bits.unwrap_or(64), tables))
    }

    /// Tables of one name may differ in arity.
    fn table_of(&self, atom: &Atom) -> Result<Table, RuleError> {
        let named = || (self.tables.iter()).filter(|it| it.is_visible && it.name == atom.name);
        let mut fitting = named().filter(|info| info.table.keys() == atom.key.len());
        let fault = match (fitting.next().or(named().next()), fitting.next()) {
            (Some(info), None) => return Ok(Table::new(info.table, self.names.schema)),
            (None, _) => "there is no table",
            _ => "several tables are called",
        };
        Err(atom.place.error(format!("{fault} `{}`", atom.name)))
    }

    /// For each table, the plans that its changed rows start.
    pub(crate) fn seeds(&self) -> Vec<Vec<Seed>> {
        let mut seeds = vec![Vec::new(); self.tables.len()];
        let rules = self.rules.iter().enumerate();
        for (number, installed) in rules.filter(|(_, installed)| installed.is_enabled) {
            for (plan, it) in installed.rule.plans.iter().enumerate() {
                let mut add = |table: raw::Table, needs| {
                    let rule = number;
                    seeds[table.index()].push(Seed { rule, plan, needs });
                };
                match it.start {
                    Start::Atom(atom) => add(installed.atoms[atom].table, None),
                    Start::Variable(variable) => {
                        let needs = self.position_of(installed, variable);
                        (self.watched_tables(installed, variable))
                            .for_each(|table| add(table, needs));
                    }
                }
            }
        }
        seeds
    }

    /// The tables of one key whose row for `variable` can make a guard true, though the guard does
    /// not name them. The order and the bits of integers also follow from their intervals.
    fn watched_tables(
        &self,
        installed: &Installed,
        variable: Variable,
    ) -> impl Iterator<Item = raw::Table> {
        let rule = &installed.rule;
        let by_intervals = rule.goals.iter().filter_map(move |goal| {
            let Goal::Within(atom, _) = goal else {
                return None;
            };
            let atom = &installed.atoms[*atom];
            let interval = self.ints[atom.ints?].interval.0.table();
            (atom.table != interval && atom.columns.contains(&variable)).then_some(interval)
        });
        let is_constant = plan::is_constant(rule, variable);
        (by_intervals.filter(move |_| !is_constant)).chain(is_constant.then_some(self.constants))
    }

    /// A column of a function in which a match has `variable`.
    fn position_of(&self, installed: &Installed, variable: Variable) -> Option<usize> {
        installed.rule.goals.iter().find_map(|goal| {
            let Goal::Row(atom) = goal else { return None };
            let Bound { table, columns, .. } = &installed.atoms[*atom];
            let column = columns.iter().position(|&it| it == variable)?;
            Some(self.info(*table).first_column + column)
        })
    }
}
