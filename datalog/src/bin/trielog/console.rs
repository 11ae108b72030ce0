//! Standard error: messages, and on a terminal one line of progress below them.

use std::cell::Cell;
use std::fmt::{self, Display};
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use trielog::Diagnostic;

const TICK: Duration = Duration::from_millis(100);

pub struct Console {
    /// Hidden unless standard error is a terminal, and cleared when dropped.
    status: ProgressBar,
    shows_warnings: Cell<bool>,
    is_verbose: bool,
}

impl Console {
    pub fn new(is_verbose: bool) -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}");
        let status = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
        if !status.is_hidden() {
            status.enable_steady_tick(TICK);
        }
        Self {
            status,
            shows_warnings: Cell::new(true),
            is_verbose,
        }
    }

    pub fn show_warnings(&self, shows_warnings: bool) {
        self.shows_warnings.set(shows_warnings);
    }

    /// Notes the start of a stage of the run.
    pub fn stage(&self, text: fmt::Arguments<'_>) {
        if self.is_verbose {
            self.say(format_args!(
                "{:8.3} s  {text}",
                self.status.elapsed().as_secs_f64()
            ));
        }
        self.status(text);
    }

    pub fn shows_status(&self) -> bool {
        !self.status.is_hidden()
    }

    /// Replaces the line of progress.
    pub fn status(&self, text: fmt::Arguments<'_>) {
        if !self.status.is_finished() {
            self.status.set_message(text.to_string());
        }
    }

    /// Clears the line of progress for good, as standard output may share its terminal.
    pub fn end_status(&self) {
        self.status.finish_and_clear();
    }

    /// Prints `message` and a line end.
    pub fn say(&self, message: impl Display) {
        let text = format!("{message}\n");
        // There is nowhere left to report a failure of standard error.
        let _ = (self.status).suspend(|| io::stderr().write_all(text.as_bytes()));
    }

    /// Prints a warning of the command's own.
    pub fn caution(&self, message: impl Display) {
        if self.shows_warnings.get() {
            self.say(format_args!("warning: {message}\n"));
        }
    }

    pub fn warn(&self, warnings: &[Diagnostic]) {
        if self.shows_warnings.get() {
            for warning in warnings {
                self.say(format_args!("{warning}\n"));
            }
        }
    }
}
