//! A scratch folder, and processes that run in it.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use tempfile::TempDir;
use trielog::{Database, Outputs, Program};

pub const COMMAND: &str = env!("CARGO_BIN_EXE_trielog-cluster");
/// These divide even the smallest relations among all processes.
pub const FINELY: &str = "--block-bits 0 --copy-below 0";
/// With a position after them, these join the processes of [`Folder::list_hosts`].
pub const JOINING: &str = "--hosts hosts --secret-file secret --process";

pub const CLOSURE: &str = "
    .decl edge, path(from: number, to: number) .input edge .output path
    path(x, y) :- edge(x, y).
    path(x, z) :- path(x, y), edge(y, z).";

pub struct Folder(TempDir);

/// A process, which is killed if a test fails before it has ended.
pub struct Running {
    pub child: Child,
    out: PathBuf,
    err: PathBuf,
}

pub struct Ended {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

/// Lines for each of `0..count`.
pub fn rows(count: u64, row: impl Fn(u64) -> String) -> String {
    (0..count).map(|number| row(number) + "\n").collect()
}

pub fn sorted(text: &str) -> Vec<&str> {
    let mut lines = Vec::from_iter(text.lines());
    lines.sort_unstable();
    lines
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "there is no {part:?} in:\n{text}");
    }
}

/// The limit only keeps a fault from hanging the tests.
#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    for _ in 0..30_000 {
        if is_so() {
            return;
        }
        thread::sleep(Duration::from_millis(5));
    }
    panic!("it never happened");
}

impl Folder {
    /// With `program` as `p.dl`.
    pub fn new(program: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("p.dl", program);
        folder
    }

    /// With the closure of a chain.
    pub fn closure() -> Self {
        let folder = Self::new(CLOSURE);
        folder.write("edge.facts", rows(40, |n| format!("{n}\t{}", n + 1)));
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path().join(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Writes `hosts` and `secret`, and returns the addresses. They are on a loopback address that no
    /// other test has, so the ports stay free.
    pub fn list_hosts(&self, count: usize) -> Vec<String> {
        static LISTS: AtomicU8 = AtomicU8::new(2);
        let [low, high, ..] = std::process::id().to_le_bytes();
        let host = match cfg!(target_os = "linux") {
            true => Ipv4Addr::new(127, high, low, LISTS.fetch_add(1, Ordering::Relaxed)),
            false => Ipv4Addr::LOCALHOST,
        };
        let listeners = Vec::from_iter((0..count).map(|_| TcpListener::bind((host, 0)).unwrap()));
        let addresses = Vec::from_iter(
            listeners
                .iter()
                .map(|it| it.local_addr().unwrap().to_string()),
        );
        self.write("hosts", addresses.join("\n"));
        self.write("secret", "the secret of these tests\n");
        addresses
    }

    /// Compiles C code as the library of functors.
    pub fn compile(&self, code: &str) {
        self.write("functors.c", code);
        let words = "-shared -fPIC functors.c -o libfunctors.so";
        self.spawn(Command::new("cc"), words).end().succeeded();
    }

    /// Starts a command line, whose words are split at spaces.
    pub fn spawn(&self, mut command: Command, words: &str) -> Running {
        static RUNS: AtomicUsize = AtomicUsize::new(0);
        let number = RUNS.fetch_add(1, Ordering::Relaxed);
        let [out, err] =
            ["out", "err"].map(|stream| self.path().join(format!("{number}.{stream}")));
        let stdin = File::open(self.path().join("stdin")).map_or(Stdio::null(), Stdio::from);
        command
            .args(words.split_whitespace())
            .current_dir(self.path())
            .stdin(stdin);
        command
            .stdout(File::create(&out).unwrap())
            .stderr(File::create(&err).unwrap());
        let child = command.spawn().unwrap();
        Running { child, out, err }
    }

    /// Starts one of the listed processes.
    pub fn join(&self, index: usize, words: &str) -> Running {
        let words = format!("{JOINING} {index} {words}");
        self.spawn(Command::new(COMMAND), &words)
    }

    pub fn run(&self, words: &str) -> Ended {
        self.spawn(Command::new(COMMAND), words).end()
    }

    /// Checks that each output of `p.dl` has the rows that the library derives in one process.
    #[track_caller]
    pub fn assert_right_outputs(&self) {
        let program = Program::parse(self.read("p.dl")).unwrap().optimized();
        let (mut db, expected) = (Database::new(&program), tempfile::tempdir().unwrap());
        db.load_inputs(self.path()).unwrap();
        Outputs::new(&program, Some(expected.path()))
            .unwrap()
            .save(&db)
            .unwrap();
        let files = Vec::from_iter(fs::read_dir(expected.path()).unwrap().map(Result::unwrap));
        assert!(!files.is_empty());
        for file in files {
            let (name, text) = (file.file_name(), fs::read_to_string(file.path()).unwrap());
            let found = self.read(name.to_str().unwrap());
            assert!(
                !text.is_empty() && sorted(&found) == sorted(&text),
                "{name:?} differs"
            );
        }
    }
}

impl Running {
    pub fn said(&self) -> String {
        fs::read_to_string(&self.err).unwrap()
    }

    pub fn end(mut self) -> Ended {
        wait_until(|| self.child.try_wait().unwrap().is_some());
        Ended {
            status: self.child.wait().unwrap().code(),
            out: fs::read_to_string(&self.out).unwrap(),
            err: self.said(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Ended {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        self.with_status(0, &[])
    }

    /// Checks the status, and parts of what the process has said.
    #[track_caller]
    pub fn with_status(self, status: i32, parts: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.err);
        assert_mentions(&self.err, parts);
        self
    }
}
