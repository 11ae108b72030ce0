//! Writing a relation whose facts are on several processes. Each prints its own, a page at a time.

use std::io;

use trielog_trie::{TupleSet, Tuples};

use crate::control::Pool;
use crate::io::{Format, Options, RowWriter};
use crate::program::Relation;

/// The values on a page.
const PAGE_KEYS: usize = 1 << 15;

/// Some facts of a relation.
pub enum Page {
    /// Rows that will read back, with their line ends.
    Text(Vec<u8>),
    Facts(TupleSet),
}

/// What it takes to print the rows of an output in delimited text.
#[derive(Clone)]
pub struct TextStyle {
    pub delimiter: String,
    pub is_csv: bool,
}

/// The facts of the results that are not in the database that writes them.
pub trait Remote {
    fn len(&self, relation: &Relation) -> u64;

    /// Visits all of them. A page is text only if there is a `style`.
    fn for_each_page(
        &self,
        relation: &Relation,
        style: Option<TextStyle>,
        visit: &mut dyn FnMut(Page) -> io::Result<()>,
    ) -> io::Result<()>;
}

/// The pages of some facts.
pub struct Pages {
    relation: Relation,
    tuples: Tuples,
    options: Option<Options>,
}

impl Pages {
    /// The relation must have a column.
    pub fn new(relation: &Relation, facts: &TupleSet, style: Option<TextStyle>) -> Self {
        let options = style.map(|style| {
            let mut options = Options::plain(relation.declaration());
            options.format = if style.is_csv {
                Format::Csv
            } else {
                Format::Plain
            };
            options.delimiter = style.delimiter;
            options
        });
        Self {
            relation: relation.clone(),
            tuples: facts.tuples(),
            options,
        }
    }

    /// Rows with a flaw are left to the process that writes, which reports it.
    fn print(&self, keys: &[u64]) -> Option<Vec<u8>> {
        let (mut text, pool) = (Vec::new(), Pool::default());
        let mut writer = RowWriter::new(&mut text, &self.relation, self.options.as_ref()?, &pool);
        (keys.chunks(self.relation.arity()))
            .try_for_each(|row| writer.row(row))
            .ok()?;
        writer.finish().ok()?.is_none().then_some(text)
    }
}

impl Iterator for Pages {
    type Item = Page;

    fn next(&mut self) -> Option<Page> {
        let mut keys = Vec::new();
        while keys.len() < PAGE_KEYS
            && let Some(row) = self.tuples.advance()
        {
            keys.extend(row);
        }
        (!keys.is_empty()).then(|| match self.print(&keys) {
            Some(text) => Page::Text(text),
            None => Page::Facts(keys.chunks(self.relation.arity()).collect()),
        })
    }
}
