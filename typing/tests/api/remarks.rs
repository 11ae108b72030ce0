//! What the scenarios require beyond their notation.

use trielog_typing::Term::Var;
use trielog_typing::{Guard, Id, Pattern, Schema};

use crate::{branch, declare, define, range, theory};

#[test]
fn s3_a_query_is_canonicalised() {
    let (theory, schema) = theory("");
    let (is_int, mut env) = (theory.function("is_int", 1), schema.build());
    let [x, y, z, d] = declare(&mut env);
    let [a, b, _] = [x, y, z].map(|key| define(&mut env, is_int, &[key]));
    env.equate(a, b);
    env.equate(d, b);
    assert_eq!(
        env.query(&Pattern::new().row(is_int, &[Var(0)], d)),
        [[x], [y]]
    );
}

#[test]
fn s6_a_peephole_is_a_query() {
    let (theory, schema) = theory("");
    let (tag, lt, mut env) = (theory.function("tag", 1), theory.ints.lt, schema.build());
    let [x, y, z] = declare(&mut env);
    let a = define(&mut env, lt.erased(), &[x, y]);
    let b = define(&mut env, tag, &[a]);
    let pattern = Pattern::new()
        .row(tag, &[Var(0)], z)
        .row(lt, [Var(1), Var(2)], Var(0));
    assert!(env.query(&pattern).is_empty());
    env.equate(z, b);
    assert_eq!(env.query(&pattern), [[a, x, y]]);
}

#[test]
fn s7_triggers_on_other_tables_sleep() {
    let (theory, mut schema) = theory("");
    let others: Vec<_> = (0..10_000).map(|_| schema.function::<1>("other")).collect();
    others
        .iter()
        .for_each(|&table| schema.on(table, |_, _, _| {}));
    let ([tag, not], mut env) = (
        ["tag", "not"].map(|name| theory.function(name, 1)),
        schema.build(),
    );
    let [x, y, z] = declare(&mut env);
    let a = define(&mut env, not, &[z]);
    let less = env.apply(theory.ints.lt, [x, y]);
    env.set(tag, &[less], z);
    assert_eq!(
        env.get(tag, &[env.get(theory.ints.le, [y, x]).unwrap()]),
        Some(a)
    );
    let wakes = |env: &trielog_typing::Env| {
        let triggers = env.stats().triggers.into_iter();
        triggers
            .filter(|trigger| trigger.name == "on other")
            .map(|trigger| trigger.wakes)
            .sum::<u64>()
    };
    assert_eq!(wakes(&env), 0);
    env.set(others[9_999], [x], y);
    assert_eq!(wakes(&env), 1);
}

#[test]
fn s9_an_endless_trigger_runs_out_of_fuel() {
    let mut schema = Schema::new();
    let f = schema.function::<1>("f");
    schema.on(f, move |env, _, y| _ = env.apply(f, [y]));
    let mut env = schema.build();
    let [a, b, c, d] = declare(&mut env);
    env.set(f, [a], c);
    env.set(f, [b], d);
    assert_eq!(env.stats().out_of_fuel, 2);
    env.equate(a, b);
    assert!(env.equal(c, d) && !env.equal(a, c));
    env.validate().unwrap();
}

#[test]
fn s15_an_existential_has_witnesses() {
    let (theory, schema) = theory("");
    let (f, g, mut env) = (
        theory.function("f", 1),
        theory.function("g", 2),
        schema.build(),
    );
    let [x, y] = declare(&mut env);
    for w_is_older in [false, true] {
        let (mut left, mut right) = (env.clone(), env.clone());
        let (u, [older, newer]) = (define(&mut left, f, &[x]), declare(&mut right));
        let (v, w) = if w_is_older {
            (newer, older)
        } else {
            (older, newer)
        };
        right.set(f, &[x], v);
        right.equate(w, v);
        let (p, q) = (
            define(&mut left, g, &[u, y]),
            define(&mut right, g, &[w, y]),
        );
        let joined = env.join([(left, vec![p]), (right, vec![q])]);
        let hidden = joined.env.get(f, &[x]).unwrap();
        assert_eq!(joined.env.name(hidden), None);
        assert_eq!(joined.witness(hidden), [Some(u), Some(older)]);
    }
}

#[test]
fn s16_an_unboxed_field_has_witnesses() {
    let (theory, schema) = theory("");
    let ([boxed, unbox], env) = (
        ["box", "unbox"].map(|name| theory.function(name, 1)),
        schema.build(),
    );
    let mut fields = Vec::new();
    let mut edges = Vec::from([range(0, 3), range(7, 9)].map(|range| {
        branch(&env, |env| {
            let field = env.declare();
            fields.push(Some(field));
            env.restrict(theory.ints.interval, [field], range);
            vec![define(env, boxed, &[field])]
        })
    }));
    // Neither a dead branch nor a hidden field gives a name.
    edges.push(branch(&env, |env| {
        env.contradict();
        vec![Id::int(0)]
    }));
    edges.push(branch(&env, |env| {
        let field = env.declare_hidden();
        vec![define(env, boxed, &[field])]
    }));
    fields.extend([None, None]);
    let joined = env.join(edges);
    assert_eq!(
        joined.witness(joined.env.get(unbox, &joined.params).unwrap()),
        fields
    );
}

#[test]
fn s19_the_depth_limit_counts_existentials() {
    let (theory, schema) = theory("[depth 4]");
    let (f, mut env) = (theory.function("f", 1), schema.build());
    let x = env.declare();
    let joined = env.join([2, 3].map(|period| {
        branch(&env, |env| {
            let last = (1..period).fold(x, |key, _| define(env, f, &[key]));
            env.set(f, &[last], x);
            vec![]
        })
    }));
    assert_eq!(joined.witnesses.existentials().len(), 4);
    assert_eq!((0..6).try_fold(x, |key, _| joined.env.get(f, &[key])), None);
    assert_eq!(joined.env.stats().out_of_depth, 1);
}

#[test]
fn s23_decided_extensions_are_gone() {
    let (theory, schema) = theory("");
    let ([is_int, get_tag], mut env) = (
        ["is_int", "get_tag"].map(|name| theory.function(name, 1)),
        schema.build(),
    );
    let [x, a, b, c] = declare(&mut env);
    env.when(Guard::row(is_int, &[x], Id::int(1)), move |env| {
        env.equate(a, Id::int(1))
    });
    env.when(Guard::row(is_int, &[x], Id::int(0)), move |env| {
        env.equate(a, Id::int(2));
        env.when(Guard::row(get_tag, &[x], Id::int(3)), move |env| {
            env.equate(b, c)
        });
    });
    assert_eq!(env.stats().pending_extensions, 2);
    env.equate(x, Id::int(7));
    assert_eq!(env.name(a), Some(Id::int(1)));
    assert_eq!(env.stats().pending_extensions, 0);
}
