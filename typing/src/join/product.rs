//! The n-way join, as a product of the branches.
//!
//! Two terms are equal after the join if they are equal in every branch. So a class of the result
//! is a [`Node`], a tuple of one class from each branch, and `f(node) = node'` holds if every
//! branch has that row for its own components. This is the product construction for E-DAGs of
//! Gulwani, Tiwari and Necula ("Join Algorithms for the Theory of Uninterpreted Functions", 2004),
//! in the n-way form proposed for Flambda 2.
//!
//! The whole product is far too large. We start from a clone of the fork, and add only rows that
//! the branches' changes can have caused:
//!
//! 1. The branches' unions and the join's arguments give the first nodes that are not plain.
//! 2. A new row whose key is all plain nodes is in every branch's delta against the fork, so those
//!    deltas are intersected.
//! 3. Any other row has a stored node in its key, and is found among the rows that mention that
//!    node's root in one branch. Its result may be a new node, an *existential*. That gets a hidden
//!    name and is searched in the next level, up to the limit `depth`.

use std::collections::BTreeMap;
use std::ops::ControlFlow::{self, Break, Continue};

use ahash::AHashSet;
use smallvec::SmallVec;
use trielog::raw::{self, Store};
use trielog_trie::View;

use super::nodes::{Node, Nodes, Tuple};
use crate::env::{Env, Uses};
use crate::id::{Code, Codes};

/// A parameter, and its argument in each branch.
pub(super) type Binding = (Code, Vec<Code>);

type Key = SmallVec<[Node; 3]>;

pub(super) struct Outcome<'a> {
    /// The result, whose triggers have yet to run.
    pub out: Env,
    pub nodes: Nodes<'a>,
    /// The parameters, and then the existentials.
    pub own: Vec<Node>,
    pub steps: u64,
    /// The number of candidate rows that were kept.
    pub kept: u64,
}

struct Product<'a> {
    fork: &'a Env,
    branches: &'a [Env],
    outcome: Outcome<'a>,
    /// The keys to test in all branches at the current level.
    candidates: Vec<(raw::Table, Key)>,
    /// Every key that a search has proposed, so that a key with several stored nodes is tested
    /// once.
    proposed: AHashSet<(raw::Table, Codes)>,
}

/// The search for the keys of one table that have a node in one column.
#[derive(Clone, Copy)]
struct Search {
    table: raw::Table,
    column: usize,
    /// The branch whose rows are walked.
    leader: usize,
}

/// Joins branches, none of which is bottom. If it `widens`, the first is a loop's old header.
pub(super) fn join<'a>(
    fork: &'a Env,
    branches: &'a [Env],
    bindings: &[Binding],
    widens: bool,
) -> Outcome<'a> {
    let mut outcome = Outcome {
        out: fork.clone(),
        nodes: Nodes::new(fork, branches),
        own: Vec::new(),
        steps: 0,
        kept: 0,
    };
    if branches.is_empty() {
        outcome.out.contradict();
        return outcome;
    }
    let mut product = Product {
        fork,
        branches,
        outcome,
        candidates: Vec::new(),
        proposed: AHashSet::new(),
    };
    product.name_aliases();
    product.name_parameters(bindings);
    product.propose_common_changes();
    let totals = &fork.shared.totals;
    totals
        .out_of_steps
        .add(u64::from(product.keep_rows(widens).is_break()));
    totals.joins.add(1);
    totals.join_steps.add(product.outcome.steps);
    product.outcome
}

impl<'a> Product<'a> {
    /// Makes a node for each old root that some branch has merged into another class. Two names
    /// with the same tuple are equal in every branch, and so become equal in the result.
    fn name_aliases(&mut self) {
        let mut merged_in = BTreeMap::<Code, SmallVec<[usize; 2]>>::new();
        for (index, branch) in self.branches.iter().enumerate() {
            for code in branch.classes.merged_since(&self.fork.classes) {
                self.outcome.steps += 1;
                if self.outcome.nodes.is_old(code) {
                    merged_in.entry(code).or_default().push(index);
                }
            }
        }
        self.outcome.nodes.moved.extend(merged_in.keys());
        for (name, branches) in merged_in {
            let tuple = if branches.contains(&self.outcome.nodes.pivot) {
                self.tuple_of(|_| name)
            } else {
                self.outcome.steps += branches.len() as u64;
                Tuple::new(
                    name,
                    branches
                        .into_iter()
                        .map(|index| (index, self.branches[index].classes.find(name))),
                )
            };
            self.add(Node { name, tuple });
        }
    }

