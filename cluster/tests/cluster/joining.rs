//! Who may join a run.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use crate::folder::{CLOSURE, Ended, FINELY, Folder, Running, assert_mentions, wait_until};

fn call(address: &str) -> TcpStream {
    let mut stream = None;
    wait_until(|| {
        stream = TcpStream::connect(address).ok();
        stream.is_some()
    });
    stream.unwrap()
}

#[test]
fn a_wrong_secret_or_program_is_refused_and_the_run_goes_on() {
    let folder = Folder::closure();
    let addresses = folder.list_hosts(2);
    folder.write("wrong", "not the secret of these tests");
    folder.write("other.dl", format!("{CLOSURE} path(0, 0)."));
    let leader = folder.join(0, "p.dl");
    let refusal = format!("cannot join process 0 ({})", addresses[0]);
    for (words, why) in [
        ("p.dl --secret-file wrong", "it has another secret"),
        ("other.dl", "it runs another program"),
        ("p.dl --block-bits 3", "--block-bits"),
    ] {
        folder.join(1, words).end().with_status(4, &[&refusal, why]);
        wait_until(|| leader.said().contains(why));
    }
    folder.join(1, "p.dl").end().succeeded();
    leader
        .end()
        .with_status(0, &["warning: refused a connection"]);
    folder.assert_right_outputs();
}

#[test]
fn garbage_on_the_port_is_refused_and_the_run_goes_on() {
    let folder = Folder::closure();
    let addresses = folder.list_hosts(2);
    let leader = folder.join(0, "p.dl");
    let _silent = call(&addresses[0]);
    let noise = Vec::from_iter((0..5000u32).map(|n| ((n * n) >> 3) as u8));
    for garbage in [
        &b"GET / HTTP/1.1\r\nHost: x\r\n\r\n"[..],
        &noise,
        &[b"trielog-cluster\n", &noise[..]].concat(),
    ] {
        let (mut stream, mut answer) = (call(&addresses[0]), Vec::new());
        // The process may hang up at any point.
        _ = stream.write_all(garbage);
        _ = stream.read_to_end(&mut answer);
        assert!(
            answer.len() <= 49,
            "a stranger gets only a challenge and a refusal"
        );
    }
    wait_until(|| leader.said().matches("warning: refused").count() >= 3);
    if cfg!(target_os = "linux") {
        let own: SocketAddr = addresses[0].parse().unwrap();
        let beside = SocketAddr::new(unused_host(), own.port());
        assert!(
            TcpStream::connect(beside).is_err(),
            "it listens on another address too"
        );
    }
    folder.join(1, "p.dl").end().succeeded();
    assert_mentions(
        &leader.end().succeeded().err,
        &["no process of trielog-cluster", "another secret"],
    );
    folder.assert_right_outputs();
}

/// A loopback address of these tests on which nothing listens.
fn unused_host() -> std::net::IpAddr {
    let address: SocketAddr = Folder::closure().list_hosts(1)[0].parse().unwrap();
    address.ip()
}

#[test]
fn a_process_that_never_comes_is_named() {
    let folder = Folder::closure();
    let addresses = folder.list_hosts(2);
    for (own, other) in [(0, 1), (1, 0)] {
        let missing = format!("still waiting for process {other} ({})", addresses[other]);
        folder
            .join(own, "p.dl --join-timeout 0.2")
            .end()
            .with_status(4, &[&missing]);
    }
}

#[test]
fn processes_that_see_other_inputs_stop() {
    let folder = Folder::closure();
    folder.list_hosts(2);
    std::fs::create_dir(folder.path().join("other")).unwrap();
    let run = |copy: &str| {
        folder.write("other/edge.facts", copy);
        [folder.join(0, "p.dl"), folder.join(1, "p.dl -F other")].map(Running::end)
    };
    let edges = folder.read("edge.facts");
    for stale in ["1\t2\n", &edges.replace("39", "93")] {
        let message = "the input files of `edge` are not the same on process 1";
        _ = run(stale).map(|ended| ended.with_status(1, &[message]));
    }
    for (flags, cause) in [
        (
            ["p.dl", "p.dl -F none"],
            "that process has no file none/edge.facts",
        ),
        (
            ["p.dl -F none", "p.dl"],
            "process 0 has no file that matches",
        ),
    ] {
        let running = [0, 1].map(|index| folder.join(index, flags[index]));
        _ = running.map(|process| process.end().with_status(1, &[cause]));
    }
    _ = run(&edges).map(Ended::succeeded);
    folder.assert_right_outputs();
}

#[test]
fn no_process_listens_once_all_have_joined() {
    let folder = Folder::new(
        ".functor listeners(x: number): number .decl n, r(x: number) .output r
         n(x) :- x = range(0, 9). r(@listeners(x)) :- n(x).",
    );
    folder.compile(
        "#include <sys/socket.h>
         long listeners(long x) {
             long count = 0;
             for (int descriptor = 0; descriptor < 256; descriptor++) {
                 int listens = 0;
                 socklen_t size = sizeof listens;
                 getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size);
                 count += listens != 0;
             }
             return count;
         }",
    );
    let ended = folder.run(&format!("p.dl --processes 3 --plan {FINELY}"));
    ended.with_status(0, &["n(x).\n    runs at `x`"]);
    assert_eq!(folder.read("r.csv"), "0\n");
}

#[test]
fn bad_hosts_secrets_and_flags_are_explained() {
    let folder = Folder::closure();
    let own = folder.list_hosts(1).remove(0);
    folder
        .join(1, "p.dl")
        .end()
        .with_status(2, &["there is no process 1"]);
    folder
        .run("p.dl --checkpoint hosts")
        .with_status(1, &["hosts is not a folder"]);
    for (hosts, parts) in [
        (
            format!("# ours\r\n{own}\r\nnode7\r\n"),
            &["hosts:3", "expected HOST:PORT"][..],
        ),
        (format!("{own}\n\n{own}"), &["hosts:3", "listed twice"]),
        (format!("{own} # ours\rnode7:1\r"), &["hosts:1", "CR alone"]),
        (String::new(), &["lists no hosts"]),
    ] {
        folder.write("hosts", hosts);
        folder.join(0, "p.dl").end().with_status(1, parts);
    }
    folder.write("hosts", format!("\u{feff} {own} # ours\r\n"));
    folder.join(0, "p.dl").end().succeeded();
    folder.write("secret", "short\n");
    folder
        .join(0, "p.dl")
        .end()
        .with_status(1, &["fewer than 16 bytes"]);
    folder
        .run("p.dl --hosts hosts --process 0")
        .with_status(2, &["--secret-file"]);
    folder
        .run("p.dl --shell")
        .with_status(2, &["`--shell` needs all facts in one process"]);
}
