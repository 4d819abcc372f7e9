"""What a repair shard can see when it is asked a question."""

import heapq
from collections import Counter
from itertools import islice
from typing import NamedTuple

from onefold.clustering.config.schema import Config
from onefold.clustering.entities.directory import Directory
from onefold.clustering.entities.golden import FieldsOf, Goldens
from onefold.clustering.matching.scorer import Scored, Scorer
from onefold.clustering.queries.columns import SHOWN_RECORD, Columns
from onefold.clustering.records.changes import MAX_JUDGED
from onefold.clustering.repair.repairer import Repairer
from onefold.clustering.search.index import TextIndex
from onefold.clustering.search.terms import words_of
from onefold.clustering.values.packing import Values

_NAMING = 40  # records


class Face(NamedTuple):
    record: str
    values: Values


class View:
    def __init__(
        self, config: Config, scorer: Scorer, directory: Directory, repairer: Repairer, written: FieldsOf
    ) -> None:
        self.graph, self.directory = directory.graph, directory
        self.vertices, self.clusters = directory.graph.vertices, directory.clusters
        self._scorer, self._written = scorer, written
        self.columns = Columns(config)
        self.goldens = Goldens(self.directory, written, self.columns)
        self.workspace, self.largest = repairer.workspace, repairer.topology.largest
        self.text = TextIndex(config, self.graph, written, directory.store)

    @property
    def threshold(self) -> int:
        return self._scorer.threshold

    @property
    def scale(self) -> int:
        return self._scorer.scale

    @property
    def _doublings(self) -> int:
        return self.directory.store.count("prior")

    def score(self, edge: int) -> int:
        return self._scorer.score(edge, self._doublings)

    def bits(self, edge: int) -> float:
        return self._scorer.bits(self.score(edge))

    def values(self, record: str) -> Values:
        return self._written(record).values

    def first_record(self, vertex: int) -> str:
        return next(self.graph.records([vertex]))

    def excerpt(self, record: str, room: int = SHOWN_RECORD) -> dict[str, str]:
        return self.columns.excerpt(record, self._written(record).fields, room)

    def entered(self, record: str) -> dict[str, str]:
        return self.columns.entered(record, self._written(record))

    def name_of_record(self, record: str) -> str:
        return self.columns.name_of(record, self._written(record).fields)

    def name_of(self, id: str) -> str:
        """An entity's: that of one of its first records, and if it can be, as in their golden record."""
        records = list(
            islice(self.graph.records(heapq.nsmallest(_NAMING, self.clusters[id].vertices)), _NAMING)
        )
        names = Counter(filter(None, map(self.name_of_record, records)))
        if len(names) < 2:
            return next(iter(names), "")
        golden = {word for each in self.goldens.of(records).values() for word in words_of(str(each.value))}

        def rank(name: str) -> tuple[int, bool, int, int]:
            whole = [word for word in words_of(name) if len(word) > 1 and word in golden]
            return min(len(whole), 2), name not in (name.upper(), name.lower()), names[name], len(name)

        return max(sorted(names), key=rank)

    def first_members(self, id: str) -> list[str]:
        """As many as one decision can name."""
        return list(islice(self.directory.members(self.clusters[id]), MAX_JUDGED))

    def faces(self, vertex: int) -> list[Face]:
        """Those of its records that may differ."""
        records = (
            self.graph.records([vertex]) if self.vertices[vertex].judged else [self.first_record(vertex)]
        )
        return [Face(record, self._written(record).values) for record in records]

    def closest(self, values: Values, faces: list[Face]) -> tuple[Face, Scored]:
        compared = ((face, self._scorer.explain(values, face.values, self._doublings)) for face in faces)
        return max(compared, key=lambda pair: pair[1].score)

    def ends(self, near: list[Face], far: list[Face]) -> tuple[str, str]:
        """The two records behind an edge."""
        if len(near) == len(far) == 1:
            return near[0].record, far[0].record
        other, _ = self.closest(near[0].values, far)
        own, _ = self.closest(other.values, near)
        return own.record, self.closest(own.values, far)[0].record
