//! Finds the matches that a changed row completes, and assumes their heads.

use std::ops::ControlFlow::{Break, Continue};

use smallvec::SmallVec;
use trielog::raw;

use super::install::{Bound, Installed};
use super::plan::{Start, Step};
use super::{Expression, Goal, Head, Spelling, Variable};
use crate::env::{Allowance, Env};
use crate::id::{self, Code, Codes, Const, Id};
use crate::schema::Shared;

/// A root for each variable.
type Match = SmallVec<[Code; 8]>;

/// Stands for a variable with no value yet. No id has this code.
const UNBOUND: Code = Code::MAX;

impl Env {
    /// Runs the rules that read `table` on one of its rows, which is new or has changed.
    pub(crate) fn run_rules(&mut self, shared: &Shared, table: raw::Table, row: &[Code]) {
        // The rows of a constant that is its own root were matched when they were added.
        if table == shared.constants && id::is_constant(row[0]) {
            return;
        }
        let row = id::map_codes(row, |code| self.classes.find(code));
        let uses = row.first().map(|&root| self.classes.uses(root));
        let (mut found, mut allowance) = (Vec::new(), self.allowance());
        let mut values = Match::new();
        for seed in &shared.seeds[table.index()] {
            if (seed.needs.zip(uses)).is_some_and(|(position, uses)| !uses.may_have(position)) {
                continue;
            }
            let installed = &shared.rules[seed.rule];
            let plan = &installed.rule.plans[seed.plan];
            values.clear();
            values.resize(installed.rule.variables.len(), UNBOUND);
            let fits = match plan.start {
                Start::Atom(atom) => unify(&mut values, &installed.atoms[atom].columns, &row),
                Start::Variable(variable) => unify(&mut values, &[variable], &row),
            };
            let mut search = Search {
                env: self,
                installed,
                allowance: &mut allowance,
                found: &mut found,
            };
            if fits {
                search.run(&plan.steps, &mut values);
            }
        }
        self.set_allowance(allowance);
        for (installed, values) in found {
            let is_news = self.assume_heads(installed, values);
            installed.firings.add(is_news.into());
        }
    }

    /// Tells whether that added anything. If some arithmetic is undefined, nothing is assumed.
    fn assume_heads(&mut self, installed: &Installed, mut values: Match) -> bool {
        let (heads, mut spelled) = (&installed.rule.heads, SmallVec::<[_; 1]>::new());
        for head in heads {
            let is_defined = match head {
                Head::Compute(variable, expression) => (self
                    .compute(installed, expression, &values))
                .map(|code| values[*variable] = code),
                Head::Restrict(_, value) => {
                    (self.arguments(installed, value, &values)).map(|it| spelled.push(it))
                }
                _ => Some(()),
            };
            if is_defined.is_none() {
                return false;
            }
        }
        let (mut spelled, mut is_news) = (spelled.into_iter(), false);
        for head in heads {
            if self.is_bottom() {
                break;
            }
            is_news |= match *head {
                Head::Compute(..) => false,
                Head::Build(atom) | Head::Set(atom) => {
                    self.assume_term(&installed.atoms[atom], &mut values)
                }
                Head::Equate(a, b) => {
                    let differ = self.classes.find(values[a]) != self.classes.find(values[b]);
                    self.assume_equal(values[a], values[b]);
                    differ
                }
                Head::Restrict(atom, ref value) => {
                    let (atom, shared) = (&installed.atoms[atom], self.shared.clone());
                    let (key, arguments) = (self.key(atom, &values), spelled.next());
                    (shared.info(atom.table).values.as_ref().zip(arguments)).is_some_and(
                        |(lattice, arguments)| {
                            lattice.restrict(self, &key, &value.name, &arguments)
                        },
                    )
                }
                Head::Remove(atom) => {
                    let atom = &installed.atoms[atom];
                    self.remove_row(atom.table, &self.key(atom, &values))
                }
                Head::Contradict => {
                    self.contradict();
                    true
                }
            };
        }
        is_news
    }

    /// Assumes the row of `atom`, and tells whether it is new. A result with no value gets the
    /// term's, or else a hidden name.
    fn assume_term(&mut self, atom: &Bound, values: &mut Match) -> bool {
        let mut row = self.key(atom, values);
        let (known, result) = (self.store.get(atom.table, &row), atom.columns[row.len()]);
        if values[result] == UNBOUND {
            values[result] = known.unwrap_or_else(|| self.shared.names.hidden(self.scope));
        }
        row.push(self.classes.find(values[result]));
        let is_new = known != row.last().copied() && self.shared.info(atom.table).is_enabled;
        if is_new {
            self.assume_row(atom.table, &row);
        }
        is_new
    }

