"""A task is one stage on one partition of its inbox, with its own store and changelog."""

from typing import NamedTuple

from stream.broker.dataset import Dataset
from stream.broker.topics import Topics

INBOXES = ("log", "queries", "changes")


class Task(NamedTuple):
    role: str  # of its inbox
    partition: int
    inbox: str
    changelog: str

    @property
    def name(self) -> str:
        return "resolve" if self.role == "log" else f"intake-{self.role}-{self.partition}"


def plan(dataset: Dataset, topics: Topics) -> list[Task]:
    """The tasks, in the order of the partitions of the tasks topic, by which workers share them out."""
    tasks = []
    for role in INBOXES:
        inbox, changelog = dataset.topic(role), dataset.topic(f"{role}-changelog")
        partitions = topics.partitions(inbox)
        topics.grow(changelog, partitions)
        tasks += [Task(role, partition, inbox, changelog) for partition in range(partitions)]
    topics.grow(dataset.topic("tasks"), len(tasks))
    return tasks
