//! Compares what each published crate makes public with its listing in `surface/`.
//!
//! The listings make a change show in review, and do not forbid it. `UPDATE_EXPECT=1` rewrites
//! them. A change that users can notice also needs an entry in the changelog.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use expect_test::expect_file;

const CRATES: [&str; 7] = [
    "trielog_trie",
    "trielog_functors",
    "trielog_language",
    "trielog",
    "trielog_typing",
    "trielog_runtime",
    "trielog_compiler",
];

/// Auto traits that are listed, but that no stable Rust can name.
const UNSTABLE: [&str; 2] = ["core::marker::Freeze", "core::marker::UnsafeUnpin"];

fn listing(json: &Path) -> String {
    let surface = public_api::Builder::from_rustdoc_json(json)
        .omit_blanket_impls(true)
        .build()
        .expect("JSON in the format that this version of `public-api` reads");
    // As a set, the lines do not change when code moves between files.
    let mut lines: BTreeSet<String> = surface.items().map(|item| format!("{item}\n")).collect();
    lines.retain(|line| !UNSTABLE.iter().any(|name| line.contains(name)));
    lines.into_iter().collect()
}

/// What a path may start with, beside our crates: the standard library, or a primitive for its methods.
const STANDARD: &str = "alloc core std bool char str f64 i8 i16 i32 i64 isize u8 u16 u32 u64 usize";

/// The dependencies that `listing` names. Upgrading one of those would break our users.
fn dependencies(listing: &str) -> BTreeSet<&str> {
    let is_known = |root| CRATES.contains(&root) || STANDARD.split(' ').any(|name| name == root);
    let paths = listing.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
    let roots = paths.filter_map(|path| Some(path.split_once("::")?.0));
    roots
        .filter(|root| root.starts_with(char::is_lowercase) && !is_known(root))
        .collect()
}

#[test]
fn each_crate_has_the_listed_surface() {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let status = Command::new(env!("CARGO"))
        .current_dir(here)
        .args(["doc", "--workspace", "--lib", "--no-deps"])
        .env("RUSTDOC", here.join("rustdoc"))
        .env("RUSTDOCFLAGS", "-Z unstable-options --output-format json")
        .status();
    assert!(status.unwrap().success());

    let docs = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("doc");
    for name in CRATES {
        let found = listing(&docs.join(format!("{name}.json")));
        expect_file![here.join(format!("surface/{name}.txt"))].assert_eq(&found);
        let exposed = dependencies(&found);
        assert!(exposed.is_empty(), "{name} exposes types of {exposed:?}");
    }
}