    fn name_parameters(&mut self, bindings: &[Binding]) {
        for (name, arguments) in bindings {
            let node = Node {
                name: *name,
                tuple: self.tuple_of(|index| arguments[index]),
            };
            self.outcome.out.mention(*name);
            self.outcome.own.push(node.clone());
            self.add(node);
        }
    }

    fn tuple_of(&mut self, code: impl Fn(usize) -> Code) -> Tuple {
        self.outcome.steps += self.branches.len() as u64;
        let roots: Codes = self
            .branches
            .iter()
            .enumerate()
            .map(|(index, branch)| branch.classes.find(code(index)))
            .collect();
        self.outcome.nodes.tuple(&roots)
    }

    /// Stores a node or, if its tuple already has a name, equates the two names in the result.
    fn add(&mut self, node: Node) {
        match self.outcome.nodes.name(&node.tuple) {
            Some(other) => self.outcome.out.assume_equal(other, node.name),
            None => self.outcome.nodes.insert(node),
        }
    }

    /// Proposes the keys of old roots whose rows every branch has added or changed.
    fn propose_common_changes(&mut self) {
        let (fork, stores): (_, Vec<&Store>) = (
            self.fork,
            self.branches.iter().map(|branch| &branch.store).collect(),
        );
        for table in stores[0]
            .changed_tables(&fork.store)
            .filter(|&table| fork.shared.info(table).is_joined)
        {
            let seeks = Store::for_each_common_change(table, &stores, &fork.store, |key| {
                if key.iter().all(|&root| self.outcome.nodes.is_old(root)) {
                    self.candidates
                        .push((table, key.iter().copied().map(Node::plain).collect()));
                }
            });
            self.outcome.steps += seeks;
        }
    }

    /// Searches from the stored nodes and tests the candidates, breadth first: the existentials of
    /// one level are searched in the next. Breaks if the steps run out.
    fn keep_rows(&mut self, widens: bool) -> ControlFlow<()> {
        let (depth, mut searched) = (self.fork.shared.limits.depth, 0);
        for level in 0..=depth {
            let frontier = searched..self.outcome.nodes.stored.len();
            searched = frontier.end;
            let flow = frontier
                .into_iter()
                .try_for_each(|index| self.search(self.outcome.nodes.stored[index].clone()));
            if self.candidates.is_empty() {
                return flow;
            }
            for (table, key) in std::mem::take(&mut self.candidates) {
                let is_kept = self.keep(table, &key, widens, level < depth);
                self.fork.shared.info(table).kept.add(is_kept.into());
                self.outcome.kept += u64::from(is_kept);
            }
            flow?;
        }
        Continue(())
    }

    /// Proposes the keys that have `node` in some column.
    fn search(&mut self, node: Node) -> ControlFlow<()> {
        let (fork, branches) = (self.fork, self.branches);
        let samples: SmallVec<[(usize, Code); 4]> = self.outcome.nodes.samples(&node).collect();
        self.outcome.steps += samples.len() as u64;
        // Only a column in which every branch uses its root can hold a common row.
        let uses = samples
            .iter()
            .map(|&(index, root)| branches[index].classes.uses(root))
            .reduce(Uses::intersection);
        for (table, column) in uses.unwrap_or_default().columns(&fork.shared.columns) {
            if column == table.keys() || !fork.shared.info(table).is_joined {
                continue;
            }
            // The branch with the fewest such rows leads the search. With a key of one column each
            // has at most one, so they are not compared.
            let choices = if table.keys() == 1 {
                &samples[..1]
            } else {
                &samples[..]
            };
            self.spend(choices.len() as u64 + 1)?;
            let rows = choices.iter().map(|&(index, root)| {
                (
                    index,
                    branches[index].store.under_column(table, column, root),
                )
            });
            if let Some((leader, rows)) = rows
                .min_by_key(|(_, rows)| rows.len())
                .filter(|(_, rows)| !rows.is_empty())
            {
                let known = fork.store.under_column(table, column, node.name);
                self.fill(
                    Search {
                        table,
                        column,
                        leader,
                    },
                    rows,
                    known,
                    &mut Key::from_elem(node.clone(), 1),
                )?;
            }
        }
        Continue(())
    }

