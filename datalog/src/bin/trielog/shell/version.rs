//! One version of the shell, and the changes to its program.

use trielog::{Database, Relation, Text, WrittenRule};
use trielog_trie::Map;

use super::ancestry::CommitId;
use super::line::Part;
use trielog::command::args::Args;
use trielog::command::batch::Stdin;
use trielog::command::console::Console;
use trielog::command::failure::Failure;
use trielog::command::{batch, program};

/// Cloning is O(1). A method that fails may leave it half changed, so commands work on a clone.
#[derive(Clone)]
pub struct Version {
    pub db: Database,
    /// Where it last parted from or met another.
    pub commit: CommitId,
    /// The declarations and rules that the program file does not hold, numbered as they were typed.
    typed: Map<u64, Text>,
}

impl Version {
    pub fn new(db: Database, commit: CommitId) -> Self {
        let typed = Map::new();
        Self { db, commit, typed }
    }

    /// A version from a snapshot, whose last texts were typed: so many, or else all but the first.
    pub fn opened(db: Database, commit: CommitId, typed: Option<usize>) -> Self {
        let texts = db.program().texts();
        let untyped = typed.map_or(1, |typed| texts.len().saturating_sub(typed));
        let typed = (0..).zip(texts.into_iter().skip(untyped)).collect();
        Self { db, commit, typed }
    }

    pub fn typed_count(&self) -> usize {
        self.typed.len()
    }

    pub fn relation(&self, name: Part<'_>) -> Result<Relation, Failure> {
        let found = self.db.program().relation(name.text);
        found.map_err(|error| name.error(error.diagnostics()[0].message()))
    }

    pub fn add(&mut self, part: Part<'_>, args: &Args, console: &Console) -> Result<(), Failure> {
        let (before, text) = (self.db.program(), part.datalog());
        // A plain fact needs no new program.
        if part.text.ends_with('.')
            && let Ok((relation, row)) = before.fact(text.clone())
        {
            self.db.insert(&relation, row)?;
            return Ok(());
        }
        self.db.add(text.clone())?;
        let next = self.typed.last().map_or(0, |(number, _)| number + 1);
        self.typed.insert(next, text);
        console.warn(&batch::inputs(args).load_new(&mut self.db, &mut Stdin::of_shell())?);
        Ok(())
    }

    pub fn drop_rule(&mut self, rule: &WrittenRule) -> Result<(), Failure> {
        // A rule knows its text by identity, so `typed` and the program must share the new one.
        let texts = self.db.program().texts();
        let rest = texts.iter().find_map(|text| rule.removed_from(text));
        let rest = rest.filter(|rest| !rest.is_blank());
        let edited = |text: &Text| match rule.removed_from(text) {
            Some(_) => rest.clone(),
            None => Some(text.clone()),
        };
        let typed = self.typed.iter();
        self.typed = (typed.filter_map(|(number, text)| Some((number, edited(text)?)))).collect();
        // No declaration changes, so there is no warning of lost facts.
        self.db.replace_program(texts.iter().filter_map(edited))?;
        Ok(())
    }

    /// Moves to the program `file`, with all that was typed and still fits it, and reads the
    /// inputs again. Returns whether anything had to be dropped.
    pub fn reload(&mut self, file: &Text, args: &Args, console: &Console) -> Result<bool, Failure> {
        let typed = self.typed.len();
        let mut trial = Database::new(&program::check(file, args, console)?);
        for (number, text) in self.typed.clone().iter() {
            let Err(error) = trial.add(text.clone()) else {
                continue;
            };
            let (cause, place) = (error.diagnostics()[0].message(), text.diagnostic(0..0, ""));
            console.caution(format_args!(
                "dropped what was typed at {}:{}: {cause}",
                place.file().unwrap_or_default(),
                place.line().unwrap_or_default(),
            ));
            self.typed.remove(number);
        }
        let losses = self
            .db
            .replace_program([file].into_iter().chain(self.typed.values()).cloned())?;
        console.warn(&losses);
        console.warn(&batch::inputs(args).reload(&mut self.db, &mut Stdin::of_shell())?);
        Ok(self.typed.len() < typed || !losses.is_empty())
    }
}
