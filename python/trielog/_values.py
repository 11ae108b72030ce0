"""The values of columns that Python has no type for."""

from dataclasses import dataclass
from typing import Any, TypeAlias

Row: TypeAlias = tuple[Any, ...]


@dataclass(frozen=True, order=True, init=False, repr=False)
class Branch:
    """A value of an algebraic data type: `$Node(1, "a")` is `Branch("Node", 1, "a")`."""

    name: str
    fields: Row

    def __init__(self, name: str, *fields: object) -> None:
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "fields", fields)

    def __repr__(self) -> str:
        return f"Branch({', '.join(map(repr, (self.name, *self.fields)))})"


def as_row(row: object) -> Row:
    """Return the values of a row, for which the only value of one column may stand."""
    return tuple(row) if isinstance(row, tuple | list) else (row,)
