//! The outcome of each scenario in some files, and the exit status.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::notation::{Variation, scenarios};

/// Returns the exit status.
pub fn report(paths: &[PathBuf], out: &mut impl Write, errors: &mut impl Write) -> io::Result<u8> {
    if paths.is_empty() {
        writeln!(errors, "usage: scenarios FILE.md...")?;
        return Ok(2);
    }
    let (mut passed, mut failed) = (0, 0);
    for path in paths {
        let name = path.display();
        let found = match std::fs::read_to_string(path).map(|text| scenarios(&text)) {
            Ok(found) if !found.is_empty() => found,
            Ok(_) => {
                return writeln!(errors, "error: {name}: no code block holds a scenario")
                    .map(|()| 1);
            }
            Err(cause) => return writeln!(errors, "error: {name}: {cause}").map(|()| 1),
        };
        for scenario in found {
            let title = &scenario.title;
            if scenario.is_in_words() {
                writeln!(out, "skipped {title}: it is in words, not in the notation")?;
            } else if let Err(fault) = Variation::ALL
                .into_iter()
                .try_for_each(|way| scenario.check(way))
            {
                writeln!(out, "FAILED {title}\n{name}:{fault}")?;
                failed += 1;
            } else {
                writeln!(out, "ok {title}")?;
                passed += 1;
            }
        }
    }
    writeln!(out, "{passed} passed, {failed} failed")?;
    Ok(u8::from(failed > 0))
}
