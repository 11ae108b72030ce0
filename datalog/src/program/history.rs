//! The texts from which a program was linked, so that a snapshot can link it again.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use ahash::AHashMap;

use super::{Compiled, Family, Host, Program};
use crate::check::{self, Dialect};
use crate::error::{Error, ErrorKind};
use crate::ir::{self, RelationId};
use crate::plan::Layout;
use crate::source::Text;

/// One addition to a program. Its address identifies the program that it led to.
pub(crate) struct Step {
    pub source: StepSource,
    /// Those that it declared.
    pub relations: Vec<RelationId>,
}

pub(crate) enum StepSource {
    /// With the files that they were read from.
    Texts(Vec<Text>, Vec<PathBuf>),
    /// The body of a host rule.
    View(Text),
    /// The result of [`Program::optimized`], which has no text.
    Rewritten,
}

/// How a relation was stored, whatever the planner would now choose.
pub(crate) struct Placement {
    pub name: String,
    pub id: RelationId,
    pub layout: Layout,
}

impl Program {
    /// The texts of the program, and those that have been added to it, oldest first.
    #[doc(hidden)]
    pub fn texts(&self) -> Vec<Text> {
        let texts = self.0.history().flat_map(|step| match &step.source {
            StepSource::Texts(texts, _) => &texts[..],
            StepSource::View(_) | StepSource::Rewritten => &[],
        });
        texts.cloned().collect()
    }
}

impl Compiled {
    /// An empty program of `family`.
    pub fn root(family: Family, host: Host, dialect: Dialect) -> Self {
        Self {
            family,
            ..Self::empty(Arc::new(host), dialect)
        }
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The steps that led here from an empty program, oldest first.
    pub fn history(&self) -> impl Iterator<Item = &Arc<Step>> {
        self.history.iter()
    }

    /// Takes a step again, and stores its relations as they were stored then.
    pub fn replay(&self, source: StepSource, placements: &[Placement]) -> Result<Self, Error> {
        let layouts: AHashMap<_, _> = placements.iter().map(|it| (it.id, &it.layout)).collect();
        let layout = |id| layouts.get(&id).copied();
        let expect_fit = |relations: &[ir::Relation]| {
            let fits = |it: &ir::Relation| layout(it.id).is_some_and(|layout| layout.fits(it));
            if relations.len() == placements.len() && relations.iter().all(fits) {
                return Ok(());
            }
            let message = "the program declares other relations than those that were saved with it";
            Err(Error::plain(ErrorKind::Program, message))
        };
        let (program, _) = match source {
            StepSource::Texts(texts, files) => {
                let ids: BTreeMap<_, _> = placements.iter().map(|it| (&it.name, it.id)).collect();
                let id = |new: &ir::Relation| *ids.get(&new.name).unwrap_or(&RelationId::NONE);
                let addition = check::check(&texts, &self.scope, &id)?;
                expect_fit(&addition.added.relations)?;
                self.clone()
                    .with_checked(&texts, files, addition, &layout)?
            }
            StepSource::View(ref text) => {
                let id = placements.first().map_or(RelationId::NONE, |it| it.id);
                let view = self.view(text, id)?;
                expect_fit(&view.relations)?;
                self.clone().with(source, view, Vec::new(), &layout)?
            }
            StepSource::Rewritten => unreachable!("a rewritten program is never saved"),
        };
        Ok(program)
    }
}

impl Layout {
    fn fits(&self, relation: &ir::Relation) -> bool {
        let mut stored = Vec::from_iter(self.order.iter().zip(&self.encodings));
        stored.sort_by_key(|(column, _)| *column);
        let stored = stored.into_iter().map(|(&column, it)| (column, it.ty));
        stored.eq(relation.columns.iter().map(|it| it.ty).enumerate())
    }
}
