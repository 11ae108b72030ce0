//! The shell on a pseudo-terminal.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::ptr::null_mut;

use expect_test::expect;

use crate::folder::{Folder, assert_mentions};

/// The two ends of a new pseudo-terminal: ours, and the command's.
#[expect(unsafe_code, reason = "the standard library opens no terminals")]
fn open_terminal() -> (File, File) {
    let (mut ours, mut theirs) = (0, 0);
    // SAFETY: the call fills in two new descriptors, which nothing else owns.
    unsafe {
        assert_eq!(
            libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), null_mut()),
            0
        );
        for end in [ours, theirs] {
            libc::fcntl(end, libc::F_SETFD, libc::FD_CLOEXEC);
        }
        (File::from_raw_fd(ours), File::from_raw_fd(theirs))
    }
}

/// A shell with its home in `dir`. It has a session of its own, or it would edit its lines on the
/// terminal of whoever runs the tests.
#[expect(unsafe_code, reason = "`setsid` must be called in the child")]
fn shell(dir: &Folder) -> Command {
    let mut command = dir.command("--shell -w p.dl");
    command.env("HOME", dir.path("home")).env("TERM", "xterm");
    command.env_remove("XDG_STATE_HOME").env_remove("NO_COLOR");
    // SAFETY: `setsid` is safe to call between a fork and an exec.
    unsafe {
        command.pre_exec(|| match libc::setsid() {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        })
    };
    command
}

/// What a terminal gets as the standard output of `script`.
fn shown(dir: &Folder, no_color: &str, script: &str) -> String {
    fs::write(dir.path("script"), script).unwrap();
    let (mut screen, theirs) = open_terminal();
    let mut child = (shell(dir).env("NO_COLOR", no_color))
        .stdin(File::open(dir.path("script")).unwrap())
        .stdout(theirs)
        .spawn()
        .unwrap();
    let mut bytes = Vec::new();
    // Linux reports the end as an error.
    _ = screen.read_to_end(&mut bytes);
    assert!(child.wait().unwrap().success());
    String::from_utf8(bytes).unwrap().replace("\r\n", "\n")
}

#[test]
fn a_terminal_gets_aligned_rows_up_to_a_limit() {
    let dir =
        Folder::new(r#".decl r(name: symbol, n: number) r("日本", 5). r("a", 1200). r("b", 5)."#);
    let script = "?- r(s, n).\n:rows 1\n?- r(s, n) | limit 2.\n?- r(s, n) | select n.\n:rows all\n?- r(_, 5).\n\
                  ?- r(s, 0).\n:fork b\n+r(\"c\", 1).\n-r(\"b\", 5).\n:diff main\n:undo";
    expect![[r#"
        s        n
        a     1200
        b        5
        日本     5
        (3 rows)
        s     n
        a  1200
        (the first 1 of 2 rows; `:rows all` shows all)
        n
        5
        (the first 1 of 2 rows; `:rows all` shows all)
        ()
        (1 row)
        (0 rows)
            name  n
        +r  c     1
        (1 row)
            name  n
        -r  b     5
        (1 row)
        undid `-r("b", 5).`
    "#]]
    .assert_eq(&shown(&dir, "1", script));

    let many = shown(&dir, "1", "?- x = range(0, 10000) | order by x desc.");
    assert_eq!(many.lines().count(), 42);
    assert_mentions(&many, &["9999\n", "9960\n(the first 40 of 10,000 rows"]);
    assert_eq!(
        dir.feed("--shell", ":rows 1\n?- x = range(0, 50).")
            .quiet()
            .lines()
            .count(),
        50
    );
}

#[test]
fn the_only_escapes_are_colours_which_no_color_turns_off() {
    let symbol = b"\x1b[2J\x07\xc2\x9b\xe2\x80\xae";
    let program = ".decl r, s(x: symbol) .input r .input r(filename=\"latin\")
                   s(x) :- r(x), x != \"\x1b[1m\".";
    let dir = Folder::new(program)
        .with("r.facts", symbol)
        .with("latin", b"a\xff");
    let fact = format!("s(\"{}\")", str::from_utf8(symbol).unwrap());
    let script = format!(
        "?- r(x).\n:why {fact}\n:whynot s(\"\x07\")\n:rules\n:plan s\n:fork \x1bc\n:versions\n+{fact}.\n:undo"
    );
    let plain = shown(&dir, "1", &script);
    assert!(
        !plain.contains(|c: char| c != '\n' && c.is_control() || c == '\u{202e}'),
        "{plain:?}"
    );
    assert_mentions(&plain, &[r"\u{1b}[2J\u{7}\u{9b}\u{202e}", r"\xff"]);

    let coloured = shown(&dir, "", &script);
    let colours = ["\x1b[0m", "\x1b[1m", "\x1b[2m"];
    assert_mentions(&coloured, &colours);
    assert_eq!(
        colours
            .iter()
            .fold(coloured, |text, code| text.replace(code, "")),
        plain
    );
}

#[test]
fn only_typed_commands_are_kept_and_in_a_private_file() {
    let dir = Folder::paths();
    let type_in = |command: &mut Command, text: &str| {
        let (mut keyboard, theirs) = open_terminal();
        keyboard.write_all(text.as_bytes()).unwrap();
        let output = command.env("TERM", "dumb").stdin(theirs).output().unwrap();
        assert!(output.status.success());
    };
    shown(&dir, "", ":size edge");
    assert!(!dir.path("home").exists());

    type_in(
        &mut shell(&dir),
        "?- edge(x, y),\n  x > 1.\n\n :size edge\n:quit\n",
    );
    type_in(
        shell(&dir).env("XDG_STATE_HOME", "relative"),
        ":versions\n:quit\n",
    );
    let file = dir.path("home/.local/state/trielog/history");
    expect![[r#"
        #V2
        ?- edge(x, y),\n  x > 1.
        :quit
        :versions
        :quit
    "#]]
    .assert_eq(&fs::read_to_string(&file).unwrap());
    for path in [&file, file.parent().unwrap()] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    }

    type_in(
        shell(&dir).env("XDG_STATE_HOME", dir.path("state")),
        ":quit\n",
    );
    assert!(dir.path("state/trielog/history").exists());
    // A history that cannot be written does not stop the shell.
    type_in(
        shell(&dir).env("XDG_STATE_HOME", dir.path("p.dl")),
        ":size edge\n:quit\n",
    );
}
