//! `trielogc diff`.

use std::path::PathBuf;
use std::time::Duration;

use similar::{Algorithm, TextDiff};

use super::args::Diff;
use super::output;
use super::source::{Source, display_name};
use crate::Error;
use crate::passes::normalize;
use crate::pipeline::{Compilation, Registry};

/// Past this, the diff is still right, but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(5);

pub fn diff(args: &Diff, registry: &Registry) -> Result<u8, Error> {
    let (passes, options) = (registry.expand(&args.passes)?, args.settings.options()?);
    let text = |file: &PathBuf| {
        let source = Source::read(std::slice::from_ref(file), args.from)?;
        let mut compilation = Compilation::new(source.program, registry, &options);
        passes.iter().try_for_each(|pass| compilation.run(pass))?;
        Ok::<_, Error>(normalize::text(compilation.finish(), &options))
    };
    let (old, new) = (text(&args.old)?, text(&args.new)?);
    let diff = TextDiff::configure()
        .algorithm(Algorithm::Patience)
        .timeout(PATIENCE)
        .diff_lines(&old, &new);
    let mut unified = diff.unified_diff();
    unified
        .context_radius(args.unified.into())
        .header(&display_name(&args.old), &display_name(&args.new));
    output::write(None, &unified.to_string()).map(|()| u8::from(old != new))
}
