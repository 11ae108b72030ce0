//! A record of the attributes that a pass touches.

use std::cell::RefCell;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Accesses {
    pub reads: BTreeSet<String>,
    pub writes: BTreeSet<String>,
}

thread_local! {
    static RECORD: RefCell<Option<Accesses>> = const { RefCell::new(None) };
}

impl Accesses {
    /// Those that `work` makes on this thread.
    #[cfg(feature = "cli")]
    pub fn during<T>(work: impl FnOnce() -> T) -> (T, Self) {
        RECORD.set(Some(Self::default()));
        (work(), RECORD.take().unwrap_or_default())
    }

    pub(super) fn note_read(name: &str) {
        RECORD.with_borrow_mut(|record| record.as_mut().map(|it| it.reads.insert(name.into())));
    }

    pub(super) fn note_write(name: &str) {
        RECORD.with_borrow_mut(|record| record.as_mut().map(|it| it.writes.insert(name.into())));
    }
}
