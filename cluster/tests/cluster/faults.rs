//! Processes that die or are cut off, and runs that resume.

use std::fs;
use std::io::Write;
use std::process::Command;

use crate::folder::{
    COMMAND, FINELY, Folder, JOINING, Running, assert_mentions, rows, sorted, wait_until,
};

/// `gate` holds up a run for as long as the file `closed` exists, and makes `reached` when it does.
const GATE: &str = r#"
    #include <stdint.h>
    #include <stdio.h>
    #include <unistd.h>
    int64_t gate(int64_t x) {
        if (access("closed", F_OK) == 0) fclose(fopen("reached", "w"));
        while (access("closed", F_OK) == 0) usleep(5000);
        return x;
    }"#;

/// The strata before the gate make symbols, records and numbers of `autoinc()`, which those after it use.
const PROGRAM: &str = r#"
    .functor gate(x: number): number
    .type Pair = [name: symbol, to: number]
    .decl edge, path(from: number, to: number) .input edge
    path(x, y) :- edge(x, y).
    path(x, z) :- path(x, y), edge(y, z).
    .decl named(p: Pair, code: number, id: number)
    named([s, y], ord(s), autoinc()) :- path(x, y), s = cat("n", to_string(x)).
    .decl passed(p: Pair, code: number)
    passed([s, @gate(y)], code) :- named([s, y], code, _).
    .decl id(n: number) .printsize id
    id(n) :- named(_, _, n). id(autoinc()) :- passed(_p, _code).
    .decl result(s: symbol, y: number) .output result
    result(s, y) :- passed([s, y], code), code = ord(s)."#;

const NODES: u64 = 20;

/// A folder with old outputs, in which a run stops at the gate.
fn gated() -> Folder {
    let folder = Folder::new(PROGRAM);
    folder.write(
        "edge.facts",
        rows(NODES, |n| format!("{n}\t{}", (n + 1) % NODES)),
    );
    folder.compile(GATE);
    folder.write("result.csv", "old\n");
    folder.write("closed", "");
    folder
}

/// Does `harm` once the run is at the gate, and then opens that.
fn midway(folder: &Folder, harm: impl FnOnce()) {
    wait_until(|| folder.path().join("reached").exists());
    harm();
    fs::remove_file(folder.path().join("closed")).unwrap();
}

#[track_caller]
fn assert_old_outputs(folder: &Folder) {
    assert_eq!(folder.read("result.csv"), "old\n");
    let mut names = fs::read_dir(folder.path())
        .unwrap()
        .map(|it| it.unwrap().file_name());
    assert!(!names.any(|name| name.to_string_lossy().starts_with(".trielog")));
}

#[track_caller]
fn assert_right_results(folder: &Folder, printed: &str) {
    let expected = rows(NODES * NODES, |n| format!("n{}\t{}", n / NODES, n % NODES));
    assert_eq!(sorted(&folder.read("result.csv")), sorted(&expected));
    assert_eq!(printed, format!("id\t{}\n", 2 * NODES * NODES));
}

/// Checks that a run has resumed, and has not derived `path` again.
#[track_caller]
fn assert_resumes(folder: &Folder, processes: impl IntoIterator<Item = Running>) {
    let ended = Vec::from_iter(processes.into_iter().map(|it| it.end().succeeded()));
    assert_mentions(&ended[0].err, &["resuming after stratum", ": passed\n"]);
    assert!(!ended[0].err.contains(": path\n"), "{}", ended[0].err);
    assert_right_results(folder, &ended[0].out);
}

#[test]
fn the_others_name_a_process_that_is_killed_and_a_new_run_resumes() {
    for victim in [2, 0] {
        let (folder, words) = (gated(), format!("p.dl -v --checkpoint saved {FINELY}"));
        let addresses = folder.list_hosts(3);
        let mut processes = Vec::from_iter((0..3).map(|index| folder.join(index, &words)));
        midway(&folder, || drop(processes.remove(victim)));
        let lost = format!("error: lost process {victim} ({})", addresses[victim]);
        processes
            .into_iter()
            .for_each(|it| _ = it.end().with_status(4, &[&lost]));
        assert_old_outputs(&folder);
        folder.list_hosts(3);
        assert_resumes(&folder, [0, 1, 2].map(|index| folder.join(index, &words)));
    }
}

