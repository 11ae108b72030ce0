//! Runs the scenarios in the code blocks of Markdown files. `docs/scenarios.md` has the notation.
//!
//! ```sh
//! cargo run -p trielog-typing --example scenarios -- typing/tests/scenarios/joins.md
//! ```

mod notation;

use std::process::ExitCode;

use notation::{Variation, scenarios};

fn main() -> ExitCode {
    let paths: Vec<_> = std::env::args_os()
        .skip(1)
        .map(std::path::PathBuf::from)
        .collect();
    if paths.is_empty() {
        eprintln!("usage: scenarios FILE.md...");
        return ExitCode::from(2);
    }
    let (mut passed, mut failed) = (0, 0);
    for path in paths {
        let (name, found) = (
            path.display(),
            std::fs::read_to_string(&path).map(|text| scenarios(&text)),
        );
        let found = match found {
            Ok(found) if !found.is_empty() => found,
            other => {
                let cause = other.map_or_else(
                    |cause| cause.to_string(),
                    |_| "no code block holds a scenario".to_owned(),
                );
                eprintln!("error: {name}: {cause}");
                return ExitCode::FAILURE;
            }
        };
        for scenario in found {
            if scenario.is_in_words() {
                println!(
                    "skipped {}: it is in words, not in the notation",
                    scenario.title
                );
            } else if let Some(fault) = Variation::ALL
                .iter()
                .find_map(|variation| scenario.check(*variation).err())
            {
                println!("FAILED {}\n{name}:{fault}", scenario.title);
                failed += 1;
            } else {
                println!("ok {}", scenario.title);
                passed += 1;
            }
        }
    }
    println!("{passed} passed, {failed} failed");
    if failed == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
