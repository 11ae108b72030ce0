//! The join of environments: what several branches all know.
//!
//! Where control flow meets, only facts that hold in every branch remain. Intersecting the tables
//! is not enough, because the branches may state one fact under different roots, or under names of
//! their own. The environment from which they all descend is called the *fork*.
//!
//! [`product`] computes the join, on the classes that [`nodes`] keeps. [`split`] computes it again
//! when a later fact rules out a branch, and [`loops`] repeats it until a loop is stable.
//! `docs/internals/environment-join.md` has a worked example.

mod loops;
mod nodes;
mod product;
mod split;

use std::fmt;
use std::sync::Arc;

use ahash::AHashMap;

use self::nodes::Node;
use self::product::{Binding, Outcome};
pub(crate) use self::split::Split;
use crate::env::Env;
use crate::id::{self, Code, Id};

/// The fuel that a join's triggers get for each row that it keeps, beyond the limit of a call.
const FUEL_PER_KEPT_ROW: u64 = 4;

/// The result of a [join](Env::join).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Joined {
    /// The fork, and what all branches know of its names and of the parameters.
    pub env: Env,
    /// A new declared name for each argument.
    pub params: Vec<Id>,
    /// What the result's names stand for in each branch.
    pub witnesses: Witnesses,
    /// The seeks, probes and finds that the join took.
    pub steps: u64,
}

impl Joined {
    /// The *witness* of `id`: each branch's [name](Env::name) for that value. A branch has none if
    /// it is bottom, or knows the value only by hidden names. A compiler can pass these as
    /// arguments, to turn a hidden value into a parameter.
    pub fn witness(&self, id: Id) -> Vec<Option<Id>> {
        let usable = |component: Option<Id>| component.filter(|id| !id.is_hidden());
        self.witnesses
            .components(id)
            .into_iter()
            .map(usable)
            .collect()
    }
}

/// The branches of a join, and how its names map to theirs. Cloning is O(1).
#[derive(Clone)]
pub struct Witnesses(Arc<Sources>);

struct Sources {
    /// The branches that are not bottom.
    branches: Vec<Env>,
    /// For each branch that was given, its index in `branches`.
    places: Vec<Option<usize>>,
    /// The parameters and existentials, by name.
    nodes: AHashMap<Code, Node>,
    existentials: Vec<Id>,
}

impl Witnesses {
    /// The hidden names that the join made, oldest first.
    pub fn existentials(&self) -> &[Id] {
        &self.0.existentials
    }

    /// For each branch that is not bottom, its [preferred](Env::preferred) id for the value `id`,
    /// which is an existential, a parameter or one of the fork's ids.
    pub fn components(&self, id: Id) -> Vec<Option<Id>> {
        let component = |place: usize| {
            let branch = &self.0.branches[place];
            match self.0.nodes.get(&branch.shared.names.code(id)) {
                Some(node) => branch.id_of_root(node.component(place)),
                None => branch.preferred(id),
            }
        };
        self.0
            .places
            .iter()
            .map(|place| place.map(component))
            .collect()
    }
}

impl fmt::Debug for Witnesses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map()
            .entries(
                self.existentials()
                    .iter()
                    .map(|&id| (id, self.components(id))),
            )
            .finish()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// An ordinary meeting of control flow.
    Merge,
    /// One whose branches are not to be remembered.
    Forget,
    /// The entry of a loop. It makes no split, since its branches describe only the first
    /// iteration.
    Entry,
    /// A loop's old header and its back edges. It makes no split either.
    Widen,
}

impl Env {
    /// Joins branches that descend from this environment, each with its arguments.
    ///
    /// The result extends this one. Names that a branch declared are gone, but a term that all
    /// branches have stays, under a hidden name if need be. It costs what the branches changed, not
    /// what they share. With no live branch, the result is bottom.
    ///
    /// # Panics
    ///
    /// If the branches have different numbers of arguments, or are of another schema.
    pub fn join(&self, branches: impl IntoIterator<Item = (Self, Vec<Id>)>) -> Joined {
        self.join_for(Purpose::Merge, branches)
    }

    /// Like [`Env::join`], but it does not remember the branches, so no later fact can bring back
    /// what only some of them knew. That is faster.
    pub fn join_without_split(
        &self,
        branches: impl IntoIterator<Item = (Self, Vec<Id>)>,
    ) -> Joined {
        self.join_for(Purpose::Forget, branches)
    }

    fn join_for(
        &self,
        purpose: Purpose,
        branches: impl IntoIterator<Item = (Self, Vec<Id>)>,
    ) -> Joined {
        let (shared, branches) = (&*self.shared, branches.into_iter().collect());
        shared
            .totals
            .join_nanoseconds
            .time(shared.times_joins, || self.join_all(purpose, branches))
    }

    fn join_all(&self, purpose: Purpose, given: Vec<(Self, Vec<Id>)>) -> Joined {
        let names = &self.shared.names;
        let arity = given.first().map_or(0, |(_, arguments)| arguments.len());
        let mut bindings: Vec<Binding> = (0..arity)
            .map(|_| (names.declared(self.scope), Vec::new()))
            .collect();
        let (mut branches, mut places) = (Vec::new(), Vec::new());
        for (mut branch, arguments) in given {
            assert!(
                Arc::ptr_eq(&self.shared, &branch.shared),
                "this branch is of another schema"
            );
            assert_eq!(
                arguments.len(),
                arity,
                "each branch needs an argument for each parameter"
            );
            arguments
                .iter()
                .for_each(|&argument| _ = branch.mention(names.code(argument)));
            branch.finish();
            places.push((!branch.is_bottom()).then_some(branches.len()));
            if !branch.is_bottom() {
                bindings
                    .iter_mut()
                    .zip(arguments)
                    .for_each(|((_, codes), argument)| codes.push(names.code(argument)));
                branches.push(branch);
            }
        }
        let mut outcome = product::join(self, &branches, &bindings, purpose == Purpose::Widen);
        // Every kept row wakes triggers, so a large join gets more than the usual fuel.
        outcome.out.settle(
            &mut self
                .shared
                .limits
                .fuel
                .saturating_add(FUEL_PER_KEPT_ROW * outcome.kept),
        );
        if purpose == Purpose::Merge
            && let Some(split) = Split::new(self, &branches, &outcome)
        {
            outcome.out.add_split(names.serial(), split);
        }
        let Outcome {
            out, own, steps, ..
        } = outcome;
        let existentials = own
            .iter()
            .map(|node| node.name)
            .filter(|&name| id::is_hidden(name));
        let existentials = existentials.map(|name| names.id(name)).collect();
        let nodes = own.into_iter().map(|node| (node.name, node)).collect();
        Joined {
            env: out,
            params: bindings.iter().map(|(name, _)| names.id(*name)).collect(),
            witnesses: Witnesses(Arc::new(Sources {
                branches,
                places,
                nodes,
                existentials,
            })),
            steps,
        }
    }
}
