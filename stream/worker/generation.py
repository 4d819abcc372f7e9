"""A worker's part in one generation of its dataset. During a rebuild it has two."""

import time
from collections.abc import Callable, Set
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from onefold.clustering.config.schema import Config
from onefold.stream.assembly import make_processor, setup_for
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.specs import all_roles
from onefold.stream.kafka.topics import Topics
from onefold.stream.monitoring.metrics import Metrics
from onefold.stream.monitoring.monitor import Monitor
from onefold.stream.runtime.identities import TopicWatch
from onefold.stream.runtime.processor import Context
from onefold.stream.runtime.runner import Runner
from onefold.stream.runtime.tasks import plan_tasks


class Generation:
    """Making one blocks. `fail` is called, from any thread, with what one of its tasks cannot get past."""

    def __init__(
        self,
        dataset: Dataset,
        config: Config,
        state: Path,
        topics: Topics,
        fail: Callable[["Generation", BaseException], None],
    ) -> None:
        self.number, self.metrics = dataset.generation, Metrics()
        self.learned: Config | None = None
        self.paused_until = 0.0
        setup = replace(setup_for(dataset, config, topics), learned=lambda: self.learned)
        self._assistance = setup.assistance
        self.context = Context(
            dataset,
            config,
            state,
            topics,
            partial(make_processor, setup, self.metrics, lambda: self.monitor.workers),
            self.metrics,
            partial(fail, self),
            setup.committed,
            is_paused=lambda: time.time() < self.paused_until,
        )
        self.monitor: Monitor = Monitor(self.context, self.metrics)
        sources = [source.topic for source in config.sources.values() if source.topic]
        self.topic_watch = TopicWatch(topics, [*map(dataset.topic, all_roles(config)), *sources])
        self.tasks = plan_tasks(dataset, config, topics)
        self.runners: dict[str, Runner] = {}

    def run(self, slots: Set[int], *, is_shadow: bool = False) -> list[Runner]:
        """Only the tasks in these slots, from now on. Returns the runners that it has told to stop."""
        wanted = {
            task.name: task
            for slot, task in enumerate(self.tasks)
            if slot in slots and (task.is_internal or not is_shadow)
        }
        self._assistance.tend(is_wanted="resolve" in wanted)
        leaving = [self.runners.pop(name) for name in self.runners.keys() - wanted.keys()]
        for runner in leaving:
            runner.stop()
        for name, task in wanted.items():
            if name not in self.runners or not self.runners[name].is_alive():
                self.runners[name] = Runner(self.context, task)
                self.runners[name].start()
        return leaving


def carried_over(own: Config, before: Config, after: Config) -> Config:
    """The dataset's configuration `after` a rebuild, with the settings that were this worker's own."""

    def merged(own: Any, before: Any, after: Any) -> Any:
        if own == before:
            return after
        if isinstance(own, msgspec.Struct) and type(own) is type(before) is type(after):
            columns = zip(
                own.__struct_fields__, *map(msgspec.structs.astuple, (own, before, after)), strict=True
            )
            return type(own)(**{name: merged(*values) for name, *values in columns})
        if isinstance(own, dict):
            return {key: merged(own.get(key), before.get(key), value) for key, value in after.items()}
        return after if own is None and isinstance(before, msgspec.Struct) else own

    config: Config = merged(own, before, after)
    return config
