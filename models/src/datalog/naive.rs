//! The reference evaluator: every rule on every row, from left to right, until nothing changes.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use trielog::Value;

use super::syntax::{
    Aggregate, Atom, Comparison, Expr, Fold, Kind, Operator, Program, Row, Rule, Term, Var,
    integer, record,
};

/// A unit of work is a row looked at, or a variable copied.
const MAX_WORK: usize = 1_000_000;

/// The rows of each relation.
pub type Tables = Vec<BTreeSet<Row>>;

pub struct Answer {
    /// What follows from the bindings in which no division fails.
    pub tables: Tables,
    pub failure: Failure,
}

/// Whether a division without a result is an error of the whole evaluation.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    #[default]
    Never,
    /// That depends on which terms are said to depend on the result.
    Doubtful,
    /// It fails for a binding that satisfies every other term.
    Certain,
}

pub struct TooMuchWork;

type Result<T> = std::result::Result<T, TooMuchWork>;

pub fn evaluate(program: &Program, given: &Tables) -> Result<Answer> {
    let mut evaluator = Evaluator::new(given.clone());
    for (relation, declared) in program.relations.iter().enumerate() {
        evaluator.normalise(relation, &declared.kind)?;
    }
    for stratum in &program.strata {
        let heads: BTreeSet<usize> = stratum
            .iter()
            .flat_map(|rule| &rule.heads)
            .map(|head| head.relation)
            .collect();
        // The first round reads nothing of the stratum, not even what is given.
        let take = |&head: &usize| {
            std::mem::take(&mut evaluator.tables[head])
                .into_iter()
                .map(move |row| (head, row))
        };
        let mut rows: Vec<(usize, Row)> = heads.iter().flat_map(take).collect();
        loop {
            for rule in stratum {
                rows.extend(evaluator.consequences(rule)?);
            }
            let before: Tables = heads
                .iter()
                .map(|&head| evaluator.tables[head].clone())
                .collect();
            evaluator.spend(before.iter().map(BTreeSet::len).sum())?;
            for (relation, row) in rows.drain(..) {
                evaluator.tables[relation].insert(row);
            }
            for &head in &heads {
                evaluator.normalise(head, &program.relations[head].kind)?;
            }
            if heads
                .iter()
                .map(|&head| &evaluator.tables[head])
                .eq(&before)
            {
                break;
            }
        }
    }
    Ok(Answer {
        tables: evaluator.tables,
        failure: evaluator.failure.get(),
    })
}

#[derive(Clone, Default)]
struct Binding {
    /// A variable that depends on a failed division has no value.
    values: BTreeMap<Var, Option<Value>>,
    has_failed: bool,
    /// Whether a term was taken to hold because it could not be evaluated.
    has_assumed: bool,
}

/// What an expression comes to.
enum Outcome {
    Value(Value),
    /// It divides by zero, or reads a variable that has no value.
    Unknown,
    /// It is the `min` or `max` of nothing, so its binding is dropped.
    Nothing,
}

/// The values of a body's variables.
pub type Match = BTreeMap<Var, Value>;

pub struct Evaluator {
    tables: Tables,
    work: Cell<usize>,
    failure: Cell<Failure>,
}

impl Evaluator {
    pub fn new(tables: Tables) -> Self {
        Self {
            tables,
            work: Cell::new(0),
            failure: Cell::default(),
        }
    }

    /// The matches of a body in which no division fails, and whether one fails in any other.
    pub fn query(&self, body: &[Term]) -> Result<(Vec<Match>, bool)> {
        let bindings = self.solve(body, Binding::default())?;
        let may_fail = self.failure.get() != Failure::Never
            || bindings.iter().any(|binding| binding.has_failed);
        let matches = (bindings.into_iter())
            .filter(|binding| !binding.has_failed && !binding.has_assumed)
            .filter_map(|binding| {
                binding
                    .values
                    .into_iter()
                    .map(|(var, value)| Some((var, value?)))
                    .collect()
            });
        Ok((matches.collect(), may_fail))
    }

