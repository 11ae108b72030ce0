//! The subscriber's end of a feed.

use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::prelude::*;
use trielog::Revision;

use crate::call::lock;
use crate::commit::{Changed, changed};
use crate::database::Database;
use crate::errors::{Result, guarded};
use crate::functors::Functors;
use crate::versions::Version;

#[pyclass(frozen, module = "trielog._native")]
pub struct Feed {
    /// With the token that tells its database that it has a subscriber. `None` once it has ended.
    open: Mutex<Option<(trielog::Feed, Arc<()>)>>,
    functors: Functors,
}

impl Feed {
    /// The feed, and the version that it starts from.
    pub fn new(feed: trielog::Feed, token: Arc<()>, functors: Functors) -> (Self, Database) {
        let start = feed.revision().clone();
        let open = Mutex::new(Some((feed, token)));
        let feed = Self { open, functors };
        let start = feed.fork(&start);
        (feed, start)
    }

    fn fork(&self, revision: &Revision) -> Database {
        Database::holding(Version {
            db: revision.fork(),
            functors: self.functors.clone(),
        })
    }
}

#[pymethods]
impl Feed {
    /// Waits without hearing Ctrl-C, so the caller asks for a short time and repeats.
    fn poll(&self, py: Python<'_>, milliseconds: u64) -> Result<Option<(Database, Changed)>> {
        // Not `call::run`, which would drop an update that arrives together with a signal.
        py.detach(|| {
            guarded(|| {
                let mut open = lock(&self.open);
                let timeout = Duration::from_millis(milliseconds);
                Ok(
                    match open.as_mut().map(|(feed, _)| feed.next_timeout(timeout)) {
                        Some(Ok(update)) => {
                            Some((self.fork(update.revision()), changed(update.changes())))
                        }
                        Some(Err(RecvTimeoutError::Timeout)) => None,
                        Some(Err(RecvTimeoutError::Disconnected)) | None => {
                            *open = None;
                            None
                        }
                    },
                )
            })
        })
    }

    fn has_ended(&self) -> bool {
        self.open.try_lock().is_ok_and(|open| open.is_none())
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| *lock(&self.open) = None);
    }
}
