//! Judges a rewritten program, and its printed text, by the naive evaluator.

use std::collections::BTreeSet;

use fastrand::Rng;
use trielog::{Database, Error, Options, Outputs, Type, Value};

use super::naive::{self, Answer, Failure, Tables};
use super::print::{self, Order};
use super::syntax::{
    Atom, Case, Comparison, Expr, Kind, Operator, Program, Relation, Row, Rule, Step, Term, Var,
};

/// A way to rewrite a program.
pub type Rewriter<'a> = &'a dyn Fn(&trielog::Program) -> trielog::Program;

/// Tells for each rewriter whether it changed the program, or describes the first disagreement.
pub fn check_rewrites(case: &Case, rewriters: &[Rewriter<'_>]) -> Result<Vec<bool>, String> {
    let mut program = with_all_facts(case);
    loosen_joins(&mut program);
    add_second_heads(&mut program);
    add_copies(&mut program);
    match evaluate(&program) {
        Some(answer) => compare(&program, &answer, "", rewriters),
        None => Ok(vec![false; rewriters.len()]),
    }
}

/// Like [`check_rewrites`], where the outputs only read other relations at constants: first with no
/// request for magic sets, and then with one.
pub fn check_demand(case: &Case, rewriters: &[Rewriter<'_>]) -> Result<[Vec<bool>; 2], String> {
    let mut program = with_all_facts(case);
    let Some(mut answer) = evaluate(&program) else {
        return Ok([(); 2].map(|()| vec![false; rewriters.len()]));
    };
    ask_at_constants(&mut program, &mut answer.tables);
    let request = r#".pragma "magic-transform" "*""#;
    Ok([
        compare(&program, &answer, "", rewriters)?,
        compare(&program, &answer, request, rewriters)?,
    ])
}

pub(super) fn with_all_facts(case: &Case) -> Program {
    let mut program = case.program.clone();
    for step in &case.steps {
        if let Step::Insert(facts) | Step::Extend(facts) = step {
            program.facts.push(facts.clone());
        }
    }
    program
}

pub(super) fn evaluate(program: &Program) -> Option<Answer> {
    let mut given: Tables = vec![BTreeSet::new(); program.relations.len()];
    (program.facts.iter())
        .for_each(|facts| given[facts.relation].extend(facts.rows.iter().cloned()));
    naive::evaluate(program, &given).ok()
}

fn compare(
    program: &Program,
    answer: &Answer,
    pragma: &str,
    rewriters: &[Rewriter<'_>],
) -> Result<Vec<bool>, String> {
    let is_output = |(index, _): &(usize, _)| program.relations[*index].is_output;
    let expected = answer.tables.iter().cloned().enumerate().filter(is_output);
    let expected: Tables = expected.map(|(_, rows)| rows).collect();

    let parse = |text: &str| trielog::Program::parse(text).map_err(|error| error.to_string());
    let original = parse(&format!(
        "{pragma}\n{}",
        print::program(program, Order::Shuffled)
    ))?;
    let (unchanged, may_fail) = (original.to_datalog(), outputs(&original).is_err());
    let check = |rewrite: &Rewriter<'_>| {
        let rewritten = rewrite(&original);
        let text = rewritten.to_datalog();
        if text == unchanged {
            return Ok(false);
        }
        for program in [rewritten, parse(&text)?] {
            match (outputs(&program), answer.failure) {
                (Err(error), _) if !may_fail => {
                    return Err(format!("{text}\nnewly fails: {error}"));
                }
                (Ok(found), Failure::Never) if found != expected => {
                    return Err(format!("{text}\ngives {found:?}, not {expected:?}"));
                }
                _ => {}
            }
        }
        Ok(true)
    };
    rewriters.iter().map(check).collect()
}

fn outputs(program: &trielog::Program) -> Result<Tables, Error> {
    // As the command runs it, with partial indexes and with relations freed on the way.
    let mut database = Database::new(program);
    database.evaluate_finally(&Outputs::default(), Options::new())?;
    let rows = |relation| Ok(database.rows(relation)?.collect::<BTreeSet<Row>>());
    program.outputs().iter().map(rows).collect()
}

fn add_relation(relations: &mut Vec<Relation>, columns: Vec<Type>, is_output: bool) -> usize {
    relations.push(Relation {
        columns,
        is_output,
        kind: Kind::Set,
    });
    relations.len() - 1
}

/// Replaces the outputs by some that each read a derived relation at values of one of its rows,
/// and adds their `tables`.
fn ask_at_constants(program: &mut Program, tables: &mut Tables) {
    let rules = || program.strata.iter().flatten();
    let mut rng = Rng::with_seed(rules().fold(0, |seed, rule| seed ^ rule.shuffle));
    let heads = Vec::from_iter(rules().map(|rule| rule.heads[0].relation));
    (program.relations.iter_mut()).for_each(|relation| relation.is_output = false);
    let (mut asking, count) = (Vec::new(), rng.usize(1..=3));
    for relation in rng.choose_multiple(heads, count) {
        let Some(row) = rng.choice(&tables[relation]).filter(|row| !row.is_empty()) else {
            continue;
        };
        let first = rng.usize(..row.len());
        let argument = |(column, value): (usize, &Value)| match column == first || rng.u8(..4) == 0
        {
            true => Some(Expr::Constant(value.clone())),
            false => Some(Expr::Var(Var(column))),
        };
        let arguments = Vec::from_iter(row.iter().enumerate().map(argument));
        let is_asked = |other: &&Row| {
            let mut columns = arguments.iter().zip(*other);
            columns.all(|(it, value)| !matches!(it, Some(Expr::Constant(asked)) if asked != value))
        };
        tables.push(tables[relation].iter().filter(is_asked).cloned().collect());
        let columns = program.relations[relation].columns.clone();
        let head = Atom {
            relation: add_relation(&mut program.relations, columns, true),
            arguments: arguments.clone(),
        };
        asking.push(Rule {
            heads: vec![head],
            body: vec![Term::Positive(Atom {
                relation,
                arguments,
            })],
            shuffle: 0,
        });
    }
    program.strata.push(asking);
}

/// Has the first two atoms of some rules agree only in the halves of their numbers, and in the first
/// fields of their records.
fn loosen_joins(program: &mut Program) {
    let relations = &program.relations;
    for rule in program
        .strata
        .iter_mut()
        .flatten()
        .filter(|rule| rule.shuffle % 5 < 3)
    {
        let [first @ Term::Positive(_), Term::Positive(second), ..] = &mut rule.body[..] else {
            continue;
        };
        let (shared, mut equations) = (first.variables(), Vec::new());
        let columns = second
            .arguments
            .iter_mut()
            .zip(&relations[second.relation].columns);
        for (column, (argument, &ty)) in columns.enumerate() {
            let (own, field) = (Var(1000 + column), Var(2000 + column));
            let half = |var| Expr::binary(Expr::Var(var), Operator::Divide, Expr::integer(ty, 2));
            if let Some(Expr::Var(var)) = argument
                && shared.contains(var)
                && ty != Type::Symbol
            {
                let vars = [std::mem::replace(var, own), own];
                match ty {
                    Type::Record => {
                        equations.extend(vars.map(|var| Term::Unpack(var, [Some(field), None])))
                    }
                    _ => equations.push(Term::Compare(half(vars[0]), Comparison::Eq, half(own))),
                }
            }
        }
        rule.body.splice(2..2, equations);
    }
}

/// Gives a third of the rules a second head, in a relation of its own, so that they repeat a join.
fn add_second_heads(
    Program {
        relations, strata, ..
    }: &mut Program,
) {
    for rule in strata
        .iter_mut()
        .flatten()
        .filter(|rule| rule.shuffle % 3 == 0)
    {
        if rule
            .heads
            .iter()
            .all(|head| relations[head.relation].kind == Kind::Set)
        {
            let Atom {
                relation,
                arguments,
            } = rule.heads[0].clone();
            let columns = relations[relation].columns.clone();
            let relation = add_relation(relations, columns, true);
            rule.heads.push(Atom {
                relation,
                arguments,
            });
        }
    }
}

/// Has some atoms read a copy of their relation, whose columns are rotated.
fn add_copies(
    Program {
        relations, strata, ..
    }: &mut Program,
) {
    for rules in strata {
        let is_plain = |rule: &Rule| {
            rule.heads
                .iter()
                .all(|it| relations[it.relation].kind == Kind::Set)
        };
        if !rules.iter().all(is_plain) {
            continue;
        }
        let mut copying = Vec::new();
        for rule in rules.iter_mut().filter(|rule| rule.shuffle % 2 == 0) {
            let Some(Term::Positive(atom)) = rule.body.first_mut() else {
                continue;
            };
            let variables = (0..atom.arguments.len()).map(|index| Some(Expr::Var(Var(index))));
            let original = Atom {
                relation: atom.relation,
                arguments: variables.collect(),
            };
            let (mut copy, mut columns) =
                (original.clone(), relations[atom.relation].columns.clone());
            let turn = columns.len().min(1);
            columns.rotate_right(turn);
            copy.arguments.rotate_right(turn);
            // An argument may use what an earlier one binds, so only plain ones can change places.
            let is_simple =
                |it: &Option<Expr>| matches!(it, None | Some(Expr::Var(_) | Expr::Constant(_)));
            if atom.arguments.iter().all(is_simple) {
                atom.arguments.rotate_right(turn);
                copy.relation = add_relation(relations, columns, false);
                atom.relation = copy.relation;
                copying.push(Rule {
                    heads: vec![copy],
                    body: vec![Term::Positive(original)],
                    shuffle: 0,
                });
            }
        }
        rules.append(&mut copying);
    }
}
