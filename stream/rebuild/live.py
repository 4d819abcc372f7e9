"""Rebuilds a dataset while its workers run.

1. Fork. With the intake paused for a moment, it takes the state of every task from its changelog.
2. It resolves that again, as a stopped rebuild would, into a shadow generation, which the workers start too.
3. The shadow catches up, from a copy of the log since the fork. Its results go to a topic of its own.
4. Switch. With the intake paused and both generations drained, one transaction publishes where their
   results differ, and names the shadow as current.

Until then nothing has changed. A pause is only a wish, which ends by itself: the log shows if it was kept.
"""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import chain

import msgspec
from confluent_kafka import KafkaException

from onefold.clustering.config.schema import Config
from onefold.clustering.differences import Rebuilt
from onefold.clustering.engine import Engine
from onefold.clustering.kernels.marking import compile_kernels
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables
from onefold.stream.kafka.agreement import agree, announcement, current, next_generation
from onefold.stream.kafka.dataset import SHADOW, Dataset
from onefold.stream.kafka.reader import LostError, Message, Reader
from onefold.stream.kafka.topics import Topics
from onefold.stream.kafka.transactions import (
    LIVE_REBUILD,
    LONGEST_SECONDS,
    REBUILD,
    Transactions,
    fence,
)
from onefold.stream.rebuild.divergence import ANSWER, ENTITY, MEMBERSHIP, NEW, OLD, Divergence
from onefold.stream.rebuild.generation import (
    Choose,
    InterruptedRebuildError,
    announced,
    announced_model,
    succeeding,
    write_changelogs,
)
from onefold.stream.rebuild.relay import Relay
from onefold.stream.runtime.tasks import plan_tasks
from onefold.stream.runtime.transport import cut_outputs, joined_rows
from onefold.stream.stages.inbox import as_message
from onefold.stream.stages.messages import Dismiss, Switch
from onefold.stream.stages.shards import gather
from onefold.stream.stages.stage import Send

PAUSE_SECONDS = 10  # at first; each attempt that outlasts its pause doubles that
LEVEL_SECONDS = 2  # a shadow that is no further behind is switched to
ATTEMPTS = 6
WORKERLESS_SECONDS = 120

log = logging.getLogger("onefold")


def rebuild(dataset: Dataset, topics: Topics, choose: Choose, dry_run: bool = False) -> Rebuilt:
    compile_kernels()
    dataset, before = agree(dataset, None)
    renewed = replace(dataset, generation=next_generation(dataset, topics))
    try:
        if not dry_run:
            with Topics(renewed) as own:
                own.ensure(before.service, ["log", SHADOW])
        with ExitStack() as held:
            relay = held.enter_context(Relay(dataset, None if dry_run else renewed, topics))
            job = _LiveRebuild(dataset, before, topics, relay, held)
            old = job.fork()
            log.info("rebuilding the dataset as of change %d, while its workers go on", old.ledger.number)
            new = succeeding(old, choose(old), held.enter_context(Store()))
            result = Rebuilt.of(old, new)
            if dry_run:
                return result
            job.switch_to(renewed, old, new)
    except (KafkaException, LostError) as error:
        cause = error.args[0].str() if isinstance(error, KafkaException) else error
        raise InterruptedRebuildError(f"the rebuild did not finish, and can be run again: {cause}") from None
    topics.delete(
        [t for t, n in topics.generations().items() if n < renewed.generation or t == renewed.topic(SHADOW)]
    )
    return result


class _Tail:
    """All partitions of a topic, from their start or from their end."""

    def __init__(
        self, dataset: Dataset, topics: Topics, topic: str, held: ExitStack, *, only: int | None = None
    ) -> None:
        """With `only` a partition, it reads that from its start."""
        self._topics, self._topic = topics, topic
        starts = (
            {n: topics.extent(topic, n)[1] for n in range(topics.partitions(topic))}
            if only is None
            else {only: None}
        )
        self._readers = {
            n: held.enter_context(Reader(dataset, topic, n, start)) for n, start in starts.items()
        }

    def news(self, check: Callable[[], None]) -> Iterator[list[Message]]:
        """All that has been written by now."""
        for number, reader in self._readers.items():
            yield from reader.until(self._topics.extent(self._topic, number)[1], check)


