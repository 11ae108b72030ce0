//! Reading a process's share of the inputs. A share is arbitrary, and is routed later.

use std::io::{self, Read};
use std::path::PathBuf;

use trielog_trie::{TupleBuilder, TupleSet};

use super::{Readers, Shard};
use crate::control::LimitChecker;
use crate::database::Inputs;
use crate::error::{Diagnostic, Error};
use crate::io::Input;
use crate::ir::DirectiveKind;
use crate::program::Relation;

impl Shard {
    /// The files that a relation reads, unless it reads standard input or has a faulty directive.
    pub fn input_files(&self, inputs: &Inputs, relation: &Relation) -> Option<Vec<PathBuf>> {
        let directives = self.db.options(relation, DirectiveKind::Input).ok()?;
        directives.iter().map(|it| it.path(&inputs.dir)).collect()
    }

    /// Reads all inputs of a relation on this process alone.
    pub fn load_alone(
        &mut self,
        inputs: &Inputs,
        relation: &Relation,
        stdin: &mut dyn Read,
    ) -> Result<Vec<Diagnostic>, Error> {
        let (facts, warnings) = inputs.follow(&mut self.db, relation, 0, Some(stdin))?;
        self.add_facts(relation, &facts);
        Ok(warnings)
    }

    /// Reads a share of a relation's files, while the other `readers` read theirs. All give its
    /// symbols and large numbers the same codes.
    pub fn load_share(
        &mut self,
        inputs: &Inputs,
        relation: &Relation,
        readers: &mut Readers<'_>,
    ) -> Result<Vec<Diagnostic>, Error> {
        if let Some(facts) = self.read_split(inputs, relation, readers)? {
            self.add_facts(relation, &facts);
            return Ok(Vec::new());
        }
        let dealt = Inputs {
            share: (readers.index, readers.count),
            ..inputs.clone()
        };
        let warnings = self.load_alone(&dealt, relation, &mut io::empty())?;
        // No output replaces these files, so nothing need remember their facts.
        self.db.version_mut().forget_origins(|_| false);
        Ok(warnings)
    }

    fn read_split(
        &self,
        inputs: &Inputs,
        relation: &Relation,
        readers: &mut Readers<'_>,
    ) -> Result<Option<TupleSet>, Error> {
        let [options] = &self.db.options(relation, DirectiveKind::Input)?[..] else {
            return Ok(None);
        };
        let Some(path) = options.path(&inputs.dir).filter(|_| readers.count > 1) else {
            return Ok(None);
        };
        let limits = self.db.version().limits.clone();
        let (guard, mut facts) = (LimitChecker::new(&limits), TupleBuilder::new());
        let input = Input {
            file: &path.to_string_lossy(),
            relation,
            options,
            pool: &limits.pool(),
            warnings: &mut Vec::new(),
            proceed: &mut || guard.check_while("reading", relation.name()),
        };
        let is_read = input.read_split(&path, readers, |row| facts.push(row))?;
        Ok(is_read.then(|| facts.finish()))
    }

    fn add_facts(&mut self, relation: &Relation, facts: &TupleSet) {
        self.tables[relation.id()].full.add_all(&[], facts);
    }
}
