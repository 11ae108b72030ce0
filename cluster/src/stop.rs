//! Why a process stops early, in a form that it can tell the others.

use std::fmt::Display;
use std::io;
use std::path::Path;

use trielog::ErrorKind;
use trielog::command::failure::{Failure, LIMIT_STATUS};

/// The exit status of a run that has lost a process, or never had them all.
pub const LOST_STATUS: u8 = 4;

#[derive(Clone, Debug)]
pub struct Stop {
    pub status: u8,
    pub message: String,
}

impl Stop {
    pub fn fault(message: impl Display) -> Self {
        Self {
            status: 1,
            message: format!("error: {message}"),
        }
    }

    pub fn wrong_call(message: impl Display) -> Self {
        Self {
            status: 2,
            ..Self::fault(message)
        }
    }

    pub fn unreadable(path: &Path, cause: &io::Error) -> Self {
        Self::fault(format!("cannot read {}: {cause}", path.display()))
    }

    pub fn lost(message: impl Display) -> Self {
        Self {
            status: LOST_STATUS,
            ..Self::fault(message)
        }
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self {
            status: if failure.is(ErrorKind::Limit) {
                LIMIT_STATUS
            } else {
                1
            },
            message: failure.to_string(),
        }
    }
}

impl From<trielog::Error> for Stop {
    fn from(error: trielog::Error) -> Self {
        Failure::from(error).into()
    }
}
