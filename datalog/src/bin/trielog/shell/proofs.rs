//! `:why FACT | depth N | dot FILE`.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use trielog::Database;

use super::line::Part;
use super::screen::Screen;
use trielog::command::args::Args;
use trielog::command::check_unused;
use trielog::command::failure::Failure;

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
    let file = stages.map(file_of_dot).transpose()?;

    let program = db.program();
    let (relation, row) = program.fact(fact.datalog())?;
    let whole = db.explain(&relation, row)?;
    let proof = depth.map_or(whole.clone(), |depth| whole.to_depth(depth));
    match file {
        None => screen.print_proof(&proof),
        Some(file) if file.text.is_empty() => screen.print(proof.to_dot().trim_end()),
        Some(file) => {
            let path = file.path();
            check_unused(path, &program, args)?;
            let written = check_replaceable(path).and_then(|()| fs::write(path, proof.to_dot()));
            written.map_err(|cause| Failure::Write(path.to_owned(), cause))
        }
    }
}

/// What follows `dot`, which must be the last of the `stages`.
fn file_of_dot(stages: Part<'_>) -> Result<Part<'_>, Failure> {
    let (stage, rest) = stages.split_at('|');
    match (stage.split(), rest) {
        ((word, _), _) if word.text != "dot" => {
            Err(word.error("expected `depth` or `dot`, in that order"))
        }
        (_, Some(rest)) => Err(rest.error("`dot` must be the last stage")),
        ((_, file), None) => Ok(file),
    }
}

/// Fails if `path` is a file with anything but a proof in it. The program does not know all files
/// that matter, such as a snapshot, the input of another version, or a hard link to its own.
fn check_replaceable(path: &Path) -> io::Result<()> {
    const START: &[u8] = b"digraph proof {";
    // Standard output is a regular file too, if it is redirected to one.
    if !path.is_file() || path == Path::new("/dev/stdout") {
        return Ok(());
    }
    let mut start = Vec::new();
    (File::open(path)?.take(START.len() as u64)).read_to_end(&mut start)?;
    match START.starts_with(&start) {
        true => Ok(()),
        false => Err(io::Error::other("it holds something other than a proof")),
    }
}
