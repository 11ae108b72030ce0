//! Any program, in trielog's library.

use std::path::Path;

use anyhow::Result;
use trielog::{Database, Program, Relation, Type, Value};
use trielog_benches::Fact;

use crate::Engine;

pub struct Library {
    database: Database,
    input: Relation,
    results: Vec<Relation>,
}

impl Library {
    pub fn load(program: &Path, folder: &Path, input: &str) -> Result<Self> {
        let program = Program::from_file(program)?;
        let mut database = Database::new(&program);
        for relation in program.needed_inputs() {
            database.load(&relation, folder.join(format!("{}.facts", relation.name())))?;
        }
        Ok(Self {
            database,
            input: program.relation(input)?,
            results: program.printed_sizes(),
        })
    }
}

impl Engine for Library {
    fn set(&mut self, fact: &Fact, is_given: bool) -> Result<()> {
        let value = |((_, ty), text): ((&str, Type), &String)| {
            Ok(match ty {
                Type::Symbol => Value::Symbol(text.as_bytes().into()),
                Type::Unsigned => Value::Unsigned(text.parse()?),
                _ => Value::Number(text.parse()?),
            })
        };
        let columns = self.input.columns().zip(fact);
        let row = columns.map(value).collect::<Result<Vec<_>>>()?;
        if is_given {
            self.database.insert(&self.input, row)?;
        } else {
            self.database.remove(&self.input, row)?;
        }
        Ok(())
    }

    fn settle(&mut self) -> Result<u64> {
        self.database.evaluate()?;
        let size = |relation| Ok(self.database.len(relation)?);
        self.results.iter().map(size).sum()
    }
}
