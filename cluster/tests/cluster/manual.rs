//! Runs the examples of the manual's page.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::folder::{COMMAND, Folder, assert_mentions};

/// Stand-ins for the commands of Slurm, on the two nodes in `$NODES`.
const SLURM: [(&str, &str); 2] = [
    ("scontrol", "printf '%s\\n' $NODES"),
    (
        "srun",
        "SLURM_PROCID=1 \"$@\" & SLURM_PROCID=0 \"$@\" && wait $!",
    ),
];

#[test]
fn the_page_on_clusters() {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/datalog/cluster.md");
    let page = fs::read_to_string(page).unwrap();
    let blocks = page.split("\n```").skip(1).step_by(2);
    let blocks = Vec::from_iter(blocks.map(|block| block.split_once('\n').unwrap().1));
    let [program, local, by_hand, slurm, plan, measuring] = blocks[..] else {
        panic!("each block needs a name");
    };
    let folder = Folder::closure();
    folder.write("path.dl", program);
    for (name, script) in SLURM {
        folder.write(name, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(folder.path().join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let [first, second] = [(); 2].map(|()| folder.list_hosts(1).remove(0));
    let [(near, port), (far, _)] = [&first, &second].map(|it| it.rsplit_once(':').unwrap());
    let sh = |script: &str| {
        let bin = Path::new(COMMAND).parent().unwrap().display();
        let mut command = Command::new("bash");
        let script = script
            .replace("node0", near)
            .replace("node1", far)
            .replace("7100", port);
        command
            .args(["-e", "-o", "pipefail", "-c", &script])
            .env("NODES", format!("{near} {far}"));
        command.env(
            "PATH",
            format!(
                "{bin}:{}:{}",
                folder.path().display(),
                std::env::var("PATH").unwrap()
            ),
        );
        folder.spawn(command, "").end().succeeded()
    };
    // One of these processes runs in the background, and only `wait` gives its status.
    let by_hand = format!("{by_hand}\nwait $!");
    let scripts = [local, by_hand.as_str(), slurm];
    for script in &scripts[..if near == far { 1 } else { 3 }] {
        folder.write("path.csv", "");
        sh(script);
        folder.assert_right_outputs();
    }

    let (call, shown) = plan.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
    folder.write(
        "edge.facts",
        crate::folder::rows(1024, |n| format!("{n}\t{}", n / 2)),
    );
    assert_mentions(&sh(call).err, &Vec::from_iter(shown.lines()));

    // These take minutes, so this only checks their flags.
    let flags = measuring
        .split([' ', '\'', '\n'])
        .filter(|word| ["--pro", "--pla"].iter().any(|it| word.starts_with(it)));
    assert_mentions(
        &folder.run("--help").succeeded().out,
        &Vec::from_iter(flags),
    );
}
