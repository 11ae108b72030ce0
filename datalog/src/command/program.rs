//! From the program file and the flags to a checked program.

use crate::build::Builder;
use crate::{Program, Text, Value};

use super::args::Args;
use super::console::Console;
use super::failure::Failure;
use super::functors::Linker;
use super::pragmas::{self, Pragmas};
use super::{preprocess, souffle_flags};

/// The preprocessed text of the program. It also hands the program's pragmas to `args`.
pub fn read(args: &mut Args, console: &Console) -> Result<Text, Failure> {
    let (text, warnings) = match &args.embedded {
        Some(embedded) => (embedded.text.clone(), Vec::new()),
        None => preprocess::expand(args)?,
    };
    let ignored = take_pragmas(text.pragmas()?, args, console);

    // `-o` has shown the warnings about an embedded program.
    if args.embedded.is_none() {
        console.warn(&warnings);
        ignored.iter().for_each(|warning| console.caution(warning));
        if let Some(file) = args.souffle.debug_report()
            && let Some(advice) = souffle_flags::instead_of("debug-report")
        {
            console.caution(format_args!("{} is not written: {advice}", file.display()));
        }
    }

    Ok(text)
}

/// Hands a program's pragmas to `args`, and returns a warning for each that is ignored.
pub fn take_pragmas(
    pragmas: Vec<(String, Option<String>)>,
    args: &mut Args,
    console: &Console,
) -> Vec<String> {
    let ignored;
    (args.pragmas, ignored) = Pragmas::new(pragmas.into_iter().chain(args.given_pragmas()));
    console.show_warnings(!args.no_warn && !args.pragmas.no_warn);
    ignored
}

/// An empty program, whose functors come from the libraries that `args` name.
pub fn builder(args: &Args) -> Builder {
    let (mut builder, linker) = (Builder::new(), Linker::new(args));
    builder.link_word_functors(move |signature| linker.link(signature));
    builder
}

/// Checks the program, and links its functors.
pub fn check(text: &Text, args: &Args, console: &Console) -> Result<Program, Failure> {
    let mut builder = builder(args);
    // The text's own pragmas are left to the checker, so that they end when a reload drops them.
    let is_given = |wanted| args.given_pragmas().any(|(key, _)| key == wanted);
    builder
        .text(text.clone())
        .legacy(args.legacy || is_given("legacy"))
        .honour_plans(args.honour_plans || is_given("honour-plans"));
    if let Some(pragmas) = pragmas::magic(args) {
        builder.text(pragmas);
    }
    let program = builder.build()?;
    if args.embedded.is_none() {
        console.warn(program.warnings());
    }
    Ok(program)
}

/// The text of `--show transformed-ast`: the program's pragmas, and the program that a run evaluates.
pub fn transformed(text: &Text, program: &Program) -> Result<String, Failure> {
    let mut listing = String::new();
    for (key, value) in text.pragmas()? {
        let words = [key]
            .into_iter()
            .chain(value)
            .map(|word| Value::from(&*word).literal());
        listing += &format!(".pragma {}\n", Vec::from_iter(words).join(" "));
    }
    Ok(listing + &program.optimized().to_datalog())
}
