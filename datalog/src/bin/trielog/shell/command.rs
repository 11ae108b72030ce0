//! What a line asks for.

use std::path::Path;

use super::line::{Line, Part};
use trielog::command::failure::Failure;

/// The form and the effect of each command.
#[rustfmt::skip]
const COMMANDS: &[(&str, &str)] = &[
    ("+FACT.", "insert a given fact, as in +edge(1, 2)."),
    ("-FACT.", "retract a given fact"),
    ("DECLARATION or RULE", "add it to this version"),
    ("?- BODY.", "print the answers, as in ?- path(1, x), !edge(1, x)."),
    ("  | select X, Y", "  only these variables"),
    ("  | order by Y desc, X", "  in this order"),
    ("  | limit N", "  only the first N"),
    (":relations", "list the relations, with their columns"),
    (":size RELATION", "count the facts"),
    (":rules [RELATION]", "list the rules, with their numbers"),
    (":drop rule N", "take a rule out of this version"),
    (":versions", "list the versions"),
    (":fork NAME", "copy this version and move to the copy"),
    (":switch NAME", "move to a version"),
    (":diff NAME [RELATION]", "print what this version gained and lost against NAME"),
    (":merge NAME", "apply what NAME inserted and retracted since the two parted"),
    (":drop NAME", "discard another version"),
    (":undo", "take back the last change"),
    (":why FACT", "print a proof"),
    ("  | depth N", "  only N levels of it"),
    ("  | dot [FILE]", "  as a picture for Graphviz"),
    (":whynot FACT", "print how far each rule gets"),
    (":plan [WHAT]", "print the join plans of a command, or of deriving a relation or all"),
    (":profile [WHAT]", "likewise print the time of each rule"),
    (":rows N|all", "set how many rows of a result a terminal shows"),
    (":load RELATION FILE", "read given facts"),
    (":write RELATION FILE", "write a relation"),
    (":save FILE", "save all versions as a snapshot"),
    (":open FILE", "replace all versions by those of a snapshot"),
    (":reload", "read the program file again, and keep the given facts"),
    (":help", "print this list"),
    (":quit", "leave, as Ctrl-D does; Ctrl-C stops a command"),
];

/// A command, and what to print of its work.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub command: Command<'a>,
    pub measure: Option<Measure>,
}

#[derive(Clone, Copy)]
pub enum Measure {
    Plans,
    Profile,
}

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
    Rules(Option<Part<'a>>),
    DropRule(Part<'a>),
    DropVersion(Part<'a>),
    Undo,
    Rows(Part<'a>),
    /// Derives a relation afresh, or else all, only to be measured.
    Rehearse(Option<Part<'a>>),
    Save(&'a Path),
    Open(&'a Path),
    Reload,
    Help,
    Quit,
}

impl<'a> Request<'a> {
    pub fn parse(line: &'a Line) -> Result<Self, Failure> {
        let whole = line.whole();
        if let Some(fault) = line.fault {
            return Err(whole.error(fault));
        }
        let (first, rest) = whole.split();
        let measure = match first.text {
            ":plan" => Some(Measure::Plans),
            ":profile" => Some(Measure::Profile),
            _ => None,
        };
        let is_name = rest
            .text
            .chars()
            .all(|c| c.is_alphanumeric() || "_?.".contains(c));
        let command = match measure {
            None => Command::parse(whole)?,
            Some(_) if is_name => Command::Rehearse(Some(rest).filter(|it| !it.text.is_empty())),
            Some(_) if matches!(rest.split().0.text, ":plan" | ":profile" | ":quit") => {
                return Err(rest.error("this command has no work to measure"));
            }
            Some(_) => Command::parse(rest)?,
        };
        Ok(Self { command, measure })
    }
}

impl<'a> Command<'a> {
    /// Whether `:undo` can take it back.
    pub fn is_change(self) -> bool {
        use Command::*;
        match self {
            Insert(_) | Retract(_) | Add(_) | Load(..) | Reload | DropRule(_) => true,
            Fork(_) | Merge(_) | DropVersion(_) | Open(_) => true,
            Save(_) => false,
            Query(_) | Relations | Size(_) | Rules(_) | Why(_) | WhyNot(_) | Write(..) => false,
            Versions | Switch(_) | Diff(..) | Undo | Rows(_) | Rehearse(_) | Help | Quit => false,
        }
    }

    fn parse(whole: Part<'a>) -> Result<Self, Failure> {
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
        let file = rest.path();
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
                (":save", 1..) => Self::Save(arguments.path()),
                (":open", 1..) => Self::Open(arguments.path()),
                (":rules", 0) => Self::Rules(None),
                (":rules", 1) => Self::Rules(Some(first)),
                (":drop", 1) => Self::DropVersion(first),
                (":drop", 2) if first.text == "rule" => Self::DropRule(rest),
                (":rows", 1) => Self::Rows(first),
                (":undo", 0) => Self::Undo,
                (":relations", 0) => Self::Relations,
                (":versions", 0) => Self::Versions,
                (":reload", 0) => Self::Reload,
                (":help", 0) => Self::Help,
                (":quit", 0) => Self::Quit,
                _ => return Err(misuse(whole, name)),
            },
        )
    }
}

/// Says how the command `name` is written, or that there is none.
fn misuse(whole: Part<'_>, name: Part<'_>) -> Failure {
    let forms = COMMANDS.iter().map(|(form, _)| form);
    let forms = forms.filter(|form| form.split(' ').next() == Some(name.text));
    match &*Vec::from_iter(forms.map(|form| format!("`{form}`"))).join(" or ") {
        "" => name.error(format!(
            "there is no command `{}`; `:help` lists them",
            name.text
        )),
        forms => whole.error(format!("expected {forms}")),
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
        .map(|(form, effect)| format!("{form:24}{effect}"));
    lines.collect::<Vec<_>>().join("\n")
}
