//! `trielogc rules`, and the files of `--rules`.

use std::path::{Path, PathBuf};

use super::output;
use super::source::{display_name, is_stdin, read_text};
use crate::{Error, Rules};

/// Checks each file, and says how many rules it has.
pub fn check(files: &[PathBuf]) -> Result<(), Error> {
    files.iter().try_for_each(|file| {
        let verdict = match add(&mut Rules::default(), file)? {
            1 => "1 rule holds".to_owned(),
            count => format!("{count} rules hold"),
        };
        output::write(None, &format!("{}: {verdict}\n", display_name(file)))
    })
}

/// The built-in rules and those of `files`, which are checked.
pub fn load(files: &[PathBuf]) -> Result<Rules, Error> {
    let mut rules = Rules::default();
    for file in files {
        // The program may come from there, and the workers of an experiment read the file again.
        if is_stdin(file) {
            return Err(Error::new(None, "`--rules` takes a file, not stdin"));
        }
        add(&mut rules, file)?;
    }
    Ok(rules)
}

fn add(rules: &mut Rules, file: &Path) -> Result<usize, Error> {
    rules.add(&display_name(file), &read_text(file)?)
}
