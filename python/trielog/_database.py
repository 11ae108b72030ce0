"""Databases and prepared queries."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from . import _native, _sources
from ._commits import Commit, Feed, diffs, names
from ._errors import FileError
from ._memory import Memory, RelationMemory
from ._proof import Absence, Attempt, Proof
from ._rows import Diff, Rows
from ._values import as_row

Path: TypeAlias = str | os.PathLike[str]
Functors: TypeAlias = Mapping[str, Callable[..., Any]]


@dataclass(frozen=True)
class Report:
    """What an evaluation did. Steps are the unit of fuel, and a stratum is a group of relations."""

    derived: int
    steps: int
    repaired_strata: int
    fresh_strata: int


@dataclass(frozen=True, eq=False, repr=False)
class Query:
    """A rule body from `Database.prepare`. It keeps its plans, and serves every fork."""

    body: str
    parameters: tuple[str, ...]
    _native: _native.Query

    def __repr__(self) -> str:
        return f"<Query ({', '.join(self.parameters)}): {self.body}>"


class Database:
    """A program in Soufflé's language, with its given and derived facts.

    Every read first derives what it needs, or repairs what has changed. A call that fails or is
    interrupted leaves the database as it was. Calls release the GIL, and threads may share a
    database: a read sees it either before or after another thread's change.
    """

    def __init__(self, program: str = "", *, functors: Functors | None = None) -> None:
        """Check a program. `functors` has a pure function for each of its `.functor` lines."""
        self._native = _native.Database.parse(program, _checked(functors))
        self.set_limits()

    @classmethod
    def from_file(
        cls,
        path: Path,
        *,
        facts: Path | None = None,
        functors: Functors | None = None,
        include: Iterable[Path] = (),
        macros: Mapping[str, str] | None = None,
    ) -> "Database":
        """Read and preprocess a program, and follow its `.input` lines in the folder `facts`.

        `include` has more folders for `#include`, and `macros` are as if by `#define`.
        """
        folders = [include] if isinstance(include, str) else list(include)
        native = _native.Database.from_file(path, _checked(functors), folders, dict(macros or {}))
        db = cls._holding(native)
        db.set_limits()
        if facts is not None:
            db.load_inputs(facts)
        return db

    @classmethod
    def open(cls, path: Path, *, functors: Functors | None = None) -> "Database":
        """Read a file of `save`, which is not needed afterwards. Limits are not saved."""
        if (db := cls._open_all(path, functors).get("main")) is None:
            raise FileError(f"the snapshot {path} has no version `main`; use `open_snapshot`")
        return db

    def save(self, path: Path) -> None:
        """Make a file hold this version alone: its rules, and its facts as far as they are derived.

        Saving again writes what changed. If the process dies, the file has its old or new state.
        A file with other versions than `main` raises `FileError`; `save_snapshot` replaces those.
        """
        _native.save_snapshot(path, [("main", self._native)], may_drop=False)

    @classmethod
    def _open_all(cls, path: Path, functors: Functors | None) -> dict[str, "Database"]:
        opened = _native.open_snapshot(path, _checked(functors))
        versions = {name: cls._holding(native) for name, native in opened}
        for db in versions.values():
            db.set_limits()
        return versions

    @classmethod
    def _holding(cls, native: _native.Database) -> "Database":
        db = cls.__new__(cls)
        db._native = native
        return db

    def fork(self) -> "Database":
        """Return a copy, in O(1). No change to either shows in the other."""
        return self._holding(self._native.fork())

    def __copy__(self) -> "Database":
        return self.fork()

    def __deepcopy__(self, memo: object) -> "Database":
        return self.fork()

    def insert(self, relation: str, rows: _sources.Data) -> int:
        """Add given facts, and count the new ones.

        `rows` is a frame of pandas, Polars, pyarrow or DuckDB, or anything else with Arrow's stream
        protocol; a mapping from names to columns; or an iterable of tuples or mappings. Named
        columns are matched by name. A null or a wrong type is a `FactError`.
        """
        return self._native.insert(relation, _sources.prepare(self._native, relation, rows))

    def remove(self, relation: str, rows: _sources.Data) -> int:
        """Retract given facts, and count those that were given. `rows` is as for `insert`.

        A fact still holds if rules derive it.
        """
        return self._native.remove(relation, _sources.prepare(self._native, relation, rows))

    def add(self, text: str, *, functors: Functors | None = None) -> None:
        """Add declarations, rules and facts to this version, and to none of its relatives."""
        self._native.add(text, _checked(functors))

    def replace_program(self, text: str, *, functors: Functors | None = None) -> None:
        """Swap the program. A relation that keeps its name and types keeps its given facts."""
        self._native.replace_program(text, _checked(functors))

    def merge(self, other: "Database", base: "Database") -> None:
        """Apply the insertions and retractions that lead from `base` to `other`, and no rules."""
        self._native.merge(other._native, base._native)

    def commit(self, commit: Commit, *, watch: str | Iterable[str] = ()) -> dict[str, Diff]:
        """Apply all edits and repair what has been derived; if any of that fails, apply none.

        Returns the net change to each relation of `watch` that has one.
        """
        return diffs(self._native.commit(commit._prepared(self._native), names(watch)))

    def subscribe(self, *relations: str, backlog: int = 64) -> Feed:
        """Return a feed of each later change to these relations here, and of none in a fork.

        While a feed is open, each change is repaired at once. A writer never waits for a feed: past
        `backlog` waiting updates, new changes are merged into the last one.
        """
        if not relations or backlog < 1:
            raise ValueError("a feed needs a relation, and a backlog of at least 1")
        feed, start = self._native.subscribe(relations, backlog)
        return Feed(feed, self._holding(start))

    def __getitem__(self, relation: str) -> Rows:
        """Return the facts of a relation, given and derived."""
        return Rows(self._native.rows(relation))

    def __iter__(self) -> Iterator[str]:
        """Iterate over the names of the relations, in the order of their declarations."""
        return iter(self._native.relations())

    def given(self, relation: str) -> Rows:
        """Return the facts that were stated, loaded or inserted. This evaluates nothing."""
        return Rows(self._native.given(relation))

    def query(self, query: str | Query, /, **parameters: object) -> Rows:
        """Answer a rule body: its variables, in order of appearance.

        Each keyword binds the variable of that name, which is then left out of the answers.
        """
        if isinstance(query, str):
            query = self.prepare(query, *parameters)
        if set(parameters) != set(query.parameters):
            needed, passed = ", ".join(query.parameters), ", ".join(parameters)
            raise TypeError(f"the query takes ({needed}), but was given ({passed})")
        arguments = [parameters[name] for name in query.parameters]
        return Rows(self._native.ask(query._native, arguments))

    def prepare(self, body: str, *parameters: str) -> Query:
        """Check a rule body once, for `query` to run with values for the named variables."""
        return Query(body, parameters, self._native.prepare(body, parameters))

    def evaluate(self) -> Report:
        """Derive what `.output` and `.printsize` name, and repair all that was derived before."""
        return Report(*self._native.evaluate())

    def diff(self, old: "Database", relation: str) -> Diff:
        """Return what a relation has gained and lost here against `old`.

        This costs only what differs, if the relation was read before the two were forked.
        """
        added, removed = self._native.diff(old._native, relation)
        return Diff(Rows(added), Rows(removed))

    def why(self, relation: str, row: object) -> Proof:
        """Prove a fact. It is a `FactError` if the fact does not hold."""
        return Proof(self._native.why(relation, as_row(row)))

    def why_not(self, relation: str, row: object) -> Absence:
        """Tell how far each rule gets towards a fact. It is a `FactError` if the fact holds."""
        text, attempts = self._native.why_not(relation, as_row(row))
        return Absence([Attempt(*attempt) for attempt in attempts], text)

    def load(self, relation: str, path: Path) -> None:
        """Add the rows of a file, in the format of the relation's `.input` or of the extension."""
        self._native.load(relation, path)

    def load_inputs(self, folder: Path = ".") -> None:
        """Follow every `.input` of the program."""
        self._native.load_inputs(folder)

    def write(self, relation: str, path: Path) -> None:
        """Write a relation, whole or not at all, in the format of its `.output` or extension."""
        self._native.write(relation, path)

    def write_outputs(self, folder: Path = ".") -> None:
        """Follow every `.output` that names a file."""
        self._native.write_outputs(folder)

    def set_limits(
        self,
        *,
        threads: int | None = None,
        seconds: float | None = None,
        memory: int | None = None,
        fuel: int | None = None,
    ) -> None:
        """Bound each later call, here and on future forks. This replaces all earlier limits.

        `threads` defaults to one for each core; no result depends on it. `memory` is in bytes, of
        the whole process. `fuel` counts steps, which do not depend on the machine. A call that
        passes a limit raises `LimitError`.
        """
        if threads is not None and threads < 1:
            raise ValueError("`threads` must be at least 1")
        if not all(limit is None or limit >= 0 for limit in (seconds, memory, fuel)):
            raise ValueError("a limit must be at least 0")
        self._native.set_limits(threads, seconds, memory, fuel)

    def memory(self, *, beside: Iterable["Database"] = ()) -> Memory:
        """Measure this version, leaving out what it shares with any of those `beside` it."""
        relations, values = self._native.memory([other._native for other in beside])
        return Memory({name: RelationMemory(*sizes) for name, *sizes in relations}, values)

    def forget(self, relation: str) -> None:
        """Drop the derived facts of a relation and of all that depend on it, until a next read."""
        self._native.forget(relation)

    def cancel(self) -> None:
        """Stop the calls that other threads have under way here. They raise `CancelledError`."""
        self._native.cancel()

    @property
    def warnings(self) -> list[str]:
        """What is legal in the program but looks like a mistake."""
        return self._native.warnings()

    def __repr__(self) -> str:
        return f"<Database ({', '.join(self)})>"


def _checked(functors: Functors | None) -> dict[str, Callable[..., Any]]:
    functions = dict(functors or {})
    for name, function in functions.items():
        if not callable(function):
            raise TypeError(f"the functor `{name}` must be a function")
    return functions
