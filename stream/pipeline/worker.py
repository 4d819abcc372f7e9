"""One worker process: a Faust app that is given tasks by its group, and runs a `Runner` for each."""

import asyncio
import logging
import signal
from collections.abc import Set
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import faust
from faust.types import TP, StreamT
from kafka.errors import KafkaError

from clustering.config.schema import Config
from clustering.storage.store import Store
from stream.broker.agreement import agree
from stream.broker.dataset import Dataset, ServiceError
from stream.broker.topics import Topics
from stream.pipeline.intake import Intake
from stream.pipeline.plan import Task, plan
from stream.pipeline.resolve import Resolve
from stream.pipeline.runner import Runner, Site
from stream.pipeline.stage import Stage
from stream.web.access import Address
from stream.web.lookups import Lookups
from stream.web.metrics import Metrics
from stream.web.routes import add_routes

PLAN_SECONDS = 10

log = logging.getLogger("onefold")


def serve(dataset: Dataset, config: Config | None, state: Path, address: Address) -> None:
    """Run until SIGTERM or SIGINT. Raises whatever stops the worker before that."""
    (state / dataset.name).mkdir(mode=0o700, parents=True, exist_ok=True)
    with Topics(dataset) as topics:
        topics.ensure((config or Config()).service)
        config = agree(dataset, config)
        with dataset.explaining():
            tasks = plan(dataset, topics)
        asyncio.run(Worker(dataset, config, state, topics, tasks).run(address))


class Worker:
    def __init__(
        self, dataset: Dataset, config: Config, state: Path, topics: Topics, tasks: list[Task]
    ) -> None:
        self._site = Site(dataset, config, state, topics, Metrics(), self._fail)
        self._tasks = tasks
        self._slots: Set[int] | None = (
            None  # our partitions of the tasks topic; None before the first assignment
        )
        self._runners: dict[Task, Runner] = {}
        self._leaving: list[Runner] = []
        self._failure: BaseException | None = None
        self._done = asyncio.Event()

    async def run(self, address: Address) -> None:
        self._loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT):
            self._loop.add_signal_handler(number, self._done.set)
        app = self._app(address)
        with closing(Lookups(self._site.dataset, lambda: list(self._runners.values()))) as lookups:
            web: Any = app.web
            add_routes(web.web_app, address, self._site.metrics, lookups, self._waiting_for)
            jobs = [asyncio.create_task(job) for job in (self._host(app), self._follow_partitions())]
            log.info("serving the dataset %s, with HTTP on %s", self._site.dataset.name, address)
            await self._done.wait()
            self._slots = set()
            self._reconcile()
            for runner in self._leaving:
                await asyncio.to_thread(runner.join, 20)
            with suppress(TimeoutError):
                await asyncio.wait_for(app.stop(), 10)
            for job in jobs:
                job.cancel()
        if self._failure:
            raise self._failure

    def _app(self, address: Address) -> faust.App:
        dataset, session = self._site.dataset, self._site.config.service.session_seconds
        app = faust.App(
            dataset.topic("workers"),
            loop=self._loop,
            broker=[f"kafka://{broker}" for broker in dataset.brokers.split(",")],
            datadir=self._site.state / dataset.name,
            tabledir=self._site.state / dataset.name,
            broker_session_timeout=session,
            broker_heartbeat_interval=session / 10,
            broker_max_poll_interval=10**6,  # a worker with no tasks does not poll
            consumer_metadata_max_age_ms=PLAN_SECONDS * 1000,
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
            self._fail(error)
        if not self._done.is_set():
            self._fail(ServiceError(f"the worker has lost its group: {app.crash_reason!r}"))

    async def _assigned(self, app: faust.App, assigned: Set[TP], **_: object) -> None:
        # Tasks run on through a rebalance. One that has moved is harmless meanwhile: its new owner fences it.
        if not self._done.is_set():
            self._slots = {tp.partition for tp in assigned}
            self._reconcile()
            for runner in self._runners.values():
                runner.reassigned()
            log.info("tasks: %s", ", ".join(task.name for task in self._runners) or "none; standing by")

    async def _follow_partitions(self) -> None:
        """Partitions that are added to an input topic become tasks."""
        while True:
            await asyncio.sleep(PLAN_SECONDS)
            with suppress(KafkaError):  # the runners report a broker that is away
                tasks = await asyncio.to_thread(plan, self._site.dataset, self._site.topics)
                if len(tasks) > len(self._tasks):
                    self._tasks = tasks
                    self._reconcile()

    def _reconcile(self) -> None:
        wanted = [task for slot, task in enumerate(self._tasks) if slot in (self._slots or ())]
        self._leaving = [runner for runner in self._leaving if runner.is_alive()]
        for task in self._runners.keys() - wanted:
            self._leaving.append(self._runners.pop(task))
            self._leaving[-1].stop()
        for task in wanted:
            if task not in self._runners:
                self._runners[task] = Runner(self._site, task, partial(self._stage, task))
                self._runners[task].start()

    def _stage(self, task: Task, store: Store) -> Stage:
        site = self._site
        if task.role == "log":
            return Resolve(site.dataset, site.config, site.metrics, site.topics, store)
        return Intake(site.dataset, site.config, site.metrics, task.inbox, task.partition)

    def _waiting_for(self) -> list[str]:
        """What keeps the worker from being ready."""
        if self._slots is None or self._done.is_set():
            return ["group"]
        return [runner.name for runner in self._runners.values() if not runner.ready]

    def _fail(self, error: BaseException) -> None:
        self._failure = self._failure or error
        self._loop.call_soon_threadsafe(self._done.set)
