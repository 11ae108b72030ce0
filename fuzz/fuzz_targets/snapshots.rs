//! A damaged snapshot is refused or read rightly. A damaged trie, which the checksum would have
//! stopped, is refused or valid.

#![no_main]

use trielog_models::{datalog, trie};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    match data {
        [0..128, edits @ ..] => _ = datalog::snapshots::check_damage(edits.as_chunks().0),
        [_, seed, edits @ ..] => _ = trie::stored::check_damage(*seed, edits.as_chunks().0),
        _ => {}
    }
});
