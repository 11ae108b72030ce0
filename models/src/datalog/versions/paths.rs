//! Histories of programs like shortest paths, which random rules seldom are.

use std::collections::BTreeMap;

use fastrand::Rng;
use trielog::{Type, Value};

use super::history::{Action, History, Offered, Source};
use crate::datalog::syntax::Comparison::{Eq, Ge, Gt, Le, Lt};
use crate::datalog::syntax::Operator::{Add, Divide, Remainder, Subtract};
use crate::datalog::syntax::{Atom, Expr, Facts, Kind, Relation, Rule, Term, Var};

const EDGE: usize = 0;
const MARK: usize = 1;
/// The first of the relations that keep the best value of each node.
const BEST: usize = 2;
const NODES: i64 = 24;

struct Generator {
    rng: Rng,
    is_min: bool,
    /// How many relations keep best values. A set of nodes follows them.
    count: usize,
}

impl History {
    /// Small changes to a weighted graph, under rules that are monotone in a `min` or `max` column,
    /// or in a subsumption to the same effect.
    pub fn of_paths(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (is_min, is_subsumed, count) = (rng.bool(), rng.bool(), rng.usize(1..=2));
        let kind = match (is_subsumed, is_min) {
            (true, true) => Kind::Subsumed(vec![Eq, Ge]),
            (true, false) => Kind::Subsumed(vec![Eq, Le]),
            (false, _) => Kind::Merged { is_min },
        };
        let mut relations = vec![relation(3, Kind::Set), relation(1, Kind::Set)];
        relations.extend(vec![relation(2, kind); count]);
        relations.push(relation(1, Kind::Set));

        let mut generator = Generator { rng, is_min, count };
        let mut rules = Vec::new();
        for _ in 0..generator.rng.usize(1..=2 + count) {
            rules.extend(generator.rules(is_subsumed && count == 1));
        }
        let offer = |rule| Offered {
            rule,
            stratum: 0,
            needs: relations.len(),
        };
        let rules: BTreeMap<_, _> = rules.into_iter().map(offer).enumerate().collect();
        let source = Source {
            declared: relations.len(),
            rules: rules.keys().copied().collect(),
            facts: Vec::new(),
        };
        let mut actions = vec![Action::Replace(source)];
        let sizes = [(EDGE, 45), (MARK, 5), (BEST, 3), (BEST + count - 1, 1)];
        actions.extend(sizes.map(|(relation, rows)| generator.insertion(relation, rows)));
        actions.push(Action::Evaluate);
        for _ in 0..10 {
            actions.extend((0..generator.rng.usize(1..=2)).map(|_| generator.change()));
            actions.extend([Action::Evaluate, Action::ReadAll]);
        }
        Self {
            relations,
            rules,
            actions: actions.into_iter().map(|action| (0, action)).collect(),
        }
    }
}

impl Generator {
    /// A subsumption is defined for rules that are not monotone too, if it `has_rounds` to itself.
    fn rules(&mut self, has_rounds: bool) -> Vec<Rule> {
        let [x, y, z, d, e, w] = [0, 1, 2, 3, 4, 5].map(|n| move || Expr::Var(Var(n)));
        let [head, body, other] = [(); 3].map(|()| BEST + self.rng.usize(..self.count));
        let (worsen, beats, sign) = match self.is_min {
            true => (Add, Lt, 1),
            false => (Subtract, Gt, -1),
        };
        let number = |n: i64| Expr::Constant(n.into());
        let worse = |value, by| Expr::binary(value, worsen, by);
        let half = |value| Expr::binary(value, Divide, number(2));
        let within = |value, limit: i64| Term::Compare(value, beats, number(sign * limit));
        let has = |relation, arguments: &[Expr]| Term::Positive(atom(relation, arguments));
        let (from, edge) = (has(body, &[x(), d()]), has(EDGE, &[x(), y(), w()]));
        let (sum, weight, near) = (worse(d(), w()), worse(number(0), w()), BEST + self.count);
        let (key, value, rest) = match self.rng.u8(..14) {
            0 => (y(), sum.clone(), vec![edge, within(sum, 25)]),
            1 => (y(), sum, vec![edge, Term::Negative(atom(MARK, &[y()]))]),
            2 => (y(), d(), vec![has(EDGE, &[y(), x(), w()])]),
            3 => (y(), worse(half(d()), w()), vec![edge]),
            4 => (x(), half(d()), vec![has(MARK, &[x()])]),
            5 => (y(), weight, vec![edge, within(d(), 12)]),
            6 => (Expr::binary(y(), Remainder, number(7)), sum, vec![edge]),
            7 => {
                let second = [has(EDGE, &[z(), y(), w()]), has(other, &[z(), e()])];
                let rest = [edge].into_iter().chain(second).collect();
                (y(), Expr::binary(d(), Add, e()), rest)
            }
            8 => {
                return vec![
                    rule(atom(near, &[x()]), vec![from, within(d(), 12)]),
                    rule(atom(head, &[y(), weight]), vec![has(near, &[x()]), edge]),
                ];
            }
            9 => {
                return vec![rule(
                    atom(head, &[y(), weight]),
                    vec![has(MARK, &[x()]), edge],
                )];
            }
            10 if has_rounds => {
                let is_far = Term::Compare(number(sign * 3), beats, d());
                (y(), sum, vec![edge, is_far])
            }
            _ => (y(), sum, vec![edge]),
        };
        let body = [from].into_iter().chain(rest).collect();
        vec![rule(atom(head, &[key, value]), body)]
    }

    fn change(&mut self) -> Action {
        let relation = [EDGE, EDGE, EDGE, MARK, BEST][self.rng.usize(..5)];
        if self.rng.bool() {
            return self.insertion(relation, 1);
        }
        Action::RetractSome {
            relation,
            count: self.rng.usize(1..=3),
            seed: self.rng.u64(..),
        }
    }

    fn insertion(&mut self, relation: usize, count: usize) -> Action {
        let (rng, sign) = (&mut self.rng, if self.is_min { 1 } else { -1 });
        let mut row = || match (relation, rng.i64(0..NODES)) {
            // A few weights are zero or negative.
            (EDGE, node) => vec![node, rng.i64(0..NODES), rng.i64(-2..90).div_euclid(10)],
            (MARK, node) => vec![node],
            (_, node) => vec![node, sign * rng.i64(0..20)],
        };
        let rows = (0..count).map(|_| row().into_iter().map(Value::from).collect());
        Action::Insert(Facts {
            relation,
            rows: rows.collect(),
        })
    }
}

fn relation(arity: usize, kind: Kind) -> Relation {
    Relation {
        columns: vec![Type::Number; arity],
        is_output: true,
        kind,
    }
}

fn atom(relation: usize, arguments: &[Expr]) -> Atom {
    Atom {
        relation,
        arguments: arguments.iter().cloned().map(Some).collect(),
    }
}

fn rule(head: Atom, body: Vec<Term>) -> Rule {
    Rule {
        heads: vec![head],
        body,
        shuffle: 0,
    }
}
