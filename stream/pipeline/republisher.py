"""Publishes the state again, to a memberships or entities topic that was deleted and made anew."""

import logging
from collections.abc import Iterator

from clustering.entities.directory import Directory
from clustering.steps import Outcome
from stream.broker.dataset import Dataset
from stream.broker.topics import Topics
from stream.pipeline.identities import is_made_anew
from stream.pipeline.publisher import Publisher
from stream.pipeline.stage import Output

ROLES = ("memberships", "entities")
PAGE_BYTES = 1 << 20  # for one commit

log = logging.getLogger("onefold")


def published_to(dataset: Dataset, topics: Topics) -> dict[str, str]:
    return {role: topics.identity(dataset.topic(role)) for role in ROLES}


class Republisher:
    """Its stage takes no changes meanwhile, so nothing moves under the cursor."""

    def __init__(self, dataset: Dataset, topics: Topics, directory: Directory, publisher: Publisher) -> None:
        self._dataset, self._directory, self._publisher = dataset, directory, publisher
        store = directory.store
        self._cursors = store.table(b"R", str, tuple[bool, str])  # by role: if in the redirects, and the id
        self.identities = published_to(dataset, topics)
        for role, identity in self.identities.items():
            if is_made_anew(store, role, identity):
                log.warning("the topic %s was made anew; publishing it again", dataset.topic(role))
                self._cursors.put(role, (False, ""))

    @property
    def is_behind(self) -> bool:
        return any(map(self._cursors.find, ROLES))

    def page(self) -> list[Output]:
        role = next(filter(self._cursors.find, ROLES))
        outputs: list[Output] = []
        size = 0
        for cursor, outcome in self._outcomes(role, *self._cursors[role]):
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

    def _outcomes(
        self, role: str, in_redirects: bool, start: str
    ) -> Iterator[tuple[tuple[bool, str], Outcome]]:
        if not in_redirects:
            for id, _ in self._directory.clusters.scan(start=start):
                yield (False, id), self._outcome(role, id)
        if role == "entities":
            for id, survivor in self._directory.redirects.scan(start=start if in_redirects else ""):
                yield (True, id), Outcome(redirected=[(id, survivor)])

    def _outcome(self, role: str, id: str) -> Outcome:
        directory = self._directory
        if role == "memberships":
            return Outcome(memberships=[(record, id) for record in directory.members(directory.clusters[id])])
        merged = [join.id for join in directory.joins.find(id) or () if join.is_merge]
        return Outcome(changed=[id], redirected=[(other, id) for other in merged])
