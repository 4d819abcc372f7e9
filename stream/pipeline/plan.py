"""A task is one stage on one partition of its inbox, with its own store and changelog."""

from pathlib import Path
from typing import NamedTuple

from clustering.config.schema import Config
from stream.broker.dataset import Dataset
from stream.broker.specs import inboxes, source_roles
from stream.broker.topics import Topics


class Task(NamedTuple):
    name: str
    stage: str
    inbox: str
    partition: int
    changelog: str
    load: float  # a rough share of the dataset's work, out of 100
    feeds: tuple[tuple[str, int], ...]  # the partitions that it must not run far ahead of
    source: str | None = None  # if its inbox is a source's own topic

    @property
    def is_internal(self) -> bool:
        return self.stage != "intake"

    @property
    def takes_changes(self) -> bool:
        return self.name.startswith(("intake-changes", "intake-source"))

    def store(self, dataset: Dataset, state: Path) -> Path:
        rebuilt = self.is_internal and dataset.generation
        return state / dataset.name / (f"{self.name}.{dataset.generation}" if rebuilt else self.name)


def plan(dataset: Dataset, config: Config, topics: Topics) -> list[Task]:
    """The tasks, in the order of the partitions of the tasks topic, by which workers share them out."""
    sources = source_roles(config)
    inputs = {role: dataset.topic(role) for role in ("queries", "changes")}
    inputs |= {role: config.sources[name].topic or "" for role, name in sources.items()}
    counts = inboxes(config.service) | {role: topics.partitions(topic) for role, topic in inputs.items()}
    # For each inbox: its stage, the work that each task does whatever their number, the work that they
    # share, and the inboxes that it feeds. Queries are never held back.
    stages = {
        "log": ("sequence", 3, 0, ["match", "route"]) if "match" in counts else ("resolve", 85, 0, []),
        "match": ("match", 11, 36, []),
        "route": ("route", 5, 0, ["repair"]),
        "repair": ("repair", 2, 32, []),
        "queries": ("intake", 1, 0, []),
        "changes": ("intake", 1, 14, ["log"]),
    }
    tasks = []
    for role, count in counts.items():
        stage, fixed, shared, fed = stages.get(role, stages["changes"])
        inbox, changelog = inputs.get(role) or dataset.topic(role), dataset.topic(f"{role}-changelog")
        feeds = tuple((dataset.topic(other), number) for other in fed for number in range(counts[other]))
        topics.grow(changelog, count)
        for number in range(count):
            name = f"intake-{role}" if stage == "intake" else stage
            name += "" if role in ("log", "route") else f"-{number}"
            tasks.append(
                Task(name, stage, inbox, number, changelog, fixed + shared / count, feeds, sources.get(role))
            )
    topics.grow(dataset.topic("tasks"), len(tasks))
    return tasks