class _LiveRebuild:
    def __init__(
        self, dataset: Dataset, config: Config, topics: Topics, relay: Relay, held: ExitStack
    ) -> None:
        self._dataset, self._config, self._topics, self._relay, self._held = (
            dataset,
            config,
            topics,
            relay,
            held,
        )
        self._tail = partial(_Tail, dataset, topics)
        self._answers = self._tail(dataset.topic("answers"), held)
        self._shadow: _Tail | None = None
        self._awaited: dict[str, bytes | None] = {}  # the answers to probes
        self._pause, self._attended_at = PAUSE_SECONDS, time.monotonic()

    def fork(self) -> Engine:
        """The whole dataset as of one change. The relay copies all that follows it."""
        dataset, check = self._dataset, self._check
        tasks = [task for task in plan_tasks(dataset, self._config, self._topics) if task.is_internal]
        with ExitStack() as held:
            parts = {
                self._tail(t.changelog, held, only=t.partition): held.enter_context(Store()) for t in tasks
            }

            def follow() -> None:
                for tail, part in parts.items():
                    for messages in tail.news(check):
                        part.commit(joined_rows(messages, part))

            def attempt() -> bool:
                self._results = {
                    place: self._tail(dataset.topic(role), self._held)
                    for place, role in ((MEMBERSHIP, "memberships"), (ENTITY, "entities"))
                }
                follow()
                is_whole = not any(
                    next(part.rows(Tables.REPUBLISHING.prefix), None) for part in parts.values()
                )
                return is_whole and self._relay.is_quiet(then_copy=True)

            follow()
            self._while_drained(follow, attempt)
            whole = self._held.enter_context(Store())
            for part in parts.values():
                part.forget()
            gather(parts.values(), whole)
        whole.write_all([(key, None) for key, _ in whole.rows(Tables.WAITING_QUERIES.prefix)])
        return Engine(self._config, whole)

    def switch_to(self, renewed: Dataset, old: Engine, new: Engine) -> None:
        enter = self._held.enter_context
        with closing(Transactions(renewed, f"{LIVE_REBUILD}.state", LONGEST_SECONDS)) as transactions:
            transactions.fence(self._check)
            write_changelogs(renewed, new, transactions, is_shadow=True)
        self._relay.send([*announced_model(renewed, new), *announced(renewed, new, is_shadow=True)])
        self._divergence = Divergence(self._dataset, old, new, (enter(Store()), enter(Store())))
        self._shadow = self._tail(renewed.topic(SHADOW), self._held, only=0)

        def catch_up() -> None:
            log.info("waiting for the new generation to catch up")
            while True:
                began = time.monotonic()
                self._await(self._relay.probe(renewed))
                self._hear_results()
                if time.monotonic() - began < LEVEL_SECONDS:
                    return

        self._while_drained(catch_up, partial(self._switch, renewed, new), Dismiss())

    def _switch(self, renewed: Dataset, new: Engine) -> bool:
        """A task that starts fences its transaction, so no intake can write to the old log unseen."""
        dataset, relay = self._dataset, self._relay
        status = msgspec.json.decode(self._await(relay.probe(renewed)))
        self._hear_results()
        outputs, redirects = self._divergence.closing(status["changes"], datetime.now(UTC))
        with (
            closing(Transactions(dataset, REBUILD, LONGEST_SECONDS)) as last,
            ThreadPoolExecutor(8) as threads,
        ):
            last.fence(self._check)
            if not relay.is_quiet():
                return False
            intakes = [t.owner for t in plan_tasks(dataset, self._config, self._topics) if not t.is_internal]
            agreed = threads.submit(current, dataset)
            list(threads.map(partial(fence, dataset), intakes))
            relay.send([as_message(renewed, Send("log", 0, Dismiss()))])  # no worker has given up on us
            if (found := agreed.result()) is None or found.generation != dataset.generation:
                raise InterruptedRebuildError("another rebuild has ended meanwhile; run this one again")
            if not relay.is_quiet():
                return False
            switch = cut_outputs(
                [as_message(renewed, Send("log", 0, Switch(redirects)))], [renewed.topic("log")], REBUILD
            )
            try:
                last.send(chain(outputs, switch, announced(renewed, new, is_shadow=False)))
                last.commit()
            except KafkaException:
                fence(dataset, REBUILD)  # which ends the doubt
                return (found := current(dataset)) is not None and found.generation == renewed.generation
        return True

    def _while_drained(
        self, prepare: Callable[[], None], attempt: Callable[[], bool], *first: object
    ) -> None:
        """Until an attempt succeeds, each at a moment when the current generation has done all of its log."""
        for _ in range(ATTEMPTS):
            prepare()
            with self._paused() as until:
                while time.time() < until:
                    self._await(self._relay.probe(self._dataset, *first))
                    if self._relay.is_quiet():
                        if attempt():
                            return
                        if self._shadow:  # it may have fenced the intakes, which must start again
                            break
            self._pause *= 2
        raise InterruptedRebuildError("the workers did not keep still for the rebuild; nothing has changed")

    @contextmanager
    def _paused(self) -> Iterator[float]:
        def wish(until: float) -> None:
            self._relay.send(announcement(self._dataset, Config(), "pause", until))

        wish(until := time.time() + self._pause)
        try:
            yield until
        finally:
            with suppress(KafkaException, LostError):
                wish(0)

    def _await(self, probe: str) -> bytes:
        self._awaited = {probe: None}
        while (answer := self._awaited[probe]) is None:
            for message in chain.from_iterable(self._answers.news(self._check)):
                if message.key == probe.encode():
                    self._awaited[probe] = message.value
            self._hear_shadow()
            self._check()
            time.sleep(0.02)
        return answer

    def _hear_shadow(self) -> None:
        for messages in self._shadow.news(self._check) if self._shadow else ():
            keyed = [(message.key or b"", message.value) for message in messages]
            self._divergence.hear(NEW, (both for both in keyed if not both[0].startswith(ANSWER)))
            self._awaited.update((key[1:].decode(), value) for key, value in keyed if key.startswith(ANSWER))

    def _hear_results(self) -> None:
        self._hear_shadow()
        for place, tail in self._results.items():
            for messages in tail.news(self._check):
                self._divergence.hear(
                    OLD, ((place + (message.key or b""), message.value) for message in messages)
                )

    def _check(self) -> None:
        self._relay.check()
        if time.monotonic() > self._attended_at + 5 and self._topics.workers():
            self._attended_at = time.monotonic()
        elif time.monotonic() > self._attended_at + WORKERLESS_SECONDS:
            raise InterruptedRebuildError("the workers have stopped; nothing has changed, so run it again")
