//! The line of progress on a terminal. It appears only once the work in hand has taken a while.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const TICK: Duration = Duration::from_millis(100);
const DELAY: Duration = Duration::from_millis(200);

/// Clones share the line.
#[derive(Clone, Default)]
pub struct Status(Arc<Mutex<Option<Work>>>);

struct Work {
    started: Instant,
    message: String,
    /// Absent until the delay is over.
    bar: Option<ProgressBar>,
}

impl Status {
    /// `None` unless standard error is a terminal that can redraw a line.
    pub fn on_terminal() -> Option<Self> {
        if ProgressDrawTarget::stderr().is_hidden() {
            return None;
        }
        let status = Self::default();
        let shared = Arc::downgrade(&status.0);
        let redraw = move || {
            while let Some(work) = shared.upgrade() {
                Self(work).work().iter_mut().for_each(Work::draw);
                thread::sleep(TICK);
            }
        };
        thread::Builder::new().spawn(redraw).ok().map(|_| status)
    }

    pub fn start(&self) {
        *self.work() = Some(Work {
            started: Instant::now(),
            message: "working".to_owned(),
            bar: None,
        });
    }

    pub fn set(&self, message: fmt::Arguments<'_>) {
        if let Some(work) = &mut *self.work() {
            work.message = message.to_string();
        }
    }

    pub fn end(&self) {
        if let Some(Work { bar: Some(bar), .. }) = self.work().take() {
            bar.finish_and_clear();
        }
    }

    /// Lets `write` put whole lines above this one.
    pub fn above(&self, write: impl FnOnce()) {
        match &*self.work() {
            Some(Work { bar: Some(bar), .. }) => bar.suspend(write),
            _ => write(),
        }
    }

    fn work(&self) -> MutexGuard<'_, Option<Work>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Work {
    fn draw(&mut self) {
        let elapsed = self.started.elapsed();
        if elapsed < DELAY {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}");
            let bar = ProgressBar::new_spinner().with_elapsed(elapsed);
            bar.with_style(style.expect("the template is valid"))
        });
        bar.set_message(self.message.clone());
        bar.tick();
    }
}
