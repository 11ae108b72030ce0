"""Turns what a user passes as rows into an Arrow stream, or else into Python columns."""

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from . import _native
from ._errors import FactError
from ._rows import Rows
from ._values import as_row

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


class ArrowStream(Protocol):
    """A table that offers Arrow's C stream interface."""

    def __arrow_c_stream__(self) -> object: ...


Data: TypeAlias = ArrowStream | Iterable[Any]
Columns: TypeAlias = tuple[str, int, Sequence[Iterable[object]]]


def prepare(db: _native.Database, relation: str, data: Any) -> object:
    """Return a stream's capsule, or `Columns` in the order of the relation's."""
    if _is_instance(data, "pandas", "DataFrame"):
        return _from_pandas(db, relation, data)
    if _is_instance(data, "polars", "LazyFrame"):
        data = data.collect()
    if _is_instance(data, "polars", "DataFrame"):
        return _from_polars(db, relation, data)
    if _is_instance(data, "numpy", "ndarray") and data.dtype.names:
        return _from_mapping(db, relation, {it: data[it] for it in data.dtype.names}, "the array")
    is_series = any(_is_instance(data, library, "Series") for library in ("pandas", "polars"))
    # As text, the records of `Rows` would lose the bits of a NaN, and cost a parse.
    has_records = isinstance(data, Rows) and "record" in data.types
    if hasattr(data, "__arrow_c_stream__") and not is_series and not has_records:
        return data.__arrow_c_stream__()
    if isinstance(data, Rows):
        data = data.to_dict()
    if isinstance(data, Mapping):
        return _from_mapping(db, relation, data, "the mapping")
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        kind = type(data).__name__
        raise TypeError(f"rows must be a frame or an iterable of tuples, not `{kind}`")
    return _from_rows(db, relation, _plain(data))


def _plain(values: Any) -> Any:
    """Return an array or a series as a list with `None` for each null, and all else as it is."""
    if _is_instance(values, "pandas", "Series"):
        return values.astype(object).where(values.notna(), None).tolist()
    if not _is_instance(values, "numpy", "ndarray"):
        return values
    # In a list, times in nanoseconds would be integers.
    if values.dtype.kind in "mM":
        raise FactError(f"no column takes NumPy's type `{values.dtype}`")
    return values.tolist()


def _is_instance(data: object, library: str, name: str) -> bool:
    """Like `isinstance`, without importing the library."""
    return isinstance(data, getattr(sys.modules.get(library), name, ()))


def _from_pandas(db: _native.Database, relation: str, frame: "pd.DataFrame") -> object:
    # A level of the index is a column if it has the name of one, as after a `groupby`.
    wanted = {name.lower() for name, _ in db.columns(relation) if name not in set(frame.columns)}
    levels = [name for name in frame.index.names if isinstance(name, str) and name not in frame]
    levels = [name for name in levels if name.lower() in wanted]
    frame = (frame.reset_index(levels) if levels else frame).reset_index(drop=True)
    places = db.match_columns(relation, [str(name) for name in frame.columns], "the frame")
    frame = frame.iloc[:, places].set_axis([name for name, _ in db.columns(relation)], axis=1)
    # Arrow would guess one type for a column of mixed objects, and might change values to fit it.
    infer = sys.modules["pandas"].api.types.infer_dtype
    if all(str(it.dtype) != "object" or infer(it) == "string" for _, it in frame.items()):
        try:
            return frame.__arrow_c_stream__()
        except (ImportError, AttributeError, TypeError, ValueError, NotImplementedError):
            pass  # pandas needs pyarrow for this. Going by value also names the row at fault.
    return "the frame", len(frame), [_plain(column) for _, column in frame.items()]


def _from_polars(db: _native.Database, relation: str, frame: "pl.DataFrame") -> object:
    columns = [frame.to_series(at) for at in db.match_columns(relation, frame.columns, "the frame")]
    # Polars would give Arrow the addresses of its objects, and the others in forms of its own.
    by_value = {"Object", "Null", "Int128", "UInt128"}
    if not columns or any(str(column.dtype) in by_value for column in columns):
        return "the frame", len(frame), [column.to_list() for column in columns]
    names = [name for name, _ in db.columns(relation)]
    return type(frame)(dict(zip(names, columns, strict=True))).__arrow_c_stream__()


def _from_mapping(
    db: _native.Database, relation: str, data: Mapping[Any, Any], source: str
) -> Columns:
    names = list(data)
    places = db.match_columns(relation, [str(name) for name in names], source)
    columns = [_plain(data[names[place]]) for place in places]
    for place, column in zip(places, columns, strict=True):
        # A set has no order to pair its values by, and a mapping would yield its keys.
        is_unordered = isinstance(column, set | frozenset) and len(columns) > 1
        if (
            is_unordered
            or isinstance(column, str | bytes | Mapping)
            or not isinstance(column, Collection)
        ):
            raise FactError(f"`{names[place]}` of {source} must be a whole column, as a list")
        if len(column) != len(columns[0]):
            raise FactError(
                f"`{names[place]}` of {source} has {len(column)} values, "
                f"but `{names[places[0]]}` has {len(columns[0])}"
            )
    return source, len(columns[0]) if columns else 0, columns


def _from_rows(db: _native.Database, relation: str, data: Iterable[Any]) -> Columns:
    arity = len(db.columns(relation))
    # The places of the relation's columns, for each list of names that a row has had.
    orders: dict[tuple[Any, ...], list[int]] = {}

    def by_name(number: int, names: tuple[Any, ...], values: Sequence[object]) -> Sequence[object]:
        if names not in orders:
            orders[names] = db.match_columns(relation, list(map(str, names)), f"row {number}")
        return [values[place] for place in orders[names]]

    rows = list(data)
    for number, row in enumerate(rows):
        if type(row) is tuple:
            pass
        elif isinstance(row, Mapping):
            rows[number] = by_name(number, tuple(row), list(row.values()))
        elif isinstance(row, tuple) and hasattr(row, "_fields"):
            rows[number] = by_name(number, row._fields, row)
        elif isinstance(row, Sequence) and not isinstance(row, str | bytes):
            rows[number] = tuple(row)
        else:
            rows[number] = as_row(row)
        if (width := len(rows[number])) != arity:
            raise FactError(f"`{relation}` has {arity} columns, but row {number} has {width}")
    return "the data", len(rows), [[row[column] for row in rows] for column in range(arity)]
