"""One worker process: a Faust app that is given tasks by its group, and runs a `Runner` for each."""

import asyncio
import errno
import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Set
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import faust
from confluent_kafka import KafkaException
from faust.types import TP, StreamT
from kafka.errors import KafkaError

from onefold.clustering.config.schema import Config
from onefold.clustering.kernels.marking import compile_kernels
from onefold.clustering.storage.store import Store
from onefold.stream.events.decoders import registry_of
from onefold.stream.kafka.agreement import Agreement, Agreements, agree, begin_if_new, current
from onefold.stream.kafka.dataset import Dataset, ServiceError
from onefold.stream.kafka.joining import check_joining
from onefold.stream.kafka.reader import Reader
from onefold.stream.kafka.specs import all_roles
from onefold.stream.kafka.topics import Topics
from onefold.stream.runtime.processor import Context
from onefold.stream.runtime.restore import sweep
from onefold.stream.runtime.runner import Runner
from onefold.stream.runtime.tasks import Task, plan_tasks
from onefold.stream.web.access import IN_USE, Address
from onefold.stream.web.backends import WorkerBackend
from onefold.stream.web.routes import add_console, add_probes
from onefold.stream.worker.assignor import Claim, assignor_for
from onefold.stream.worker.credentials import credentials
from onefold.stream.worker.generation import Generation, carried_over
from onefold.stream.worker.leftovers import Leftovers

WATCH_SECONDS = 3
JOIN_SECONDS = 8
LISTEN_SECONDS = 0.2
LONGEST_PAUSE_SECONDS = 60  # whatever the clock of the rebuild that asked for it

log = logging.getLogger("onefold")


def serve(
    dataset: Dataset,
    given: Callable[[Config | None], Config | None],
    first: Callable[[], Config],
    migrate: Callable[[Dataset], None],
    state: Path,
    address: Address,
) -> None:
    """Run until SIGTERM or SIGINT. Raises whatever stops the worker before that.

    `given` returns the worker's own configuration, if need be as changes to the dataset's.
    With none, `first` gives that of a new dataset.
    `migrate` brings a dataset of an earlier format up to date.
    """
    # Short searches for cycles, and seldom one through all the caches, which would hold up every task.
    gc.set_threshold(10_000, 2, 5_000)
    sys.setswitchinterval(0.001)  # or a task that has waited for Kafka waits 5 ms more, for Python's lock
    compile_kernels()  # later, it would keep the heartbeats waiting
    gc.freeze()
    (state / dataset.name).mkdir(mode=0o700, parents=True, exist_ok=True)
    with Topics(dataset) as topics:
        topics.ensure((given(None) or Config()).service, ["config"])
    with dataset.explaining():
        migrate(dataset)
        if given(None) is None:
            begin_if_new(dataset, first)
        dataset, config = agree(dataset, given(None) or given(agree(dataset, None)[1]))
    with Topics(dataset) as topics, dataset.explaining():
        topics.ensure(config.service, all_roles(config))
        for shortfall, affected in topics.unguaranteed(all_roles(config)).items():
            log.warning("under the settings of %s, %s", ", ".join(affected), shortfall)
        registry_of(config)  # so that a mistake in its settings is found now
        for source in config.sources.values():
            if source.topic and not topics.partitions(source.topic):
                log.warning("the topic %s does not exist, or may not be read; waiting for it", source.topic)
        asyncio.run(Worker(dataset, config, state, topics).run(address))


