//! What the requests mean.

use trielog::{Change, Changes, Commit, Program, Query, Relation, Revision, Row};

use crate::rules::Relations;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Row, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exposure {
    package: String,
    depth: u32,
}

/// The handles and prepared queries, which serve every revision.
pub struct Schema {
    given: Relations,
    pub exposed: Relation<Exposure>,
    parts: Query<String, String>,
    depth: Query<String, u32>,
}

impl Schema {
    pub fn of(program: &Program) -> Result<Self> {
        Ok(Self {
            given: Relations::of(program)?,
            exposed: program.typed("exposed")?,
            parts: program.query(&["package"], "needs(package, part)")?,
            depth: program.query(&["package"], "exposed(package, depth)")?,
        })
    }

    /// Reads edits that are separated by commas.
    pub fn commit(&self, edits: &str) -> Result<Commit> {
        let (given, mut commit) = (&self.given, Commit::new());
        let release = |word: &str| {
            let number = word.parse::<u64>();
            number.map_err(|_| format!("error: `{word}` is no release number"))
        };
        for edit in edits.split(',') {
            match Vec::from_iter(edit.split_whitespace())[..] {
                ["install", p, r] => {
                    commit.replace(&given.installed, &["package"], (p, release(r)?))
                }
                ["fix", p, r] => commit.replace(&given.fixed, &["package"], (p, release(r)?)),
                ["link", p, d] => commit.insert(&given.depends, (p, d)),
                ["unlink", p, d] => commit.remove(&given.depends, (p, d)),
                ["purge", p] => commit
                    .remove_where(&given.installed, [("package", p)])
                    .remove_where(&given.depends, [("package", p)]),
                _ => return Err(format!("error: `{}` is no edit", edit.trim()).into()),
            };
        }
        Ok(commit)
    }

    /// Answers a request that changes nothing.
    pub fn answer(&self, request: &str, revision: &Revision) -> Result<String> {
        match request.split_once(' ').unwrap_or((request, "")) {
            ("needs", package) => {
                let mut parts = Vec::from_iter(revision.ask(&self.parts, package)?);
                parts.sort();
                Ok(list(&parts))
            }
            ("why", package) => match revision.ask(&self.depth, package)?.next() {
                Some(depth) => Ok(revision
                    .explain(&self.exposed, (package, depth))?
                    .to_string()),
                None => Ok("not exposed".to_owned()),
            },
            ("try", edits) => {
                let mut trial = revision.fork();
                let changes = trial.commit(self.commit(edits)?.watch(&self.exposed))?;
                self.describe(&changes)
            }
            ("memory", "") => Ok(revision.memory().to_string()),
            _ => Err(format!("error: `{request}` is no request").into()),
        }
    }

    /// The gains and then the losses of `exposed`.
    pub fn describe(&self, changes: &Changes) -> Result<String> {
        let mut changes = Vec::from_iter(changes.of(&self.exposed)?);
        changes.sort();
        let words = changes.into_iter().map(|change| match change {
            Change::Added(Exposure { package, depth }) => format!("+{package}/{depth}"),
            Change::Removed(Exposure { package, depth }) => format!("-{package}/{depth}"),
        });
        Ok(list(&Vec::from_iter(words)))
    }
}

fn list(words: &[String]) -> String {
    match words {
        [] => "nothing".to_owned(),
        _ => words.join(" "),
    }
}
