//! The first run, the updates and the memory of one engine that keeps a program's results current.
//!
//! `updates ENGINE PROGRAM.dl FACTS INPUT` retracts facts of `INPUT` one at a time, and inserts
//! each again. Engines that agree on every size print the same checksum.

#[cfg(feature = "differential")]
mod differential;
mod library;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use trielog_benches::{Fact, Retractions, Times, timed};

// The command's allocator, for both engines.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A program with its facts loaded.
trait Engine {
    /// Retracts or inserts a fact of the input that changes.
    fn set(&mut self, fact: &Fact, is_given: bool) -> Result<()>;
    /// Brings the results up to date, and counts their facts.
    fn settle(&mut self) -> Result<u64>;
}

fn load(engine: &str, program: &Path, folder: &Path, input: &str) -> Result<Box<dyn Engine>> {
    Ok(match engine {
        "trielog" => Box::new(library::Library::load(program, folder, input)?),
        #[cfg(feature = "differential")]
        "differential" => Box::new(differential::Dataflow::load(program, folder, input)?),
        _ => bail!("the engines are `trielog` and, with the feature of its name, `differential`"),
    })
}

/// The peak resident memory of this process, as Linux reports it.
fn peak_mib() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let field = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kib = field.context("no peak memory is reported")?;
    Ok(kib.trim_end_matches("kB").trim().parse::<u64>()? / 1024)
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [engine, program, folder, input] = &args[..] else {
        bail!("usage: updates ENGINE PROGRAM.dl FACTS INPUT");
    };
    let Retractions { seeded, at_hubs } = Retractions::choose(Path::new(folder), input)?;

    let ((mut engine, size), first) = timed(|| {
        let mut engine = load(engine, Path::new(program), Path::new(folder), input)?;
        engine.settle().map(|size| (engine, size))
    })?;
    println!("first run: {first:.2?}, {} MiB, {size} facts", peak_mib()?);

    let (mut retractions, mut insertions, mut checksum) = (Vec::new(), Vec::new(), 0_u64);
    for fact in seeded.iter().chain(&at_hubs) {
        for (is_given, times) in [(false, &mut retractions), (true, &mut insertions)] {
            let (size, time) = timed(|| engine.set(fact, is_given).and_then(|()| engine.settle()))?;
            checksum = checksum.wrapping_mul(31).wrapping_add(size);
            times.push(time);
        }
    }
    println!("retract: {}", Times::of(retractions));
    println!("insert: {}", Times::of(insertions));
    println!("in all: {} MiB, checksum {checksum:016x}", peak_mib()?);
    Ok(())
}
