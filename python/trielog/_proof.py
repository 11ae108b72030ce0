"""Why a fact holds, and why one does not."""

from dataclasses import dataclass, field
from typing import Any

from . import _html, _native
from ._values import Row


class Proof:
    """Why a fact holds, down to given facts. It prints as a tree, which folds in a notebook."""

    def __init__(self, native: _native.Proof) -> None:
        self._native = native

    @property
    def fact(self) -> str:
        """The fact as a program writes it."""
        return self._native.fact()

    @property
    def relation(self) -> str:
        """The name of the fact's relation."""
        return self._native.relation()

    @property
    def row(self) -> Row:
        """The values of the fact."""
        return self._native.row()

    @property
    def is_given(self) -> bool:
        """Whether the fact was stated, loaded or inserted."""
        return self._native.is_given()

    @property
    def rule(self) -> str | None:
        """The rule that derives the fact. A given fact has none, nor has a merge of several."""
        return self._native.rule()

    @property
    def location(self) -> str | None:
        """The place of that rule, as `file:line`."""
        return self._native.location()

    @property
    def bindings(self) -> dict[str, Any]:
        """The values of that rule's variables."""
        return dict(self._native.bindings())

    @property
    def premises(self) -> list["Proof"]:
        """A proof for each positive atom of that rule."""
        return [Proof(premise) for premise in self._native.premises()]

    @property
    def conditions(self) -> list[str]:
        """The negations, comparisons and aggregates of that rule, with their values."""
        return self._native.conditions()

    def __repr__(self) -> str:
        return self._native.text()

    def _repr_html_(self) -> str:
        return _html.tree(self)


@dataclass(frozen=True)
class Attempt:
    """The best partial match of one rule: the terms that hold together, and those that fail."""

    location: str
    rule: str
    matched: list[str]
    failed: list[str]


@dataclass(frozen=True, repr=False)
class Absence:
    """Why a fact does not hold. It prints how far each rule gets."""

    attempts: list[Attempt]
    _text: str = field(compare=False)

    def __repr__(self) -> str:
        return self._text
