//! Why a run stopped early.

use std::path::PathBuf;
use std::process::ExitCode;
use std::{fmt, io};

use crate::{Diagnostic, ErrorKind};

/// The exit status of a run that a limit has stopped.
pub const LIMIT_STATUS: u8 = 3;

#[derive(Debug)]
pub enum Failure {
    /// A fault in the program or its facts.
    Engine(crate::Error),
    /// A line that the shell cannot follow.
    Command(Diagnostic),
    Signals(io::Error),
    /// The command of `--preprocessor`, and how it failed.
    Preprocessor(String, String),
    /// The program that `-o` put in this executable cannot be read.
    Embedded(io::Error),
    Write(PathBuf, io::Error),
    /// The shell cannot start from this snapshot, which is empty.
    NoVersions(PathBuf),
    Stdin(io::Error),
    /// A result holds a record that is too long to print.
    LongRecord,
    Stdout(io::Error),
}

impl Failure {
    pub fn is(&self, kind: ErrorKind) -> bool {
        matches!(self, Self::Engine(error) if error.kind() == kind)
    }

    pub fn status(&self) -> ExitCode {
        ExitCode::from(if self.is(ErrorKind::Limit) {
            LIMIT_STATUS
        } else {
            1
        })
    }

    /// Whether the reader of standard output left, as `head` does when it has seen enough.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Stdout(cause) if cause.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        Self::Engine(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Engine(error) => error.fmt(f),
            Self::Command(diagnostic) => diagnostic.fmt(f),
            Self::Preprocessor(command, cause) => {
                write!(f, "error: the preprocessor `{command}` failed: {cause}")
            }
            Self::Embedded(cause) => {
                write!(
                    f,
                    "error: cannot read the program in this executable: {cause}"
                )
            }
            Self::LongRecord => write!(
                f,
                "error: a record of the result is longer than {} MiB as text, which is the limit",
                crate::Record::MAX_TEXT >> 20
            ),
            Self::Stdin(cause) => write!(f, "error: cannot read commands: {cause}"),
            Self::Write(path, cause) => {
                write!(f, "error: cannot write {}: {cause}", path.display())
            }
            Self::NoVersions(path) => {
                write!(f, "error: the snapshot {} has no versions", path.display())
            }
            Self::Signals(cause) => write!(f, "error: cannot catch signals: {cause}"),
            Self::Stdout(cause) => write!(f, "error: cannot write to standard output: {cause}"),
        }
    }
}
