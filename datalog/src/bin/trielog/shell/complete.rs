//! What the Tab key offers.

use rustyline::completion::Completer;
use rustyline::{Context, Helper, Highlighter, Hinter, Validator};

use super::command;

#[derive(Helper, Highlighter, Hinter, Validator)]
pub struct Names {
    pub relations: Vec<String>,
    pub versions: Vec<String>,
}

impl Names {
    /// Where the last word of `typed` starts, and the names that it may become.
    fn offer(&self, typed: &str) -> (usize, Vec<String>) {
        let in_word = typed.trim_end_matches(|c: char| !c.is_whitespace()).len();
        let in_name = typed
            .trim_end_matches(|c: char| c.is_alphanumeric() || "_?".contains(c))
            .len();
        let (start, mut names) = match typed[..in_word].split_whitespace().collect::<Vec<_>>()[..] {
            [] if typed[in_word..].starts_with(':') => {
                (in_word, command::names().map(String::from).collect())
            }
            [":switch" | ":merge" | ":diff" | ":drop"] => (in_word, self.versions.clone()),
            [":size" | ":load" | ":write" | ":why" | ":whynot" | ":rules"] | [":diff", _] => {
                (in_word, self.relations.clone())
            }
            [":plan" | ":profile", ..] => (in_name, self.relations.clone()),
            [first, ..] if first.starts_with(':') => (in_word, Vec::new()),
            _ => (in_name, self.relations.clone()),
        };
        names.retain(|name| name.starts_with(&typed[start..]));
        names.sort();
        names.dedup();
        (start, names)
    }
}

impl Completer for Names {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.offer(&line[..cursor]))
    }
}

#[cfg(test)]
mod tests {
    use super::Names;

    #[test]
    fn each_place_offers_its_kind_of_name() {
        let names = Names {
            relations: vec!["path".into(), "edge".into(), "marked".into()],
            versions: vec!["main".into(), "plan-b".into()],
        };
        for (typed, start, offered) in [
            (":w", 0, ":why :whynot :write"),
            (":switch plan-", 8, "plan-b"),
            (":diff ma", 6, "main"),
            (":diff main ma", 11, "marked"),
            (":size ", 6, "edge marked path"),
            (":load edge e", 11, ""),
            (":dr", 0, ":drop"),
            (":profile ?- pa", 12, "path"),
            (":fork ma", 6, ""),
            ("+ed", 1, "edge"),
            ("?- edge(\"é\", x), !p", 19, "path"),
        ] {
            let (from, found) = names.offer(typed);
            assert_eq!((from, &*found.join(" ")), (start, offered), "{typed}");
        }
    }
}
