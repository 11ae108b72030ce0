//! Whether a command goes on after the end of a line.
//!
//! This goes by brackets and punctuation, not by the parser. So a faulty rule is still read to its
//! end, and its later lines are not taken for facts.

use super::line::unquoted;

/// No command can end with one of these.
const CONNECTIVES: &str = ",;:|=<!+-*/%^";

#[derive(Default)]
pub struct Continuation {
    /// The open `(` and `[`, and the open `{`.
    brackets: usize,
    braces: usize,
    /// Whether a fact or a rule still lacks its full stop, or a component its body.
    is_unfinished: bool,
    is_component: bool,
    /// The last character that is neither blank nor in a string.
    last: Option<char>,
}

impl Continuation {
    /// The state after the first line of a command.
    pub fn after(line: &str) -> Self {
        let (line, mut state) = (line.trim_start(), Self::default());
        if !line.starts_with(':') {
            state.is_unfinished = line.starts_with(is_in_name) && !line.starts_with("?-");
            state.is_component = line.starts_with(".comp ");
            state.is_unfinished |= state.is_component;
            state.read(line.strip_prefix(['+', '-']).unwrap_or(line));
        }
        state
    }

    pub fn read(&mut self, line: &str) {
        for (at, c) in unquoted(line).filter(|(_, c)| !c.is_whitespace()) {
            let rest = &line[at + c.len_utf8()..];
            match c {
                '(' | '[' => self.brackets += 1,
                ')' | ']' => self.brackets = self.brackets.saturating_sub(1),
                '{' => {
                    self.braces += 1;
                    self.is_unfinished &= !self.is_component;
                }
                '}' => self.braces = self.braces.saturating_sub(1),
                ':' if rest.starts_with('-') && self.braces == 0 => self.is_unfinished = true,
                // Any other dot is in a name or a number, or starts a directive.
                '.' if self.last == Some(')') || !rest.starts_with(is_in_name) => {
                    (self.brackets, self.is_unfinished) = (0, false);
                }
                _ => {}
            }
            self.last = Some(c);
        }
        // A string that is not closed has swallowed its line's brackets, and perhaps a full stop.
        if self.last == Some('"') && line.trim_end().ends_with('.') {
            (self.brackets, self.is_unfinished) = (0, false);
        }
    }

    pub fn is_complete(&self) -> bool {
        let is_dangling = self.last.is_some_and(|last| CONNECTIVES.contains(last));
        self.brackets + self.braces == 0 && !self.is_unfinished && !is_dangling
    }
}

/// Whether `line` starts a command of its own, even if the one before it is unfinished.
pub fn starts_command(line: &str) -> bool {
    match line.as_bytes() {
        [b':' | b'+' | b'-', next, ..] => next.is_ascii_alphabetic(),
        _ => line.starts_with("?-"),
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_?".contains(c)
}

#[cfg(test)]
mod tests {
    use super::Continuation;

    #[test]
    fn a_command_is_complete_after_its_last_line_and_no_other() {
        for command in [
            "a(x)\n  :- b(x)\n\n  , x = 1.5\n.",
            "g.a(x) :-\n g.b(x);\n x = count : {\n c(_) }.",
            "a(\"(\", \"\\\".\") :-\n b(1).",
            "a(1).b(2).",
            "a(1.",
            "a(\"open).",
            "a(x) :- b(x). .plan 0: (1)",
            ".decl a(x: number,\n y: symbol)",
            ".decl a(x: number) a(x) :- b(x)\n, c(x).",
            ".type T = A {} |\n B {t: T}",
            ".type T <:\n symbol",
            ".comp C {\n a(x) :- b(x).\n .decl b(x: number)\n}",
            ".comp C<T> : D\n{\n}",
            ".init c = C<T>",
            "?- a(x)",
            "?- a(x),\n b(x) |\n limit 1",
            "+a(1,\n 2)",
            "-",
            ":load a (odd/",
        ] {
            let mut lines = command.split('\n');
            let mut state = Continuation::after(lines.next().unwrap());
            for line in lines {
                assert!(!state.is_complete(), "{command}");
                state.read(line);
            }
            assert!(state.is_complete(), "{command}");
        }
    }
}
