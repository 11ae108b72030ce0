//! Two ways to an environment must know the same.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::LazyLock;

use trielog_typing::Term::Var;
use trielog_typing::{Domain, Env, Id, Joined, Pattern};

use super::Dice;
use super::facts::{CONSTANTS, Diamond, Flavour, LOCAL_NAMES, OLD_NAMES, ids, keys};
use super::theory::{DEPTH, INTEGERS, Marks, Op, PLAIN, Theory, VARIANTS};

/// An environment, and the names that it has in common with its relative.
struct Side(Env, Vec<Id>);

impl Side {
    fn after(joined: Joined, old: &[Id]) -> Self {
        Self(joined.env, [old, &joined.params].concat())
    }

    /// Whether this knows all that `weak` does of the terms up to the depth limit. Each
    /// side has its theory, and the two have like tables.
    fn covers(&self, weak: &Self, [theory, other]: [&Theory; 2]) -> Result<(), String> {
        let (ours, theirs) = (&self.0, &weak.0);
        if ours.is_bottom() || theirs.is_bottom() {
            return ours.is_bottom().then_some(()).ok_or("bottom".to_owned());
        }
        let half = 1 << (theory.width - 1);
        let constants = if theory.ints.is_some() {
            (-half..half).collect()
        } else {
            CONSTANTS.to_vec()
        };
        let constants = constants.into_iter().map(|n| (Id::int(n), Id::int(n)));
        let mut found: Vec<(Id, Id)> = weak
            .1
            .iter()
            .copied()
            .zip(self.1.iter().copied())
            .chain(constants)
            .collect();
        let mut image = BTreeMap::new();
        for level in 0..=DEPTH {
            for (from, to) in found.drain(..) {
                if !ours.equal(*image.entry(theirs.preferred(from)).or_insert(to), to) {
                    return Err(format!("an alias of {from}"));
                }
            }
            for (op, table) in theory.operations().filter(|_| level < DEPTH) {
                for row in image
                    .keys()
                    .flat_map(|&id| theirs.rows_with(other.function(op), 0, id))
                {
                    if let Some(key) = row[..op.arity()]
                        .iter()
                        .map(|id| image.get(id).copied())
                        .collect::<Option<Vec<_>>>()
                    {
                        found.push((
                            row[op.arity()],
                            ours.get(table, &key)
                                .ok_or_else(|| format!("{op:?}{row:?}"))?,
                        ));
                    }
                }
            }
        }
        for (&x, &a) in &image {
            let keeps_marks = |to: &[Id], from: &[Id]| {
                (ours.value(theory.marks[to.len() - 1], to))
                    .implies(&theirs.value(other.marks[from.len() - 1], from))
            };
            let ints = theory.ints.zip(other.ints);
            let keeps_value = keeps_marks(&[a], &[x])
                && ours
                    .value(theory.tags, [a])
                    .implies(&theirs.value(other.tags, [x]))
                && ints.is_none_or(|(ints, other)| {
                    ints.range(ours, a).implies(&other.range(theirs, x))
                        && ours
                            .value(ints.bits, [a])
                            .implies(&theirs.value(other.bits, [x]))
                });
            let keeps_pair = |(&y, &b): (&Id, &Id)| {
                keeps_marks(&[a, b], &[x, y])
                    && ints.is_none_or(|(ints, other)| {
                        x.as_const().and(y.as_const()).is_some()
                            || ints
                                .compare(ours, a, b)
                                .implies(&other.compare(theirs, x, y))
                    })
            };
            if !keeps_value || !image.iter().all(keeps_pair) {
                return Err(format!("a value of {x}"));
            }
        }
        Ok(())
    }

    fn assert_covers(&self, weak: &Self, theories: [&Theory; 2], case: &dyn Debug) -> bool {
        if let Err(lost) = self.covers(weak, theories) {
            panic!(
                "{lost} is known of {:?} in\n{}but not of {:?} in\n{}{case:?}",
                weak.1, weak.0, self.1, self.0
            );
        }
        !self.0.is_bottom()
    }

    fn assert_same(&self, other: &Self, theory: &Theory, case: &dyn Debug) -> bool {
        self.assert_covers(other, [theory; 2], case) & other.assert_covers(self, [theory; 2], case)
    }
}

/// To assume in each branch gives at least as much as to assume after the join.
pub fn commutation(dice: &mut Dice<'_>) -> bool {
    let (theory, case, fact) = (
        &*PLAIN,
        Diamond::draw(Flavour::Plain, dice),
        Flavour::Plain.fact(dice),
    );
    let (fork, old) = case.fork(theory);
    let mut edges = case.edges(theory, &fork, &old);
    let mut late = Side::after(fork.join(edges.clone()), &old);
    fact.assume(theory, &mut late.0, &late.1);
    for (env, arguments) in &mut edges {
        fact.assume(theory, env, &[&old[..], arguments].concat());
    }
    Side::after(fork.join(edges), &old).assert_covers(&late, [theory; 2], &(case, fact))
}

/// A join of many branches is a fold of joins of two.
pub fn fold(dice: &mut Dice<'_>) -> bool {
    let (theory, case) = (&*PLAIN, Diamond::draw(Flavour::Plain, dice));
    let (fork, old) = case.fork(theory);
    let edges = case.edges(theory, &fork, &old);
    let folded = edges[1..]
        .iter()
        .fold(fork.join([edges[0].clone()]), |so_far, edge| {
            fork.join([(so_far.env, so_far.params), edge.clone()])
        });
    Side::after(fork.join(edges), &old).assert_same(&Side::after(folded, &old), theory, &case)
}

