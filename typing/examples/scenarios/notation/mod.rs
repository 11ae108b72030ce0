//! Scenarios: programs of facts, and what must and must not be known after them.

mod parse;
mod run;
mod theory;

use std::fmt;

use trielog_typing::Env;

use self::parse::{Check, Script};
pub use self::run::{State, Variation};
pub use self::theory::{Settings, Theory};

pub struct Scenario {
    pub title: String,
    /// The line of the title, and the numbered lines below it.
    line: usize,
    body: Vec<(usize, String)>,
}

/// Why a scenario failed.
#[derive(Debug)]
pub struct Fault {
    line: usize,
    message: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.line, self.message)
    }
}

/// In a code block, a line that is not indented is a title.
pub fn scenarios(markdown: &str) -> Vec<Scenario> {
    let (mut found, mut fence_indent) = (Vec::<Scenario>::new(), None);
    for (text, line) in markdown.trim_start_matches('\u{feff}').lines().zip(1..) {
        let (words, indent) = (text.trim(), text.len() - text.trim_start().len());
        if words.starts_with("```") || words.starts_with("~~~") {
            fence_indent = fence_indent.is_none().then_some(indent);
        } else if let Some(margin) =
            fence_indent.filter(|_| !words.is_empty() && !words.starts_with("--"))
        {
            match found.last_mut() {
                Some(scenario) if indent > margin => scenario.body.push((line, words.to_owned())),
                _ => found.push(Scenario {
                    title: words.to_owned(),
                    line,
                    body: Vec::new(),
                }),
            }
        }
    }
    found
}

impl Scenario {
    /// Whether it starts with a sentence. A program starts with no capitalised word.
    pub fn is_in_words(&self) -> bool {
        let is_capitalised = |word: &str| {
            word.starts_with(char::is_uppercase)
                && word[1..].contains(|c: char| c.is_lowercase() || c.is_ascii_digit())
        };
        self.body
            .first()
            .and_then(|(_, text)| text.split(|c: char| !c.is_ascii_alphanumeric()).next())
            .is_some_and(is_capitalised)
    }

    pub fn check(&self, variation: Variation) -> Result<(), Fault> {
        let settings = Settings::from_title(&self.title).map_err(|cause| self.fault(cause))?;
        let functions = Script::parse(&self.body, settings.width)?.functions;
        let (theory, schema) =
            Theory::new(&settings, &functions).map_err(|cause| self.fault(cause))?;
        let ends = self.check_in(&theory, &schema.build(), variation)?;
        ends.iter()
            .try_for_each(Env::validate)
            .map_err(|broken| self.fault(broken.to_string()))
    }

    /// Checks it after what `env` knows, and returns the environment at the end of each section.
    pub fn check_in(
        &self,
        theory: &Theory,
        env: &Env,
        variation: Variation,
    ) -> Result<Vec<Env>, Fault> {
        let Script {
            sections, names, ..
        } = Script::parse(&self.body, theory.width)?;
        if sections.iter().all(|section| section.checks.is_empty()) {
            return Err(self.fault("the scenario checks nothing".to_owned()));
        }
        let mut start = State::new(theory.clone(), env.clone(), &names, variation);
        start.assume_all(&sections[0].facts);
        let mut ends = Vec::new();
        for (index, section) in sections.iter().enumerate() {
            let mut state = start.clone();
            if index > 0 {
                state.assume_all(&section.facts);
            }
            if let Some(Check { line, text, .. }) =
                section.checks.iter().find(|check| !state.passes(check))
            {
                return Err(Fault {
                    line: *line,
                    message: format!("{text} fails{variation}, in this environment:\n{state}"),
                });
            }
            ends.push(state.env);
        }
        Ok(ends)
    }

    fn fault(&self, message: String) -> Fault {
        Fault {
            line: self.line,
            message,
        }
    }
}
