"""Tells a topic from another of its name: one that was deleted and made anew has other content."""

from collections.abc import Iterable

from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables
from onefold.stream.kafka.dataset import ServiceError
from onefold.stream.kafka.topics import Topics


def is_made_anew(store: Store, role: str, identity: str) -> bool:
    """Whether a task has known another topic in this role. From now on it knows this one."""
    known = store.table(Tables.TOPIC_IDENTITIES, str, str)
    if (before := known.find(role)) != identity:
        known.put(role, identity)
    return before not in (None, identity)


class TopicWatch:
    """Kafka's clients wait in silence for a topic that is gone, so a worker must look for itself."""

    def __init__(self, topics: Topics, names: Iterable[str]) -> None:
        self._topics = topics
        self._names = sorted(names)
        self._known = topics.identities(self._names)
        self._suspects: set[str] = set()

    def look(self) -> None:
        found = self._topics.identities(self._names)
        self._known = found | self._known
        gone = {topic for topic, identity in self._known.items() if found.get(topic) != identity}
        if twice := sorted(gone & self._suspects):  # one broker's word may be out of date
            raise ServiceError(
                f"the topic {', '.join(twice)} was deleted, or may no longer be used; start this worker again"
            )
        self._suspects = gone
