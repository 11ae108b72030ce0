//! Rules as text, commutative tables, the identities of integers, and extraction.

use trielog_typing::{Env, Form, Function, Id, Ints, Order, Schema, Tags};

use crate::{declare, range};

struct Fixture {
    env: Env,
    ints: Ints,
    narrow: Ints,
    f: Function<1>,
    g: Function<2>,
}

fn schema() -> (Schema, impl FnOnce(Schema) -> Fixture) {
    let mut schema = Schema::new();
    let (ints, narrow) = (schema.ints::<64>(), schema.ints::<8>());
    let (f, g) = (schema.function("f"), schema.commutative("g"));
    schema.tags();
    let finish = move |schema: Schema| Fixture {
        env: schema.build(),
        ints,
        narrow,
        f,
        g,
    };
    (schema, finish)
}

fn with(rules: &str) -> Fixture {
    let (mut schema, finish) = schema();
    schema.add_rules(rules).unwrap();
    finish(schema)
}

/// Assumes the facts in every order, and returns the environments.
fn in_each_order(env: &Env, facts: &[&dyn Fn(&mut Env)]) -> Vec<Env> {
    if facts.is_empty() {
        env.validate().unwrap();
        return vec![env.clone()];
    }
    let first = |place| {
        let (mut env, mut rest) = (env.clone(), facts.to_vec());
        rest.remove(place)(&mut env);
        in_each_order(&env, &rest)
    };
    (0..facts.len()).flat_map(first).collect()
}

#[test]
fn a_rule_fires_whichever_fact_comes_last() {
    let Fixture {
        mut env, ints, f, ..
    } = with("z = x :- z = f(mul(x, c)), c > 1, interval(x) in 0..c, order(x, 0) in ne.");
    let [x, c, t, u, z] = declare(&mut env);
    let facts: [&dyn Fn(&mut Env); 5] = [
        &|env| env.set(ints.mul, [c, x], t),
        &|env| env.set(f, [u], z),
        &|env| env.equate(t, u),
        &|env| env.equate(c, Id::int(9)),
        &|env| env.restrict(ints.interval, [x], range(1, 9)),
    ];
    assert!(
        in_each_order(&env, &facts)
            .iter()
            .all(|env| env.equal(z, x))
    );
    for missing in 0..facts.len() {
        let mut env = env.clone();
        let others = facts.iter().enumerate().filter(|(at, _)| *at != missing);
        others.for_each(|(_, fact)| fact(&mut env));
        assert!(!env.equal(z, x), "{missing}");
    }
}

#[test]
fn an_operation_without_a_width_means_each_that_holds_the_literals() {
    let Fixture {
        mut env,
        ints,
        narrow,
        f,
        ..
    } = with("f(add(x, c)) = c * 2.  f(sub(x, y)) = 1000.  f(rem.i8(x, y)) = MAX.");
    let [x, y] = declare(&mut env);
    let mut result = |table, key: [Id; 2]| {
        let term = env.apply(table, key);
        env.apply(f, [term]).as_const().map(Id::from)
    };
    assert_eq!(result(ints.add, [x, Id::int(100)]), Some(Id::int(200)));
    assert_eq!(result(narrow.add, [y, Id::int(100)]), Some(Id::int(-56)));
    assert_eq!(result(ints.sub, [x, y]), Some(Id::int(1000)));
    assert_eq!(result(narrow.sub, [y, x]), None);
    assert_eq!(result(ints.rem, [x, y]), None);
    assert_eq!(result(narrow.rem, [y, x]), Some(Id::int(127)));
}

