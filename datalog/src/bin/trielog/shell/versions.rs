//! The named versions, with a journal from which a command is rolled back or undone.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use trielog::{Database, Snapshot};

use super::ancestry::Ancestry;
use super::line::{Line, Part};
use super::snapshots;
use super::version::Version;
use trielog::command::args::Args;
use trielog::command::failure::Failure;
use trielog::command::snapshot::resolve;

const FIRST_NAME: &str = "main";

/// How many changes `:undo` can take back. Each keeps an old version alive.
const UNDO_DEPTH: usize = 50;

pub struct Versions {
    named: BTreeMap<String, Version>,
    current: String,
    /// The flags, with the pragmas of the program file as it was last read.
    args: Rc<Args>,
    ancestry: Ancestry,
    /// The snapshots that were opened or saved, whose versions a save may therefore drop.
    files: BTreeSet<PathBuf>,
    /// What the running command has replaced.
    journal: Vec<Replaced>,
    /// The latest changes, oldest first.
    changes: VecDeque<Change>,
}

enum Replaced {
    Version(String, Option<Version>),
    Current(String),
    Args(Rc<Args>),
}

struct Change {
    /// The start of its command.
    summary: String,
    journal: Vec<Replaced>,
}

impl Versions {
    pub fn new(db: Database, args: Args) -> Self {
        let mut ancestry = Ancestry::default();
        let root = ancestry.commit(&db, &[]);
        Self {
            named: [(FIRST_NAME.to_owned(), Version::new(db, root))].into(),
            current: FIRST_NAME.to_owned(),
            args: Rc::new(args),
            ancestry,
            files: BTreeSet::new(),
            journal: Vec::new(),
            changes: VecDeque::new(),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.named.keys().map(String::as_str)
    }

    pub fn current_name(&self) -> &str {
        &self.current
    }

    pub fn current(&self) -> &Version {
        &self.named[&self.current]
    }

    pub fn args(&self) -> Rc<Args> {
        self.args.clone()
    }

    pub fn find(&self, name: Part<'_>) -> Result<&Version, Failure> {
        let missing = || name.error(format!("there is no version `{}`", name.text));
        self.named.get(name.text).ok_or_else(missing)
    }

    pub fn insert(&mut self, name: &str, version: Version) {
        let old = self.named.insert(name.to_owned(), version);
        self.journal.push(Replaced::Version(name.to_owned(), old));
    }

    pub fn remove(&mut self, name: &str) {
        let old = self.named.remove(name);
        self.journal.push(Replaced::Version(name.to_owned(), old));
    }

    /// Also notes the name, so that undoing the change moves back to where it was made.
    pub fn replace_current(&mut self, version: Version) {
        let name = self.current.clone();
        self.insert(&name, version);
        self.move_to(&name);
    }

    pub fn set_args(&mut self, args: Args) {
        let old = mem::replace(&mut self.args, Rc::new(args));
        self.journal.push(Replaced::Args(old));
    }

    fn move_to(&mut self, name: &str) {
        let old = mem::replace(&mut self.current, name.to_owned());
        self.journal.push(Replaced::Current(old));
    }

    pub fn switch(&mut self, name: Part<'_>) -> Result<(), Failure> {
        self.find(name)?;
        self.move_to(name.text);
        Ok(())
    }

    pub fn fork(&mut self, name: Part<'_>) -> Result<(), Failure> {
        if self.named.contains_key(name.text) {
            return Err(name.error(format!("there is already a version `{}`", name.text)));
        }
        let mut copy = self.current().clone();
        copy.commit = self.ancestry.commit(&copy.db, &[copy.commit]);
        self.replace_current(copy.clone());
        self.insert(name.text, copy);
        self.move_to(name.text);
        Ok(())
    }

    /// Copies the current version under a free name, which it returns.
    pub fn copy_current(&mut self) -> String {
        let mut names = (1..).map(|n| format!("{}~{n}", self.current));
        let name = names.find(|name| !self.named.contains_key(name));
        let name = name.expect("names are endless");
        self.insert(&name, self.current().clone());
        name
    }

    pub fn discard(&mut self, name: Part<'_>) -> Result<(), Failure> {
        let text = name.text;
        if text == self.current {
            return Err(name.error("this is the current version; `:switch` to another first"));
        } else if name.count().is_ok() && !self.named.contains_key(text) {
            let message = format!("there is no version `{text}`; `:drop rule {text}` drops a rule");
            return Err(name.error(message));
        }
        self.find(name)?;
        self.remove(text);
        Ok(())
    }

    pub fn snapshot(&self) -> Snapshot {
        snapshots::pack(&self.named, &self.current, &self.ancestry)
    }

    pub fn knows_file(&self, path: &Path) -> bool {
        resolve(path).is_some_and(|file| self.files.contains(&file))
    }

    pub fn note_file(&mut self, path: &Path) {
        self.files.extend(resolve(path));
    }

    /// Replaces all versions by those of the snapshot that was read from `path`.
    pub fn open(&mut self, snapshot: Snapshot, path: &Path) -> Result<(), Failure> {
        let opened = snapshots::unpack(snapshot, &mut self.ancestry);
        let (named, current) = opened.ok_or_else(|| Failure::NoVersions(path.to_owned()))?;
        for name in Vec::from_iter(self.named.keys().cloned()) {
            self.remove(&name);
        }
        for (name, version) in named {
            self.insert(&name, version);
        }
        self.move_to(&current);
        self.note_file(path);
        Ok(())
    }

    /// Merges the version `name` into `ours`, which is to replace the current one.
    pub fn merge(&mut self, ours: &mut Version, name: Part<'_>) -> Result<(), Failure> {
        let mut theirs = self.find(name)?.clone();
        if name.text == self.current {
            return Ok(());
        } else if !self.ancestry.are_related(ours.commit, theirs.commit) {
            return Err(name.error("the snapshot does not say where the two versions parted"));
        }
        let base = self.ancestry.base(&[ours.commit], theirs.commit)?;
        ours.db.merge(&theirs.db, &base)?;
        // A commit keeps its database, which should share what the version goes on to derive.
        ours.db.evaluate()?;
        theirs.commit = self.ancestry.commit(&theirs.db, &[theirs.commit]);
        ours.commit = (self.ancestry).commit(&ours.db, &[ours.commit, theirs.commit]);
        self.insert(name.text, theirs);
        Ok(())
    }

    /// Ends a command that has changed no facts, rules or names.
    pub fn keep(&mut self) {
        self.journal.clear();
    }

    /// Ends a command that has failed.
    pub fn roll_back(&mut self) {
        let journal = mem::take(&mut self.journal);
        self.restore(journal);
    }

    /// Ends a command that [`Versions::undo`] can take back.
    pub fn record(&mut self, command: &Line) {
        if self.changes.len() == UNDO_DEPTH {
            self.changes.pop_front();
        }
        self.changes.push_back(Change {
            summary: trielog_language::error::quoted(command.whole().text.as_bytes()),
            journal: mem::take(&mut self.journal),
        });
        let journals = self.changes.iter().flat_map(|change| &change.journal);
        let undoable = journals.filter_map(|replaced| match replaced {
            Replaced::Version(_, version) => version.as_ref(),
            Replaced::Current(_) | Replaced::Args(_) => None,
        });
        let live = self.named.values().chain(undoable);
        self.ancestry.prune(live.map(|version| version.commit));
    }

    /// Takes back the last change, and returns its summary.
    pub fn undo(&mut self, line: &Line) -> Result<String, Failure> {
        let Some(Change { summary, journal }) = self.changes.pop_back() else {
            let message = format!("there is no change to undo; the last {UNDO_DEPTH} are kept");
            return Err(line.whole().error(message));
        };
        self.restore(journal);
        Ok(summary)
    }

    fn restore(&mut self, journal: Vec<Replaced>) {
        for replaced in journal.into_iter().rev() {
            match replaced {
                Replaced::Version(name, Some(version)) => _ = self.named.insert(name, version),
                Replaced::Version(name, None) => _ = self.named.remove(&name),
                Replaced::Current(name) => self.current = name,
                Replaced::Args(args) => self.args = args,
            }
        }
    }
}
