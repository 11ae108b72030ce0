//! The programs of `benches/shapes`, which say what each is for.

// Ascent names a wildcard by underscores and digits.
#![allow(clippy::just_underscores_and_digits)]

use anyhow::Result;
use ascent::aggregators::max;
use ascent::ascent_run;

use crate::Sizes;
use crate::facts::Facts;

pub fn right(facts: &mut Facts) -> Result<Sizes> {
    let edges = facts.read("edge")?;
    let program = ascent_run! {
        relation edge(u32, u32) = edges;
        relation path(u32, u32);
        path(x, y) <-- edge(x, y);
        path(x, z) <-- edge(x, y), path(y, z);
    };
    Ok(vec![("path", program.path.len())])
}

pub fn nonlinear(facts: &mut Facts) -> Result<Sizes> {
    let edges = facts.read("edge")?;
    let program = ascent_run! {
        relation edge(u32, u32) = edges;
        relation path(u32, u32);
        path(x, y) <-- edge(x, y);
        path(x, z) <-- path(x, y), path(y, z);
    };
    Ok(vec![("path", program.path.len())])
}

pub fn components(facts: &mut Facts) -> Result<Sizes> {
    let edges = facts.read("edge")?;
    let program = ascent_run! {
        relation edge(u32, u32) = edges;
        relation path(u32, u32);
        relation mutual(u32, u32);
        relation one_way(u32, u32);
        path(x, y) <-- edge(x, y);
        path(x, z) <-- path(x, y), edge(y, z);
        mutual(x, y) <-- path(x, y), path(y, x);
        one_way(x, y) <-- path(x, y), !path(y, x);
    };
    Ok(vec![
        ("mutual", program.mutual.len()),
        ("one_way", program.one_way.len()),
    ])
}

pub fn wedges(facts: &mut Facts) -> Result<Sizes> {
    let edges = facts.read("edge")?;
    let program = ascent_run! {
        relation edge(u32, u32) = edges;
        relation wedge(u32, u32, u32);
        wedge(a, b, c) <-- edge(a, b), edge(b, c), !edge(a, c);
    };
    Ok(vec![("wedge", program.wedge.len())])
}

pub fn squares(facts: &mut Facts) -> Result<Sizes> {
    let edges = facts.read("edge")?;
    let program = ascent_run! {
        relation edge(u32, u32) = edges;
        relation link(u32, u32);
        relation square(u32, u32, u32, u32);
        link(a, b), link(b, a) <-- edge(a, b);
        square(a, b, c, d) <-- link(a, b), link(b, c), if a != c, !link(a, c),
            link(c, d), link(d, a), if b != d, !link(b, d);
    };
    Ok(vec![("square", program.square.len())])
}

pub fn diamonds(facts: &mut Facts) -> Result<Sizes> {
    let edges = facts.read("edge")?;
    let program = ascent_run! {
        relation edge(u32, u32) = edges;
        relation diamond(u32, u32);
        diamond(a, d) <-- edge(a, b), edge(b, d), !edge(a, d), edge(a, c), if b < c, edge(c, d);
    };
    Ok(vec![("diamond", program.diamond.len())])
}

pub fn hops(facts: &mut Facts) -> Result<Sizes> {
    let edges = facts.read("edge")?;
    let program = ascent_run! {
        relation edge(u32, u32) = edges;
        relation hops(u32, u32, u32);
        hops(x, y, 1) <-- edge(x, y);
        hops(x, z, n + 1) <-- hops(x, y, n) if *n < 4, edge(y, z);
    };
    Ok(vec![("hops", program.hops.len())])
}

pub fn depths(facts: &mut Facts) -> Result<Sizes> {
    let edges = facts.read("edge")?;
    let program = ascent_run! {
        relation edge(u32, u32) = edges;
        relation depth(u32, u32);
        depth(x, 0) <-- edge(x, _), if *x < 100;
        depth(y, n + 1) <-- depth(x, n) if *n < 60, edge(x, y);
    };
    Ok(vec![("depth", program.depth.len())])
}

pub fn residues(facts: &mut Facts) -> Result<Sizes> {
    let edges = facts.read("edge")?;
    let program = ascent_run! {
        relation edge(u32, u32) = edges;
        relation residue(u32, u32);
        residue(x, x % 64) <-- edge(x, _);
        residue(y, (n + y) % 64) <-- residue(x, n), edge(x, y);
    };
    Ok(vec![("residue", program.residue.len())])
}

