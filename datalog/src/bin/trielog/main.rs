//! The `trielog` command: runs a Datalog program on a folder of fact files.

mod args;
mod batch;
mod console;
mod failure;
mod files;
mod print;
mod report;
mod shell;
mod stream;

use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;

use crate::args::Args;
use crate::console::Console;

// Evaluation allocates and frees small trie nodes above all else.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let started = Instant::now();
    let args = Args::parse();
    let console = Console::new(!args.no_warn);
    let outcome = match &args.program {
        Some(program) if !args.shell => {
            batch::run(program, &args, &console, started).map(|()| ExitCode::SUCCESS)
        }
        _ => shell::run(&args, &console, started),
    };
    match outcome {
        Ok(status) => status,
        Err(failure) if failure.is_closed_pipe() => ExitCode::SUCCESS,
        Err(failure) => {
            console.say(&failure);
            failure.status()
        }
    }
}
