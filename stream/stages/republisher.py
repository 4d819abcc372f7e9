"""Publishes the state again, to a memberships or entities topic that was deleted and made anew."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

from onefold.clustering.entities.directory import Directory
from onefold.clustering.steps import Outcome
from onefold.clustering.storage.tables import Tables
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.topics import Topics
from onefold.stream.kafka.transactions import Output
from onefold.stream.runtime.identities import is_made_anew
from onefold.stream.stages.publisher import Publisher

ROLES = ("memberships", "entities")
PAGE_BYTES = 1 << 20  # for one commit

log = logging.getLogger("onefold")


def published_to(dataset: Dataset, topics: Topics) -> dict[str, str]:
    return {role: topics.identity(dataset.topic(role)) for role in ROLES}


class Cursor(NamedTuple):
    """The next id to publish. The redirects come after the entities."""

    in_redirects: bool = False
    id: str = ""


class Republisher:
    """Its stage takes no changes meanwhile, so nothing moves under the cursor."""

    def __init__(
        self, dataset: Dataset, identities: dict[str, str], directory: Directory, publisher: Publisher
    ) -> None:
        self._dataset, self._directory, self._publisher = dataset, directory, publisher
        store = directory.store
        self._cursors = store.table(Tables.REPUBLISHING, str, Cursor)  # by role
        self.identities = identities
        for role, identity in self.identities.items():
            if is_made_anew(store, role, identity):
                log.warning("the topic %s was made anew; publishing it again", dataset.topic(role))
                self._cursors.put(role, Cursor())

    @property
    def is_behind(self) -> bool:
        return any(map(self._cursors.find, ROLES))

    def page(self) -> list[Output]:
        role = next(filter(self._cursors.find, ROLES))
        outputs: list[Output] = []
        size = 0
        for cursor, outcome in self._outcomes(role, self._cursors[role]):
            if size >= PAGE_BYTES:
                self._cursors.put(role, cursor)
                return outputs
            more = self._publisher.publish([outcome]) + self._publisher.flush()
            outputs += more
            size += sum(len(output.value or b"") for output in more)
        self._cursors.remove(role)
        return outputs

    def arrived(self, ids: list[str], identities: dict[str, str]) -> list[Output]:
        """For entities that were between two shards, and were last published to these topics."""
        roles = [role for role, identity in identities.items() if identity != self.identities[role]]
        outcomes = [self._outcome(role, id) for role in roles for id in ids]
        return self._publisher.publish(outcomes) + self._publisher.flush() if roles else []

    def _outcomes(self, role: str, cursor: Cursor) -> Iterator[tuple[Cursor, Outcome]]:
        if not cursor.in_redirects:
            for id, _ in self._directory.clusters.scan(start=cursor.id):
                yield Cursor(False, id), self._outcome(role, id)
        if role == "entities":
            for id, survivor in self._directory.redirects.scan(
                start=cursor.id if cursor.in_redirects else ""
            ):
                yield Cursor(True, id), Outcome(redirected=[(id, survivor)])

    def _outcome(self, role: str, id: str) -> Outcome:
        directory = self._directory
        if role == "memberships":
            return Outcome(memberships=[(record, id) for record in directory.members(directory.clusters[id])])
        merged = [join.id for join in directory.joins.find(id) or () if join.is_merge]
        return Outcome(changed=[id], redirected=[(other, id) for other in merged])