#[test]
fn a_checkpoint_serves_only_its_own_job_and_only_as_far_as_it_is_whole() {
    let folder = gated();
    fs::remove_file(folder.path().join("closed")).unwrap();
    let run = || {
        folder
            .run(&format!(
                "p.dl -w --processes 2 --checkpoint saved {FINELY}"
            ))
            .succeeded()
    };
    assert_eq!(run().err, "");
    let log = fs::read_dir(folder.path().join("saved"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let whole = fs::read(&log).unwrap();
    let mut damaged = whole.clone();
    damaged[whole.len() * 2 / 3] ^= 1;
    let notes = [&whole[..], &whole[..whole.len() - 1], &damaged, &[]].map(|bytes| {
        fs::write(&log, bytes).unwrap();
        let ended = run();
        assert_right_results(&folder, &ended.out);
        ended.err
    });
    assert_eq!(notes[0], "note: resuming after stratum 6 of 6\n");
    assert_eq!(notes[1], "note: resuming after stratum 5 of 6\n");
    assert!(notes[2] != notes[0] && notes[3].is_empty(), "{notes:?}");

    folder.write("edge.facts", "1\t2\n");
    assert_eq!(
        (run().err, folder.read("result.csv")),
        (String::new(), "n1\t2\n".to_owned())
    );
}

#[test]
fn the_logs_of_two_runs_are_not_mixed() {
    let folder = Folder::closure();
    let run = |dir| {
        let words = format!("p.dl --processes 2 --checkpoint {dir} {FINELY}");
        let said = folder.run(&words).succeeded().err;
        folder.assert_right_outputs();
        said
    };
    assert_eq!([run("first"), run("second")], ["", ""]);
    let [first, second] = ["first", "second"].map(|dir| folder.path().join(dir));
    let log = fs::read_dir(second).unwrap().next().unwrap().unwrap();
    fs::copy(log.path(), first.join(log.file_name())).unwrap();
    assert_eq!(run("first"), "");
    assert_eq!(run("first"), "note: resuming after stratum 2 of 2\n");
}

#[test]
fn a_checkpoint_does_not_outlive_the_code_of_its_functors() {
    let folder = Folder::new(
        ".functor f(x: number): number .decl r(x: number) .output r r(@f(x)) :- x = range(1, 2).",
    );
    for factor in [2, 3] {
        folder.compile(&format!("long f(long x) {{ return {factor} * x; }}"));
        let run = || {
            folder
                .run("p.dl --processes 2 --checkpoint saved")
                .succeeded()
        };
        assert_eq!(run().err, "");
        assert_mentions(&run().err, &["resuming"]);
        assert_eq!(folder.read("r.csv"), format!("{factor}\n"));
    }
}

#[test]
fn a_process_that_passes_the_memory_limit_inside_a_functor_tells_the_others() {
    let folder = Folder::new(
        ".functor hog(x: number): number .decl n, r(x: number) .output r
         n(x) :- x = range(0, 8). r(@hog(x)) :- n(x).",
    );
    folder.compile(
        r#"#include <stdlib.h>
           #include <string.h>
           #include <unistd.h>
           long hog(long x) {
               if (!getenv("HOG")) return x;
               memset(malloc(200 << 20), 1, 200 << 20);
               return pause();
           }"#,
    );
    let (addresses, words) = (
        folder.list_hosts(2),
        format!("p.dl --memory-limit 100 {FINELY}"),
    );
    let mut hog = Command::new(COMMAND);
    hog.env("HOG", "1");
    let hog = folder.spawn(hog, &format!("{JOINING} 1 {words}"));
    let note = format!("reported by process 1 ({})", addresses[1]);
    folder
        .join(0, &words)
        .end()
        .with_status(3, &["memory limit", &note]);
    hog.end().with_status(3, &["memory limit"]);
}

#[test]
fn a_time_limit_stops_all_processes() {
    let folder = Folder::new(".decl n(x: number) .output n n(0). n(x + 1) :- n(x).");
    folder
        .run("p.dl --processes 2 --time-limit 0.5")
        .with_status(3, &["time limit"]);
}

/// Two network namespaces, joined by a virtual cable.
struct Network([String; 2]);

fn ip(words: &str) -> Result<(), String> {
    let ended = Command::new("ip").args(words.split(' ')).output();
    let ended = ended.map_err(|cause| format!("cannot run `ip`: {cause}"))?;
    (ended.status.success().then_some(()))
        .ok_or(String::from_utf8_lossy(&ended.stderr).into_owned())
}

impl Network {
    /// Addresses that are reserved for documentation.
    const HOSTS: [&str; 2] = ["192.0.2.1", "192.0.2.2"];

    fn new() -> Result<Self, String> {
        let network = Self([0, 1].map(|index| format!("trielog-{}-{index}", std::process::id())));
        let [near, far] = &network.0;
        (network.0.iter()).try_for_each(|name| ip(&format!("netns add {name}")))?;
        ip(&format!(
            "-n {near} link add cable type veth peer name cable netns {far}"
        ))?;
        for (name, host) in network.0.iter().zip(Self::HOSTS) {
            ip(&format!("-n {name} address add {host}/24 dev cable"))?;
            ip(&format!("-n {name} link set cable up"))?;
        }
        Ok(network)
    }

    fn set_cable(&self, state: &str) {
        ip(&format!("-n {} link set cable {state}", self.0[1])).unwrap();
    }

    fn start(&self, folder: &Folder, words: &str) -> [Running; 2] {
        folder.write(
            "hosts",
            Self::HOSTS.map(|host| format!("{host}:7100\n")).concat(),
        );
        [0, 1].map(|index| {
            let mut command = Command::new("ip");
            command.args(["netns", "exec", &self.0[index], COMMAND]);
            folder.spawn(command, &format!("{JOINING} {index} {words}"))
        })
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        self.0
            .iter()
            .for_each(|name| _ = ip(&format!("netns delete {name}")));
    }
}

#[test]
fn a_run_across_two_namespaces_stops_when_the_link_is_cut_and_then_resumes() {
    let network = match Network::new() {
        Ok(network) => network,
        Err(why) => {
            // The harness would swallow `eprintln!`.
            let note = "SKIPPED: the run across network namespaces, which needs iproute2 and root";
            return writeln!(std::io::stderr(), "{note}: {why}").unwrap();
        }
    };
    let (folder, words) = (gated(), format!("p.dl -v --checkpoint saved {FINELY}"));
    folder.write("secret", "the secret of two namespaces");
    let processes = network.start(&folder, &format!("{words} --peer-timeout 3"));
    midway(&folder, || network.set_cable("down"));
    for (process, other) in processes.into_iter().zip([1, 0]) {
        let lost = format!(
            "error: lost process {other} ({}:7100)",
            Network::HOSTS[other]
        );
        process
            .end()
            .with_status(4, &[&lost, "nothing from it for 3 s"]);
    }
    assert_old_outputs(&folder);
    network.set_cable("up");
    assert_resumes(&folder, network.start(&folder, &words));
}
