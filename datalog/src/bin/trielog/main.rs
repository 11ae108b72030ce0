//! The `trielog` command: runs a Datalog program on a folder of fact files.

mod args;
mod batch;
mod console;
mod failure;
mod files;
mod print;
mod report;
mod stream;

use std::process::ExitCode;

use clap::Parser;

use crate::args::Args;
use crate::console::Console;

// Evaluation allocates and frees small trie nodes above all else.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let args = Args::parse();
    let console = Console::new(!args.no_warn);
    match batch::run(&args, &console) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) if failure.is_closed_pipe() => ExitCode::SUCCESS,
        Err(failure) => {
            console.say(failure);
            ExitCode::FAILURE
        }
    }
}
