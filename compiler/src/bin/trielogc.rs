//! The `trielogc` command.

use std::process::ExitCode;

use trielog_compiler::pipeline::Registry;

// Passes allocate and free small nodes above all else.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    trielog_compiler::cli::main(&Registry::standard())
}