    /// Closes an equivalence, or drops the rows that others beat or subsume.
    fn normalise(&mut self, relation: usize, kind: &Kind) -> Result<()> {
        let rows = &self.tables[relation];
        self.tables[relation] = match kind {
            Kind::Set => return Ok(()),
            Kind::Equivalence => {
                let mut classes: Vec<BTreeSet<&Value>> = Vec::new();
                for pair in rows {
                    self.spend(classes.len())?;
                    if !classes
                        .iter()
                        .any(|class| pair.iter().all(|value| class.contains(value)))
                    {
                        let met = classes
                            .extract_if(.., |class| pair.iter().any(|value| class.contains(value)));
                        let class = met.flatten().chain(pair).collect();
                        classes.push(class);
                    }
                }
                self.spend(classes.iter().map(|class| 8 * class.len().pow(2)).sum())?;
                let mut pairs = BTreeSet::new();
                for class in &classes {
                    for &a in class {
                        pairs.extend(class.iter().map(|&b| vec![a.clone(), b.clone()]));
                    }
                }
                pairs
            }
            Kind::Merged { is_min } => {
                let sorted = Vec::from_iter(rows);
                let groups = sorted.chunk_by(|a, b| a[..a.len() - 1] == b[..b.len() - 1]);
                let best = groups.map(|group| group[if *is_min { 0 } else { group.len() - 1 }]);
                best.cloned().collect()
            }
            Kind::Subsumed(order) => {
                self.spend(rows.len().pow(2) / 8)?;
                let is_below = |a: &Row, b: &Row| {
                    (0..a.len()).all(|at| compare(&a[at], order[at], &b[at])) && a != b
                };
                let survives = |row: &&Row| !rows.iter().any(|other| is_below(row, other));
                rows.iter().filter(survives).cloned().collect()
            }
        };
        Ok(())
    }

    fn spend(&self, work: usize) -> Result<()> {
        self.work.set(self.work.get() + work);
        if self.work.get() > MAX_WORK {
            Err(TooMuchWork)
        } else {
            Ok(())
        }
    }

    fn copy(&self, binding: &Binding) -> Result<Binding> {
        self.spend(4 + binding.values.len())?;
        Ok(binding.clone())
    }

    fn note(&self, failure: Failure) {
        self.failure.set(self.failure.get().max(failure));
    }

    pub fn consequences(&self, rule: &Rule) -> Result<Vec<(usize, Row)>> {
        let mut derived = Vec::new();
        for binding in self.solve(&rule.body, Binding::default())? {
            for head in &rule.heads {
                let mut binding = self.copy(&binding)?;
                let mut row = Vec::new();
                for argument in head.arguments.iter().flatten() {
                    match self.expr(argument, &mut binding)? {
                        Outcome::Value(value) => row.push(value),
                        Outcome::Unknown => {}
                        Outcome::Nothing => binding.has_assumed = true,
                    }
                }
                match (binding.has_failed, binding.has_assumed) {
                    (true, true) => self.note(Failure::Doubtful),
                    (true, false) => self.note(Failure::Certain),
                    (false, true) => {}
                    (false, false) => derived.push((head.relation, row)),
                }
            }
        }
        Ok(derived)
    }

    /// Every extension of `binding` that satisfies `terms`, once for each choice of rows.
    fn solve(&self, terms: &[Term], binding: Binding) -> Result<Vec<Binding>> {
        let mut bindings = vec![binding];
        for term in terms {
            let mut extended = Vec::new();
            for binding in bindings {
                self.spend(1)?;
                extended.extend(self.term(term, binding)?);
            }
            bindings = extended;
        }
        Ok(bindings)
    }

    fn term(&self, term: &Term, mut binding: Binding) -> Result<Vec<Binding>> {
        let holds = match term {
            Term::Positive(atom) => match self.matches(atom, &mut binding)? {
                Some(matches) => return Ok(matches),
                None => return Ok(vec![assume(binding, &term.variables())]),
            },
            Term::Negative(atom) => self
                .matches(atom, &mut binding)?
                .map(|matches| matches.is_empty()),
            Term::Compare(left, comparison, right) => {
                match (
                    self.expr(left, &mut binding)?,
                    self.expr(right, &mut binding)?,
                ) {
                    (Outcome::Nothing, _) | (_, Outcome::Nothing) => Some(false),
                    (Outcome::Value(left), Outcome::Value(right)) => {
                        Some(compare(&left, *comparison, &right))
                    }
                    _ => None,
                }
            }
            Term::Bind(var, Expr::Aggregate(aggregate)) if !aggregate.witnesses.is_empty() => {
                return self.witnesses(*var, aggregate, binding);
            }
            Term::Bind(var, expr) => {
                let value = match self.expr(expr, &mut binding)? {
                    Outcome::Value(value) => Some(value),
                    Outcome::Unknown => None,
                    Outcome::Nothing => return Ok(Vec::new()),
                };
                binding.values.insert(*var, value);
                Some(true)
            }
            Term::Unpack(var, fields) => match binding.values[var].clone() {
                Some(Value::Record(record)) => {
                    let mut holds = Some(true);
                    for (field, value) in fields.iter().zip(record.fields()) {
                        match field
                            .map(|var| &*binding.values.entry(var).or_insert(Some(value.clone())))
                        {
                            Some(Some(known)) if known != value => return Ok(Vec::new()),
                            Some(None) => holds = None,
                            _ => {}
                        }
                    }
                    holds
                }
                Some(_) => Some(false),
                None => return Ok(vec![assume(binding, &term.variables())]),
            },
            Term::Either(alternatives) => {
                let mut all = Vec::new();
                for terms in alternatives {
                    all.extend(self.solve(terms, self.copy(&binding)?)?);
                }
                return Ok(all);
            }
        };
        Ok(match holds {
            Some(true) => vec![binding],
            Some(false) => Vec::new(),
            None => vec![assume(binding, &[])],
        })
    }

