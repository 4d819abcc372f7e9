"""The intake stage: decodes, validates and prepares changes and queries, and writes them to the log."""

import logging
import re
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import msgspec

from onefold.clustering.errors import InputError
from onefold.clustering.matching.prepare import Preparer, Ready
from onefold.clustering.matching.scorers import make_scorer
from onefold.clustering.records.changes import Change, Judge, Upsert
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables
from onefold.stream.events.debezium import TruncateError
from onefold.stream.events.decoders import decoder
from onefold.stream.events.keys import Row
from onefold.stream.events.native import read_object
from onefold.stream.events.queries import MAX_TEXT, read_query
from onefold.stream.events.registry import RegistryError
from onefold.stream.kafka.dataset import ServiceError
from onefold.stream.kafka.reader import Message
from onefold.stream.kafka.transactions import Output
from onefold.stream.runtime.processor import Processor, StepResult
from onefold.stream.runtime.tasks import Task
from onefold.stream.stages.faults import described
from onefold.stream.stages.inbox import as_message
from onefold.stream.stages.messages import LogBatch, LogEntry, LoggedJudgement, LoggedQuery
from onefold.stream.stages.rejections import original, rejection
from onefold.stream.stages.stage import Send, Setup

BATCH_ENTRIES = 250
BATCH_BYTES = 256 << 10
STEP_BYTES = 4 << 20
STEP_QUERIES = 250

A = TypeVar("A")
B = TypeVar("B")

log = logging.getLogger("onefold")


class Intake(Processor):
    """Its only state is its input offset, and the ids of keys that do not hold them."""

    def __init__(self, setup: Setup, task: Task, store: Store) -> None:
        self._dataset, self._task = setup.dataset, task
        self._prepare = Preparer(setup.config, make_scorer(setup.config))
        self._decode = decoder(setup.config, task.source, store.table(Tables.KNOWN_KEYS, bytes, Row))
        self._inputs = [
            setup.dataset.topic("changes"),
            *filter(None, (s.topic for s in setup.config.sources.values())),
        ]

    def step(self, messages: Sequence[Message], now: float) -> StepResult:
        outputs: list[Output] = []
        if self._task.inbox == self._dataset.topic("queries"):
            results = [self._attempt(partial(self._asked, outputs), m) for m in messages[:STEP_QUERIES]]
        else:
            results = self._prepared(self._decoded(messages))
        entries: list[LogEntry] = []
        sent: list[Message] = []  # the message of each entry
        size, where = 0, (self._task.inbox, self._task.partition)
        for count, (message, result) in enumerate(zip(messages, results, strict=False), start=1):
            if isinstance(result, str):
                outputs.append(rejection(self._dataset, original(*where, message), result))
            else:
                entries += [
                    LoggedJudgement(e, original(*where, message)) if isinstance(e, Judge) else e
                    for e in result
                ]
                sent += [message] * len(result)
                size += len(message.value or b"")
            if len(entries) >= BATCH_ENTRIES or size >= BATCH_BYTES or count == len(results):
                times, offsets = [m.time for m in sent], [m.offset for m in sent]
                batch = LogBatch(*where, message.offset + 1, entries, times, offsets)
                oldest = min(times, default=now)
                outputs.append(as_message(self._dataset, Send("log", 0, batch, oldest)))
                entries, sent, size = [], [], 0
        return StepResult(len(results), outputs)

    def _decoded(self, messages: Sequence[Message]) -> list[list[Change] | str]:
        """For each message its changes, or why it is rejected. It ends before one that can be neither."""
        decoded: list[list[Change] | str] = []
        size = 0
        for message in messages:
            try:
                decoded.append(self._attempt(lambda m: self._decode(m.key, m.value, m.headers), message))
            except TruncateError as error:
                if not decoded:
                    raise ServiceError(f"at offset {message.offset} of {self._task.inbox}, {error}") from None
                break
            except RegistryError as error:
                if not decoded:
                    log.warning("%s: %s; trying again", self._task.name, error)
                    time.sleep(2)
                break
            # A nested name is repeated for each key within it.
            names = (name for change in decoded[-1] if isinstance(change, Upsert) for name in change.fields)
            size += len(message.value or b"") + (0 if isinstance(decoded[-1], str) else sum(map(len, names)))
            if size > STEP_BYTES:
                break
        return decoded

    def _prepared(self, decoded: list[list[Change] | str]) -> list[Sequence[Ready | LoggedQuery] | str]:
        together = self._attempt(
            self._prepare.many, [c for cs in decoded if not isinstance(cs, str) for c in cs]
        )
        if isinstance(together, str):  # one by one, to find which
            return [cs if isinstance(cs, str) else self._attempt(self._prepare.many, cs) for cs in decoded]
        remaining = iter(together)
        return [
            changes if isinstance(changes, str) else [next(remaining) for _ in changes] for changes in decoded
        ]

    def _attempt(self, read: Callable[[A], B], given: A) -> B | str:
        try:
            return read(given)
        except InputError as error:
            return str(error)
        except (TruncateError, RegistryError):
            raise
        except Exception as error:  # no message may stop the ones behind it, even by a fault of ours
            return f"the message cannot be read: it met {described(error)}"

    def _asked(self, outputs: list[Output], message: Message) -> Sequence[Ready | LoggedQuery]:
        asked = read_object(message.value or b"")
        try:
            return [self._query(asked)]
        except InputError as error:
            if isinstance(id := asked.get("query_id"), str) and len(id) <= MAX_TEXT:
                answer = msgspec.json.encode({"query_id": id, "error": str(error), "invalid": True})
                outputs.append(Output(self._dataset.topic("answers"), id.encode(), answer))
            raise

    def _query(self, asked: dict[str, Any]) -> LoggedQuery:
        query, answers = read_query(asked), self._dataset.topic("answers")
        if query.reply_to and not re.fullmatch(
            rf"{re.escape(answers)}[\w.-]{{0,100}}", query.reply_to, re.ASCII
        ):
            raise InputError(f'"reply_to" must begin with {answers}, and be a topic\'s name')
        if query.after and query.after.topic not in self._inputs:
            raise InputError(f'"after" must name a position in {" or ".join(self._inputs)}')
        return LoggedQuery(query)
