//! Extraction: the cheapest term that is known to equal a value.
//!
//! The rows whose result is a class are the ways to compute it, and they may form cycles. So the
//! classes below the value are collected first, and their costs then relaxed until none falls, as in
//! the Bellman-Ford algorithm and in egg's extractor.

use std::ops::ControlFlow::{Break, Continue};

use smallvec::SmallVec;

use super::Env;
use crate::id::{Code, Id};
use crate::table::Function;

/// A term over ids.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// A value that is at hand, by its preferred id.
    Leaf(Id),
    /// A function and its arguments.
    Apply(Function, Vec<Self>),
}

/// A row, with its key as indexes of classes.
struct Way {
    result: usize,
    table: Function,
    key: SmallVec<[usize; 2]>,
    cost: u64,
}

struct Class {
    root: Code,
    /// The least cost so far, and the way that has it, which a leaf lacks.
    best: Option<(u64, Option<usize>)>,
}

impl Env {
    /// The cheapest known form of `id` and its cost, if it has a form.
    ///
    /// `leaf` is given a preferred id, and returns its cost if the value is at hand, in which case
    /// it is not taken apart. `row` returns the cost of applying a function to a key, or `None` to
    /// forbid that. A form costs the sum of its parts, so one that occurs twice counts twice. The
    /// search is breadth first, and reads at most [`Limits::extraction`](crate::Limits) rows.
    ///
    /// ```
    /// use trielog_typing::{Form, Id, Schema};
    ///
    /// let mut schema = Schema::new();
    /// let ints = schema.ints::<64>();
    /// schema.add_rules("mul(x, 2) = add(x, x).")?;
    /// let mut env = schema.build();
    /// let x = env.declare();
    /// let double = env.apply(ints.mul, [x, Id::int(2)]);
    ///
    /// let at_hand = |id: Id| (!id.is_hidden()).then_some(0);
    /// let cost = |table, _: &[Id]| Some(if table == ints.mul.erased() { 3 } else { 1 });
    /// let sum = Form::Apply(ints.add.erased(), vec![Form::Leaf(x), Form::Leaf(x)]);
    /// assert_eq!(env.cheapest(double, at_hand, cost), Some((sum, 1)));
    /// # Ok::<(), trielog_typing::RuleError>(())
    /// ```
    pub fn cheapest(
        &self,
        id: Id,
        mut leaf: impl FnMut(Id) -> Option<u64>,
        mut row: impl FnMut(Function, &[Id]) -> Option<u64>,
    ) -> Option<(Form, u64)> {
        let mut class_of = |root: Code| Class {
            root,
            best: leaf(self.id_of_root(root)).map(|cost| (cost, None)),
        };
        let mut classes: SmallVec<[Class; 8]> = [class_of(self.root(id))].into_iter().collect();
        let (mut ways, mut rows_left) = (Vec::new(), self.shared.limits.extraction);
        let mut next = 0;
        while let Some(&Class { root, best }) = classes.get(next) {
            let columns = self.classes.uses(root).columns(&self.shared.columns);
            for (table, column) in columns.filter(|(it, at)| best.is_none() && *at == it.keys()) {
                let table = Function(table, self.shared.names.schema);
                _ =
                    self.store
                        .try_for_each_with(table.0, column, root, |found| {
                            rows_left = rows_left.checked_sub(1).map_or(Break(()), Continue)?;
                            let roots = found[..column].iter();
                            let ids: SmallVec<[Id; 2]> =
                                roots.clone().map(|&it| self.id_of_root(it)).collect();
                            let index = |&root: &Code| {
                                (classes.iter().position(|class| class.root == root))
                                    .unwrap_or_else(|| {
                                        classes.push(class_of(root));
                                        classes.len() - 1
                                    })
                            };
                            ways.extend(row(table, &ids).map(|cost| Way {
                                result: next,
                                table,
                                key: roots.map(index).collect(),
                                cost,
                            }));
                            Continue(())
                        });
            }
            next += 1;
        }
        while relax(&mut classes, &ways) {}
        let (cost, _) = classes[0].best?;
        Some((self.form(&classes, &ways, 0), cost))
    }

    fn form(&self, classes: &[Class], ways: &[Way], class: usize) -> Form {
        match classes[class].best {
            Some((_, Some(way))) => {
                let parts = ways[way].key.iter().map(|&it| self.form(classes, ways, it));
                Form::Apply(ways[way].table, parts.collect())
            }
            _ => Form::Leaf(self.id_of_root(classes[class].root)),
        }
    }
}

/// Tries each way once, and tells whether some cost fell. Only a strictly cheaper way replaces
/// another, so the chosen ways form no cycle.
fn relax(classes: &mut [Class], ways: &[Way]) -> bool {
    let mut has_fallen = false;
    for (index, way) in ways.iter().enumerate().rev() {
        let add = |sum: u64, &part: &usize| sum.checked_add(classes[part].best?.0);
        if let Some(cost) = way.key.iter().try_fold(way.cost, add)
            && classes[way.result].best.is_none_or(|(best, _)| cost < best)
        {
            classes[way.result].best = Some((cost, Some(index)));
            has_fallen = true;
        }
    }
    has_fallen
}