    fn key(&self, atom: &Bound, values: &[Code]) -> Codes {
        let key = &atom.columns[..atom.table.keys()];
        id::map_codes(key, |variable| self.classes.find(values[variable]))
    }

    fn evaluate(&self, rule: &Installed, expression: &Expression, values: &[Code]) -> Option<i64> {
        expression.evaluate(rule.bits, &|variable| match self
            .id_of_root(self.classes.find(values[variable]))
            .as_const()?
        {
            Const::Int(n) => Some(n),
            Const::Opaque(_) => None,
        })
    }

    fn compute(&self, rule: &Installed, expression: &Expression, values: &[Code]) -> Option<Code> {
        let n = self.evaluate(rule, expression, values)?;
        Some(self.shared.names.code(Id::int(n)))
    }

    fn arguments(
        &self,
        rule: &Installed,
        value: &Spelling,
        values: &[Code],
    ) -> Option<SmallVec<[i64; 2]>> {
        (value.arguments.iter())
            .map(|expression| self.evaluate(rule, expression, values))
            .collect()
    }
}

/// Gives each of `variables` its root in `row`, and tells whether those that had one agree.
#[inline]
fn unify(values: &mut [Code], variables: &[Variable], row: &[Code]) -> bool {
    variables.iter().zip(row).all(|(&variable, &root)| {
        if values[variable] == UNBOUND {
            values[variable] = root;
        }
        values[variable] == root
    })
}

struct Search<'a, 's> {
    env: &'a Env,
    installed: &'s Installed,
    allowance: &'a mut Allowance,
    found: &'a mut Vec<(&'s Installed, Match)>,
}

impl Search<'_, '_> {
    fn run(&mut self, steps: &[Step], values: &mut Match) {
        for (done, step) in steps.iter().enumerate() {
            match *step {
                Step::Try(goal) if self.holds(goal, values) == Some(true) => {}
                Step::Try(_) => return,
                Step::Scan(atom, variable) => {
                    return self.scan(atom, variable, &steps[done + 1..], values);
                }
            }
        }
        self.found.push((self.installed, values.clone()));
    }

    fn scan(&mut self, atom: usize, variable: Variable, rest: &[Step], values: &Match) {
        let (env, Bound { table, columns, .. }) = (self.env, &self.installed.atoms[atom]);
        let column = columns.iter().position(|&it| it == variable);
        let (column, root) = (column.expect("the atom has the variable"), values[variable]);
        let position = env.shared.info(*table).first_column + column;
        if env.classes.uses(root).may_have(position) {
            _ = env.store.try_for_each_with(*table, column, root, |row| {
                if !self.allowance.spend() {
                    return Break(());
                }
                let mut values = values.clone();
                if unify(&mut values, columns, row) {
                    self.run(rest, &mut values);
                }
                Continue(())
            });
        }
    }

    #[inline]
    fn holds(&self, goal: usize, values: &mut Match) -> Option<bool> {
        let (env, installed) = (self.env, self.installed);
        Some(match &installed.rule.goals[goal] {
            Goal::Row(atom) => {
                let atom = &installed.atoms[*atom];
                let key = env.key(atom, values);
                let result = env.store.get(atom.table, &key)?;
                unify(values, &atom.columns[key.len()..], &[result])
            }
            Goal::Within(atom, value) => {
                let atom = &installed.atoms[*atom];
                let key = env.key(atom, values);
                let (name, arguments) = (&value.name, env.arguments(installed, value, values)?);
                match atom.ints {
                    Some(at) => {
                        env.shared.ints[at].knows(env, atom.table, &key, name, &arguments)?
                    }
                    None => (env.shared.info(atom.table).values.as_ref()?)
                        .knows(env, &key, name, &arguments),
                }
            }
            Goal::Is(variable, expression) => {
                let constant = env.compute(installed, expression, values)?;
                unify(values, &[*variable], &[env.classes.find(constant)])
            }
            Goal::Test(expression) => env.evaluate(installed, expression, values)? != 0,
            Goal::Constant(variable, is_wanted) => {
                id::is_constant(env.classes.preferred(values[*variable])) == *is_wanted
            }
        })
    }
}
