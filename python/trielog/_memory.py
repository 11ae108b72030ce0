"""What a version holds, in bytes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RelationMemory:
    """The bytes of one relation. A part that is shared counts once, for the first that has it."""

    given: int
    derived: int
    indexes: int

    @property
    def total(self) -> int:
        """The sum of the three."""
        return self.given + self.derived + self.indexes


@dataclass(frozen=True)
class Memory:
    """The bytes of each relation, and of the symbols and records, which all forks share."""

    relations: dict[str, RelationMemory]
    values: int

    @property
    def total(self) -> int:
        """All relations and values."""
        return self.values + sum(relation.total for relation in self.relations.values())
