"""A Datalog engine whose databases fork in O(1), repair themselves and explain their facts.

>>> import trielog
>>> db = trielog.Database('''
...     .decl edge, path(a: number, b: number)
...     path(x, y) :- edge(x, y).
...     path(x, z) :- path(x, y), edge(y, z).
... ''')
>>> db.insert("edge", [(1, 2), (2, 3)])
2
>>> sorted(db.query("path(1, x)"))
[(2,), (3,)]
"""

from . import _native
from ._commits import Commit, Feed, Update
from ._database import Database, Query, Report
from ._errors import (
    CancelledError,
    Error,
    EvaluationError,
    FactError,
    FileError,
    InternalError,
    LimitError,
    ProgramError,
    TrielogWarning,
)
from ._memory import Memory, RelationMemory
from ._proof import Absence, Attempt, Proof
from ._rows import Diff, Rows
from ._snapshots import open_snapshot, save_snapshot
from ._values import Branch

__version__ = _native.VERSION

__all__ = [
    "Absence",
    "Attempt",
    "Branch",
    "CancelledError",
    "Commit",
    "Database",
    "Diff",
    "Error",
    "EvaluationError",
    "FactError",
    "Feed",
    "FileError",
    "InternalError",
    "LimitError",
    "Memory",
    "ProgramError",
    "Proof",
    "Query",
    "RelationMemory",
    "Report",
    "Rows",
    "TrielogWarning",
    "Update",
    "open_snapshot",
    "save_snapshot",
]

# Tracebacks and pickles then use the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
