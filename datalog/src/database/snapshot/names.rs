//! The names of a snapshot's versions, read without linking its programs, which may need closures.

use std::sync::Arc;

use trielog_trie::wire::Reader;

use super::chunks::{Image, read_list, read_text};
use super::sets::Sets;
use super::{Fault, programs, values, versions};

/// Fails if `old`, of which only the blobs are needed, has a version that is not among `kept`.
/// A damaged snapshot has none, since it cannot be opened.
pub(super) fn check_kept(old: Image, kept: &[&str]) -> Result<(), Fault> {
    let mut lost = read(old).unwrap_or_default();
    lost.retain(|name| !kept.contains(&name.as_str()));
    if lost.is_empty() {
        return Ok(());
    }
    Err(Fault::File(format!(
        "it has other versions, which would be lost: `{}`; save to another file, delete this one \
         first, or open all its versions and save those that should stay",
        lost.join("`, `")
    )))
}

fn read(image: Image) -> Option<Vec<String>> {
    let (manifest, (blobs, _)) = (image.manifest, image.split());
    let input = &mut Reader(blobs.get(manifest)?);
    let _note = blobs.read(input)?;
    read_list(input, |input| {
        values::skip(input, &blobs)?;
        programs::skip(input, &blobs)?;
        Sets::read(input, &blobs, Arc::default()).map(drop)
    })?;
    read_list(input, |input| {
        let (name, _family, _program) = (read_text(input)?, input.count()?, input.count()?);
        versions::skip(input, &blobs).map(|()| name)
    })
}
