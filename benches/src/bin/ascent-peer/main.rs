//! The standard workloads in Ascent, to compare trielog with.
//!
//! `ascent-peer NAME FACTS_DIR` evaluates one program on one thread and prints a
//! `relation<TAB>size` line for each of its results.
//!
//! Ascent joins atoms in the order written, apart from swapping the first two, so the rules
//! here are ordered to suit it. Columns are `u32` wherever the data fits.

mod analyses;
mod editing;
mod facts;
mod graphs;
mod packages;
mod shapes;
mod synthetic;

use std::ffi::OsString;
use std::io::{self, Write};

use anyhow::{Result, bail};

use facts::Facts;

/// The names and sizes of a program's results.
type Sizes = Vec<(&'static str, usize)>;

type Workload = fn(&mut Facts) -> Result<Sizes>;

const WORKLOADS: &[(&str, Workload)] = &[
    ("borrows", analyses::borrows),
    ("cliques", graphs::cliques),
    ("contexts", analyses::contexts),
    ("editing", editing::text),
    ("packages", packages::footprints),
    ("pointsto", analyses::points_to),
    ("rounds", synthetic::rounds),
    ("sg", graphs::same_generation),
    ("skew", synthetic::skew),
    ("tc", graphs::closure),
    ("bridged", shapes::bridged),
    ("collatz", shapes::collatz),
    ("colours", shapes::colours),
    ("components", shapes::components),
    ("depths", shapes::depths),
    ("diamonds", shapes::diamonds),
    ("fibonacci", shapes::fibonacci),
    ("hops", shapes::hops),
    ("kites", shapes::kites),
    ("lengths", shapes::lengths),
    ("levels", shapes::levels),
    ("nonlinear", shapes::nonlinear),
    ("parity", shapes::parity),
    ("peaks", shapes::peaks),
    ("residues", shapes::residues),
    ("right", shapes::right),
    ("squares", shapes::squares),
    ("wedges", shapes::wedges),
];

fn main() -> Result<()> {
    let names = Vec::from_iter(WORKLOADS.iter().map(|(name, _)| *name)).join(", ");
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    let [name, dir] = &args[..] else {
        bail!("usage: ascent-peer NAME FACTS_DIR, where NAME is one of {names}");
    };
    let Some((_, run)) = WORKLOADS.iter().find(|(known, _)| name == known) else {
        bail!(
            "no program is named `{}`; there are {names}",
            name.display()
        );
    };
    for (relation, size) in run(&mut Facts::new(dir.into()))? {
        writeln!(io::stdout(), "{relation}\t{size}")?;
    }
    Ok(())
}
