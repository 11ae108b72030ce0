//! A temporary folder in which commands run.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::{env, fs, io, thread};

/// Whether executables can be built here.
pub const BUILDS: bool = cfg!(all(target_arch = "x86_64", target_os = "linux"));

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// `None`, with a note that the test is skipped, if the right `ocamlc` is missing. Where the
    /// variable `CI` is set, that is a failure.
    pub fn with_ocaml() -> Option<Self> {
        let version = Command::new("ocamlc").arg("-version").output();
        if version.is_ok_and(|version| stdout(&version).trim() == "4.13.1") {
            return Some(Self::new());
        }
        assert!(
            env::var_os("CI").is_none(),
            "in CI, the tests need ocamlc 4.13.1"
        );
        // The harness would hide what `eprintln!` writes.
        let note = format!(
            "skipped {}: it needs ocamlc 4.13.1\n",
            thread::current().name().unwrap_or("a test")
        );
        io::stderr().write_all(note.as_bytes()).unwrap();
        None
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_trielogc"));
        command.args(args).current_dir(&self.0);
        command
    }

    pub fn trielogc(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    /// Runs one of OCaml's tools, which must succeed.
    pub fn tool(&self, name: &str, args: &[&str]) {
        let output = Command::new(name)
            .args(args)
            .current_dir(&self.0)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
    }

    /// Builds an executable, and gives the command that runs it.
    pub fn built(&self, args: &[&str]) -> Command {
        let build = self.trielogc(&[&["build", "-o", "executable"], args].concat());
        assert!(build.status.success(), "{}", stderr(&build));
        let mut command = Command::new(self.path("executable"));
        command.current_dir(&self.0);
        command
    }

    /// Expects of each level what bytecode prints, and its status. Gives those. A level that starts with `build`
    /// is that of an executable.
    pub fn compare(&self, files: &[&str], levels: &[&str]) -> Output {
        self.tool("ocamlc", &[&["-w", "-a", "-o", "bytecode"], files].concat());
        let expected = Command::new("ocamlrun")
            .arg("bytecode")
            .current_dir(&self.0)
            .output()
            .unwrap();
        for level in levels {
            let actual = match level.split(' ').collect::<Vec<_>>()[..] {
                ["build", ..] if !BUILDS => continue,
                ["build", ref flags @ ..] => self.built(&[flags, files].concat()).output().unwrap(),
                _ => self.trielogc(&[&["run", "--verify-each", level], files].concat()),
            };
            let context = format!("{files:?} at {level}: {}", stderr(&actual));
            assert_eq!(stdout(&actual), stdout(&expected), "{context}");
            assert_eq!(actual.status.code(), expected.status.code(), "{context}");
        }
        expected
    }
}

pub fn stdout(output: &Output) -> String {
    String::from_utf8_lossy(&output.stdout).into()
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}
