//! `:why FACT | depth N | dot FILE`.

use std::fs;

use trielog::Database;

use super::line::Part;
use super::screen::Screen;
use crate::args::Args;
use crate::failure::Failure;

pub fn explain(
    db: &Database,
    text: Part<'_>,
    args: &Args,
    screen: Screen<'_>,
) -> Result<(), Failure> {
    let (fact, mut stages) = text.split_at('|');
    let mut depth = None;
    if let Some((stage, rest)) = stages.map(|stages| stages.split_at('|'))
        && stage.split().0.text == "depth"
    {
        (depth, stages) = (Some(stage.split().1.without_full_stop().count()?), rest);
    }
    let file = match stages.map(Part::split) {
        Some((word, file)) if word.text == "dot" => Some(file),
        Some((word, _)) => return Err(word.error("expected `depth` or `dot`, in that order")),
        None => None,
    };

    let program = db.program();
    let (relation, row) = program.fact(fact.datalog())?;
    let whole = db.explain(&relation, row)?;
    let proof = depth.map_or(whole.clone(), |depth| whole.to_depth(depth));
    match file {
        None => screen.print_proof(&proof),
        Some(file) if file.text.is_empty() => screen.print(proof.to_dot().trim_end()),
        Some(file) => (program.check_unused_file(file.path(), args.fact_dir(), args.output_dir()))
            .and_then(|()| fs::write(file.path(), proof.to_dot()))
            .map_err(|cause| Failure::Write(file.path().to_owned(), cause)),
    }
}
