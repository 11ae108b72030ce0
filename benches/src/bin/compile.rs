//! How the time of `-O2` grows with the length of one Bril function, from text to text.
//!
//! `compile [SHAPE COUNT]` prints one of the programs instead.

use std::error::Error;
use std::time::{Duration, Instant};

use trielog_compiler::pipeline::{Compilation, Registry};
use trielog_compiler::{Options, bril};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const COUNTS: [usize; 2] = [2_000, 20_000];
const ROUNDS: usize = 3;
const MAX_RATIO: f64 = 15.0;

/// Each piece has one join. `#` stands for its number.
const SHAPES: [(&str, &str); 4] = [
    (
        "diamonds",
        "k: int = const #; c: bool = lt x k; br c .a# .b#;
         .a#: x: int = mul x y; jmp .j#;
         .b#: x: int = sub x y;
         .j#:",
    ),
    (
        "shared-sums",
        "c: bool = lt x y; br c .a# .b#;
         .a#: s: int = add x y; print s; jmp .j#;
         .b#: t: int = id x; s: int = add y t; print s s;
         .j#: s: int = add x y; y: int = mul x s; x: int = id s;",
    ),
    (
        "memory",
        "x: int = load p; c: bool = lt x y; br c .a# .j#;
         .a#: x: int = mul x y; store p x;
         .j#: y: int = add y one;",
    ),
    (
        "loops",
        "i: int = const 0;
         .j#: c: bool = lt i y; br c .a# .b#;
         .a#: s: int = mul y y; x: int = add x s; i: int = add i one; jmp .j#;
         .b#: y: int = sub x y;",
    ),
];

fn main() -> Result<(), Box<dyn Error>> {
    if let [name, count] = &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        let (_, piece) = SHAPES
            .iter()
            .find(|(known, _)| known == name)
            .ok_or("no such shape")?;
        print!("{}", source(piece, count.parse()?));
        return Ok(());
    }
    println!("shape\tms for {}\tms for {}\tratio", COUNTS[0], COUNTS[1]);
    let mut worst = 0.0_f64;
    for (name, piece) in SHAPES {
        let (sources, mut best) = (COUNTS.map(|count| source(piece, count)), [Duration::MAX; 2]);
        for _ in 0..ROUNDS {
            for (source, best) in sources.iter().zip(&mut best) {
                *best = compile(source)?.min(*best);
            }
        }
        let ratio = best[1].div_duration_f64(best[0]);
        println!(
            "{name}\t{}\t{}\t{ratio:.1}",
            best[0].as_millis(),
            best[1].as_millis()
        );
        worst = worst.max(ratio);
    }
    if worst > MAX_RATIO {
        return Err(format!("a ratio is over {MAX_RATIO}").into());
    }
    Ok(())
}

fn source(piece: &str, count: usize) -> String {
    let pieces: String = (0..count)
        .map(|number| piece.replace('#', &number.to_string()) + "\n")
        .collect();
    format!(
        "@main(x: int, y: int) {{
         one: int = const 1; p: ptr<int> = alloc one; store p x;
         {pieces}
         z: int = load p; free p; print x y z;
         }}\n"
    )
}

fn compile(source: &str) -> Result<Duration, Box<dyn Error>> {
    let (registry, options, start) = (Registry::standard(), Options::default(), Instant::now());
    let mut compilation =
        Compilation::new(bril::from_text("joins.bril", source)?, &registry, &options);
    for pass in registry.expand(&["O2"])? {
        compilation.run(pass)?;
    }
    std::hint::black_box(bril::to_text(&compilation.finish())?);
    Ok(start.elapsed())
}
