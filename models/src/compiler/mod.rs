//! Random well-formed programs, and the check that passes keep their behaviour.

mod bril;
mod check;
mod dice;
mod ir;
mod native;
pub mod readers;
mod shrink;

use std::fmt;
use std::sync::LazyLock;

use trielog_compiler::ir::Program;
use trielog_compiler::pipeline::Registry;
use trielog_compiler::{Error, Options, Rules};

pub use check::{Check, Verdict, check};
pub use dice::Dice;
pub use native::check_native;
pub use shrink::report;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Loops, irreducible flow, memory, calls, floats and traps.
    Bril,
    /// Closures, currying, variants, boxes, mutable blocks, arrays and exceptions.
    Ir,
}

/// A program, its command lines, and a way to compile it.
#[derive(Clone, Debug)]
pub struct Case {
    pub language: Language,
    pub text: String,
    pub inputs: Vec<Vec<String>>,
    pub passes: Vec<String>,
    pub options: Options,
    /// Whether the result is written and read back as JSON, or as text.
    pub writes_json: bool,
}

impl Case {
    pub fn new(language: Language, dice: &mut Dice) -> Self {
        let (passes, options, writes_json) = (pipeline(dice), options(dice), dice.chance(25));
        let inputs = dice.list(3, 3, |dice| {
            let choices = [&dice::SMALL[..], dice::INTEGERS, dice::FLOATS];
            choices.map(|texts| dice.pick(texts).to_string()).to_vec()
        });
        let text = match language {
            Language::Bril => bril::program(dice),
            Language::Ir => ir::program(dice),
        };
        Self {
            language,
            text,
            inputs,
            passes,
            options,
            writes_json,
        }
    }

    pub fn program(&self) -> Result<Program, Error> {
        match self.language {
            Language::Bril => trielog_compiler::bril::from_text("case.bril", &self.text),
            Language::Ir => Program::from_text("case.ir", &self.text),
        }
    }
}

/// `O2`, or any registered passes, perhaps around it.
fn pipeline(dice: &mut Dice) -> Vec<String> {
    let registry = Registry::standard();
    let all: Vec<_> = registry.passes().map(|pass| pass.name()).collect();
    let mut names = vec!["O2"];
    if dice.chance(60) {
        names = dice.list(1, 6, |dice| {
            if dice.chance(10) {
                "O2"
            } else {
                dice.pick(&all)
            }
        });
    }
    let passes = registry.expand(&names).unwrap();
    passes.iter().map(|pass| pass.name().into()).collect()
}

static EXTRA_RULES: LazyLock<Rules> = LazyLock::new(|| {
    let mut rules = Rules::default();
    let text = include_str!("extra.rules");
    rules.add("extra.rules", text).unwrap();
    rules
});

fn options(dice: &mut Dice) -> Options {
    let mut options = Options::default();
    if dice.chance(30) {
        options.folds = !dice.chance(15);
        options.joins = !dice.chance(15);
        options.join_depth = dice.pick(&[options.join_depth, 0, 5]);
        options.inline_budget = dice.pick(&[options.inline_budget, 0, 200]);
        options.lift_budget = dice.pick(&[options.lift_budget, 0, 3]);
        if dice.chance(50) {
            options.rules = EXTRA_RULES.clone();
            options.disabled_tables.clear();
        }
    }
    options
}

/// In the form of a file test.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# passes: {}", self.passes.join(","))?;
        if self.options != Options::default() {
            writeln!(f, "# {:?}", self.options)?;
        }
        for input in &self.inputs {
            writeln!(f, "# ARGS: {}", input.join(" "))?;
        }
        f.write_str(&self.text)
    }
}
