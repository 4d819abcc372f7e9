"""The intake stage: decodes, validates and prepares changes and queries, and writes them to the log."""

import logging
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import msgspec

from onefold.clustering.config.schema import Config
from onefold.clustering.errors import InputError
from onefold.clustering.settings.stored import in_force
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables
from onefold.stream.events.debezium import TruncateError
from onefold.stream.events.decoders import decoder
from onefold.stream.events.keys import Row
from onefold.stream.events.native import read_object
from onefold.stream.events.queries import MAX_TEXT, Query, read_query
from onefold.stream.events.registry import RegistryError
from onefold.stream.kafka.dataset import ServiceError
from onefold.stream.kafka.reader import Message
from onefold.stream.kafka.transactions import Output
from onefold.stream.runtime.processor import Processor, StepResult
from onefold.stream.runtime.tasks import Task
from onefold.stream.stages.entries import Entries, Stretch, attempt, job_for
from onefold.stream.stages.faults import answered
from onefold.stream.stages.inbox import as_message
from onefold.stream.stages.messages import LogEntry, LoggedQuery
from onefold.stream.stages.rejections import rejection
from onefold.stream.stages.replies import Replies
from onefold.stream.stages.shortcut import answer_at_once
from onefold.stream.stages.stage import Setup

STEP_QUERIES = 250
UNAIDED_SECONDS = 60  # after the second process has declined, as it does whatever needs the store

_decode_result = msgspec.msgpack.Decoder(StepResult | None).decode

log = logging.getLogger("onefold")


class Intake(Processor):
    """Its only state is its input offset, and the ids of keys that do not hold them."""

    def __init__(self, setup: Setup, task: Task, store: Store) -> None:
        self._dataset, self._task = setup.dataset, task
        self._committed, self._replies = setup.committed, Replies(setup)
        self._setup = setup
        self._unaided_until = 0.0
        if task.takes_changes:
            self._take_up(setup.learned())
        self._decode = decoder(setup.config, task.source, store.table(Tables.KNOWN_KEYS, bytes, Row))
        self._inputs = [
            setup.dataset.topic("changes"),
            *filter(None, (s.topic for s in setup.config.sources.values())),
        ]

    def _take_up(self, learned: Config | None) -> None:
        """If it is late to hear of a new model, the next stage prepares its changes again."""
        given, self._learned = self._setup.config, learned
        config = in_force(given, learned)
        self._entries = Entries(self._dataset, config, (TruncateError, RegistryError))
        self._job = job_for(self._dataset, given, config)

    def step(self, messages: Sequence[Message], now: float) -> StepResult:
        task = self._task
        if not task.takes_changes:
            return self._take_queries(Stretch(task.inbox, task.partition, None, messages[:STEP_QUERIES], now))
        if (learned := self._setup.learned()) is not self._learned:
            self._take_up(learned)
        stretch = Stretch(task.inbox, task.partition, task.source, messages, now)
        try:
            return self._assisted(stretch) or self._entries.of(stretch, self._decode)
        except TruncateError as error:
            raise ServiceError(f"at offset {messages[0].offset} of {task.inbox}, {error}") from None
        except RegistryError as error:
            log.warning("%s: %s; trying again", task.name, error)
            time.sleep(2)
            return StepResult(0, [])

    def _assisted(self, stretch: Stretch) -> StepResult | None:
        if stretch.now < self._unaided_until:
            return None
        if not (given := self._setup.assistance.result(self._job, stretch, len(stretch.messages))):
            return None
        result: StepResult | None = _decode_result(given)
        if result is None:
            self._unaided_until = stretch.now + UNAIDED_SECONDS
        return result

    def _take_queries(self, stretch: Stretch) -> StepResult:
        outputs: list[Output] = []
        passed_on: dict[bool, list[tuple[LogEntry, Message]]] = defaultdict(list)  # by urgency
        for message in stretch.messages:
            query = attempt(partial(self._asked, outputs), message)
            if isinstance(query, str):
                outputs.append(rejection(self._dataset, stretch.quoted(message), query))
            elif answer := answered(partial(answer_at_once, self._committed, query)):
                outputs.append(self._replies(query, answer))
            else:
                passed_on[query.is_urgent].append((LoggedQuery(query), message))
        for is_urgent, both in passed_on.items():
            send = stretch.logged(both, stretch.messages[-1])
            outputs.append(as_message(self._dataset, send._replace(is_urgent=is_urgent)))
        return StepResult(len(stretch.messages), outputs)

    def _asked(self, outputs: list[Output], message: Message) -> Query:
        asked = read_object(message.value or b"")
        try:
            return self._query(asked)
        except InputError as error:
            if isinstance(id := asked.get("query_id"), str) and len(id) <= MAX_TEXT:
                answer = msgspec.json.encode({"query_id": id, "error": str(error), "invalid": True})
                outputs.append(Output(self._dataset.topic("answers"), id.encode(), answer))
            raise

    def _query(self, asked: dict[str, Any]) -> Query:
        query, answers = read_query(asked), self._dataset.topic("answers")
        if query.reply_to and not re.fullmatch(
            rf"{re.escape(answers)}[\w.-]{{0,100}}", query.reply_to, re.ASCII
        ):
            raise InputError(f'"reply_to" must begin with {answers}, and be a topic\'s name')
        if query.after and query.after.topic not in self._inputs:
            raise InputError(f'"after" must name a position in {" or ".join(self._inputs)}')
        return query
