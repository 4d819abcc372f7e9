"""The intake stage: decodes, validates and prepares changes and queries, and writes them to the log."""

import logging
import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar, cast

import msgspec

from onefold.clustering.config.schema import Config
from onefold.clustering.errors import InputError
from onefold.clustering.matching.prepare import Preparer, Ready
from onefold.clustering.matching.scorers import make_scorer
from onefold.clustering.records.changes import Change, Judge, Upsert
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
from onefold.stream.stages.faults import answered, described
from onefold.stream.stages.inbox import as_message
from onefold.stream.stages.messages import LogBatch, LogEntry, LoggedJudgement, LoggedQuery
from onefold.stream.stages.rejections import Original, original, rejection
from onefold.stream.stages.replies import Replies
from onefold.stream.stages.shortcut import answer_at_once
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
        self._committed, self._replies = setup.committed, Replies(setup)
        self._setup = setup
        self._take_up(setup.learned())
        self._decode = decoder(setup.config, task.source, store.table(Tables.KNOWN_KEYS, bytes, Row))
        self._inputs = [
            setup.dataset.topic("changes"),
            *filter(None, (s.topic for s in setup.config.sources.values())),
        ]

    def _take_up(self, learned: Config | None) -> None:
        """If it is late to hear of a new model, the next stage prepares its changes again."""
        self._config = config = in_force(self._setup.config, learned)
        self._learned = learned
        self._prepare, self._model = Preparer(config, make_scorer(config)), config.fingerprint()

    def step(self, messages: Sequence[Message], now: float) -> StepResult:
        if not self._task.takes_changes:
            return self._take_queries(messages[:STEP_QUERIES], now)
        if (learned := self._setup.learned()) is not self._learned:
            self._take_up(learned)
        results, outputs = self._prepared(self._decoded(messages)), list[Output]()
        entries: list[LogEntry] = []
        sent: list[Message] = []  # the message of each entry
        size = 0
        for count, (message, result) in enumerate(zip(messages, results, strict=False), start=1):
            if isinstance(result, str):
                outputs.append(rejection(self._dataset, self._original(message), result))
            else:
                for entry in result:
                    entries.append(
                        LoggedJudgement(entry, self._original(message)) if isinstance(entry, Judge) else entry
                    )
                    sent.append(message)
                size += len(message.value or b"")
            if len(entries) >= BATCH_ENTRIES or size >= BATCH_BYTES or count == len(results):
                outputs.append(self._logged(entries, sent, message.offset + 1, now))
                entries, sent, size = [], [], 0
        return StepResult(len(results), outputs)

    def _take_queries(self, messages: Sequence[Message], now: float) -> StepResult:
        outputs: list[Output] = []
        passed_on: dict[bool, list[tuple[LoggedQuery, Message]]] = defaultdict(list)  # by urgency
        for message in messages:
            query = self._attempt(partial(self._asked, outputs), message)
            if isinstance(query, str):
                outputs.append(rejection(self._dataset, self._original(message), query))
            elif answer := answered(partial(answer_at_once, self._committed, query)):
                outputs.append(self._replies(query, answer))
            else:
                passed_on[query.is_urgent].append((LoggedQuery(query), message))
        for is_urgent, both in passed_on.items():
            entries, sent = zip(*both, strict=True)
            outputs.append(self._logged(entries, sent, messages[-1].offset + 1, now, is_urgent))
        return StepResult(len(messages), outputs)

    def _original(self, message: Message) -> Original:
        return original(self._task.inbox, self._task.partition, message)

    def _logged(
        self,
        entries: Sequence[LogEntry],
        sent: Sequence[Message],
        end: int,
        now: float,
        is_urgent: bool = False,
    ) -> Output:
        times, offsets = [message.time for message in sent], [message.offset for message in sent]
        batch = LogBatch(
            self._task.inbox, self._task.partition, end, list(entries), times, offsets, self._model
        )
        return as_message(self._dataset, Send("log", 0, batch, min(times, default=now), is_urgent))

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
            size += len(message.value or b"")
            # A nested name is repeated for each key within it.
            for change in () if isinstance(decoded[-1], str) else decoded[-1]:
                size += sum(map(len, change.fields)) if isinstance(change, Upsert) else 0
            if size > STEP_BYTES:
                break
        return decoded

    def _prepared(self, decoded: list[list[Change] | str]) -> list[list[Ready] | str]:
        together = self._attempt(self._together, [c for cs in decoded if not isinstance(cs, str) for c in cs])
        if isinstance(together, str):  # one by one, to find which
            return [cs if isinstance(cs, str) else self._attempt(self._prepare.many, cs) for cs in decoded]
        remaining = iter(together)
        return [
            changes if isinstance(changes, str) else [next(remaining) for _ in changes] for changes in decoded
        ]

    def _together(self, changes: list[Change]) -> list[Ready]:
        """Those that the assistant prepares stay encoded, since they are only passed on."""
        checked = list(map(self._prepare.check, changes))
        if (encoded := self._setup.assistance.complete(self._config, self._model, checked)) is None:
            return self._prepare.complete(checked)
        pairs = zip(checked, encoded, strict=True)
        return [change if isinstance(change, Judge) else cast(Ready, raw) for change, raw in pairs]

    def _attempt(self, read: Callable[[A], B], given: A) -> B | str:
        try:
            return read(given)
        except InputError as error:
            return str(error)
        except (TruncateError, RegistryError):
            raise
        except Exception as error:  # no message may stop the ones behind it, even by a fault of ours
            return f"the message cannot be read: it met {described(error)}"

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
