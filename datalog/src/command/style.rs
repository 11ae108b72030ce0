//! Text for a terminal: colour, and no other escape. A pipe or a file gets text as it is.

use std::env;
use std::io::IsTerminal;
use std::ops::Range;

use anstyle::AnsiColor;

pub type Colour = anstyle::Style;

pub const PLAIN: Colour = Colour::new();
pub const HEADING: Colour = Colour::new().bold();
pub const FAINT: Colour = Colour::new().dimmed();
pub const GAIN: Colour = AnsiColor::Green.on_default();
pub const LOSS: Colour = AnsiColor::Red.on_default();
pub const ERROR: Colour = AnsiColor::Red.on_default().bold();
pub const WARNING: Colour = AnsiColor::Yellow.on_default().bold();

#[derive(Clone, Copy)]
pub struct Style {
    pub is_terminal: bool,
    has_colour: bool,
}

impl Style {
    pub fn of(stream: &impl IsTerminal) -> Self {
        let is_refused = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || env::var_os("TERM").is_some_and(|name| name == "dumb");
        let is_terminal = stream.is_terminal();
        Self {
            is_terminal,
            has_colour: is_terminal && !is_refused,
        }
    }

    /// `text` must be [`visible`].
    pub fn paint(self, colour: Colour, text: &str) -> String {
        match self.has_colour {
            true => format!("{colour}{text}{colour:#}"),
            false => text.to_owned(),
        }
    }

    /// `text` and a line end. On a terminal each line is made [`visible`] but for its tabs, and
    /// `mark` may choose some of its bytes to colour.
    pub fn lines(
        self,
        text: &str,
        mark: impl Fn(&str) -> Option<(Range<usize>, Colour)>,
    ) -> String {
        if !self.is_terminal {
            return format!("{text}\n");
        }
        let mut shown = String::new();
        for line in text.split('\n') {
            let cells = line.split('\t').map(|cell| visible(cell.as_bytes()));
            let mut line = Vec::from_iter(cells).join("\t");
            if let Some((bytes, colour)) = mark(&line) {
                line.replace_range(bytes.clone(), &self.paint(colour, &line[bytes]));
            }
            shown.extend([&line, "\n"]);
        }
        shown
    }
}

/// `text` with an escape sequence in place of each byte that is not UTF-8, and of each character that
/// a terminal would act on or that reorders its line.
pub fn visible(text: &[u8]) -> String {
    let mut shown = String::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
                true => shown.extend(c.escape_default()),
                false => shown.push(c),
            }
        }
        shown.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    shown
}
