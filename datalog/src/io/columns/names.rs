//! Matches the named columns of a frame or a file to those of a relation.

use crate::error::{Diagnostic, Error, ErrorKind, quoted};
use crate::program::Relation;

/// The names of a wide source that a message lists.
const MAX_LISTED: usize = 12;

impl<T> Relation<T> {
    /// For each column, its position among the `names` of what messages call `source`.
    ///
    /// Names match in any order, ignoring case unless one is exact, and spare ones are left out. If
    /// none matches and there is one for each column, they are taken in order.
    #[doc(hidden)]
    pub fn match_columns(&self, names: &[&str], source: &str) -> Result<Vec<usize>, Error> {
        let is_exact = |name: &str| self.columns().any(|(own, _)| own == name);
        let candidates = |own: &str| -> Vec<usize> {
            let has_exact = names.contains(&own);
            let matches = |name: &str| match has_exact {
                true => name == own,
                false => name.eq_ignore_ascii_case(own) && !is_exact(name),
            };
            (0..names.len()).filter(|&at| matches(names[at])).collect()
        };
        let found: Vec<_> = self.columns().map(|(own, _)| candidates(own)).collect();
        if names.len() == self.arity() && found.iter().all(Vec::is_empty) {
            return Ok((0..names.len()).collect());
        }
        let only = |((own, _), places): ((&str, _), &Vec<usize>)| {
            let count = match places[..] {
                [place] => return Ok(place),
                [] => "no column",
                _ => "more than one column",
            };
            let name = self.name();
            let message = format!("{source} has {count} `{own}`, which `{name}` needs");
            let help = format!("its columns are ({})", listed(names));
            Err(Error::new(
                ErrorKind::Fact,
                Diagnostic::new(message).help(help),
            ))
        };
        self.columns().zip(&found).map(only).collect()
    }
}

fn listed(names: &[&str]) -> String {
    let shown = names.iter().take(MAX_LISTED);
    let shown = shown.map(|name| quoted(name.as_bytes()));
    let more = (names.len() > MAX_LISTED).then(|| "…".to_owned());
    shown.chain(more).collect::<Vec<_>>().join(", ")
}
