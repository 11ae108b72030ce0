//! The file that keeps the commands typed at a terminal.

use std::fs::DirBuilder;
use std::path::{Path, PathBuf};
use std::{env, io};

use rustyline::error::ReadlineError;
use rustyline::history::{DefaultHistory, History as _};

use trielog::command::console::Console;

pub const MAX_COMMANDS: usize = 1000;

pub struct History<'a> {
    /// Absent if there is no home, and after a failure, which is reported once.
    file: Option<PathBuf>,
    console: &'a Console,
}

impl<'a> History<'a> {
    pub fn load(entries: &mut DefaultHistory, console: &'a Console) -> Self {
        let file = state_folder().map(|folder| folder.join("trielog").join("history"));
        let mut history = Self { file, console };
        history.attempt(|file| match file.exists() {
            true => entries.load(file),
            false => Ok(()),
        });
        history
    }

    /// Saves at once, so that nothing is lost to a signal. `rustyline` locks the file against other
    /// shells, and lets only its owner read it.
    pub fn add(&mut self, entries: &mut DefaultHistory, command: &str) {
        if matches!(entries.add(command), Ok(true)) {
            self.attempt(|file| {
                create_private_parent(file)?;
                entries.append(file)
            });
        }
    }

    fn attempt(&mut self, action: impl FnOnce(&Path) -> Result<(), ReadlineError>) {
        if let Some(file) = &self.file
            && let Err(cause) = action(file)
        {
            let file = file.display();
            self.console
                .caution(format_args!("the history is not kept in {file}: {cause}"));
            self.file = None;
        }
    }
}

/// As the XDG Base Directory Specification says, which ignores a relative path.
fn state_folder() -> Option<PathBuf> {
    let named = env::var_os("XDG_STATE_HOME").map(PathBuf::from);
    let usual = env::home_dir().map(|home| home.join(".local").join("state"));
    named.into_iter().chain(usual).find(|it| it.is_absolute())
}

fn create_private_parent(file: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(file.with_file_name(""))
}
