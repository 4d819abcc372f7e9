"""What a repair shard can see when it is asked a question."""

from onefold.clustering.config.schema import Config
from onefold.clustering.entities.directory import Directory
from onefold.clustering.entities.golden import FieldsOf, Goldens
from onefold.clustering.matching.prepare import Preparer
from onefold.clustering.matching.scorer import Scored, Scorer
from onefold.clustering.queries.columns import Columns
from onefold.clustering.repair.repairer import Repairer
from onefold.clustering.steps import Profile


class View:
    def __init__(
        self, config: Config, scorer: Scorer, directory: Directory, repairer: Repairer, written: FieldsOf
    ) -> None:
        self.graph, self.directory = directory.graph, directory
        self.vertices, self.clusters = directory.graph.vertices, directory.clusters
        self._scorer, self._written = scorer, written
        self._prepare, self._columns = Preparer(config, scorer), Columns(config)
        self.goldens = Goldens(self.directory, written, self._columns.votes)
        self.workspace = repairer.workspace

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

    def first_record(self, vertex: int) -> str:
        return next(self.graph.records([vertex]))

    def excerpt(self, record: str) -> dict[str, str]:
        return self._columns.excerpt(record, self._written(record).fields)

    def profile(self, record: str) -> Profile:
        return self._prepare.profile_of(record, self._written(record).fields)

    def closest(self, profile: Profile, vertex: int) -> tuple[str, Scored]:
        """The record of a vertex that is most like a profile."""
        row = self.vertices[vertex]
        records = self.graph.records([vertex]) if row.judged else [self.first_record(vertex)]
        compared = (
            (record, self._scorer.explain(profile.values, self.profile(record).values, self._doublings))
            for record in records
        )
        return max(compared, key=lambda pair: pair[1].score)

    def ends(self, near: int, far: int) -> tuple[str, str]:
        """The two records behind an edge."""
        record = self.first_record(near)
        if not (self.vertices[near].judged or self.vertices[far].judged):
            return record, self.first_record(far)
        other, _ = self.closest(self.profile(record), far)
        record, _ = self.closest(self.profile(other), near)
        return record, self.closest(self.profile(record), far)[0]
