"""The intake stage: decodes, validates and prepares changes and queries, and writes them to the log."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import msgspec

from clustering.config.schema import Config
from clustering.errors import InputError
from clustering.matching.scorers import make_scorer
from clustering.records.prepare import Preparer
from stream.broker.dataset import Dataset
from stream.broker.reader import Message
from stream.formats.native import decode_change, read_object
from stream.formats.queries import MAX_TEXT, read_query
from stream.pipeline.messages import Asked, Entry, LogBatch
from stream.pipeline.stage import Output, Stage
from stream.web.metrics import Metrics

BATCH_ENTRIES = 250
BATCH_BYTES = 256 << 10
REJECTED_BYTES = 64 << 10  # how much of a bad message's key and value is kept

A = TypeVar("A")
B = TypeVar("B")

log = logging.getLogger("onefold")


class Intake(Stage):
    def __init__(
        self, dataset: Dataset, config: Config, metrics: Metrics, topic: str, partition: int
    ) -> None:
        self._dataset = dataset
        self._metrics = metrics
        self._topic = topic
        self._partition = partition
        self._prepare = Preparer(config, make_scorer(config))
        self._rejected = 0

    def step(self, messages: Sequence[Message], now: float) -> tuple[int, list[Output]]:
        began = time.perf_counter()
        outputs: list[Output] = []
        entries: list[Entry] = []
        times: list[float] = []
        size = self._rejected = 0
        for message, entry in zip(messages, self._entries(messages, outputs), strict=True):
            if isinstance(entry, str):
                outputs.append(self._rejection(message, entry))
            else:
                entries.append(entry)
                times.append(message.time)
                size += len(message.value or b"")
            if len(entries) >= BATCH_ENTRIES or size >= BATCH_BYTES or message is messages[-1]:
                batch = LogBatch(self._topic, self._partition, message.offset + 1, entries, times)
                produced = min(times, default=now)
                outputs.append(
                    Output(self._dataset.topic("log"), None, msgspec.msgpack.encode(batch), 0, produced)
                )
                entries, times, size = [], [], 0
        self._metrics.step_seconds.labels("prepare").inc(time.perf_counter() - began)
        return len(messages), outputs

    def committed(self, now: float) -> None:
        self._metrics.rejected.inc(self._rejected)

    def _entries(self, messages: Sequence[Message], outputs: list[Output]) -> Sequence[Entry | str]:
        """For each message its entry, or why it is rejected."""
        if self._topic == self._dataset.topic("queries"):
            return [self._attempt(partial(self._asked, outputs), message) for message in messages]
        changes = [self._attempt(lambda m: decode_change(m.key, m.value), message) for message in messages]
        prepared = self._attempt(self._prepare.many, [c for c in changes if not isinstance(c, str)])
        if isinstance(prepared, str):  # one by one, to find which
            return [c if isinstance(c, str) else self._attempt(self._prepare, c) for c in changes]
        remaining = iter(prepared)
        return [change if isinstance(change, str) else next(remaining) for change in changes]

    def _attempt(self, read: Callable[[A], B], given: A) -> B | str:
        try:
            return read(given)
        except InputError as error:
            return str(error)
        except Exception as error:  # no message may stop the ones behind it, even by a fault of ours
            log.error("%s while reading %s", type(error).__name__, self._topic)
            return f"the message cannot be read: {type(error).__name__}"

    def _asked(self, outputs: list[Output], message: Message) -> Asked:
        asked = read_object(message.value or b"")
        try:
            return self._query(asked)
        except InputError as error:
            if isinstance(id := asked.get("query_id"), str) and len(id) <= MAX_TEXT:
                answer = msgspec.json.encode({"query_id": id, "error": str(error)})
                outputs.append(Output(self._dataset.topic("answers"), id.encode(), answer))
            raise

    def _query(self, asked: dict[str, Any]) -> Asked:
        query, answers = read_query(asked), self._dataset.topic("answers")
        if query.reply_to and not query.reply_to.startswith(answers):
            raise InputError(f'"reply_to" must begin with {answers}')
        if query.after and query.after.topic != (changes := self._dataset.topic("changes")):
            raise InputError(f'"after" must name a position in {changes}')
        return Asked(query)

    def _rejection(self, message: Message, reason: str) -> Output:
        self._rejected += 1
        value = message.value
        rejection = {
            "reason": reason,
            "topic": self._topic,
            "partition": self._partition,
            "offset": message.offset,
            "value": None if value is None else value[:REJECTED_BYTES].decode(errors="backslashreplace"),
        }
        key = message.key and message.key[:REJECTED_BYTES]
        return Output(self._dataset.topic("rejected"), key, msgspec.json.encode(rejection))
