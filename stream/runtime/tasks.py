"""A task is one stage on one partition of its inbox, with its own store and changelog."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from onefold.clustering.config.schema import Config
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.specs import inboxes, source_roles
from onefold.stream.kafka.topics import Topics


class Task(NamedTuple):
    name: str
    stage: str
    inbox: str
    partition: int
    changelog: str
    load: float  # a rough share of the dataset's work, out of 100
    feeds: tuple[tuple[str, int], ...]  # the partitions that it must not run far ahead of
    source: str | None = None  # if its inbox is a source's own topic
    generation: int = 0  # of its store; an intake's outlasts every rebuild

    @property
    def is_internal(self) -> bool:
        return self.stage != "intake"

    @property
    def takes_changes(self) -> bool:
        return self.name.startswith(("intake-changes", "intake-source"))

    @property
    def owner(self) -> str:
        """Names its store and its transactions, so that two generations can run side by side."""
        return f"{self.name}.{self.generation}" if self.generation else self.name

    def store(self, dataset: Dataset, state: Path) -> Path:
        return state / dataset.name / self.owner


class _Stage(NamedTuple):
    name: str
    load_each: float  # of each task, whatever their number
    load_shared: float  # among them
    feeds: tuple[str, ...] = ()  # the roles of the inboxes that it writes to


def plan_tasks(dataset: Dataset, config: Config, topics: Topics) -> list[Task]:
    """The dataset's tasks, each with a partition of its changelog and one of the tasks topic."""
    tasks = tasks_of(dataset, config, topics.partitions)
    for changelog, count in Counter(task.changelog for task in tasks).items():
        topics.grow(changelog, count)
    topics.grow(dataset.topic("tasks"), len(tasks))
    return tasks


def tasks_of(dataset: Dataset, config: Config, partitions: Callable[[str], int]) -> list[Task]:
    """In the order of the partitions of the tasks topic, by which workers share them out."""
    sources = source_roles(config)
    inputs = {role: dataset.topic(role) for role in ("queries", "changes")}
    inputs |= {role: config.sources[name].topic or "" for role, name in sources.items()}
    counts = inboxes(config.service) | {role: partitions(topic) for role, topic in inputs.items()}
    stages = {
        "log": _Stage("sequence", 12, 0, ("match", "route"))
        if "match" in counts
        else _Stage("resolve", 72, 0),
        "match": _Stage("match", 4, 7),
        "route": _Stage("route", 6, 0, ("repair",)),
        "repair": _Stage("repair", 2, 44),
        "queries": _Stage("intake", 0.5, 0),  # queries are never held back
        "changes": _Stage("intake", 1, 17, ("log",)),
    }
    tasks = []
    for role, count in counts.items():
        stage, fixed, shared, fed = stages.get(role, stages["changes"])
        inbox, changelog = inputs.get(role) or dataset.topic(role), dataset.topic(f"{role}-changelog")
        feeds = tuple((dataset.topic(other), number) for other in fed for number in range(counts[other]))
        for number in range(count):
            name = f"intake-{role}" if stage == "intake" else stage
            name += "" if role in ("log", "route") else f"-{number}"
            load, generation = fixed + shared / count, 0 if stage == "intake" else dataset.generation
            tasks.append(
                Task(name, stage, inbox, number, changelog, load, feeds, sources.get(role), generation)
            )
    return tasks
