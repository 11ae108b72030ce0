//! Whether the variables of a rule fit the declared types of their columns.

use ahash::AHashMap;
use petgraph::unionfind::UnionFind;

use super::types::Declared;
use super::{Checked, Scope};
use crate::ir::Var;
use crate::syntax::Name;

/// A variable in a column.
pub(super) struct Use<'a> {
    pub var: Var,
    pub name: Name<'a>,
    pub column: &'a Declared,
}

#[derive(Default)]
pub(super) struct Flows<'a> {
    /// In positive atoms. A variable that has none is computed, and fits any subtype.
    pub sources: Vec<Use<'a>>,
    /// In the head.
    pub sinks: Vec<Use<'a>>,
    /// The type of each `as` in the head, with that of its column.
    pub casts: Vec<(Name<'a>, &'a Declared)>,
    /// Two variables that are compared, in any way, have one type.
    pub comparisons: Vec<(Var, Var)>,
}

impl Flows<'_> {
    pub fn check(&self, scope: &Scope, variables: usize) -> Checked<()> {
        let types = &scope.types;
        let mut classes = UnionFind::<u32>::new(variables);
        self.comparisons
            .iter()
            .for_each(|(a, b)| _ = classes.union(a.0, b.0));
        let mut known = AHashMap::<u32, Declared>::new();
        for Use { var, name, column } in &self.sources {
            let ty = known
                .entry(classes.find(var.0))
                .or_insert_with(|| (*column).clone());
            let disjoint = || {
                name.at.error(format!(
                    "`{}` cannot be both of type `{}` and of type `{}`",
                    name.text, ty.name, column.name
                ))
            };
            *ty = types.meet(ty, column).ok_or_else(disjoint)?;
        }
        for (name, column) in &self.casts {
            if !types.is_subtype(types.get(*name)?, column) {
                return Err(name.at.error(format!(
                    "`{}` is not a subtype of `{}`",
                    name.text, column.name
                )));
            }
        }
        for Use { var, name, column } in &self.sinks {
            if let Some(ty) = known
                .get(&classes.find(var.0))
                .filter(|ty| !types.is_subtype(ty, column))
                .filter(|ty| !(scope.is_legacy && types.is_subtype(column, ty)))
            {
                return Err(name.at.error(format!(
                    "`{}` has type `{}`, which is not a subtype of `{}`",
                    name.text, ty.name, column.name
                )));
            }
        }
        Ok(())
    }
}