#[test]
fn heads_build_restrict_remove_and_contradict() {
    let Fixture {
        mut env,
        ints,
        f,
        g,
        ..
    } = with(
        "f(lt(x, y)) = ge(x, y).
         order(x, y) in ne, remove g(x, y) :- f(x) = y.
         false :- f(x) = x.
         f(c) = 100 / c.",
    );
    let [x, y, z] = declare(&mut env);
    let less = env.apply(ints.lt, [x, y]);
    assert_eq!(Some(env.apply(f, [less])), env.get(ints.le, [y, x]));

    env.apply(g, [z, x]);
    env.set(f, [x], z);
    assert_eq!(ints.compare(&env, z, x), Order::NE);
    assert_eq!((env.get(g, [x, z]), env.get(g, [z, x])), (None, None));

    assert_eq!(env.apply(f, [Id::int(7)]), Id::int(14));
    assert!(env.apply(f, [Id::int(0)]).is_hidden());
    env.set(f, [y], y);
    assert!(env.is_bottom());
}

#[test]
fn firings_are_counted_and_a_rule_can_be_turned_off() {
    for is_on in [true, false] {
        let (mut schema, finish) = schema();
        schema
            .add_rules("f(f(x)) =  // An involution.\n x.")
            .unwrap();
        assert!(is_on || schema.disable_rule("f(f(x)) = x."));
        let Fixture { mut env, f, .. } = finish(schema);
        let [x] = declare(&mut env);
        let once = env.apply(f, [x]);
        assert_eq!(env.apply(f, [once]) == x, is_on);
        let counted = env.stats().rules.pop().unwrap();
        assert_eq!(
            (&*counted.text, counted.firings),
            ("f(f(x)) = x.", is_on.into())
        );
    }
}

#[test]
fn fuel_ends_a_rule_that_never_would() {
    let (mut schema, finish) = schema();
    schema.add_rules("f(x) = f(g(x, x)).").unwrap();
    schema.limits().fuel = 50;
    let Fixture { mut env, f, .. } = finish(schema);
    let [x] = declare(&mut env);
    env.apply(f, [x]);
    assert_eq!(env.stats().out_of_fuel, 1);
    env.validate().unwrap();
}

#[test]
fn a_malformed_rule_is_refused_at_its_place() {
    let long = format!("f(x) = {}x.", "-".repeat(100_000));
    for (text, error) in [
        (
            "f(x) = x",
            "1:9: expected `,`, `:-` or `.`, found the end of the text",
        ),
        (
            "f(x) = x.\n f(x = x.",
            "2:6: expected `,` or `)`, found `=`",
        ),
        ("f(x) = é.", "1:8: 'é' is no part of a rule"),
        ("f(x) = 1.5.", "1:8: a rule's literals are integers"),
        (
            "f(x) = 99999999999999999999.",
            "1:8: this is not an integer of 64 bits",
        ),
        ("f(x) = y.", "1:8: `y` is in no term that the rule matches"),
        (
            "x = f(x).",
            "1:1: `x` is in no term that the rule matches; the left of `=` is matched, and must name a table, as in `add(x, y)`",
        ),
        (
            "f(x) => x.",
            "1:7: a rule is an equation; write `=` for `=>`",
        ),
        ("x = 1 :- x = 2.", "1:1: this rule matches no row"),
        (
            "f(x) = z :- z = f(y).",
            "1:1: the terms that a rule matches must be connected by their variables",
        ),
        ("f(x) = h(x).", "1:8: there is no table `h`"),
        ("add.i7(x, x) = x.", "1:1: there is no table `add.i7`"),
        ("f(x, x) = x.", "1:1: `f` takes 1 argument, found 2"),
        (
            "tags(x) = x.",
            "1:1: `tags` is a lattice, and takes `in`, not `=`",
        ),
        (
            "tags(f(x)) in 0..1.",
            "1:15: a value of `tags` is one of `int`, `block`, `block(_)`",
        ),
        (
            "f(x) = f(x) + 1.",
            "1:8: operators compute on constants, and `f` is a table",
        ),
        (
            "f(x) = x :- 0 < x < 9.",
            "1:19: comparisons do not chain; use `,`",
        ),
        (
            "add.i8(x, 300) = x.",
            "1:1: no width can hold this rule's literals",
        ),
        (&long, "1:259: a rule may have at most 256 tokens"),
    ] {
        assert_eq!(schema().0.add_rules(text).unwrap_err().to_string(), error);
    }
}