    /// A binding for each matching row, or `None` if an argument is unknown.
    fn matches(&self, atom: &Atom, binding: &mut Binding) -> Result<Option<Vec<Binding>>> {
        let mut wanted = Vec::new();
        for argument in &atom.arguments {
            wanted.push(match argument {
                None => None,
                Some(Expr::Var(var)) if !binding.values.contains_key(var) => None,
                Some(expr) => match self.expr(expr, binding)? {
                    Outcome::Value(value) => Some(value),
                    Outcome::Unknown | Outcome::Nothing => return Ok(None),
                },
            });
        }
        let prefix: Row = wanted.iter().map_while(Clone::clone).collect();
        let rows = self.tables[atom.relation].range(prefix.clone()..);
        let mut matches = Vec::new();
        for row in rows.take_while(|row| row.starts_with(&prefix)) {
            self.spend(1)?;
            if wanted
                .iter()
                .zip(row)
                .any(|(wanted, value)| wanted.as_ref().is_some_and(|wanted| wanted != value))
            {
                continue;
            }
            let mut extended = self.copy(binding)?;
            let agrees = |(argument, value): (&Option<Expr>, &Value)| match argument {
                Some(Expr::Var(var)) => {
                    extended
                        .values
                        .entry(*var)
                        .or_insert(Some(value.clone()))
                        .as_ref()
                        == Some(value)
                }
                _ => true,
            };
            if atom.arguments.iter().zip(row).all(agrees) {
                matches.push(extended);
            }
        }
        Ok(Some(matches))
    }

    fn expr(&self, expr: &Expr, binding: &mut Binding) -> Result<Outcome> {
        let (left, operator, right) = match expr {
            Expr::Var(var) => {
                return Ok(binding.values[var]
                    .clone()
                    .map_or(Outcome::Unknown, Outcome::Value));
            }
            Expr::Constant(value) => return Ok(Outcome::Value(value.clone())),
            Expr::Aggregate(aggregate) => {
                return Ok(match self.members(aggregate, binding)? {
                    Some(members) => {
                        fold(aggregate, &members).map_or(Outcome::Nothing, Outcome::Value)
                    }
                    None => Outcome::Unknown,
                });
            }
            Expr::Record(fields) => {
                return Ok(
                    match (
                        self.expr(&fields[0], binding)?,
                        self.expr(&fields[1], binding)?,
                    ) {
                        (Outcome::Value(first), Outcome::Value(rest)) => {
                            Outcome::Value(record(first, rest))
                        }
                        _ => Outcome::Unknown,
                    },
                );
            }
            Expr::Negate(operand) => (
                Outcome::Value(Value::Number(0)),
                Operator::Subtract,
                self.expr(operand, binding)?,
            ),
            Expr::Binary(left, operator, right) => (
                self.expr(left, binding)?,
                *operator,
                self.expr(right, binding)?,
            ),
        };
        Ok(match (left, right) {
            (Outcome::Nothing, _) | (_, Outcome::Nothing) => Outcome::Nothing,
            (Outcome::Value(left), Outcome::Value(right)) => {
                let result = arithmetic(&left, operator, &right);
                binding.has_failed |= result.is_none();
                result.map_or(Outcome::Unknown, Outcome::Value)
            }
            _ => Outcome::Unknown,
        })
    }

