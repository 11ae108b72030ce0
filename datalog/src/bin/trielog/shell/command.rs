//! What a line asks for.

use std::path::Path;

use super::line::{Line, Part};
use crate::failure::Failure;

/// The form and the effect of each command.
#[rustfmt::skip]
const COMMANDS: &[(&str, &str)] = &[
    ("+FACT.", "insert a given fact, as in +edge(1, 2)."),
    ("-FACT.", "retract a given fact"),
    ("DECLARATION or RULE", "add it to this version"),
    ("?- BODY.", "print the answers, as in ?- path(1, x), !edge(1, x)."),
    (":relations", "list the relations, with their columns"),
    (":size RELATION", "count the facts"),
    (":versions", "list the versions"),
    (":fork NAME", "copy this version and move to the copy"),
    (":switch NAME", "move to a version"),
    (":diff NAME [RELATION]", "print what this version gained and lost against NAME"),
    (":merge NAME", "apply what NAME inserted and retracted since the two parted"),
    (":why FACT", "print a proof"),
    (":whynot FACT", "print how far each rule gets"),
    (":load RELATION FILE", "read given facts"),
    (":write RELATION FILE", "write a relation"),
    (":reload", "read the program file again, and keep the given facts"),
    (":help", "print this list"),
    (":quit", "leave, as Ctrl-D does; Ctrl-C stops a command"),
];

#[derive(Clone, Copy)]
pub enum Command<'a> {
    Insert(Part<'a>),
    Retract(Part<'a>),
    Add(Part<'a>),
    Query(Part<'a>),
    Relations,
    Size(Part<'a>),
    Versions,
    Fork(Part<'a>),
    Switch(Part<'a>),
    Diff(Part<'a>, Option<Part<'a>>),
    Merge(Part<'a>),
    Why(Part<'a>),
    WhyNot(Part<'a>),
    Load(Part<'a>, &'a Path),
    Write(Part<'a>, &'a Path),
    Reload,
    Help,
    Quit,
}

impl<'a> Command<'a> {
    pub fn parse(line: &'a Line) -> Result<Self, Failure> {
        let whole = line.whole();
        if let Some(fault) = line.fault {
            return Err(whole.error(fault));
        }
        Ok(match whole.text.as_bytes() {
            [b'+', ..] => Self::Insert(whole.after(1)),
            [b'-', ..] => Self::Retract(whole.after(1)),
            [b'?', b'-', ..] => Self::Query(whole.after(2)),
            [b':', ..] => Self::named(whole)?,
            _ => Self::Add(whole),
        })
    }

    fn named(whole: Part<'a>) -> Result<Self, Failure> {
        let (name, arguments) = whole.split();
        let (first, rest) = arguments.split();
        let unquoted = (rest.text.strip_prefix('"')).and_then(|text| text.strip_suffix('"'));
        let file = Path::new(unquoted.unwrap_or(rest.text));
        Ok(
            match (name.text, arguments.text.split_whitespace().count()) {
                (":size", 1) => Self::Size(first),
                (":fork", 1) => Self::Fork(first),
                (":switch", 1) => Self::Switch(first),
                (":diff", 1) => Self::Diff(first, None),
                (":diff", 2) => Self::Diff(first, Some(rest)),
                (":merge", 1) => Self::Merge(first),
                (":why", 1..) => Self::Why(arguments),
                (":whynot", 1..) => Self::WhyNot(arguments),
                (":load", 2..) => Self::Load(first, file),
                (":write", 2..) => Self::Write(first, file),
                (":relations", 0) => Self::Relations,
                (":versions", 0) => Self::Versions,
                (":reload", 0) => Self::Reload,
                (":help", 0) => Self::Help,
                (":quit", 0) => Self::Quit,
                _ => {
                    let mut forms = COMMANDS.iter().map(|(form, _)| form);
                    return Err(
                        match forms.find(|form| form.split(' ').next() == Some(name.text)) {
                            Some(form) => whole.error(format!("expected `{form}`")),
                            None => name.error(format!(
                                "there is no command `{}`; `:help` lists them",
                                name.text
                            )),
                        },
                    );
                }
            },
        )
    }
}

/// The commands that start with a colon.
pub fn names() -> impl Iterator<Item = &'static str> {
    let words = COMMANDS
        .iter()
        .filter_map(|(form, _)| form.split(' ').next());
    words.filter(|word| word.starts_with(':'))
}

pub fn help() -> String {
    let lines = COMMANDS
        .iter()
        .map(|(form, effect)| format!("{form:23}{effect}"));
    lines.collect::<Vec<_>>().join("\n")
}