#[test]
fn a_join_finds_a_commutative_term_in_either_order() {
    let Fixture { mut env, g, .. } = with("");
    let [a, b, c] = declare(&mut env);
    let branch = |key: [Id; 2], argument| {
        let mut env = env.clone();
        let result = env.apply(g, key);
        (env, vec![argument, result])
    };
    let joined = env.join([branch([a, b], b), branch([c, a], c)]);
    let (p, result) = (joined.params[0], joined.params[1]);
    assert_eq!(
        [[a, p], [p, a]].map(|key| joined.env.get(g, key)),
        [Some(result); 2]
    );
}

#[test]
fn the_oldest_name_is_preferred_across_scopes() {
    let Fixture { mut env, f, .. } = with("");
    let names: Vec<Id> = (0..100)
        .map(|_| {
            env.begin_scope();
            env.declare()
        })
        .collect();
    let results: Vec<Id> = names.iter().map(|&it| env.apply(f, [it])).collect();
    for pair in names.windows(2).rev() {
        env.equate(pair[1], pair[0]);
        assert_eq!(env.name(names[99]), Some(pair[0]));
    }
    assert_eq!(env.get(f, [names[99]]), Some(results[0]));
    assert_eq!(names[99].to_string(), "x99");
}

#[test]
fn integers_know_the_usual_identities() {
    let Fixture { mut env, ints, .. } = with("");
    let [x, y] = declare(&mut env);
    for table in [ints.add, ints.mul, ints.and, ints.or, ints.xor, ints.eq] {
        assert_eq!(Some(env.apply(table, [x, y])), env.get(table, [y, x]));
    }
    for (table, neutral) in [(ints.add, 0), (ints.mul, 1), (ints.and, -1), (ints.xor, 0)] {
        assert_eq!(env.apply(table, [Id::int(neutral), x]), x);
    }
    let sum = env.apply(ints.add, [x, y]);
    assert_eq!([y, x].map(|it| env.apply(ints.sub, [sum, it])), [x, y]);
    assert!(!env.equal(x, y) && env.apply(ints.sub, [x, y]) != env.apply(ints.sub, [y, x]));
}

#[test]
fn a_guard_on_a_lattice_can_bind_variables() {
    let mut schema = Schema::new();
    let (ints, tags) = (schema.ints::<64>(), schema.tags());
    (schema.add_rules("tags(y) in int :- order(x, y) in lt, tags(x) in int.")).unwrap();
    let mut env = schema.build();
    let [x, y] = declare(&mut env);
    let facts: [&dyn Fn(&mut Env); 2] =
        [&|env| env.restrict(ints.order, [y, x], Order::GT), &|env| {
            env.restrict(tags, [x], Tags::int())
        }];
    for env in in_each_order(&env, &facts) {
        assert_eq!(env.value(tags, [y]), Tags::int());
    }
}

#[test]
fn extraction_takes_the_cheapest_form_through_cycles() {
    let Fixture {
        mut env,
        ints,
        f,
        g,
        ..
    } = with("");
    let [x, y] = declare(&mut env);
    let inner = env.apply(f, [x]);
    let value = env.apply(f, [inner]);
    env.set(ints.div, [x, y], value);
    env.set(g, [value, value], value);
    let cheapest = |division: Option<u64>| {
        let cost = |table, _: &[Id]| match table {
            _ if table == ints.div.erased() => division,
            _ => Some(u64::from(table == f.erased())),
        };
        env.cheapest(value, |id| (!id.is_hidden()).then_some(0), cost)
    };
    let twice = Form::Apply(
        f.erased(),
        vec![Form::Apply(f.erased(), vec![Form::Leaf(x)])],
    );
    let quotient = Form::Apply(ints.div.erased(), vec![Form::Leaf(x), Form::Leaf(y)]);
    assert_eq!(
        [Some(3), None].map(cheapest),
        [Some((twice.clone(), 2)), Some((twice, 2))]
    );
    assert_eq!(cheapest(Some(1)), Some((quotient, 1)));
    assert_eq!(env.cheapest(value, |_| None, |_, _| Some(1)), None);
}
