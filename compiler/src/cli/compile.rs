//! Runs the pipeline that the command line asks for.

use std::time::Duration;

use super::args::Compile;
use super::output::note;
use crate::ir::Program;
use crate::pipeline::{Compilation, Pass, Registry, Statistics};
use crate::{Error, Target};

/// `default_target` applies unless the command line names one.
pub fn compile(
    program: Program,
    args: &Compile,
    default_target: Option<Target>,
    registry: &Registry,
) -> Result<Program, Error> {
    let (passes, mut options) = (args.pipeline.resolve(registry)?, args.settings.options()?);
    options.target = options.target.or(default_target);
    let shown = match &args.print_after[..] {
        [all] if all == "all" => passes.clone(),
        names => registry.expand(names)?,
    };
    if args.pipeline.schedule {
        note(format_args!(
            "schedule: {}",
            passes
                .iter()
                .map(|pass| pass.name)
                .collect::<Vec<_>>()
                .join(",")
        ));
    }
    let mut compilation = Compilation::new(program, registry, &options);
    let mut statistics = Vec::new();
    for (position, pass) in passes.iter().enumerate() {
        let outcome = if args.verify_each {
            compilation.run_verified(pass)
        } else {
            compilation.run(pass)
        };
        if shown.iter().any(|shown| shown.name == pass.name) {
            note(format_args!(
                "# after {} (stage {})\n{}",
                pass.name,
                position + 1,
                compilation.program().to_text()
            ));
        }
        outcome?;
        statistics.push((
            compilation.last.clone(),
            if args.time_passes {
                compilation.program().size()
            } else {
                0
            },
        ));
    }
    if args.time_passes {
        report_times(&passes, &statistics);
    }
    let program = compilation.finish();
    if !passes.is_empty() {
        program.verify().map_err(|error| {
            error.after("a pass, which `--verify-each` will name, left the program ill-formed")
        })?;
    }
    Ok(program)
}

/// Each pass comes with the size of the program after it.
fn report_times(passes: &[&Pass], statistics: &[(Statistics, usize)]) {
    let total: Duration = statistics.iter().map(|(run, _)| run.time).sum();
    let row = |name: &str, time: Duration, remark: String| {
        let share = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
        note(
            format!(
                "{name:<18}{:>10.3} ms{share:>7.1}%  {remark}",
                time.as_secs_f64() * 1e3
            )
            .trim_end(),
        );
    };
    for (pass, (run, size)) in passes.iter().zip(statistics) {
        let rewrites = if run.rewrites > 0 {
            format!(", {} rewrites", run.rewrites)
        } else {
            String::new()
        };
        row(pass.name, run.time, format!("size {size}{rewrites}"));
    }
    row("total", total, String::new());
    let joins: u64 = statistics.iter().map(|(run, _)| run.joins).sum();
    row(
        "of which joins",
        statistics.iter().map(|(run, _)| run.join_time).sum(),
        format!("{joins} joins"),
    );
    let requests = statistics.iter().map(|(run, _)| &run.analyses);
    let (computed, reused) =
        requests.fold((0, 0), |sum, it| (sum.0 + it.computed, sum.1 + it.reused));
    note(format_args!(
        "analyses: {computed} computed, {reused} reused"
    ));
}
