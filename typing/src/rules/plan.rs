//! The order in which a rule's goals are tried.
//!
//! Evaluation is semi-naive: a match is sought only from the fact that has just changed. So there is
//! a plan for each atom of the body, and for each variable whose class may gain a constant or
//! tighter bounds. Each is greedy: guards as soon as they can run, then lookups by a whole key, and
//! only then a scan of an index.

use super::{Goal, Head, Rule, RuleError, Variable};

#[derive(Debug)]
pub(super) struct Plan {
    pub start: Start,
    pub steps: Vec<Step>,
}

/// What is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Start {
    /// A row of this atom.
    Atom(usize),
    /// The class of this variable.
    Variable(Variable),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    /// Tries this goal, whose inputs have values. It may give one to its result.
    Try(usize),
    /// Visits the rows of this atom that have the value of this variable.
    Scan(usize, Variable),
}

/// Fails if a variable gets no value, or if some rows share no variable with the others.
pub(super) fn plans(rule: &Rule) -> Result<Vec<Plan>, RuleError> {
    let atoms = || (0..rule.atoms.len()).filter(|&atom| rule.matches(atom));
    let is_in_row =
        |variable| atoms().any(|atom| rule.atoms[atom].columns().any(|it| it == variable));
    let gets_value = |variable| {
        is_in_row(variable)
            || (rule.goals.iter()).any(|goal| matches!(goal, Goal::Is(it, _) if *it == variable))
            || rule.heads.iter().any(|head| match *head {
                Head::Compute(it, _) => it == variable,
                Head::Build(atom) => rule.atoms[atom].result == Some(variable),
                _ => false,
            })
    };
    if let Some(free) = (0..rule.variables.len()).find(|&variable| !gets_value(variable)) {
        let (name, place) = &rule.variables[free];
        let mut cause = format!("`{name}` is in no term that the rule matches");
        if atoms().next().is_none() {
            cause += "; the left of `=` is matched, and must name a table, as in `add(x, y)`";
        }
        return Err(place.error(cause));
    } else if atoms().next().is_none() {
        return Err(rule.place.error("this rule matches no row"));
    }
    let is_guarded = |variable| {
        is_constant(rule, variable)
            || (rule.goals.iter()).any(
                |goal| matches!(goal, Goal::Within(atom, _) if rule.atoms[*atom].key.contains(&variable)),
            )
    };
    let variables = (0..rule.variables.len()).filter(|&it| is_in_row(it) && is_guarded(it));
    let starts = atoms()
        .map(Start::Atom)
        .chain(variables.map(Start::Variable));
    starts.map(|start| plan(rule, start)).collect()
}

/// Whether the goals ask that a variable be a constant.
pub(super) fn is_constant(rule: &Rule, variable: Variable) -> bool {
    (rule.goals.iter())
        .any(|goal| matches!(goal, Goal::Is(it, _) | Goal::Constant(it, true) if *it == variable))
}

struct Planner<'a> {
    rule: &'a Rule,
    is_bound: Vec<bool>,
    /// The goals that are not in `steps` yet.
    open: Vec<usize>,
    steps: Vec<Step>,
}

fn plan(rule: &Rule, start: Start) -> Result<Plan, RuleError> {
    let mut planner = Planner {
        rule,
        is_bound: vec![false; rule.variables.len()],
        open: (0..rule.goals.len()).collect(),
        steps: Vec::new(),
    };
    match start {
        Start::Atom(atom) => planner.bind_row(atom),
        Start::Variable(variable) => planner.is_bound[variable] = true,
    }
    while let Some(&first) = planner.open.first() {
        if planner.advance().is_none() {
            return Err(match &rule.goals[first] {
                Goal::Row(atom) | Goal::Within(atom, _) => rule.atoms[*atom].place,
                _ => rule.place,
            }
            .error("the terms that a rule matches must be connected by their variables"));
        }
    }
    let steps = planner.steps;
    Ok(Plan { start, steps })
}

impl Planner<'_> {
    /// Plans at least one more step, if any is possible.
    fn advance(&mut self) -> Option<()> {
        let rule = self.rule;
        let is_guard = |goal: usize| match rule.goals[goal] {
            Goal::Row(_) => false,
            Goal::Is(variable, _) => self.is_bound[variable],
            _ => true,
        };
        let ready = || (self.open.iter().copied()).filter(|&goal| self.is_ready(goal));
        let lookup = || ready().find(|&goal| matches!(rule.goals[goal], Goal::Row(_)));
        if let Some(goal) = ready().find(|&goal| is_guard(goal)).or_else(lookup) {
            self.add(goal);
        } else if let Some((atom, variable)) = self.best_scan() {
            self.steps.push(Step::Scan(atom, variable));
            self.bind_row(atom);
        } else {
            let computed = ready().next()?;
            self.add(computed);
        }
        Some(())
    }

    fn is_ready(&self, goal: usize) -> bool {
        let is_bound = |variable: Variable| self.is_bound[variable];
        let has_key = |atom: usize| {
            let mut key = self.rule.atoms[atom].key.iter();
            key.all(|&it| is_bound(it) || self.computation(it).is_some())
        };
        match &self.rule.goals[goal] {
            Goal::Row(atom) => has_key(*atom),
            Goal::Within(atom, value) => {
                has_key(*atom) && value.arguments.iter().all(|it| it.reads_only(&is_bound))
            }
            Goal::Is(_, expression) | Goal::Test(expression) => expression.reads_only(&is_bound),
            Goal::Constant(variable, _) => is_bound(*variable),
        }
    }

    /// An open goal that can compute `variable` now.
    fn computation(&self, variable: Variable) -> Option<usize> {
        self.open.iter().copied().find(|&goal| {
            matches!(self.rule.goals[goal], Goal::Is(it, _) if it == variable)
                && self.is_ready(goal)
        })
    }

    /// Few rows have a given result, and many may have a given constant.
    fn best_scan(&self) -> Option<(usize, Variable)> {
        let rule = self.rule;
        let atoms = self.open.iter().filter_map(|&goal| match rule.goals[goal] {
            Goal::Row(atom) | Goal::Within(atom, _) => Some(atom),
            _ => None,
        });
        atoms
            .filter(|&atom| rule.atoms[atom].key.iter().any(|&it| !self.is_bound[it]))
            .flat_map(|atom| rule.atoms[atom].columns().map(move |it| (atom, it)))
            .filter(|&(_, variable)| self.is_bound[variable])
            .min_by_key(|&(atom, variable)| {
                let result = rule.atoms[atom].result;
                let is_lattice = result.is_none();
                (
                    is_lattice,
                    is_constant(rule, variable),
                    result != Some(variable),
                )
            })
    }

    fn add(&mut self, goal: usize) {
        let rule = self.rule;
        match rule.goals[goal] {
            Goal::Row(atom) | Goal::Within(atom, _) => {
                for &variable in &rule.atoms[atom].key {
                    if let Some(first) = self.computation(variable) {
                        self.add(first);
                    }
                }
                self.bind_row(atom);
            }
            Goal::Is(variable, _) => self.is_bound[variable] = true,
            Goal::Test(_) | Goal::Constant(..) => {}
        }
        self.open.retain(|&other| other != goal);
        self.steps.push(Step::Try(goal));
    }

    /// A function's goal is met by its row. A lattice's value has still to be tested.
    fn bind_row(&mut self, atom: usize) {
        let rule = self.rule;
        (rule.atoms[atom].columns()).for_each(|variable| self.is_bound[variable] = true);
        (self.open).retain(|&goal| !matches!(rule.goals[goal], Goal::Row(it) if it == atom));
    }
}
