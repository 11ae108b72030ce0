//! With the feature `object`, compiles this crate once more, to the one object file that executables are linked with.
//!
//! Cargo cannot yet depend on another package's static library, so this runs Cargo itself. The object is always
//! optimised, whatever the profile of the compiler that carries it.

use std::env;
use std::path::PathBuf;
use std::process::Command;

const SETTINGS: [&str; 7] = [
    "opt-level=3",
    "lto='fat'",
    "codegen-units=1",
    "panic='abort'",
    "debug=false",
    "incremental=false",
    "debug-assertions=false",
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_OBJECT").is_none() {
        return;
    }
    let variable = |name| env::var_os(name).expect("Cargo sets it");
    let (folder, target) = (PathBuf::from(variable("OUT_DIR")), variable("TARGET"));
    // Clippy makes no executable, so it need not wait for the object.
    if target != "x86_64-unknown-linux-gnu" || cfg!(clippy) {
        return std::fs::write(folder.join("runtime.o"), "").expect("the folder is ours");
    }
    println!("cargo::rerun-if-changed=src");
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args([
        "rustc",
        "--quiet",
        "--release",
        "--lib",
        "--crate-type=staticlib",
    ]);
    cargo
        .args(["--features=executable", "--target"])
        .arg(target);
    cargo.arg("--target-dir").arg(folder.join("target"));
    cargo.args(SETTINGS.map(|setting| format!("--config=profile.release.{setting}")));
    cargo.args([
        "--",
        "--emit",
        &format!("obj={}", folder.join("runtime.o").display()),
    ]);
    // What instruments or lints the outer build must not reach this one.
    let is_outer =
        |name: &str| name.starts_with("CARGO_FEATURE_") || name == "RUSTC_WORKSPACE_WRAPPER";
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_outer)) {
        cargo.env_remove(name);
    }
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-cpu=x86-64-v2");
    let status = cargo.status().expect("Cargo can be run");
    assert!(
        status.success(),
        "the runtime of executables did not compile"
    );
}
