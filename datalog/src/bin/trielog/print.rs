//! Results on standard output, in Soufflé's forms.

use std::io::{self, Write};

use trielog::{Database, Relation};

use crate::console::Console;
use crate::failure::Failure;
use crate::stream;

const FRAME_START: &str = "---------------";
const ROWS_EDGE: &str = "===============";

/// Prints the name and the size of each relation.
pub fn sizes(db: &Database, relations: &[Relation]) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    for relation in relations {
        let size = db.len(relation)?;
        writeln!(out, "{}\t{size}", relation.name()).map_err(Failure::Stdout)?;
    }
    Ok(())
}

/// Prints the rows of each relation below its name and its column names.
pub fn frames(db: &Database, relations: &[Relation], console: &Console) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    for relation in relations {
        let columns: Vec<&str> = relation.columns().map(|(name, _)| name).collect();
        let (name, columns) = (relation.name(), columns.join("\t"));
        writeln!(out, "{FRAME_START}\n{name}\n{columns}\n{ROWS_EDGE}").map_err(Failure::Stdout)?;
        let warnings = stream::write_rows(db, relation, &mut out, Failure::Stdout)?;
        writeln!(out, "{ROWS_EDGE}").map_err(Failure::Stdout)?;
        console.warn(&warnings);
    }
    Ok(())
}