    /// Extends `partial` to whole keys by walking the leader's rows, and proposes them.
    ///
    /// It fills one column at a time and abandons a prefix that some branch lacks. Otherwise m
    /// columns with k nodes each would be tried in k^m combinations. `partial` has the searched
    /// column first. `rows` and `known` are the leader's and the fork's rows under it.
    fn fill(
        &mut self,
        search: Search,
        rows: View<'a>,
        known: View<'a>,
        partial: &mut Key,
    ) -> ControlFlow<()> {
        let Search {
            table,
            column,
            leader,
        } = search;
        if partial.len() == table.keys() {
            // A function's row that the fork has is already in the result. A lattice's row may have
            // become tighter.
            if known.is_empty() || self.fork.shared.info(table).values.is_some() {
                let mut key = partial.clone();
                key[..=column].rotate_left(1);
                if self.proposed.insert((table, names(&key))) {
                    self.candidates.push((table, key));
                }
            }
            return Continue(());
        }
        rows.try_for_each_child(|root, rows| {
            self.spend(1)?;
            for node in self.outcome.nodes.with(leader, root) {
                self.spend(1)?;
                let known = known.under(&[node.name]);
                partial.push(node);
                if partial.len() == table.keys()
                    || !known.is_empty()
                    || self.is_everywhere(search, partial)
                {
                    self.fill(search, rows, known, partial)?;
                }
                partial.pop();
            }
            Continue(())
        })
    }

    /// Whether each branch but the leader has a row that starts with its components of `partial`.
    fn is_everywhere(&mut self, search: Search, partial: &[Node]) -> bool {
        self.branches
            .iter()
            .enumerate()
            .filter(|(index, _)| *index != search.leader)
            .all(|(index, branch)| {
                self.outcome.steps += 1;
                let roots = components(partial, index);
                branch
                    .store
                    .under_column(search.table, search.column, roots[0])
                    .contains(&roots[1..])
            })
    }

    /// Adds the row for `key` to the result if every branch has one, and tells whether it did. A
    /// function's result may need a new existential, which is made only if `may_name`.
    fn keep(&mut self, table: raw::Table, key: &[Node], widens: bool, may_name: bool) -> bool {
        let Outcome {
            out,
            nodes,
            own,
            steps,
            ..
        } = &mut self.outcome;
        let (shared, mut row) = (&*self.fork.shared, names(key));
        let mut places = self.branches.iter().enumerate().map(|(index, branch)| {
            *steps += 1;
            (branch, components(key, index))
        });
        if let Some(values) = &shared.info(table).values {
            return values.join(&mut places, widens, out, &row);
        }
        let Some(results) = places
            .map(|(branch, key)| branch.store.get(table, &key))
            .collect::<Option<Codes>>()
        else {
            return false;
        };
        let tuple = nodes.tuple(&results);
        row.push(match nodes.name(&tuple) {
            Some(name) => name,
            None if may_name => {
                let node = Node {
                    name: shared.names.hidden(self.fork.scope),
                    tuple,
                };
                shared.totals.existentials.add(1);
                own.push(node.clone());
                nodes.insert(node);
                own[own.len() - 1].name
            }
            None => {
                shared.totals.out_of_depth.add(1);
                return false;
            }
        });
        out.assume_row(table, &row);
        true
    }

    fn spend(&mut self, steps: u64) -> ControlFlow<()> {
        self.outcome.steps += steps;
        if self.outcome.steps > self.fork.shared.limits.join_steps {
            Break(())
        } else {
            Continue(())
        }
    }
}

fn names(key: &[Node]) -> Codes {
    key.iter().map(|node| node.name).collect()
}

fn components(key: &[Node], branch: usize) -> Codes {
    key.iter().map(|node| node.component(branch)).collect()
}
