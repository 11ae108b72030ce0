//! From the program file and the flags to a checked program.

use trielog::build::Builder;
use trielog::{Preprocessor, Program, Text};

use crate::args::Args;
use crate::console::Console;
use crate::failure::Failure;
use crate::functors::Libraries;
use crate::pragmas::Pragmas;

/// The preprocessed text of the program, and a text for the flags that change its meaning. It also
/// hands the file's pragmas to `args`.
pub fn read(args: &mut Args, console: &Console) -> Result<Vec<Text>, Failure> {
    let mut preprocessor = args
        .include_dir
        .iter()
        .fold(Preprocessor::new(), Preprocessor::include_dir);
    for definition in args.macros.iter().flat_map(|list| list.split_whitespace()) {
        let (name, body) = definition.split_once('=').unwrap_or((definition, "1"));
        preprocessor = preprocessor.define(name, body);
    }
    if args.no_preprocessor {
        preprocessor = preprocessor.without_macros();
    }
    let (text, warnings) = preprocessor.expand(
        args.program
            .as_ref()
            .map_or(Ok("".into()), Text::from_file)?,
    )?;

    let given = args
        .pragma
        .iter()
        .map(|pragma| match pragma.split_once(':') {
            Some((key, value)) => (key.to_owned(), Some(value.to_owned())),
            None => (pragma.clone(), None),
        });
    let doubts;
    (args.pragmas, doubts) = Pragmas::new(text.pragmas()?.into_iter().chain(given));
    console.show_warnings(!args.no_warn && !args.pragmas.no_warn);
    console.warn(&warnings);
    doubts.iter().for_each(|doubt| console.caution(doubt));

    let flags = [
        ("legacy", args.legacy || args.pragmas.legacy),
        (
            "honour-plans",
            args.honour_plans || args.pragmas.honour_plans,
        ),
    ];
    let flags = flags.into_iter().filter(|(_, is_set)| *is_set);
    let flags = flags.map(|(flag, _)| Text::new("<flags>", format!(".pragma \"{flag}\"")));
    Ok(flags.chain([text]).collect())
}

pub fn check(texts: &[Text], args: &Args, console: &Console) -> Result<Program, Failure> {
    let mut builder = Builder::new();
    for text in texts {
        builder.text(text.clone());
    }
    let libraries = Libraries::open(args)?;
    builder.link_functors(move |signature| libraries.link(signature));
    let program = builder.build()?;
    console.warn(program.warnings());
    Ok(program)
}