/// The order of names, facts and branches, and the choice of roots, change nothing.
pub fn invariance(dice: &mut Dice<'_>) -> bool {
    let (theory, flavour) = dice.pick(&[
        (&*PLAIN, Flavour::Plain),
        (&*VARIANTS, Flavour::Variants),
        (&INTEGERS[0], Flavour::Integers(4)),
    ]);
    let (mut rng, case) = (
        fastrand::Rng::with_seed(dice.word()),
        Diamond::draw(flavour, dice),
    );
    let (fork, old) = case.fork(theory);
    let straight = Side::after(fork.join(case.edges(theory, &fork, &old)), &old);

    let mut shuffled = case.clone();
    rng.shuffle(&mut shuffled.branches);
    let mut scramble = |mut env: Env, outer: &[Id], count, facts: &mut [super::facts::Fact]| {
        let mut scope = outer.to_vec();
        scope.extend((0..count).map(|_| env.declare()));
        rng.shuffle(&mut scope[outer.len()..]);
        rng.shuffle(facts);
        for fact in facts {
            let heavy = scope[rng.usize(..scope.len())];
            for _ in 0..rng.usize(..8) {
                let filler = env.declare();
                env.set(theory.padding, [heavy, filler], filler);
            }
            fact.assume(theory, &mut env, &scope);
        }
        (env, scope)
    };
    let (fork, old) = scramble(theory.empty.clone(), &[], OLD_NAMES, &mut shuffled.before);
    let edges = shuffled.branches.iter_mut().map(|(facts, arguments)| {
        let (env, scope) = scramble(fork.clone(), &old, LOCAL_NAMES, facts);
        (env, ids(arguments, &scope))
    });
    straight.assert_same(&Side::after(fork.join(edges), &old), theory, &case)
}

static TRIGGERED: LazyLock<Theory> = LazyLock::new(|| {
    Theory::new(None, |theory, schema| {
        let (f, g, marks) = (
            theory.function(Op::F),
            theory.function(Op::G),
            theory.marks[0],
        );
        let row = |pattern: Pattern, x, y| pattern.row(f, &[Var(x)][..], Var(y));
        schema.rule(
            "chain",
            2,
            &row(row(Pattern::new(), 0, 1), 1, 2),
            move |env, found| env.set(g, &found[..2], found[2]),
        );
        let is_one = Pattern::new().row(g, &[Var(0), Var(1)][..], Id::int(1));
        schema.rule("one", 0, &is_one, move |env, found| {
            env.set(f, &found[1..], found[0])
        });
        let marked = row(Pattern::new(), 0, 1).value(marks, &[Var(0)][..]);
        schema.rule("inherit", 1, &marked, move |env, found| {
            env.restrict(marks, &found[1..], env.value(marks, &found[..1]))
        });
        let diagonal = Pattern::new()
            .row(g, &[Var(0), Var(0)][..], Var(1))
            .constant(Var(0));
        schema.rule("diagonal", 1, &diagonal, move |env, found| {
            env.restrict(marks, &found[1..], Marks(7))
        });
    })
});

/// The same rules as text.
static RULED: LazyLock<Theory> = LazyLock::new(|| {
    let inherit = |n| format!("marks(y) in only({n}) :- y = f(x), marks(x) in only({n}).\n");
    let text = (1..15).map(inherit).collect::<String>()
        + "z = g(x, y) :- y = f(x), z = f(y).
           x = f(y) :- g(x, y) = 1.
           marks(g(x, x)) in only(7) :- const(x).";
    Theory::new(None, |_, schema| schema.add_rules(&text).unwrap())
});

/// The rules of [`TRIGGERED`], tried on every pair of names until nothing changes.
fn saturate(env: &mut Env, names: &[Id]) {
    let (f, g, marks) = (PLAIN.function(Op::F), PLAIN.function(Op::G), PLAIN.marks[0]);
    let pairs = keys(&[names, &CONSTANTS.map(Id::int)].concat(), 2);
    loop {
        let before = env.clone();
        for pair in &pairs {
            let (x, y) = (&pair[..1], &pair[1..]);
            if env.get(f, x).is_some_and(|found| env.equal(found, y[0])) {
                env.restrict(marks, y, env.value(marks, x));
                env.get(f, y).into_iter().for_each(|z| env.set(g, pair, z));
            }
            if env.get(g, pair) == Some(Id::int(1)) {
                env.set(f, y, x[0]);
            }
            if env.constant(x[0]).is_some()
                && env.get(g, &vec![x[0]; 2]) == Some(env.preferred(y[0]))
            {
                env.restrict(marks, y, Marks(7));
            }
        }
        // A dump leaves out the values of constants.
        let constants = |env: &Env| CONSTANTS.map(|n| env.value(marks, &[Id::int(n)][..]));
        if env.is_bottom()
            || env.dump_since(&before).is_empty() && constants(env) == constants(&before)
        {
            return;
        }
    }
}

/// Triggers and rules, which wake only on changes, find all that naive evaluation finds.
pub fn naive_triggers(dice: &mut Dice<'_>) -> bool {
    let facts = dice.list(1, 9, |dice| {
        let flavour = dice.pick(&[
            Flavour::Plain,
            Flavour::Plain,
            Flavour::Plain,
            Flavour::Variants,
        ]);
        flavour.fact(dice)
    });
    let theory: &Theory = dice.pick(&[&TRIGGERED, &RULED]);
    let [woken, mut naive] = [theory, &*PLAIN].map(|theory| {
        let mut env = theory.empty.clone();
        let names: Vec<Id> = (0..7).map(|_| env.declare()).collect();
        facts
            .iter()
            .for_each(|fact| fact.assume(theory, &mut env, &names));
        Side(env, names)
    });
    saturate(&mut naive.0, &naive.1);
    woken.assert_covers(&naive, [theory, &PLAIN], &facts)
        & naive.assert_covers(&woken, [&PLAIN, theory], &facts)
}
