//! Extensions: facts that are assumed once a guard holds.
//!
//! Testing every guard after every change would cost too much. Instead an extension *watches* the
//! classes that its guard depends on, and is tested again when one of them changes. Splits are
//! woken through the same lists of [`Watchers`].

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;
use trielog_trie::Set;

use super::Env;
use crate::domain::Domain;
use crate::id::{self, Code, Id};
use crate::table::{Function, Key, Lattice};

/// A class is watched by only its newest splits, so that one fact cannot wake very many joins.
const MAX_SPLITS_PER_CLASS: usize = 4;

/// The condition of an [extension](Env::when).
#[derive(Clone)]
pub struct Guard {
    /// The ids to watch from the start. A new row wakes the watchers of its first column.
    ids: Vec<Id>,
    test: Arc<dyn Fn(&Env) -> Verdict + Send + Sync>,
}

enum Verdict {
    Holds,
    Refuted,
    /// Not decided yet. If it hangs on whether two ids are equal, those must be watched too.
    Open(Option<[Id; 2]>),
}

impl Guard {
    /// `a` equals `b`, which is most often a constant.
    pub fn equal(a: Id, b: Id) -> Self {
        Self {
            ids: Vec::new(),
            test: Arc::new(move |env| env.judge_equal(a, b)),
        }
    }

    /// A term is defined and equals `result`. The guard itself does not say that it is defined.
    pub fn row<const N: usize>(table: Function<N>, key: impl Key<N>, result: Id) -> Self {
        let key = key.as_ref().to_vec();
        let ids = if key.is_empty() {
            vec![result]
        } else {
            key.clone()
        };
        let test = move |env: &Env| {
            env.get(table, &key)
                .map_or(Verdict::Open(None), |found| env.judge_equal(found, result))
        };
        Self {
            ids,
            test: Arc::new(test),
        }
    }

    /// What is known of a key implies `value`.
    pub fn value<D: Domain, const N: usize>(
        table: Lattice<D, N>,
        key: impl Key<N>,
        value: D,
    ) -> Self {
        let key = key.as_ref().to_vec();
        let ids = key.clone();
        let test = move |env: &Env| match env.value(table, &key) {
            known if known.implies(&value) => Verdict::Holds,
            known if known.meet(&value).is_none() => Verdict::Refuted,
            _ => Verdict::Open(None),
        };
        Self {
            ids,
            test: Arc::new(test),
        }
    }
}

impl fmt::Debug for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Guard").field(&self.ids).finish()
    }
}

pub(crate) struct Extension {
    guard: Guard,
    facts: Box<dyn Fn(&mut Env) + Send + Sync>,
}

/// The numbers of the extensions and splits that wait on a class. Some may no longer exist.
///
/// They are stored as a lattice row of the class, with union as the meet, so merging two classes
/// merges their watchers with no special code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Watchers {
    pub extensions: Set<u64>,
    /// The newest first.
    pub splits: SmallVec<[u64; MAX_SPLITS_PER_CLASS]>,
}

impl Watchers {
    pub fn add_split(&mut self, number: u64) {
        if let Err(place) = self.splits.binary_search_by(|other| number.cmp(other)) {
            self.splits.insert(place, number);
            self.splits.truncate(MAX_SPLITS_PER_CLASS);
        }
    }
}

impl Domain for Watchers {
    fn top() -> Self {
        Self::default()
    }

    fn meet(&self, other: &Self) -> Option<Self> {
        let mut all = Self {
            extensions: self.extensions.union(&other.extensions),
            splits: self.splits.clone(),
        };
        other
            .splits
            .iter()
            .for_each(|&number| all.add_split(number));
        Some(all)
    }

    fn join(&self, _: &Self) -> Self {
        Self::top()
    }
}

