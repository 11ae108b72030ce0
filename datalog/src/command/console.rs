//! Standard error: messages, and on a terminal one line of progress below them.

use std::cell::Cell;
use std::fmt::{self, Display};
use std::io::{self, Write};
use std::time::Instant;

use crate::Progress;
use indicatif::HumanCount;

use super::status::Status;
use super::style::{self, Style};

pub struct Console {
    /// Absent unless standard error is a terminal.
    status: Option<Status>,
    style: Style,
    started: Instant,
    shows_warnings: Cell<bool>,
    is_verbose: bool,
}

impl Console {
    pub fn new(is_verbose: bool) -> Self {
        let console = Self {
            status: Status::on_terminal(),
            style: Style::of(&io::stderr()),
            started: Instant::now(),
            shows_warnings: Cell::new(true),
            is_verbose,
        };
        console.start_status();
        console
    }

    pub fn show_warnings(&self, shows_warnings: bool) {
        self.shows_warnings.set(shows_warnings);
    }

    /// Notes the start of a stage of the run.
    pub fn stage(&self, text: fmt::Arguments<'_>) {
        if self.is_verbose {
            self.say(format_args!(
                "{:8.3} s  {text}",
                self.started.elapsed().as_secs_f64()
            ));
        }
        self.status(text);
    }

    pub fn shows_status(&self) -> bool {
        self.status.is_some()
    }

    /// Starts the clock of a new piece of work. The line of progress appears if that takes long.
    pub fn start_status(&self) {
        self.status.iter().for_each(Status::start);
    }

    /// Replaces the line of progress.
    pub fn status(&self, text: fmt::Arguments<'_>) {
        self.status.iter().for_each(|status| status.set(text));
    }

    /// A callback that shows how far an evaluation has come.
    pub fn progress(&self) -> impl FnMut(&Progress<'_>) + Send + use<> {
        let status = self.status.clone();
        move |progress| {
            let (relation, derived) = (progress.relation(), HumanCount(progress.derived()));
            if let Some(status) = &status {
                status.set(format_args!("deriving {relation}: {derived} facts in all"));
            }
        }
    }

    /// Clears the line of progress until the next start, as standard output may share its terminal.
    pub fn end_status(&self) {
        self.status.iter().for_each(Status::end);
    }

    /// Prints `message` and a line end.
    pub fn say(&self, message: impl Display) {
        let text = self.style.lines(&message.to_string(), |line| {
            let kinds = [("error:", style::ERROR), ("warning:", style::WARNING)];
            let (word, colour) = kinds.into_iter().find(|it| line.starts_with(it.0))?;
            Some((0..word.len(), colour))
        });
        // There is nowhere left to report a failure of standard error.
        let write = || _ = io::stderr().write_all(text.as_bytes());
        match &self.status {
            Some(status) => status.above(write),
            None => write(),
        }
    }

    /// Prints a warning of the command's own.
    pub fn caution(&self, message: impl Display) {
        if self.shows_warnings.get() {
            self.say(format_args!("warning: {message}\n"));
        }
    }

    pub fn warn(&self, warnings: &[impl Display]) {
        if self.shows_warnings.get() {
            for warning in warnings {
                self.say(format_args!("{warning}\n"));
            }
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.end_status();
    }
}
