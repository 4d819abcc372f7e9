"""Has a worker run the generations that the config topic names: the current one, and any shadow."""

import asyncio
import logging
import time
from collections.abc import Callable, Set
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from confluent_kafka import KafkaException
from kafka.errors import KafkaError

from onefold.clustering.config.schema import Config
from onefold.stream.kafka.agreement import Agreement, Agreements, current
from onefold.stream.kafka.dataset import Dataset, ServiceError
from onefold.stream.kafka.reader import Reader
from onefold.stream.kafka.topics import Topics
from onefold.stream.runtime.runner import Runner
from onefold.stream.runtime.tasks import Task
from onefold.stream.worker.generation import Generation, carried_over

LISTEN_SECONDS = 0.2
HANDOVER_SECONDS = 3
LONGEST_PAUSE_SECONDS = 60  # whatever the clock of the rebuild that asked for it

log = logging.getLogger("onefold")


class Following:
    """Use it on the event loop, except where a method says that it blocks. `fail` ends the worker."""

    def __init__(
        self,
        dataset: Dataset,
        config: Config,
        state: Path,
        topics: Topics,
        fail: Callable[[BaseException], None],
    ) -> None:
        self.current = Generation(dataset, config, state, topics, self.task_failed)
        self._next: Generation | None = None  # a shadow, while a rebuild has it catch up
        self.leaving: list[Runner] = []  # told to stop, and perhaps not yet ended
        self._fail = fail
        self._agreements = Agreements()
        self._lock = asyncio.Lock()
        self._slots: Set[int] = set()

    @property
    def _generations(self) -> list[Generation]:
        return [self.current, self._next] if self._next else [self.current]

    @property
    def runners(self) -> list[Runner]:
        return [runner for each in self._generations for runner in each.runners.values()]

    def tasks_to_share(self) -> list[Task]:
        """A slot stands for a task of each generation, so that none moves when the next takes over."""
        return max((each.tasks for each in self._generations), key=len)

    def run(self, slots: Set[int]) -> None:
        """Only the tasks in these slots, from now on."""
        self._slots = slots
        self.leaving = [runner for runner in self.leaving if runner.is_alive()]
        for each in self._generations:
            self.leaving += each.run(slots, is_shadow=each is self._next)

    def listen(self, loop: asyncio.AbstractEventLoop, is_done: Callable[[], bool]) -> None:
        """To the config topic. It blocks."""
        dataset = self.current.context.dataset
        while not is_done():
            with (
                suppress(KafkaError, KafkaException, ServiceError),  # the worker's watch reports what lasts
                Reader(dataset, dataset.topic("config"), 0, None) as reader,
            ):
                while not is_done():
                    if messages := reader.read(1_000, LISTEN_SECONDS):
                        self._agreements.hear(messages)
                        asyncio.run_coroutine_threadsafe(self.follow(has_news=True), loop).result()
                return
            time.sleep(1)

    async def follow(self, *, has_news: bool = False) -> None:
        """It also starts the tasks that are new, or that have ended."""
        async with self._lock:
            find = self._agreements.find
            if has_news and (pause := find("pause", self.current.number)):
                self.current.paused_until = min(pause.until, time.time() + LONGEST_PAUSE_SECONDS)
            if (agreed := find("current")) and agreed.generation > self.current.number:
                await self._switch_to(agreed)
            if (coming := find("next")) and coming.generation > self.current.number:
                has_news |= await self._shadow(coming)
            for each in self._generations if has_news else ():
                if learned := find("learned", each.number):
                    each.learned = learned.settings(each.context.config.kafka)
            self.run(self._slots)

    async def _shadow(self, coming: Agreement) -> bool:
        """For as long as its rebuild's topics exist. Returns whether it has just begun."""
        context = self.current.context
        log_topic = replace(context.dataset, generation=coming.generation).topic("log")
        is_alive = await asyncio.to_thread(context.topics.partitions, log_topic)
        if self._next and not (is_alive and self._next.number == coming.generation):
            self.leaving += self._next.run(set())
            self._next = None
        if self._next or not is_alive:
            return False
        self._next = await self._generation_for(coming)
        log.info("a rebuild is under way; its generation %d catches up here", coming.generation)
        return True

    async def _switch_to(self, agreed: Agreement) -> None:
        warm = self._next if self._next and self._next.number == agreed.generation else None
        generation = warm or await self._generation_for(agreed)
        leaving = [runner for each in self._generations if each is not warm for runner in each.run(set())]
        self.leaving += leaving
        self.current, self._next = generation, None
        log.info("the dataset has been rebuilt; going on with generation %d", generation.number)
        for runner in leaving:
            if not runner.task.is_internal:  # its successor has the same store
                await asyncio.to_thread(runner.join, HANDOVER_SECONDS)

    async def _generation_for(self, agreed: Agreement) -> Generation:
        context, kafka = self.current.context, self.current.context.config.kafka
        before = self._agreements.find("current", self.current.number) or agreed
        config = carried_over(context.config, before.settings(kafka), agreed.settings(kafka))
        dataset = replace(context.dataset, generation=agreed.generation)
        return await asyncio.to_thread(
            Generation, dataset, config, context.state, context.topics, self.task_failed
        )

    def task_failed(self, generation: Generation, error: BaseException) -> None:
        """It blocks. Only a failure in the dataset's current generation ends the worker."""
        agreed, context = None, generation.context
        if isinstance(error, ServiceError) and generation is self.current:
            with suppress(KafkaError, KafkaException, ServiceError):
                if context.topics.partitions(context.dataset.topic("config")):
                    agreed = current(context.dataset)
        if generation is self._next:
            log.warning("a task of the rebuild's generation cannot go on, and starts again: %s", error)
        elif generation is self.current and not (agreed and agreed.generation > generation.number):
            self._fail(error)
