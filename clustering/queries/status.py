"""How much a dataset holds."""

from typing import ClassVar

from msgspec import Struct

from onefold.clustering.queries.view import View
from onefold.clustering.records.drift import Drift


class Status(Struct, frozen=True):
    records: int
    entities: int
    judgements: int
    changes: int  # the number of the last that had an effect
    fields: list[str]
    drift: list[Drift]


class CountAll(Struct, array_like=True, frozen=True, tag="census"):
    PART: ClassVar = int

    records: int
    judgements: int
    changes: int
    fields: list[str]
    drift: list[Drift]

    def look(self, view: View) -> int:
        return view.directory.count

    def conclude(self, parts: list[int]) -> Status:
        return Status(self.records, sum(parts), self.judgements, self.changes, self.fields, self.drift)
