//! The arguments on which functors have failed during the calls under way.
//!
//! The engine skips a row on which a functor fails, and then calls it again to learn whether the rule
//! guards against that. A function that succeeded the second time, as one may that depends on a
//! network or on its thread, would lose the row in silence. So a failure stands until every call that
//! may have met it has ended.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use trielog::Value;

use crate::call::lock;

/// The address of a function, and its arguments.
type Key = (usize, Vec<Value>);

struct Log {
    /// The number of the latest call to start.
    latest: u64,
    /// The numbers of the calls under way, in order.
    running: Vec<u64>,
    /// The words for each failure, by what `latest` then was.
    failed: BTreeMap<u64, HashMap<Key, String>>,
}

static LOG: Mutex<Log> = Mutex::new(Log {
    latest: 0,
    running: Vec::new(),
    failed: BTreeMap::new(),
});

/// Keeps the failures that occur while it lives.
pub struct Failures(u64);

impl Failures {
    pub fn keep() -> Self {
        let mut log = lock(&LOG);
        log.latest += 1;
        let number = log.latest;
        log.running.push(number);
        Self(number)
    }

    /// The `outcome` of a function, unless it has just failed on the same arguments.
    pub fn settle(key: Key, outcome: Result<Value, String>) -> Result<Value, String> {
        let mut log = lock(&LOG);
        if let Err(words) = &outcome {
            let latest = log.latest;
            let failed = log.failed.entry(latest).or_default();
            failed.insert(key, words.clone());
        } else if let Some(words) = log.failed.values().find_map(|failed| failed.get(&key)) {
            return Err(words.clone());
        }
        outcome
    }
}

impl Drop for Failures {
    fn drop(&mut self) {
        let mut log = lock(&LOG);
        log.running.retain(|&number| number != self.0);
        let oldest = log.running.first().copied().unwrap_or(u64::MAX);
        log.failed = log.failed.split_off(&oldest);
    }
}