impl Env {
    /// Assumes that `facts` hold whenever `guard` does. They are assumed, by calling the closure, in
    /// each descendant where the guard becomes known, and discarded where it is refuted.
    ///
    /// ```
    /// use trielog_typing::{Guard, Id, Schema};
    ///
    /// let mut env = Schema::new().build();
    /// let (flag, a, b) = (env.declare(), env.declare(), env.declare());
    /// env.when(Guard::equal(flag, Id::int(1)), move |env| env.equate(a, b));
    /// assert!(!env.equal(a, b));
    /// env.equate(flag, Id::int(1));
    /// assert!(env.equal(a, b));
    /// ```
    pub fn when(&mut self, guard: Guard, facts: impl Fn(&mut Self) + Send + Sync + 'static) {
        if self.is_bottom {
            return;
        }
        let (number, ids) = (self.shared.names.serial(), guard.ids.clone());
        self.extensions.insert(
            number,
            Arc::new(Extension {
                guard,
                facts: Box::new(facts),
            }),
        );
        ids.into_iter().for_each(|id| self.watch(id, number));
        self.review_extension(number);
        self.finish();
    }

    /// Tests the extensions that watch the class of `code`, and with `wakes_splits` queues its
    /// splits.
    pub(super) fn review_watchers(&mut self, code: Code, wakes_splits: bool) {
        let watchers = self.value_at(self.shared.watchers, &[self.classes.find(code)]);
        self.work
            .splits
            .extend(watchers.splits.iter().filter(|_| wakes_splits));
        let mut gone = Set::new();
        for number in watchers.extensions.iter() {
            self.review_extension(number);
            if !self.extensions.contains_key(number) {
                gone.insert(number);
            }
        }
        if !gone.is_empty() {
            self.edit_watchers(code, |watchers| {
                watchers.extensions = watchers.extensions.difference(&gone)
            });
        }
    }

    #[inline]
    pub(super) fn wake_splits_of(&mut self, root: Code) {
        if !self.splits.is_empty()
            && let Some(watchers) = self.store.value(self.shared.watchers, &[root])
        {
            self.work.splits.extend(&watchers.splits);
        }
    }

    fn review_extension(&mut self, number: u64) {
        let Some(extension) = self.extensions.get(number).cloned() else {
            return;
        };
        match (extension.guard.test)(self) {
            Verdict::Open(pair) => {
                // A side that is a constant is not watched: the other side wakes the extension when
                // it gains a constant. Watching, say, 0 would wake every extension that mentions 0
                // each time that any name became 0.
                for id in pair.into_iter().flatten() {
                    if self.constant(id).is_none() {
                        self.watch(id, number);
                    }
                }
            }
            Verdict::Refuted => _ = self.extensions.remove(number),
            Verdict::Holds => {
                self.extensions.remove(number);
                (extension.facts)(self);
            }
        }
    }

    fn watch(&mut self, id: Id, extension: u64) {
        self.edit_watchers(self.shared.names.code(id), |watchers| {
            _ = watchers.extensions.insert(extension)
        });
    }

    pub(crate) fn edit_watchers(&mut self, code: Code, edit: impl FnOnce(&mut Watchers)) {
        let (root, table) = (self.mention(code), self.shared.watchers);
        let old = self.value_at(table, &[root]);
        let mut new = old.clone();
        edit(&mut new);
        if new != old && !self.is_bottom {
            self.overwrite(table, root, new);
        }
    }

    /// Two classes differ if both have a constant, or if some lattice gives them disjoint values.
    fn judge_equal(&self, a: Id, b: Id) -> Verdict {
        let (ours, theirs) = (self.root(a), self.root(b));
        let is_constant = |root| id::is_constant(self.classes.preferred(root));
        if ours == theirs {
            Verdict::Holds
        } else if is_constant(ours) && is_constant(theirs)
            || !self
                .shared
                .unary_values()
                .all(|values| values.overlaps(self, ours, theirs))
        {
            Verdict::Refuted
        } else {
            Verdict::Open(Some([a, b]))
        }
    }
}
