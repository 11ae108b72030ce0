"""Several versions in one file."""

from collections.abc import Mapping

from . import _native
from ._database import Database, Functors, Path


def save_snapshot(path: Path, versions: Mapping[str, Database]) -> None:
    """Make a file hold these versions and no others. What they share is stored once."""
    named = [(name, db._native) for name, db in versions.items()]
    _native.save_snapshot(path, named, may_drop=True)


def open_snapshot(path: Path, *, functors: Functors | None = None) -> dict[str, Database]:
    """Return the versions in a file, by name. `functors` binds those of their programs again."""
    return Database._open_all(path, functors)