    /// The bindings that an aggregate folds, with their targets. `None` after a failure, when
    /// its parameters may be unknown.
    fn members(
        &self,
        aggregate: &Aggregate,
        outer: &mut Binding,
    ) -> Result<Option<Vec<(Binding, Value)>>> {
        if outer.has_failed {
            outer.has_assumed = true;
            return Ok(None);
        }
        let mut bindings = self.solve(&aggregate.body, self.copy(outer)?)?;
        if !counts_rows(aggregate) {
            let mut seen = BTreeSet::new();
            bindings.retain(|binding| binding.has_failed || seen.insert(binding.values.clone()));
        }
        let mut members = Vec::new();
        for mut binding in bindings {
            let target = match &aggregate.target {
                Some(target) => self.expr(target, &mut binding)?,
                None => Outcome::Value(Value::Number(1)),
            };
            match target {
                Outcome::Value(value) if !binding.has_failed => members.push((binding, value)),
                _ => self.note(Failure::Doubtful),
            }
        }
        Ok(Some(members))
    }

    /// Binds `result` to an extreme, and the witnesses to each of the ways to attain it.
    fn witnesses(
        &self,
        result: Var,
        aggregate: &Aggregate,
        mut outer: Binding,
    ) -> Result<Vec<Binding>> {
        let Some(members) = self.members(aggregate, &mut outer)? else {
            return Ok(vec![assume(assume(outer, &[result]), &aggregate.witnesses)]);
        };
        let extreme = fold(aggregate, &members);
        let mut bindings = Vec::new();
        for (member, _) in members
            .iter()
            .filter(|(_, target)| Some(target) == extreme.as_ref())
        {
            let mut binding = self.copy(&outer)?;
            binding.values.insert(result, extreme.clone());
            binding.values.extend(
                aggregate
                    .witnesses
                    .iter()
                    .map(|var| (*var, member.values[var].clone())),
            );
            bindings.push(binding);
        }
        Ok(bindings)
    }
}

/// Passes over a term that cannot be evaluated, and that would have bound `variables`.
fn assume(mut binding: Binding, variables: &[Var]) -> Binding {
    binding.has_assumed = true;
    for &var in variables {
        binding.values.entry(var).or_insert(None);
    }
    binding
}

/// The dialect's wildcard rule: whether rows that differ only under a `_` count separately.
fn counts_rows(aggregate: &Aggregate) -> bool {
    let mut is_nested = false;
    for term in &aggregate.body {
        term.visit(&mut |expr| is_nested |= matches!(expr, Expr::Aggregate(_)));
    }
    let atoms: Vec<&Term> = aggregate
        .body
        .iter()
        .filter(|term| matches!(term, Term::Positive(_)))
        .collect();
    let [atom] = atoms[..] else { return false };
    let variables = atom.variables();
    !is_nested && BTreeSet::from_iter(&variables).len() == variables.len()
}

fn fold(aggregate: &Aggregate, members: &[(Binding, Value)]) -> Option<Value> {
    let mut targets = members.iter().map(|(_, target)| target);
    match aggregate.fold {
        Fold::Count | Fold::Sum => targets.try_fold(integer(aggregate.ty, 0), |sum, target| {
            arithmetic(&sum, Operator::Add, target)
        }),
        Fold::Min => targets.min().cloned(),
        Fold::Max => targets.max().cloned(),
    }
}

fn compare(left: &Value, comparison: Comparison, right: &Value) -> bool {
    match comparison {
        Comparison::Eq => left == right,
        Comparison::Ne => left != right,
        Comparison::Lt => left < right,
        Comparison::Le => left <= right,
        Comparison::Gt => left > right,
        Comparison::Ge => left >= right,
    }
}

/// Computes in 128 bits and wraps. A zero divisor has no result, and nor has `MIN` by -1.
fn arithmetic(left: &Value, operator: Operator, right: &Value) -> Option<Value> {
    let wide = |value: &Value| match *value {
        Value::Number(n) => i128::from(n),
        Value::Unsigned(n) => i128::from(n),
        _ => unreachable!("{value} is not an integer"),
    };
    let (a, b) = (wide(left), wide(right));
    let result = match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a.wrapping_mul(b),
        _ if b == 0 || (a, b) == (i64::MIN.into(), -1) => return None,
        Operator::Divide => a / b,
        Operator::Remainder => a % b,
    };
    Some(integer(left.ty(), result as u64))
}
