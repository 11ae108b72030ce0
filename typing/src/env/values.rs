//! Operations on a lattice table with its domain erased, for code that handles all tables alike.

use trielog::raw::Valued;

use super::Env;
use crate::domain::Domain;
use crate::id::{Code, Codes, Const};

/// A key of roots in some environment.
pub(crate) type Place<'a> = (&'a Env, Codes);

pub(crate) trait Values: Send + Sync {
    /// Stores what the domain knows of `constant`, whose root is `root`.
    fn seed(&self, env: &mut Env, root: Code, constant: Const);

    /// Moves the row of a key that is no longer canonical.
    fn rekey(&self, env: &mut Env, key: &[Code]);

    /// Assumes in `to` what `from` knows of a key.
    fn copy(&self, from: &Env, to: &mut Env, key: &[Code]);

    /// Assumes in `out` that `key` has the join of the values at `places`, and tells whether that
    /// changed `out`. If it `widens`, the first place is a loop's old header, and the join is
    /// widened against that.
    fn join(
        &self,
        places: &mut dyn Iterator<Item = Place<'_>>,
        widens: bool,
        out: &mut Env,
        key: &[Code],
    ) -> bool;

    fn implies(&self, strong: Place<'_>, weak: Place<'_>) -> bool;

    /// Whether this table allows two roots to be equal.
    fn overlaps(&self, env: &Env, a: Code, b: Code) -> bool;

    fn show(&self, env: &Env, key: &[Code]) -> String;

    fn spellings(&self) -> &'static [(&'static str, usize)];

    /// Whether what is known of `key` implies the value that a rule spells.
    fn knows(&self, env: &Env, key: &[Code], name: &str, arguments: &[i64]) -> bool;

    /// Assumes the value that a rule spells, and tells whether that is news.
    fn restrict(&self, env: &mut Env, key: &[Code], name: &str, arguments: &[i64]) -> bool;
}

impl<D: Domain> Values for Valued<D> {
    fn seed(&self, env: &mut Env, root: Code, constant: Const) {
        let value = D::of_const(constant);
        if value != D::top() {
            env.overwrite(*self, root, value);
        }
    }

    fn rekey(&self, env: &mut Env, key: &[Code]) {
        if let Some(value) = env.store.value(*self, key).cloned() {
            env.store.remove(self.table(), key);
            env.put_value(*self, key, value);
        }
    }

    fn copy(&self, from: &Env, to: &mut Env, key: &[Code]) {
        to.assume_value(*self, key, from.value_at(*self, key));
    }

    fn join(
        &self,
        places: &mut dyn Iterator<Item = Place<'_>>,
        widens: bool,
        out: &mut Env,
        key: &[Code],
    ) -> bool {
        let roots: Codes = key.iter().map(|&code| out.classes.find(code)).collect();
        let known = out.value_at(*self, &roots);
        let mut values = places.map(|(env, key)| env.value_at(*self, &key));
        let Some(first) = values.next() else {
            return false;
        };
        let mut joined = first.clone();
        // The join only gets weaker. Once `out` already implies it, the other branches need not be
        // read, which keeps a join of many branches linear.
        while !known.implies(&joined) {
            let Some(next) = values.next() else {
                return out.assume_value(
                    *self,
                    key,
                    if widens { first.widen(&joined) } else { joined },
                );
            };
            joined = joined.join(&next);
        }
        false
    }

    fn implies(&self, strong: Place<'_>, weak: Place<'_>) -> bool {
        strong
            .0
            .value_at(*self, &strong.1)
            .implies(&weak.0.value_at(*self, &weak.1))
    }

    fn overlaps(&self, env: &Env, a: Code, b: Code) -> bool {
        env.value_at(*self, &[a])
            .meet(&env.value_at(*self, &[b]))
            .is_some()
    }

    fn show(&self, env: &Env, key: &[Code]) -> String {
        format!("{:?}", env.value_at(*self, key))
    }

    fn spellings(&self) -> &'static [(&'static str, usize)] {
        D::SPELLINGS
    }

    fn knows(&self, env: &Env, key: &[Code], name: &str, arguments: &[i64]) -> bool {
        D::spelled(name, arguments).is_some_and(|value| env.value_at(*self, key).implies(&value))
    }

    fn restrict(&self, env: &mut Env, key: &[Code], name: &str, arguments: &[i64]) -> bool {
        let Some(value) = D::spelled(name, arguments) else {
            env.contradict();
            return true;
        };
        env.assume_value(*self, key, value)
    }
}
