//! The shell's versions in a snapshot.
//!
//! A merge needs the commits at which versions parted. Each is saved as a further version, under a name
//! with a space, which no command can give. The snapshot's note says how they are related.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use trielog::Snapshot;

use super::ancestry::Ancestry;
use super::version::Version;

/// The note is a JSON object with this one key.
const KEY: &str = "trielog shell";

/// The current version; the parents of each commit, by their positions; and for each version its commit
/// and how many of its texts were typed.
type Note = (String, Vec<Vec<usize>>, BTreeMap<String, (usize, usize)>);

fn commit_name(position: usize) -> String {
    format!("commit {position}")
}

pub fn pack(named: &BTreeMap<String, Version>, current: &str, ancestry: &Ancestry) -> Snapshot {
    let mut ancestry = ancestry.clone();
    ancestry.prune_now(named.values().map(|it| it.commit));
    let positions: BTreeMap<_, _> = ancestry.iter().map(|(id, ..)| id).zip(0..).collect();
    let with_children = BTreeSet::from_iter(ancestry.iter().flat_map(|(.., parents)| parents));
    let (mut snapshot, mut note) = (Snapshot::new(), Note::default());
    note.0 = current.to_owned();
    // Each version follows its commit, from which it differs least.
    for (position, (id, db, parents)) in ancestry.iter().enumerate() {
        let versions = Vec::from_iter(named.iter().filter(|(_, it)| it.commit == id));
        // A commit that leads to one version is no merge's base, and may hold facts that are retracted since.
        let db = match versions[..] {
            [(_, only)] if !with_children.contains(&id) => &only.db,
            _ => db,
        };
        // A lone version needs no commit, and without one the library can save over it.
        if named.len() > 1 {
            snapshot.insert(commit_name(position), db.clone());
        }
        note.1
            .push(parents.iter().map(|it| positions[it]).collect());
        for (name, version) in versions {
            snapshot.insert(name, version.db.clone());
            note.2
                .insert(name.clone(), (position, version.typed_count()));
        }
    }
    snapshot.set_note(json!({ KEY: note }).to_string());
    snapshot
}

/// The versions of `snapshot` and the name of the current one, unless it has none. Their commits are
/// added to `ancestry`. A version that the shell did not save is related to no other.
pub fn unpack(
    mut snapshot: Snapshot,
    ancestry: &mut Ancestry,
) -> Option<(BTreeMap<String, Version>, String)> {
    let notes = serde_json::from_str::<BTreeMap<String, Note>>(snapshot.note());
    let note = notes.ok().and_then(|mut notes| notes.remove(KEY));
    let (current, parents, places) = note.unwrap_or_default();
    let mut commits = Vec::new();
    for (position, parents) in parents.iter().enumerate() {
        let parents: Option<Vec<_>> = parents.iter().map(|&it| commits.get(it).copied()).collect();
        let Some((db, parents)) = snapshot.remove(&commit_name(position)).zip(parents) else {
            break;
        };
        commits.push(ancestry.commit(&db, &parents));
    }
    let mut named = BTreeMap::new();
    for (name, db) in snapshot {
        let place = places.get(&name);
        let commit = place.and_then(|&(position, _)| commits.get(position).copied());
        let commit = commit.unwrap_or_else(|| ancestry.commit(&db, &[]));
        named.insert(
            name,
            Version::opened(db, commit, place.map(|&(_, typed)| typed)),
        );
    }
    let mut preferred = [current, Snapshot::MAIN.to_owned()].into_iter();
    let current = preferred.find(|name| named.contains_key(name));
    let current = current.or_else(|| named.keys().next().cloned())?;
    Some((named, current))
}
