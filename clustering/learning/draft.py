"""The fields while they are being chosen."""

from collections.abc import Callable
from dataclasses import dataclass
from dataclasses import field as default

from msgspec.structs import replace

from onefold.clustering.config.schema import Field, Kind
from onefold.clustering.learning.headers import Hint
from onefold.clustering.learning.meanings import Column
from onefold.clustering.values.text import words


@dataclass(eq=False)
class FieldDraft:
    column: Column  # the first, if it has several
    field: Field
    reason: str
    is_configured: bool = False
    columns_in: dict[str, list[str]] = default(default_factory=dict)  # by source, where they are others

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def columns(self) -> list[str]:
        return self.field.columns or [self.name]

    @property
    def is_evidence(self) -> bool:
        return self.field.role != "bookkeeping"

    def has(self, *hints: Hint) -> bool:
        return not self.column.hints.isdisjoint(hints)

    def rows_with(self, other: "FieldDraft") -> set[int]:
        return self.column.cells.keys() & other.column.cells.keys()

    def words_in(self, row: int) -> set[str]:
        return set(words(" ".join(self.column.cells[row])))


class FieldDrafts(list[FieldDraft]):
    def __init__(self) -> None:
        self.reasons: dict[str, str] = {}  # for each column that is no field of its own

    def free(self, test: Callable[[FieldDraft], object] = bool) -> list[FieldDraft]:
        """Those that the configuration leaves open."""
        return [draft for draft in self if not draft.is_configured and test(draft)]

    def of_kind(self, kind: Kind) -> list[FieldDraft]:
        """Those that are about the record's own subject."""
        return [
            draft
            for draft in self
            if draft.field.kind == kind and draft.is_evidence and not draft.has("contact")
        ]

    def drop(self, draft: FieldDraft, reason: str) -> None:
        self.remove(draft)
        self.reasons[draft.name] = reason

    def join(self, head: FieldDraft, parts: list[FieldDraft], field: Field, what: str) -> None:
        """Make one field of the parts, under the name of one of them."""
        others = [part for part in parts if part is not head]
        head.field = replace(field, columns=[name for part in parts for name in part.columns])
        head.reason = f"with {' and '.join(other.name for other in others)}, it is {what}"
        for other in others:
            self.drop(other, f"a part of {head.name}")
