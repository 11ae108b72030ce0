//! A pass, what it declares, and what it is given.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Analysis;
use crate::analysis::{Cache, Callee, Requests};
use crate::ir::{Function, Program, Var, Vars};
use crate::{Error, Options, Target};

type Body = dyn Fn(&mut Program, &mut Context) -> Result<(), Error> + Send + Sync;

/// A named change to a program, which keeps its behaviour.
///
/// Its declarations name invariants and analyses. Unless it says otherwise, it invalidates them all.
pub struct Pass {
    pub(crate) name: &'static str,
    pub(crate) purpose: &'static str,
    pub(crate) requires: Vec<&'static str>,
    pub(crate) provides: Vec<&'static str>,
    /// `None` for all.
    pub(crate) invalidates: Option<Vec<&'static str>>,
    pub(crate) reads: Vec<&'static str>,
    pub(crate) writes: Vec<&'static str>,
    /// `None` for all.
    pub(crate) target: Option<Target>,
    pub(super) body: Box<Body>,
}

impl Pass {
    /// A pass over the whole program.
    pub fn on_program(
        name: &'static str,
        purpose: &'static str,
        body: impl Fn(&mut Program, &mut Context) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            purpose,
            requires: Vec::new(),
            provides: Vec::new(),
            invalidates: None,
            reads: Vec::new(),
            writes: Vec::new(),
            target: None,
            body: Box::new(body),
        }
    }

    /// A pass over each function, local ones too, with the outer ones first.
    pub fn on_functions(
        name: &'static str,
        purpose: &'static str,
        body: impl Fn(&mut Function, &mut Vars, &mut Context) -> Result<(), Error>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self::on_program(
            name,
            purpose,
            move |Program {
                      functions, vars, ..
                  },
                  context| {
                let mut outcome = Ok(());
                for top in functions {
                    top.for_each_function_mut(&mut |var, function| {
                        if outcome.is_ok() {
                            context.current = Some(var);
                            outcome = body(function, vars, context);
                        }
                    });
                }
                outcome
            },
        )
    }

    /// Declares the invariants that must hold before it, and the analyses that it asks for.
    #[must_use]
    pub fn requires(mut self, names: &[&'static str]) -> Self {
        self.requires.extend(names);
        self
    }

    /// Declares the invariants that hold after it.
    #[must_use]
    pub fn provides(mut self, names: &[&'static str]) -> Self {
        self.provides.extend(names);
        self
    }

    /// Declares that it preserves every invariant and analysis but these.
    #[must_use]
    pub fn invalidates_only(mut self, names: &[&'static str]) -> Self {
        self.invalidates.get_or_insert_default().extend(names);
        self
    }

    /// Declares the attributes that it reads.
    #[must_use]
    pub fn reads(mut self, attributes: &[&'static str]) -> Self {
        self.reads.extend(attributes);
        self
    }

    /// Declares the attributes that it sets or removes.
    #[must_use]
    pub fn writes(mut self, attributes: &[&'static str]) -> Self {
        self.writes.extend(attributes);
        self
    }

    /// Limits it to one target. For any other, it leaves the program as it is.
    #[must_use]
    pub fn for_target(mut self, target: Target) -> Self {
        self.target = Some(target);
        self
    }

    /// Its name.
    pub fn name(&self) -> &str {
        self.name
    }

    /// What it is for.
    pub fn purpose(&self) -> &str {
        self.purpose
    }

    pub(crate) fn preserves(&self, fact: &str) -> bool {
        self.invalidates
            .as_ref()
            .is_some_and(|names| !names.contains(&fact))
    }
}

/// What a running pass may ask for.
pub struct Context<'a> {
    pub(super) options: &'a Options,
    pub(super) target: Target,
    pub(super) cache: &'a mut Cache,
    /// Within a function pass, the variable of the function, which a top-level one does not have.
    pub(super) current: Option<Option<Var>>,
    pub(crate) statistics: Statistics,
}

impl<'a> Context<'a> {
    /// The settings.
    pub fn options(&self) -> &'a Options {
        self.options
    }

    /// The machine that the program is being optimised for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// An analysis of the function that a [function pass](Pass::on_functions) was given. Unless the
    /// analysis [reads only edges](Analysis::READS_ONLY_EDGES), the pass must not have changed the
    /// function yet. A pass over the whole program gets a fresh one each time.
    pub fn analysis<A: Analysis>(&mut self, function: &Function) -> Rc<A> {
        let Some(var) = self.current else {
            self.cache.requests.names.insert(A::NAME.into());
            return Rc::new(A::compute(function));
        };
        self.cache.of(Callee::named(var, function)).get(function)
    }
}

/// What one run of a pass did.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Statistics {
    pub time: Duration,
    pub rewrites: u64,
    pub joins: u64,
    pub join_time: Duration,
    /// How often each rule fired, by its text.
    pub firings: BTreeMap<String, u64>,
    pub analyses: Requests,
}
