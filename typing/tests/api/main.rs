//! The public API: scenarios, their remarks, costs in steps, and a client's own tables.

mod chains;
mod client;
mod files;
mod handles;
mod hubs;
#[path = "../../examples/scenarios/notation/mod.rs"]
mod notation;
mod remarks;
#[path = "../../examples/scenarios/report.rs"]
mod report;
mod rules;
mod scale;

use trielog_typing::{Env, Function, Id, Interval, Schema};

use notation::{Settings, Theory};

/// The scenarios' schema, with `f`, `h`, `g` of two keys and `k` of eight.
fn theory(title: &str) -> (Theory, Schema) {
    let used =
        [("f", 1), ("h", 1), ("g", 2), ("k", 8)].map(|(name, arity)| (name.to_owned(), arity));
    Theory::new(&Settings::from_title(title).unwrap(), &used.into()).unwrap()
}

fn declare<const N: usize>(env: &mut Env) -> [Id; N] {
    std::array::from_fn(|_| env.declare())
}

fn declare_many(env: &mut Env, count: usize) -> Vec<Id> {
    (0..count).map(|_| env.declare()).collect()
}

/// A new declared name for a term.
fn define(env: &mut Env, table: Function, key: &[Id]) -> Id {
    let result = env.declare();
    env.set(table, key, result);
    result
}

fn branch(fork: &Env, run: impl FnOnce(&mut Env) -> Vec<Id>) -> (Env, Vec<Id>) {
    let mut env = fork.clone();
    let arguments = run(&mut env);
    (env, arguments)
}

fn range(min: i64, max: i64) -> Interval {
    Interval::new(min, max).unwrap()
}

fn int(n: usize) -> Id {
    Id::int(n as i64)
}
