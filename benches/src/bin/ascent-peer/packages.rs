//! The dependencies of packages, and their total size.

use anyhow::Result;
use ascent::aggregators::sum;
use ascent::ascent;

use crate::Sizes;
use crate::facts::{Facts, Symbol};

ascent! {
    struct Packages;
    relation package(Symbol, u32);
    relation depends(Symbol, Symbol);

    relation needs(Symbol, Symbol);
    needs(p, d) <-- depends(p, d);
    needs(p, e) <-- needs(p, d), depends(d, e);

    // An aggregate ranges over a single relation, so its join has to be stored.
    relation needs_kib(Symbol, Symbol, u32);
    needs_kib(p, d, kib) <-- needs(p, d), package(d, kib);

    relation footprint(Symbol, u32);
    footprint(p, total) <-- package(p, _), agg total = sum(kib) in needs_kib(p, _, kib);

    relation heavy(Symbol);
    heavy(p) <-- footprint(p, kib), if *kib > 1_000_000;
}

/// What each package needs, and which ones need over a million KiB.
pub fn footprints(facts: &mut Facts) -> Result<Sizes> {
    let mut program = Packages {
        package: facts.read("package")?,
        depends: facts.read("depends")?,
        ..Default::default()
    };
    program.run();
    Ok(vec![
        ("needs", program.needs.len()),
        ("heavy", program.heavy.len()),
    ])
}
