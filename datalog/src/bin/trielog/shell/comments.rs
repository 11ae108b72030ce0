//! Blanks out comments, which may span lines.

#[derive(Default)]
pub struct Comments {
    /// The line on which the comment that is still open began.
    pub open_since: Option<usize>,
}

impl Comments {
    /// Line `number`, with spaces in place of its comments.
    pub fn blank(&mut self, number: usize, line: &str) -> String {
        let (mut kept, mut is_quoted) = (String::with_capacity(line.len()), false);
        let (mut chars, mut first) = (line.chars().peekable(), None);
        while let Some(c) = chars.next() {
            // After `:load` or `:write`, a slash within a word belongs to a path.
            let may_open = !is_quoted && (first != Some(':') || kept.ends_with([' ', '\t']));
            if self.open_since.is_some() {
                kept.push(' ');
                if c == '*' && chars.next_if_eq(&'/').is_some() {
                    self.open_since = None;
                    kept.push(' ');
                }
            } else if may_open && c == '/' && chars.peek() == Some(&'/') {
                break;
            } else if may_open && c == '/' && chars.next_if_eq(&'*').is_some() {
                self.open_since = Some(number);
                kept.push_str("  ");
            } else {
                kept.push(c);
                first = first.or((!c.is_whitespace()).then_some(c));
                is_quoted ^= c == '"';
                kept.extend(chars.next_if(|_| is_quoted && c == '\\'));
            }
        }
        kept
    }
}
