//! Saves the pool to a snapshot, and goes on with the versions that it opens.

use std::path::Path;

use trielog::{Database, Snapshot};

use super::version::Version;
use super::{Checked, ensure};

/// Replaces the versions whose bits are set in `slots`. The others stay, and are no longer related to them.
pub fn reopen(versions: &mut [Version], slots: u8, path: &Path) -> Checked {
    let named = versions.iter().enumerate();
    Snapshot::from_iter(named.map(|(slot, it)| (slot.to_string(), it.database.clone())))
        .save(path)?;
    let opened = Snapshot::open(path)?;
    ensure(opened.iter().len() == versions.len(), || {
        "a snapshot lost a version".to_owned()
    })?;
    for (slot, (version, (_, database))) in versions.iter_mut().zip(opened).enumerate() {
        if slots >> slot & 1 == 1 {
            version.answer()?;
            let is_idle = |db: &Database| db.clone().evaluate().is_ok_and(|it| it.steps() == 0);
            ensure(!is_idle(&version.database) || is_idle(&database), || {
                "an opened version derives again what was saved".to_owned()
            })?;
            database.program().collect_eagerly(1 << (slots % 12));
            version.database = database;
        }
    }
    Ok(())
}
