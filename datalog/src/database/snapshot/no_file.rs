//! Takes the place of `file.rs` in a build without SQLite.

use std::path::Path;

use super::chunks::Image;
use super::{FORMAT, Fault};

pub(super) fn write(_: &Path, _: Image, _: Option<&[&str]>) -> Result<(), Fault> {
    Err(missing())
}

pub(super) fn check(_: &Path, _: &[&str]) -> Result<(), Fault> {
    Err(missing())
}

pub(super) fn read(_: &Path) -> Result<Image, Fault> {
    Err(missing())
}

fn missing() -> Fault {
    Fault::file(format_args!("format {FORMAT} needs the feature `sqlite`"))
}
