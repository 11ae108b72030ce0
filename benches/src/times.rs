//! Timing, and the summary of many timings.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::Result;

/// The result of `work`, and how long it took.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let start = Instant::now();
    work().map(|result| (result, start.elapsed()))
}

/// The median, the mean and the worst of some timings.
pub struct Times {
    median: Duration,
    /// Their arithmetic mean.
    pub mean: Duration,
    /// The longest one.
    pub worst: Duration,
}

impl Times {
    /// Summarises `times`, which must not be empty.
    pub fn of(mut times: Vec<Duration>) -> Self {
        times.sort_unstable();
        Self {
            median: times[times.len() / 2],
            mean: times.iter().sum::<Duration>().div_f64(times.len() as f64),
            worst: times[times.len() - 1],
        }
    }
}

impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            median,
            mean,
            worst,
        } = self;
        write!(f, "median {median:.2?}, mean {mean:.2?}, worst {worst:.2?}")
    }
}
