//! Peepholes as text: the built-in ones, and those of a user's files.
//!
//! The language is that of `trielog-typing`. Here its tables are named as the IR's primitives.
//! `instances` finds the widths and kinds at which a rule makes sense, and `check` tests each
//! instance on concrete values, with `evaluate` for one case and `samples` for the values.

mod check;
mod evaluate;
mod instances;
mod samples;

use std::fmt;
use std::sync::{Arc, LazyLock};

use trielog_typing::rules::{self, Rule};
use trielog_typing::{Ints, RuleError};

pub(crate) use self::instances::{Instance, Meaning};
use crate::Error;
use crate::ir::{Location, Name};

/// The peephole rules of the simplifier. The default has the built-in ones.
///
/// ```
/// use trielog_compiler::Options;
///
/// let mut options = Options::default();
/// options.rules.add("mine.rules", "xor(xor(x, y), y) = x.")?;
///
/// let error = options.rules.add("bad.rules", "sub(x, y) = sub(y, x).").unwrap_err();
/// assert!(error.to_string().starts_with("bad.rules:1:1: this rule is false"));
/// # Ok::<(), trielog_compiler::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Rules {
    added: Vec<Arc<Peephole>>,
    /// The texts of the rules that are turned off.
    pub(crate) disabled: Vec<String>,
}

/// A rule, and what it means for the IR.
pub(crate) struct Peephole {
    pub rule: Arc<Rule>,
    pub origin: Origin,
    pub instances: Vec<Instance>,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Origin {
    /// It is among [`Ints::IDENTITIES`], so the tables of integers have it already.
    Identity,
    Standard,
    File(Name),
}

/// They are not checked at each start. A test checks them.
static BUILT_IN: LazyLock<Vec<Peephole>> = LazyLock::new(|| {
    let read = || {
        let standard = rules::parse(include_str!("standard.rules"))?;
        let identities = Ints::identities().iter().cloned();
        (identities.map(|rule| Peephole::new(rule, Origin::Identity)))
            .chain((standard.into_iter()).map(|rule| Peephole::new(rule, Origin::Standard)))
            .collect::<Result<_, _>>()
    };
    read().expect("the built-in rules are well-formed")
});

impl Rules {
    /// Reads the rules of a text, tests each on many values, and adds them. Returns their number.
    /// If one is malformed or false, none is added, and the error gives its place in `file`.
    pub fn add(&mut self, file: &str, text: &str) -> Result<usize, Error> {
        let file: Name = file.into();
        let read = || -> Result<Vec<_>, RuleError> {
            let peepholes = (rules::parse(text)?.into_iter())
                .map(|rule| Peephole::new(rule, Origin::File(file.clone())).map(Arc::new))
                .collect::<Result<Vec<_>, _>>()?;
            peepholes.iter().try_for_each(|it| check::check(it))?;
            Ok(peepholes)
        };
        let peepholes = read().map_err(|error| {
            let location = Location::new(file.clone(), error.line, error.column);
            Error::new(Some(&location), error.message)
        })?;
        self.added.extend(peepholes.iter().cloned());
        Ok(peepholes.len())
    }

    /// The built-in rules, and then the added ones.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Peephole> {
        BUILT_IN.iter().chain(self.added.iter().map(|it| &**it))
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.added.iter().map(|it| &*it.rule.text)
    }
}

impl Peephole {
    fn new(rule: Arc<Rule>, origin: Origin) -> Result<Self, RuleError> {
        Ok(Self {
            instances: instances::of(&rule)?,
            rule,
            origin,
        })
    }
}

impl PartialEq for Rules {
    fn eq(&self, other: &Self) -> bool {
        self.texts().eq(other.texts()) && self.disabled == other.disabled
    }
}

impl Eq for Rules {}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.texts()).finish()
    }
}
