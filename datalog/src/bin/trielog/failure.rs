//! Why a run stopped early.

use std::path::{Path, PathBuf};
use std::{fmt, io};

#[derive(Debug)]
pub enum Failure {
    /// A fault in the program or its facts.
    Engine(trielog::Error),
    OutputDir(PathBuf, io::Error),
    OutputFile(PathBuf, io::Error),
    Stdout(io::Error),
}

impl Failure {
    pub fn output_dir(dir: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::OutputDir(dir.to_owned(), cause)
    }

    pub fn output_file(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::OutputFile(path.to_owned(), cause)
    }

    /// Whether the reader of standard output left, as `head` does when it has seen enough.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Stdout(cause) if cause.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl From<trielog::Error> for Failure {
    fn from(error: trielog::Error) -> Self {
        Self::Engine(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Engine(error) => error.fmt(f),
            Self::OutputDir(dir, cause) => {
                let dir = dir.display();
                write!(f, "error: cannot use the output directory {dir}: {cause}")
            }
            Self::OutputFile(path, cause) => {
                write!(f, "error: cannot write {}: {cause}", path.display())
            }
            Self::Stdout(cause) => write!(f, "error: cannot write to standard output: {cause}"),
        }
    }
}
