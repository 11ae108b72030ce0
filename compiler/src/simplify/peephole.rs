//! The two inferences that are no patterns, and so are not among the [rules](crate::Rules): one
//! chooses among its matches, and the other computes on a set of tags.
//!
//! Like a rule, each is a trigger of the typing environment, and rewrites no code. It adds a row,
//! and the walk then writes the cheapest form of each value.

use trielog_typing::{Const, Env, Function, Id, Interval, Ints, Lattice, Schema, Tags};

use crate::ir::Width;

fn integer(env: &Env, id: Id) -> Option<i64> {
    match env.constant(id)? {
        Const::Int(n) => Some(n),
        _ => None,
    }
}

/// `get_tag(x)` lies between the least and the greatest tag that `x` may have.
pub(super) fn bound_tags(
    schema: &mut Schema,
    get_tag: Function<1>,
    tags: Lattice<Tags, 1>,
    ints: Ints,
) {
    let bound = move |env: &mut Env, known: Tags, tag: Id| {
        let ends = known.block_tags().and_then(|mut tags| {
            tags.next()
                .map(|first| (first, tags.next_back().unwrap_or(first)))
        });
        if let Some(range) = ends.and_then(|(first, last)| Interval::new(first.into(), last.into()))
        {
            env.restrict(ints.interval, [tag], range);
        }
    };
    schema.on(get_tag, move |env, [x], tag| {
        bound(env, env.value(tags, [x]), tag)
    });
    schema.on_value(tags, move |env, [x], known| {
        if let Some(tag) = env.get(get_tag, [x]) {
            bound(env, known, tag);
        }
    });
}

/// `(base + offset) + step = base + (offset + step)` for constant steps. Only the oldest base is used,
/// or a chain of n additions would make n² rows.
pub(super) fn gather_steps(schema: &mut Schema, ints: Ints, width: Width) {
    let wrap = move |n: i64| Id::int(n << (64 - width.bits()) >> (64 - width.bits()));
    schema.on(ints.add, move |env, [x, y], z| {
        let Some(step) = integer(env, y).filter(|&step| step != 0 && x.as_const().is_none()) else {
            return;
        };
        let rows = env.rows_with(ints.add, 2, x).into_iter();
        let bases = rows.filter_map(|row| Some((row[0], integer(env, row[1])?)));
        if let Some((base, offset)) = bases.filter(|(base, _)| *base < x).min() {
            env.set(ints.add, [base, wrap(offset.wrapping_add(step))], z);
        }
    });
}
