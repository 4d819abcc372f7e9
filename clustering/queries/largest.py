"""The entities with the most records."""

from itertools import chain
from typing import ClassVar

from msgspec import Struct

from onefold.clustering.queries.view import View


class Named(Struct, frozen=True):
    entity: str
    name: str
    size: int


class Ranking(Struct, frozen=True):
    largest: list[Named]  # of more than one record


class Largest(Struct, array_like=True, frozen=True, tag="largest"):
    PART: ClassVar = list[Named]

    limit: int

    def look(self, view: View) -> list[Named]:
        return [Named(id, view.name_of(id), view.clusters[id].size) for id in view.largest(self.limit)]

    def conclude(self, parts: list[list[Named]]) -> Ranking:
        return Ranking(sorted(chain(*parts), key=lambda each: (-each.size, each.entity))[: self.limit])
