//! Programs that make their own facts.

use anyhow::Result;
use ascent::ascent;

use crate::Sizes;
use crate::facts::Facts;

ascent! {
    struct Skew;
    relation rim(u32);
    relation edge(u32, u32);
    relation triangle(u32, u32, u32);

    rim(1);
    rim(i + 1) <-- rim(i), if *i < 50_000;

    edge(0, i), edge(i, 0) <-- rim(i);
    edge(i, i + 1) <-- rim(i), rim(i + 1);

    triangle(a, b, c) <-- edge(a, b), edge(b, c), edge(c, a);
}

/// Triangles of a wheel, where any two atoms have a quadratic join.
pub fn skew(_: &mut Facts) -> Result<Sizes> {
    let mut program = Skew::default();
    program.run();
    Ok(vec![("triangle", program.triangle.len())])
}

ascent! {
    struct Rounds;
    relation even(u32);
    relation odd(u32);

    even(0);
    odd(n + 1) <-- even(n), if *n < 2_000_000;
    even(n + 1) <-- odd(n);
}

/// Counts upwards by one fact a round.
pub fn rounds(_: &mut Facts) -> Result<Sizes> {
    let mut program = Rounds::default();
    program.run();
    Ok(vec![("even", program.even.len())])
}