pub fn parity(facts: &mut Facts) -> Result<Sizes> {
    let edges = facts.read("edge")?;
    let program = ascent_run! {
        relation edge(u32, u32) = edges;
        relation odd(u32, u32);
        relation even(u32, u32);
        odd(x, y) <-- edge(x, y);
        even(x, z) <-- odd(x, y), edge(y, z);
        odd(x, z) <-- even(x, y), edge(y, z);
    };
    Ok(vec![
        ("odd", program.odd.len()),
        ("even", program.even.len()),
    ])
}

pub fn colours(facts: &mut Facts) -> Result<Sizes> {
    let edges = facts.read("edge")?;
    let program = ascent_run! {
        relation edge(u32, u32) = edges;
        relation link(u32, u32);
        relation red(u32);
        relation green(u32);
        relation blue(u32);
        link(a, b), link(b, a) <-- edge(a, b);
        red(1);
        green(y) <-- red(x), link(x, y);
        blue(y) <-- green(x), link(x, y);
        red(y) <-- blue(x), link(x, y);
    };
    Ok(vec![
        ("red", program.red.len()),
        ("green", program.green.len()),
        ("blue", program.blue.len()),
    ])
}

pub fn peaks(facts: &mut Facts) -> Result<Sizes> {
    let edges = facts.read("edge")?;
    let program = ascent_run! {
        relation edge(u32, u32) = edges;
        relation two_steps(u32, u32);
        relation highest(u32, u32);
        relation peak(u32, u32);
        two_steps(y, w) <-- edge(y, z), edge(z, w);
        highest(y, top) <-- edge(y, _), agg top = max(w) in two_steps(y, w);
        peak(x, top) <-- edge(x, y), highest(y, top);
    };
    Ok(vec![("peak", program.peak.len())])
}

pub fn collatz(_: &mut Facts) -> Result<Sizes> {
    let program = ascent_run! {
        relation start(u64);
        relation seen(u64);
        start(1);
        start(n + 1) <-- start(n), if *n < 500_000;
        seen(n) <-- start(n);
        seen(n / 2) <-- seen(n), if n % 2 == 0;
        seen(3 * n + 1) <-- seen(n), if n % 2 == 1;
    };
    Ok(vec![("seen", program.seen.len())])
}

pub fn lengths(facts: &mut Facts) -> Result<Sizes> {
    let edges = facts.read("edge")?;
    let program = ascent_run! {
        relation edge(u32, u32) = edges;
        relation length(u32, u32, u32);
        length(x, y, 1) <-- edge(x, y);
        length(x, z, m + n) <-- length(x, y, m), length(y, z, n), if m + n <= 4;
    };
    Ok(vec![("length", program.length.len())])
}

pub fn bridged(facts: &mut Facts) -> Result<Sizes> {
    let edges = facts.read("edge")?;
    let program = ascent_run! {
        relation edge(u32, u32) = edges;
        relation odd(u32, u32);
        odd(x, y) <-- edge(x, y);
        odd(x, w) <-- odd(x, y), edge(y, z), odd(z, w);
    };
    Ok(vec![("odd", program.odd.len())])
}

pub fn kites(facts: &mut Facts) -> Result<Sizes> {
    let edges = facts.read("edge")?;
    let program = ascent_run! {
        relation edge(u32, u32) = edges;
        relation kite(u32, u32, u32, u32);
        kite(a, b, c, d) <-- edge(a, b), edge(b, c), !edge(a, c), edge(c, d), edge(a, d), !edge(b, d);
    };
    Ok(vec![("kite", program.kite.len())])
}

pub fn fibonacci(_: &mut Facts) -> Result<Sizes> {
    let program = ascent_run! {
        relation fibonacci(u32, u32, u32);
        fibonacci(0, 0, 1);
        fibonacci(i + 1, b, (a + b) % 1_000_003) <-- fibonacci(i, a, b), if *i < 1_000_000;
    };
    Ok(vec![("fibonacci", program.fibonacci.len())])
}

pub fn levels(facts: &mut Facts) -> Result<Sizes> {
    let edges = facts.read("edge")?;
    let program = ascent_run! {
        relation edge(u32, u32) = edges;
        relation link(u32, u32);
        relation level(u32, u32);
        link(a, b), link(b, a) <-- edge(a, b);
        level(0, 1000);
        level(n + 1, y) <-- level(n, x) if *n < 300, link(x, y);
    };
    Ok(vec![("level", program.level.len())])
}