class Worker:
    def __init__(self, dataset: Dataset, config: Config, state: Path, topics: Topics) -> None:
        self._current = Generation(dataset, config, state, topics, self._task_failed)
        self._next: Generation | None = None  # a shadow, while a rebuild has it catch up
        self._agreements = Agreements()
        self._leftovers = Leftovers(topics, config.service.session_seconds)
        self._following = asyncio.Lock()
        # Our partitions of the tasks topic; None before the first assignment.
        self._slots: Set[int] | None = None
        self._leaving: list[Runner] = []
        self._failure: BaseException | None = None
        self._done = asyncio.Event()
        self._heard_at = time.monotonic()  # from the broker

    @property
    def _context(self) -> Context:
        return self._current.context

    async def run(self, address: Address) -> None:
        self._loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT):
            self._loop.add_signal_handler(number, self._done.set)
        app = self._app(address)
        with closing(WorkerBackend(lambda: self._current)) as backend:
            web: Any = app.web
            add_probes(web.web_app, lambda: self._current.metrics, self._waiting_for)
            add_console(web.web_app, address, backend)
            work = (self._host(app), self._watch(), asyncio.to_thread(self._listen), self._await_group())
            jobs = list(map(asyncio.create_task, work))
            for job in jobs:
                job.add_done_callback(self._job_ended)
            log.info("serving the dataset %s, with HTTP on %s", self._context.dataset.name, address)
            await self._done.wait()
            self._slots = set()
            self._reconcile()
            deadline = time.monotonic() + 20
            for runner in self._leaving:
                await asyncio.to_thread(runner.join, max(0, deadline - time.monotonic()))
            # Faust can hang if it is stopped during a rebalance. Nothing of ours is left to finish by now.
            watchdog = threading.Timer(5, self._abandon)
            watchdog.daemon = True
            watchdog.start()
            await app.stop()
            for job in jobs:
                job.cancel()
        if self._failure:
            raise self._failure

    def _abandon(self) -> None:
        if self._failure:
            log.error("%s", self._failure)
        os._exit(1 if self._failure else 0)

    def _app(self, address: Address) -> faust.App:
        dataset, session = self._context.dataset, self._context.config.service.session_seconds
        folder = (self._context.state / dataset.name).absolute()  # Faust puts a relative one inside its own
        app = faust.App(
            dataset.topic("workers"),
            loop=self._loop,
            env={},  # or variables such as WEB_BIND would override what is given here
            PartitionAssignor=assignor_for(dataset.topic("tasks"), self._tasks_to_share, self._claim),
            broker=[f"kafka://{broker}" for broker in dataset.brokers.split(",")],
            broker_credentials=credentials(dataset.kafka),
            datadir=folder,
            tabledir=folder,
            broker_session_timeout=session,
            broker_rebalance_timeout=session,  # or a frozen worker could hold up a rebalance for a minute
            broker_heartbeat_interval=session / 10,
            broker_max_poll_interval=10**6,  # a worker with no tasks does not poll
            consumer_metadata_max_age_ms=WATCH_SECONDS * 1000,
            stream_processing_timeout=10**9,  # or Faust reports the silence of the tasks topic as a fault
            stream_recovery_delay=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_bind=address.host,
            web_port=address.port,
            web_tables_enabled=False,
            web_router_enabled=False,
        )

        async def hold_tasks(stream: StreamT[bytes]) -> None:
            async for _ in stream:
                pass

        app.agent(app.topic(dataset.topic("tasks"), value_serializer="raw", acks=False))(hold_tasks)
        app.on_partitions_assigned.connect(self._assigned)  # type: ignore[arg-type]
        return app

    async def _host(self, app: faust.App) -> None:
        try:
            await app.start()
            await app.wait_until_stopped()
        except Exception as error:
            in_use = isinstance(error, OSError) and error.errno == errno.EADDRINUSE
            self._fail(ServiceError(IN_USE) if in_use else error)
        if not self._done.is_set():
            self._fail(ServiceError(f"the worker has lost its group: {app.crash_reason!r}"))

    def _job_ended(self, job: asyncio.Task[None]) -> None:
        if not job.cancelled() and (error := job.exception()):
            self._fail(error)

    async def _await_group(self) -> None:
        """Faust does not say why a broker refuses to let it join."""
        await asyncio.sleep(JOIN_SECONDS)
        if self._slots is None:
            await asyncio.to_thread(
                check_joining, self._context.dataset, self._context.config.service.session_seconds
            )

    async def _assigned(self, app: faust.App, assigned: Set[TP], **_: object) -> None:
        # Tasks run on through a rebalance. One that has moved is harmless meanwhile: its new owner fences it.
        if not self._done.is_set():
            self._slots = {tp.partition for tp in assigned}
            self._reconcile()
            for runner in self._runners():
                runner.reassigned()
            log.info("tasks: %s", ", ".join(self._current.runners) or "none; standing by")

    def _tasks_to_share(self) -> list[Task]:
        """A slot stands for a task of each generation, so that none moves when the next takes over."""
        return max((each.tasks for each in (self._current, self._next) if each), key=len)

    def _runners(self) -> list[Runner]:
        return [runner for each in (self._current, self._next) if each for runner in each.runners.values()]

    def _claim(self) -> Claim:
        context, slots = self._context, list(enumerate(self._current.tasks))
        return Claim(
            sorted(self._slots or ()),
            [slot for slot, task in slots if Store.exists(task.store(context.dataset, context.state))],
        )

    async def _watch(self) -> None:
        """New partitions of an input topic become tasks, the load is watched, and what is unused goes."""
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            serving, context = self._current, self._context
            try:
                await self._follow()
                await asyncio.to_thread(serving.topic_watch.look)
                tasks = await asyncio.to_thread(plan_tasks, context.dataset, context.config, context.topics)
                self._heard_at = time.monotonic()
                serving.tasks = max(serving.tasks, tasks, key=len)
                self._reconcile()
                await asyncio.to_thread(serving.monitor.look, serving.tasks, list(serving.runners))
                await asyncio.to_thread(self._leftovers.look, context.dataset)
            except (KafkaError, KafkaException):
                pass  # /readyz reports a broker that is away
            except ServiceError as error:
                await asyncio.to_thread(self._task_failed, serving, error)
            if self._slots is not None:
                in_use = [runner.path for runner in (*self._runners(), *self._leaving) if runner.is_alive()]
                seconds = context.config.service.keep_store_seconds
                await asyncio.to_thread(sweep, context.state / context.dataset.name, in_use, seconds)

    def _listen(self) -> None:
        """To the config topic, on a thread of its own."""
        dataset = self._context.dataset
        while not self._done.is_set():
            with (
                suppress(KafkaError, KafkaException, ServiceError),  # the watch reports what lasts
                Reader(dataset, dataset.topic("config"), 0, None) as reader,
            ):
                while not self._done.is_set():
                    if messages := reader.read(1_000, LISTEN_SECONDS):
                        self._agreements.hear(messages)
                        asyncio.run_coroutine_threadsafe(self._follow(has_news=True), self._loop).result()
                return
            time.sleep(1)

    async def _follow(self, *, has_news: bool = False) -> None:
        """Runs the generations that the config topic names."""
        async with self._following:
            find, context = self._agreements.find, self._context
            if has_news and (pause := find("pause", self._current.number)):
                self._current.paused_until = min(pause.until, time.time() + LONGEST_PAUSE_SECONDS)
            if (agreed := find("current")) and agreed.generation > self._current.number:
                is_warm = self._next and self._next.number == agreed.generation
                await self._switch_to((is_warm and self._next) or await self._generation_for(agreed))
            if (coming := find("next")) and coming.generation > self._current.number:
                log_topic = replace(context.dataset, generation=coming.generation).topic("log")
                is_alive = await asyncio.to_thread(context.topics.partitions, log_topic)
                if self._next and not (is_alive and self._next.number == coming.generation):
                    self._leaving += self._next.run(set())
                    self._next = None
                if is_alive and not self._next:
                    self._next, has_news = await self._generation_for(coming), True
                    log.info("a rebuild is under way; its generation %d catches up here", coming.generation)
            for each in filter(None, (self._current, self._next) if has_news else ()):
                if learned := find("learned", each.number):
                    each.learned = learned.settings(context.config.kafka)
            self._reconcile()

    async def _generation_for(self, agreed: Agreement) -> Generation:
        context, kafka = self._context, self._context.config.kafka
        before = self._agreements.find("current", self._current.number) or agreed
        config = carried_over(context.config, before.settings(kafka), agreed.settings(kafka))
        dataset = replace(context.dataset, generation=agreed.generation)
        return await asyncio.to_thread(
            Generation, dataset, config, context.state, context.topics, self._task_failed
        )

    async def _switch_to(self, generation: Generation) -> None:
        leaving = self._current.run(set()) + (
            self._next.run(set()) if self._next and self._next is not generation else []
        )
        self._leaving += leaving
        self._current, self._next = generation, None
        log.info("the dataset has been rebuilt; going on with generation %d", generation.number)
        for runner in leaving:
            if not runner.task.is_internal:  # its successor has the same store
                await asyncio.to_thread(runner.join, WATCH_SECONDS)

    def _reconcile(self) -> None:
        slots = set() if self._done.is_set() else self._slots or set()
        self._leaving = [runner for runner in self._leaving if runner.is_alive()]
        self._leaving += self._current.run(slots)
        if self._next:
            self._leaving += self._next.run(slots, is_shadow=True)

    def _task_failed(self, generation: Generation, error: BaseException) -> None:
        """It blocks. Only a failure in the dataset's current generation ends the worker."""
        agreed = None
        if isinstance(error, ServiceError) and generation is self._current:
            with suppress(KafkaError, KafkaException, ServiceError):
                dataset = generation.context.dataset
                agreed = (
                    current(dataset)
                    if generation.context.topics.partitions(dataset.topic("config"))
                    else None
                )
        if generation is self._next:
            log.warning("a task of the rebuild's generation cannot go on, and starts again: %s", error)
        elif generation is self._current and not (agreed and agreed.generation > generation.number):
            self._fail(error)

    def _waiting_for(self) -> list[str]:
        """What keeps the worker from being ready."""
        if self._slots is None or self._done.is_set():
            return ["group"]
        if time.monotonic() - self._heard_at > 3 * WATCH_SECONDS:
            return ["broker"]
        return [runner.name for runner in self._current.runners.values() if not runner.ready]

    def _fail(self, error: BaseException) -> None:
        self._failure = self._failure or error
        self._loop.call_soon_threadsafe(self._done.set)
