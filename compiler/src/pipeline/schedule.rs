//! Orders passes by their declarations.

use std::collections::VecDeque;

use super::{Pass, Registry};
use crate::Error;

impl Registry {
    /// The same passes, in the same order as far as can be, with what each requires provided before it.
    ///
    /// A provider is moved up from later in the list, or else added from the registry.
    pub fn schedule<'a>(&'a self, passes: &[&'a Pass]) -> Result<Vec<&'a Pass>, Error> {
        let mut scheduler = Scheduler {
            registry: self,
            pending: passes.iter().copied().collect(),
            placed: Vec::new(),
            waiting: Vec::new(),
        };
        while let Some(pass) = scheduler.pending.pop_front() {
            scheduler.place(pass)?;
        }
        Ok(scheduler.placed)
    }
}

struct Scheduler<'a> {
    registry: &'a Registry,
    pending: VecDeque<&'a Pass>,
    placed: Vec<&'a Pass>,
    /// The passes whose providers are being placed.
    waiting: Vec<&'a str>,
}

impl<'a> Scheduler<'a> {
    fn place(&mut self, pass: &'a Pass) -> Result<(), Error> {
        self.waiting.push(pass.name);
        // One provider may undo another's work. Each round settles at least one, if any order does.
        for _ in 0..=pass.requires.len() {
            let mut was_complete = true;
            for invariant in self.registry.required_invariants(pass) {
                if !self.holds(invariant.name) {
                    was_complete = false;
                    let provider = self.take_provider(pass, invariant.name)?;
                    self.place(provider)?;
                }
            }
            if was_complete {
                self.waiting.pop();
                self.placed.push(pass);
                return Ok(());
            }
        }
        Err(Error::new(
            None,
            format!(
                "the providers of what `{}` requires invalidate each other's work",
                pass.name
            ),
        ))
    }

    fn holds(&self, invariant: &str) -> bool {
        let provides = |pass: &Pass| pass.provides.contains(&invariant);
        let last = self
            .placed
            .iter()
            .rfind(|pass| provides(pass) || !pass.preserves(invariant));
        last.is_some_and(|pass| provides(pass))
    }

    fn take_provider(&mut self, user: &Pass, invariant: &str) -> Result<&'a Pass, Error> {
        let can_provide =
            |pass: &&Pass| pass.provides.contains(&invariant) && !self.waiting.contains(&pass.name);
        let listed = self
            .pending
            .iter()
            .position(can_provide)
            .and_then(|position| self.pending.remove(position));
        listed
            .or_else(|| self.placed.iter().copied().rfind(can_provide))
            .or_else(|| self.registry.passes.iter().find(can_provide))
            .ok_or_else(|| {
                Error::new(
                    None,
                    format!(
                        "no pass that can run before `{}` provides `{invariant}`",
                        user.name
                    ),
                )
            })
    }
}
