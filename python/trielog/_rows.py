"""Facts and answers, as tuples and as frames."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from . import _html, _native
from ._errors import FactError
from ._values import Row, as_row

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

_SHOWN_ROWS = 5
_PANDAS_TYPES = {"number": "int64", "unsigned": "uint64", "float": "float64"}


class Rows:
    """A set of facts or answers, as they were when they were read.

    They iterate as tuples, any number of times, in an order that is not that of their values.
    Libraries that know Arrow's stream protocol, such as DuckDB, read them directly.
    """

    def __init__(self, native: _native.Rows) -> None:
        self._native = native

    @property
    def columns(self) -> tuple[str, ...]:
        """The name of each column."""
        return tuple(name for name, _ in self._native.columns())

    @property
    def types(self) -> tuple[str, ...]:
        """The type of each column: `number`, `unsigned`, `float`, `symbol` or `record`."""
        return tuple(kind for _, kind in self._native.columns())

    def __len__(self) -> int:
        return self._native.count()

    def __iter__(self) -> Iterator[Row]:
        return self._native.cursor()

    def __contains__(self, row: object) -> bool:
        return self._native.contains(as_row(row))

    def __eq__(self, other: object) -> bool:
        """Compare as sets, with other rows of the same types or with a set of tuples."""
        if isinstance(other, set | frozenset):
            return len(self) == len(other) and all(row in other for row in self)
        if not isinstance(other, Rows):
            return NotImplemented
        if (self.types, len(self)) != (other.types, len(other)):
            return False
        try:
            return all(row in other for row in self)
        except FactError:  # The records are of different types.
            return False

    __hash__ = None  # type: ignore[assignment]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Return a capsule with a copy of the rows. Records and branches are text in it."""
        return self._native.arrow_stream(has_views=False)

    def to_dict(self) -> dict[str, list[Any]]:
        """Return a list of Python values for each column."""
        rows = list(self)
        return {name: [row[at] for row in rows] for at, name in enumerate(self.columns)}

    def to_arrow(self) -> "pa.Table":
        """Return a pyarrow table. Records and branches are text in it."""
        import pyarrow as pa

        return pa.table(self)

    def to_polars(self) -> "pl.DataFrame":
        """Return a Polars frame. Records and branches are text in it."""
        import polars as pl

        return pl.DataFrame(_Views(self._native))

    def to_pandas(self) -> "pd.DataFrame":
        """Return a pandas frame. Records and branches are Python values in it.

        It is much faster with pyarrow installed. Since pandas takes NumPy's NaN for a null, a
        column that holds a NaN then gets Arrow's type of floats.
        """
        import pandas as pd

        try:
            table = self.to_arrow()
        except ImportError:
            table = None
        columns, values = {}, None
        for at, (name, kind) in enumerate(self._native.columns()):
            if table is None or kind == "record" or str(table[at].type) == "large_binary":
                values = values or self.to_dict()
                columns[name] = pd.Series(values[name], dtype=_PANDAS_TYPES.get(kind, "object"))
                continue
            columns[name] = table[at].to_pandas()
            if kind == "float" and columns[name].hasnans:
                columns[name] = pd.Series(pd.arrays.ArrowExtensionArray(table[at]))
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self)), copy=False)

    def __repr__(self) -> str:
        rows = [repr(row) for row in islice(self, _SHOWN_ROWS)]
        rows += ["…"] * (len(self) > _SHOWN_ROWS)
        return f"<Rows ({', '.join(self.columns)}), {len(self):,} in all: [{', '.join(rows)}]>"

    def _repr_html_(self) -> str:
        return _html.table(self)


@dataclass(frozen=True)
class _Views:
    """Offers text in the layout that Polars uses, which it then need not copy."""

    native: _native.Rows

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.native.arrow_stream(has_views=True)


@dataclass(frozen=True, eq=False)
class Diff:
    """What a relation has gained and lost between two versions. It is false if that is nothing."""

    added: Rows
    removed: Rows

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)

    def _repr_html_(self) -> str:
        return _html.table(self.added, "added") + _html.table(self.removed, "removed")
