//! A schema refuses the tables, names, queries and environments of another.

use std::panic::{AssertUnwindSafe, catch_unwind};

use trielog_typing::{Env, Function, Guard, Id, Interval, Ints, Pattern, Schema, Term::Var};

use crate::range;

fn twin() -> (Schema, Function<1>, Ints) {
    let mut schema = Schema::new();
    let (f, ints) = (schema.function("f"), schema.ints::<64>());
    (schema, f, ints)
}

fn assert_refused(call: impl FnOnce()) {
    let panic = catch_unwind(AssertUnwindSafe(call)).unwrap_err();
    assert!(
        panic
            .downcast_ref::<&str>()
            .unwrap()
            .contains("of another schema")
    );
}

#[test]
fn what_belongs_to_a_schema_built_alike_is_refused() {
    let ((ours, own, _), (theirs, f, ints)) = (twin(), twin());
    let (mut env, mut foreign) = (ours.build(), theirs.build());
    let (x, name) = (env.declare(), foreign.declare());
    let pattern = Pattern::new().row(f, [Var(0)], Var(1));
    let query = foreign.prepare(&pattern, 0);
    let calls: [&dyn Fn(&mut Env); 14] = [
        &|env| env.set(f, [x], x),
        &|env| _ = env.apply(f, [x]),
        &|env| _ = env.get(f, [x]),
        &|env| _ = env.remove(f, [x]),
        &|env| _ = env.rows_with(f, 0, x),
        &|env| env.restrict(ints.interval, [x], range(0, 1)),
        &|env| _ = env.value(ints.interval, [x]),
        &|env| _ = env.remove_value(ints.interval, [x]),
        &|env| _ = ints.range(env, Id::int(1)),
        &|env| env.when(Guard::row(f, [x], x), |_| {}),
        &|env| _ = env.query(&pattern),
        &|env| _ = env.ask(&query, &[]),
        &|env| env.set(own, [name], x),
        &|env| _ = env.join([(foreign.clone(), Vec::new())]),
    ];
    for call in calls {
        assert_refused(|| call(&mut env.clone()));
    }
    assert_refused(|| twin().0.on(f, |_, _, _| {}));
    assert_refused(|| twin().0.on_value(ints.interval, |_, _, _: Interval| {}));
    assert_refused(|| twin().0.rule("rule", 0, &pattern, |_, _| {}));
}
