"""A live rebuild's thread at the current generation's log. It copies the changes to the next one's."""

import threading
import time
import uuid
from collections.abc import Iterable
from contextlib import ExitStack, closing
from typing import Self

import lz4.frame
import msgspec

from onefold.clustering.storage.store import Store
from onefold.stream.events.queries import Query
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.reader import Message, Reader
from onefold.stream.kafka.topics import Topics
from onefold.stream.kafka.transactions import LIVE_REBUILD, Output, Transactions
from onefold.stream.runtime.transport import Assembler, cut_outputs
from onefold.stream.stages.inbox import as_message
from onefold.stream.stages.messages import LogBatch, LoggedQuery
from onefold.stream.stages.stage import Send

BEAT_SECONDS = 1


class _Head(msgspec.Struct, array_like=True, tag="log"):
    """Of a `LogBatch`."""

    topic: str
    partition: int
    end: int


class Relay:
    """With no `target`, as for a dry run, it copies nothing, and shuts out no other rebuild."""

    def __init__(self, source: Dataset, target: Dataset | None, topics: Topics) -> None:
        self._source, self._target, self._topics = source, target, topics
        self._lock, self._stopping, self._held = threading.Lock(), threading.Event(), ExitStack()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._failure: BaseException | None = None
        self._is_copying = False
        self._last_probe = ""
        self._is_quiet = False  # the last probe is the log's last batch

    def __enter__(self) -> Self:
        source, enter = self._source, self._held.enter_context
        self._transactions = enter(closing(Transactions(source, LIVE_REBUILD if self._target else "dry-run")))
        self._transactions.fence(lambda: None)
        self._assembler = Assembler(enter(Store()))
        self._position = self._topics.extent(source.topic("log"))[1]
        self._reader = enter(Reader(source, source.topic("log"), 0, self._position))
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        self._held.close()

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def send(self, outputs: Iterable[Output]) -> None:
        self.check()
        with self._lock:
            self._write(outputs)

    def probe(self, dataset: Dataset, *before: object) -> str:
        """Asks for a status, which a generation gives once every shard has done all that came earlier."""
        id = uuid.uuid4().hex
        batch = LogBatch(
            dataset.topic("queries"), 0, 0, [LoggedQuery(Query(id, status=True))], [time.time()], [0]
        )
        self.check()
        with self._lock:
            if dataset == self._source:
                self._last_probe, self._is_quiet = id, False
            self._write(as_message(dataset, Send("log", 0, payload)) for payload in (*before, batch))
        return id

    def is_quiet(self, *, then_copy: bool = False) -> bool:
        """Whether no batch has followed the last probe. All that is in the log by now is then copied."""
        end = self._topics.extent(self._source.topic("log"))[1]
        while self._position < end:
            self.check()
            time.sleep(0.01)
        with self._lock:
            self._is_copying |= self._is_quiet and then_copy
            return self._is_quiet

    def _write(self, outputs: Iterable[Output]) -> None:
        self._transactions.send(outputs)
        self._transactions.commit()

    def _run(self) -> None:
        beat_at = 0.0
        try:
            while not self._stopping.is_set():
                messages = self._reader.read(256, 0.05)
                with self._lock:
                    outputs = self._take(messages)
                    if self._target and time.monotonic() > beat_at:  # so that the workers keep its topics
                        beat_at, beat = (
                            time.monotonic() + BEAT_SECONDS,
                            LogBatch(self._target.topic("queries"), 0, 0),
                        )
                        outputs.append(as_message(self._target, Send("log", 0, beat)))
                    if outputs and self._target:
                        self._write(cut_outputs(outputs, [self._target.topic("log")], LIVE_REBUILD))
                    self._position = self._reader.position
        except BaseException as error:
            self._failure = error

    def _take(self, messages: list[Message]) -> list[Output]:
        outputs = []
        for message in self._assembler.wholes(messages):
            try:
                payload = lz4.frame.decompress((message.value or b"")[1:])
                head = msgspec.msgpack.decode(payload, type=_Head)
            except (RuntimeError, msgspec.DecodeError):  # it is no batch
                continue
            self._is_quiet = not head.end and self._last_probe.encode() in payload
            if self._target and self._is_copying and head.topic != self._source.topic("queries"):
                outputs.append(Output(self._target.topic("log"), None, message.value, 0, message.time))
        self._assembler.pass_over(messages)
        return outputs
