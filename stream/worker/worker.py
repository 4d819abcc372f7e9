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
from contextlib import closing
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
from onefold.stream.kafka.agreement import agree, begin_if_new
from onefold.stream.kafka.dataset import Dataset, ServiceError
from onefold.stream.kafka.joining import check_joining
from onefold.stream.kafka.specs import all_roles
from onefold.stream.kafka.topics import Topics
from onefold.stream.runtime.processor import Context
from onefold.stream.runtime.restore import sweep
from onefold.stream.runtime.tasks import plan_tasks
from onefold.stream.web.access import IN_USE, Address
from onefold.stream.web.backends import WorkerBackend
from onefold.stream.web.routes import add_console, add_probes
from onefold.stream.worker.assignor import Claim, assignor_for
from onefold.stream.worker.credentials import credentials
from onefold.stream.worker.following import Following
from onefold.stream.worker.generation import Generation
from onefold.stream.worker.leftovers import Leftovers
from onefold.stream.worker.memory import release_freed

WATCH_SECONDS = 3
JOIN_SECONDS = 8
RELEASE_SECONDS = 10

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
    (state / dataset.name).mkdir(mode=0o700, parents=True, exist_ok=True)
    with Topics(dataset) as topics:  # first, since clients then know to wait
        topics.ensure((given(None) or Config()).service, ["config"])
    compile_kernels()  # later, it would keep the heartbeats waiting
    # Short searches for cycles, and seldom one through all the caches, which would hold up every task.
    gc.set_threshold(10_000, 2, 5_000)
    sys.setswitchinterval(0.001)  # or a task that has waited for Kafka waits 5 ms more, for Python's lock
    gc.freeze()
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


async def _release_memory() -> None:
    while True:
        await asyncio.sleep(RELEASE_SECONDS)
        await asyncio.to_thread(release_freed)


class Worker:
    def __init__(self, dataset: Dataset, config: Config, state: Path, topics: Topics) -> None:
        self._following = Following(dataset, config, state, topics, self._fail)
        self._leftovers = Leftovers(topics, config.service.session_seconds)
        # Our partitions of the tasks topic; None before the first assignment.
        self._slots: Set[int] | None = None
        self._failure: BaseException | None = None
        self._done = asyncio.Event()
        self._heard_at = time.monotonic()  # from the broker

    @property
    def _current(self) -> Generation:
        return self._following.current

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
            listening = asyncio.to_thread(self._following.listen, self._loop, self._done.is_set)
            work = (self._host(app), self._watch(), listening, self._await_group(), _release_memory())
            jobs = list(map(asyncio.create_task, work))
            for job in jobs:
                job.add_done_callback(self._job_ended)
            log.info("serving the dataset %s, with HTTP on %s", self._context.dataset.name, address)
            await self._done.wait()
            self._slots = set()
            self._following.run(self._slots)
            deadline = time.monotonic() + 20
            for runner in self._following.leaving:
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
            PartitionAssignor=assignor_for(
                dataset.topic("tasks"), self._following.tasks_to_share, self._claim
            ),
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
            self._following.run(self._slots)
            for runner in self._following.runners:
                runner.reassigned()
            log.info("tasks: %s", ", ".join(self._current.runners) or "none; standing by")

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
            following, serving, context = self._following, self._current, self._context
            try:
                await following.follow()
                await asyncio.to_thread(serving.topic_watch.look)
                tasks = await asyncio.to_thread(plan_tasks, context.dataset, context.config, context.topics)
                self._heard_at = time.monotonic()
                if len(tasks) > len(serving.tasks):
                    serving.tasks = tasks
                    await following.follow()
                await asyncio.to_thread(serving.monitor.look, serving.tasks, list(serving.runners))
                await asyncio.to_thread(self._leftovers.look, context.dataset)
            except (KafkaError, KafkaException):
                pass  # /readyz reports a broker that is away
            except ServiceError as error:
                await asyncio.to_thread(following.task_failed, serving, error)
            if self._slots is not None:
                in_use = [
                    runner.path for runner in following.runners + following.leaving if runner.is_alive()
                ]
                seconds = context.config.service.keep_store_seconds
                await asyncio.to_thread(sweep, context.state / context.dataset.name, in_use, seconds)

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
