//! Gives the host rules of an opened version their closures again.

use std::sync::Arc;

use trielog_trie::TupleSet;

use crate::database::actions::Action;
use crate::database::{Database, Edit};
use crate::error::{Error, ErrorKind};
use crate::program::Relation;
use crate::row::{Row, decode_row};
use crate::source::Text;

impl Action {
    /// A saved host rule, which fails at its first new match.
    pub(super) fn unbound(body: Text, view: Relation, seen: TupleSet) -> Self {
        let fault = body
            .diagnostic(0..usize::MAX, "this host rule of a snapshot has no closure")
            .help("`Database::rebind` gives it one");
        Self {
            body,
            view,
            closure: Arc::new(move |_, _| Err(Error::new(ErrorKind::Program, fault.clone()))),
            is_bound: false,
            seen,
        }
    }
}

impl Database {
    /// Gives a closure to the oldest [host rule](Database::on) that has none, and whose body is
    /// written exactly as `body`. It is not called for the matches that were seen before the save.
    ///
    /// A snapshot holds no closures. Until this call, a new match of the rule is an error.
    pub fn rebind<T: Row>(
        &mut self,
        body: &str,
        action: impl Fn(&mut Edit<'_>, T) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let mut version = self.version_mut();
        let actions = &mut version.actions.by_view;
        let is_wanted = |it: &&Action| !it.is_bound && it.body.span(0..usize::MAX).text() == body;
        let Some(mut found) = actions.values().find(is_wanted).cloned() else {
            let message = format!("no host rule without a closure has the body `{body}`");
            return Err(Error::plain(ErrorKind::Program, message));
        };
        found.view.typed::<T>()?;
        found.closure = Arc::new(move |db, values| action(db, decode_row("match", values)?));
        found.is_bound = true;
        actions.insert(found.view.id().0, found);
        Ok(())
    }
}
