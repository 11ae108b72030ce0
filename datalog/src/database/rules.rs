//! Changing the program of one version.

use std::collections::BTreeSet;
use std::sync::Arc;

use trielog_trie::TupleSet;

use super::{Database, Version};
use crate::control::{Evaluation, Options};
use crate::error::{Diagnostic, Error};
use crate::ir::RelationId;
use crate::program::{Added, Compiled, CompiledRule, Program, Relation};
use crate::source::Text;
use crate::store::Table;

impl Database {
    /// The program of this version, with all that has been added to it.
    pub fn program(&self) -> Program {
        Program(self.version().program.clone())
    }

    /// Adds declarations, rules and facts to this version, and to none of its relatives.
    ///
    /// ```
    /// use trielog::{Database, Program};
    ///
    /// let mut db = Database::new(&Program::parse(".decl n(x: number) n(1). n(2).")?);
    /// db.add(".decl even(x: number) even(x) :- n(x), x % 2 = 0.")?;
    /// let even = db.program().typed::<i64>("even")?;
    /// assert_eq!(db.rows(&even)?.collect::<Vec<_>>(), [2]);
    /// # Ok::<(), trielog::Error>(())
    /// ```
    pub fn add(&mut self, text: impl Into<Text>) -> Result<(), Error> {
        let mut version = self.version_mut();
        let (program, added) = version.program.extended(&[text.into()])?;
        version.extend_program(program, &added);
        Ok(())
    }

    /// Replaces the program of this version by `texts`, and later evaluates only what that changes.
    ///
    /// A relation that keeps its name and its types keeps its handles and its given facts, apart
    /// from those that only the old text stated. One whose record types change keeps the given
    /// facts that still fit. A warning counts the facts that any relation loses.
    pub fn replace_program(
        &mut self,
        texts: impl IntoIterator<Item = impl Into<Text>>,
    ) -> Result<Vec<Diagnostic>, Error> {
        let texts: Vec<Text> = texts.into_iter().map(Into::into).collect();
        let old = &mut *self.version_mut();
        let program = Arc::new(old.program.successor(&texts)?);
        let (mut new, mut warnings) = (Version::new(program.clone()), Vec::new());
        new.limits = old.limits.clone();
        new.origins.sources = old.origins.sources.clone();
        new.origins.streams = old.origins.streams.clone();
        for before in old.program.nodes() {
            let (name, table) = (before.relation.name(), &old.tables[before.relation.id()]);
            let Some(relation) = program
                .named(name)
                .filter(|now| now.types().eq(before.relation.types()))
            else {
                let lost = table.given.difference(&before.facts).len();
                if lost > 0 {
                    let message = format!(
                        "`{name}` is gone or has other types, so it loses its {lost} given facts"
                    );
                    warnings.push(Diagnostic::new(message).warning());
                }
                continue;
            };
            let id = relation.id();
            if id == before.relation.id() {
                new.tables.insert(id, table.clone());
                // They belong to the rules of the old program.
                new.tables[id].preimages = Default::default();
                new.changed
                    .extend(old.changed.contains(id.0).then_some(id.0));
            } else {
                let adopt = |facts: &TupleSet| relation.adopt_fitting(&before.relation, facts);
                new.tables.insert(id, Table::new(adopt(&table.given)));
                let unstated = table.given.difference(&before.facts);
                let lost = unstated.len() - adopt(&unstated).len();
                if lost > 0 {
                    let message = format!(
                        "`{name}` has other record types, so it loses the {lost} given facts that do not fit them"
                    );
                    warnings.push(Diagnostic::new(message).warning());
                }
            }
            new.inherit_origin(relation, old, &before.relation);
        }
        let is_same =
            |(a, b): (&Arc<CompiledRule>, &Arc<CompiledRule>)| a.source.id() == b.source.id();
        let is_current = |id: RelationId| {
            let (before, now) = (
                old.program.get(id).map(|node| &node.rules),
                &program[id].rules,
            );
            before.is_some_and(|before| {
                before.len() == now.len() && before.iter().zip(now).all(is_same)
            }) && !old.outdated.contains(id.0)
        };
        new.outdate(
            program
                .nodes()
                .map(|node| node.relation.id())
                .filter(|&id| !is_current(id)),
        );
        new.inherit_actions(old)?;
        *old = new;
        Ok(warnings)
    }

    /// Derives a relation afresh on a copy, or else all that have been derived, for an
    /// [observer](crate::Limits::observer) to measure.
    #[doc(hidden)]
    pub fn rehearse(&self, relation: Option<&Relation>) -> Result<(), Error> {
        let mut copy = Version::clone(&self.version());
        let program = copy.program.clone();
        let wanted = match relation {
            Some(relation) => vec![program.expect(relation)?.relation.id()],
            None => (program.nodes().map(|node| node.relation.id()))
                .filter(|&id| copy.tables[id].last_run.is_done)
                .collect(),
        };
        copy.outdate((wanted.iter().copied()).filter(|&id| !program[id].is_only_given()));
        let mut run = Evaluation::new(Options::new(), &copy.limits);
        copy.derive(&wanted, &mut run)
    }
}

impl Version {
    /// Moves to a program that has all of the current one, and more.
    pub(super) fn extend_program(&mut self, program: Compiled, added: &Added) {
        self.program = Arc::new(program);
        for &relation in &added.relations {
            self.tables.insert(relation, Table::default());
        }
        self.outdate(added.heads.iter().copied());
        for (relation, facts) in &added.facts {
            self.supply(*relation, facts);
        }
        self.has_results = false;
    }

    /// Has the stratum of each relation derived afresh, if any part of it has been evaluated.
    fn outdate(&mut self, relations: impl Iterator<Item = RelationId>) {
        let strata: BTreeSet<_> = relations.map(|id| self.program[id].stratum).collect();
        for relations in strata.into_iter().map(|id| &self.program[id].relations) {
            if relations.iter().any(|&id| self.tables[id].last_run.is_done) {
                for &id in relations {
                    self.tables[id].last_run.is_done = true;
                    self.outdated.insert(id.0);
                }
            }
        }
    }
}
