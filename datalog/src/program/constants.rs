//! The values that a program holds, whatever its facts are.

use super::Compiled;
use crate::keys::{Holdings, HostCode};

impl Compiled {
    /// Adds the rules' constants and the stated facts. Returns false if the program may rely on any
    /// value at all, because a rule needs lasting codes or a functor keeps words.
    pub fn trace(&self, holdings: &mut Holdings) -> bool {
        let keeps_words = self.functors.iter().any(
            |it| matches!(self.host.code(it.name()), HostCode::Words(code) if code.keeps_words()),
        );
        let of_rules = self.rules.iter().flat_map(|rule| &rule.whole.query.holds);
        !keeps_words && (self.holds.iter().chain(of_rules)).all(|hold| hold.trace(holdings))
    }
}
