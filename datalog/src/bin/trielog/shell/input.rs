//! Commands, from a script or from a line editor.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{Behavior, CompletionType, Config, Editor};

use super::comments::Comments;
use super::complete::Names;
use super::continuation::{self, Continuation};
use super::history::{self, History};
use super::line::Line;
use super::session::Session;
use trielog::command::console::Console;
use trielog::command::failure::Failure;
use trielog::command::style::visible;

/// The most bytes of a line, and of a command.
const MAX_LINE: usize = 16 << 20;

pub struct Input<'a> {
    /// Absent for a script.
    terminal: Option<Terminal<'a>>,
    number: usize,
    comments: Comments,
    /// The line that has cut the last command short.
    put_back: Option<Line>,
}

struct Terminal<'a> {
    editor: Editor<Names, DefaultHistory>,
    history: History<'a>,
    /// A paste brings several lines at once.
    waiting: VecDeque<String>,
    /// The lines of the current command, as they were typed.
    typed: Vec<String>,
}

enum Event<T> {
    Read(T),
    /// Ctrl-C at a prompt.
    Interrupted,
    End,
}

impl<'a> Input<'a> {
    pub fn script() -> Self {
        Self {
            terminal: None,
            number: 0,
            comments: Comments::default(),
            put_back: None,
        }
    }

    pub fn terminal(console: &'a Console) -> Result<Self, Failure> {
        // The prompt must stay out of a standard output that is redirected.
        let config = Config::builder()
            .behavior(Behavior::PreferTerm)
            .completion_type(CompletionType::List)
            .history_ignore_space(true)
            .max_history_size(history::MAX_COMMANDS)
            .map_err(unreadable)?;
        let mut editor = Editor::with_config(config.build()).map_err(unreadable)?;
        let terminal = Some(Terminal {
            history: History::load(editor.history_mut(), console),
            editor,
            waiting: VecDeque::new(),
            typed: Vec::new(),
        });
        Ok(Self {
            terminal,
            ..Self::script()
        })
    }

    /// The next command. One that is cut short is returned as it is, for the parser to refuse.
    pub fn next(&mut self, session: &Session<'_>) -> Result<Option<Line>, Failure> {
        let mut open: Option<(Line, Continuation)> = None;
        let command = loop {
            let line = match self.next_line(session, open.is_some())? {
                Event::Read(line) => line,
                Event::Interrupted => {
                    (open, self.comments.open_since) = (None, None);
                    self.terminal.iter_mut().for_each(|it| it.remember(0));
                    continue;
                }
                Event::End if open.is_some() => break open.map(|(command, _)| command),
                Event::End => break self.unclosed_comment(),
            };
            let (command, continuation) = match &mut open {
                None if line.text.trim().is_empty() && line.fault.is_none() => continue,
                None => {
                    let continuation = Continuation::after(&line.text);
                    open.insert((line, continuation))
                }
                Some(_) if continuation::starts_command(&line.text) => {
                    self.put_back = Some(line);
                    break open.map(|(command, _)| command);
                }
                Some(open) => {
                    open.1.read(&line.text);
                    append(&mut open.0, line);
                    open
                }
            };
            if continuation.is_complete() {
                command.text.truncate(command.text.trim_end().len());
                break open.map(|(command, _)| command);
            }
        };
        let left = usize::from(self.put_back.is_some());
        self.terminal.iter_mut().for_each(|it| it.remember(left));
        Ok(command)
    }

    fn unclosed_comment(&mut self) -> Option<Line> {
        self.comments.open_since.take().map(|number| Line {
            number,
            text: String::new(),
            fault: Some("the comment that starts on this line is never closed"),
        })
    }

    fn next_line(&mut self, session: &Session<'_>, goes_on: bool) -> Result<Event<Line>, Failure> {
        if let Some(line) = self.put_back.take() {
            return Ok(Event::Read(line));
        }
        let event = match &mut self.terminal {
            Some(terminal) => {
                let mark = if goes_on { "|" } else { ">" };
                terminal.read(session, self.comments.open_since.map_or(mark, |_| " /*"))?
            }
            None => (read_script().map_err(Failure::Stdin)?).map_or(Event::End, Event::Read),
        };
        let bytes = match event {
            Event::Read(bytes) => bytes,
            Event::Interrupted => return Ok(Event::Interrupted),
            Event::End => return Ok(Event::End),
        };
        self.number += 1;
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}').trim_end();
        let has_bare_cr = text.trim_start().contains('\r');
        let (number, text) = (self.number, self.comments.blank(self.number, text));
        let fault = if bytes.len() > MAX_LINE {
            Some("this line is longer than the limit of 16 MiB")
        } else if has_bare_cr {
            Some("this line holds a carriage return; save the script with LF or CRLF line ends")
        } else if !text.trim().is_empty() && str::from_utf8(&bytes).is_err() {
            Some("this line is not UTF-8")
        } else {
            None
        };
        Ok(Event::Read(Line {
            number,
            text,
            fault,
        }))
    }
}

/// Adds a line to a command. After a fault the rest is only skipped, so that no part of it runs.
fn append(command: &mut Line, line: Line) {
    if command.fault.is_some() {
        return;
    }
    if line.fault.is_some() {
        *command = line;
    } else if command.text.len() + line.text.len() >= MAX_LINE {
        command.fault = Some("this command is longer than the limit of 16 MiB");
    } else {
        command.text.extend(["\n", &line.text]);
    }
}

/// A line without its line feed. Of one that is too long, it keeps just enough to tell.
fn read_script() -> io::Result<Option<Vec<u8>>> {
    let (mut stdin, mut bytes) = (io::stdin().lock(), Vec::new());
    let count = (stdin.by_ref().take(MAX_LINE as u64 + 1)).read_until(b'\n', &mut bytes)?;
    if bytes.pop_if(|last| *last == b'\n').is_none() && count > MAX_LINE {
        stdin.skip_until(b'\n')?;
    }
    Ok((count > 0).then_some(bytes))
}

impl Terminal<'_> {
    /// The prompt is the name of the version and `mark`.
    fn read(&mut self, session: &Session<'_>, mark: &str) -> Result<Event<Vec<u8>>, Failure> {
        loop {
            if let Some(line) = self.waiting.pop_front() {
                if !self.typed.is_empty() || !line.trim().is_empty() {
                    self.typed.push(line.clone());
                }
                return Ok(Event::Read(line.into_bytes()));
            }
            self.editor.set_helper(Some(session.names()));
            let name = visible(session.name().as_bytes());
            match self.editor.readline(&format!("{name}{mark} ")) {
                Ok(text) => self.waiting.extend(text.split('\n').map(String::from)),
                Err(ReadlineError::Interrupted) => return Ok(Event::Interrupted),
                Err(ReadlineError::Eof) => return Ok(Event::End),
                // A stray byte is no reason to lose every version.
                Err(ReadlineError::Io(cause)) if cause.kind() == io::ErrorKind::InvalidData => {}
                Err(cause) => return Err(unreadable(cause)),
            }
        }
    }

    /// Makes one entry of the history from the typed lines, but for the last `left`.
    fn remember(&mut self, left: usize) {
        let lines = self.typed.drain(..self.typed.len().saturating_sub(left));
        let entry = Vec::from_iter(lines).join("\n");
        self.history.add(self.editor.history_mut(), &entry);
    }
}

fn unreadable(cause: ReadlineError) -> Failure {
    Failure::Stdin(io::Error::other(cause))
}
