//! How the time to check and plan a program grows with its size.
//!
//! Every relation holds a few facts, so an evaluation plans each rule and does little else.

use std::fmt::Write;
use std::time::Duration;

use anyhow::{Result, ensure};
use trielog::{Database, Program};
use trielog_benches::timed;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 9;
/// The relations without rules, and the size of each group of mutually recursive ones.
const GROUP: usize = 10;

/// Five rules for each relation: a copy, a negation, an aggregate, a record and a recursion.
fn program(relations: usize) -> Result<String> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut text = ".type Pair = [a: number, b: number]\n".to_owned();
    for r in 0..GROUP {
        writeln!(
            text,
            ".decl r{r}(x: number, y: number) r{r}(0, 1). r{r}(1, 2). r{r}(2, 0)."
        )?;
    }
    for r in GROUP..GROUP + relations {
        let first = r - r % GROUP;
        let [a, b, c, d] = [(); 4].map(|()| rng.usize(..first));
        let next = first + (r + 1) % GROUP;
        writeln!(
            text,
            ".decl r{r}(x: number, y: number) .output r{r}
             r{r}(x, y) :- r{a}(y, x).
             r{r}(x, z) :- r{a}(x, y), r{b}(y, z), !r{c}(z, x).
             r{r}(x, n % 3) :- r{b}(x, _), n = count : r{d}(x, _).
             r{r}(a, b) :- r{c}(x, y), p = [y, x], p != [0, 0], p = [a, b].
             r{r}(x, w) :- r{next}(x, y), r{d}(y, z), r{a}(z, w), x != w."
        )?;
    }
    Ok(text)
}

/// The time to check `text`, and the time to plan and run it.
fn measure(text: &str) -> Result<[Duration; 2]> {
    let (program, checking) = timed(|| Ok(Program::parse(text)?))?;
    let mut database = Database::new(&program);
    let (report, planning) = timed(|| Ok(database.evaluate()?))?;
    ensure!(
        report.derived() >= program.outputs().len() as u64,
        "some relations stayed empty"
    );
    Ok([checking, planning])
}

fn main() -> Result<()> {
    let sizes = [100, 1000];
    let texts = [program(sizes[0])?, program(sizes[1])?];
    let mut best = [[Duration::MAX; 2]; 2];
    for _ in 0..ROUNDS {
        for (text, best) in texts.iter().zip(&mut best) {
            let times = measure(text)?;
            *best = [0, 1].map(|stage| best[stage].min(times[stage]));
        }
    }
    for (relations, [checking, planning]) in sizes.into_iter().zip(best) {
        let rules = 5 * relations;
        println!(
            "{rules} rules, {relations} relations: check {checking:.1?}, plan and run {planning:.1?}"
        );
    }
    let [small, large] = best.map(|[checking, planning]| checking + planning);
    println!("ratio {:.1}", large.div_duration_f64(small));
    Ok(())
}
