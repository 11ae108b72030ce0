"""Edits that are applied together, and feeds of what changes."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _native, _sources
from ._rows import Diff, Rows

if TYPE_CHECKING:
    from ._database import Database

# The longest that Ctrl-C waits to be heard by a feed.
_POLL_MILLISECONDS = 50


class Commit:
    """A list of edits to given facts, which `Database.commit` applies in order and all at once.

    Each method returns the commit. Rows are as for `Database.insert`, and are read and checked only
    when the commit is applied. An iterator is drained at once, so a commit can be applied again.
    """

    def __init__(self) -> None:
        self._edits: list[tuple[str, str, list[str], _sources.Data]] = []

    def insert(self, relation: str, rows: _sources.Data) -> "Commit":
        """Add given facts."""
        self._edits.append(("insert", relation, [], _lasting(rows)))
        return self

    def remove(self, relation: str, rows: _sources.Data) -> "Commit":
        """Retract given facts."""
        self._edits.append(("remove", relation, [], _lasting(rows)))
        return self

    def remove_where(self, relation: str, /, **key: object) -> "Commit":
        """Retract the given facts that have each of these values in the column of that name."""
        self._edits.append(("remove_where", relation, list(key), list(key.values())))
        return self

    def replace(self, relation: str, rows: _sources.Data, *, key: str | Iterable[str]) -> "Commit":
        """Give each row in place of the given facts that agree with it in the `key` columns."""
        self._edits.append(("replace", relation, names(key), _lasting(rows)))
        return self

    def _prepared(self, db: _native.Database) -> list[tuple[str, str, list[str], object]]:
        return [
            (verb, name, key, data if verb == "remove_where" else _sources.prepare(db, name, data))
            for verb, name, key, data in self._edits
        ]


def _lasting(rows: Any) -> Any:
    """Return rows that can be read more than once."""
    if hasattr(rows, "__arrow_c_stream__"):
        return rows.read_all() if hasattr(type(rows), "read_all") else rows
    return list(rows) if isinstance(rows, Iterator) else rows


@dataclass(frozen=True, eq=False)
class Update:
    """A `Diff` for each subscribed relation that has changed, and a fork of the version after."""

    changes: dict[str, Diff]
    database: "Database"


class Feed:
    """The changes to some relations of one database, in order, from `Database.subscribe`.

    Iteration waits for each `Update`. It ends when the feed is closed, as a `with` block does, or
    once the database is gone and all updates are taken. `database` is a fork of the version that
    the next update starts from.
    """

    def __init__(self, native: _native.Feed, database: "Database") -> None:
        self._native = native
        self._is_closed = False
        self.database = database

    def get(self, timeout: float | None = None) -> Update | None:
        """Return the next update, or `None` after `timeout` seconds or at the end of the feed."""
        end = float("inf") if timeout is None else time.monotonic() + timeout
        while not self._is_closed and not self._native.has_ended():
            left = max(0, 1000 * (end - time.monotonic()))
            if found := self._native.poll(int(min(left, _POLL_MILLISECONDS))):
                self.database = self.database._holding(found[0])
                return Update(diffs(found[1]), self.database.fork())
            if left == 0:
                break
        return None

    def close(self) -> None:
        """End the feed, also for a thread that waits on it, and discard the updates not taken."""
        self._is_closed = True
        self._native.close()

    def __iter__(self) -> "Feed":
        return self

    def __next__(self) -> Update:
        if (update := self.get()) is None:
            raise StopIteration
        return update

    def __enter__(self) -> "Feed":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def names(one_or_more: str | Iterable[str]) -> list[str]:
    """Return a list of names, for which a single one may stand."""
    return [one_or_more] if isinstance(one_or_more, str) else list(one_or_more)


def diffs(changed: list[tuple[str, _native.Rows, _native.Rows]]) -> dict[str, Diff]:
    """Return the diffs by the names of their relations."""
    return {name: Diff(Rows(added), Rows(removed)) for name, added, removed in changed}
