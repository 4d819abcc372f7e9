"""Turns an input's messages into the log's entries, or into rejections. A second process can do it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple, NoReturn, TypeAlias, TypeVar

import msgspec

from onefold.clustering.assistant import Job, assist
from onefold.clustering.config.schema import Config
from onefold.clustering.errors import InputError
from onefold.clustering.matching.prepare import Preparer, Ready
from onefold.clustering.matching.scorers import make_scorer
from onefold.clustering.records.changes import Change, Judge, Upsert
from onefold.stream.events.decoders import Decode, decoder
from onefold.stream.kafka.dataset import Dataset
from onefold.stream.kafka.reader import Message
from onefold.stream.kafka.transactions import Output
from onefold.stream.runtime.processor import StepResult
from onefold.stream.stages.faults import described
from onefold.stream.stages.inbox import as_message
from onefold.stream.stages.messages import LogBatch, LogEntry, LoggedJudgement
from onefold.stream.stages.rejections import Original, original, rejection
from onefold.stream.stages.stage import Send

BATCH_ENTRIES = 250
BATCH_BYTES = 256 << 10
STEP_BYTES = 4 << 20

A = TypeVar("A")
B = TypeVar("B")


Errors: TypeAlias = tuple[type[Exception], ...]


def attempt(read: Callable[[A], B], given: A, raising: Errors = ()) -> B | str:
    """Or why the message is rejected."""
    try:
        return read(given)
    except InputError as error:
        return str(error)
    except raising:
        raise
    except Exception as error:  # no message may stop the ones behind it, even by a fault of ours
        return f"the message cannot be read: it met {described(error)}"


class Stretch(NamedTuple):
    """Messages of one partition."""

    topic: str
    partition: int
    source: str | None  # if the topic is its own
    messages: Sequence[Message]
    now: float

    def quoted(self, message: Message) -> Original:
        return original(self.topic, self.partition, message)

    def logged(self, both: Sequence[tuple[LogEntry, Message]], last: Message, model: str = "") -> Send:
        """Some entries, each with its message. They stand for all up to the `last`."""
        times, offsets = [message.time for _, message in both], [message.offset for _, message in both]
        entries = [entry for entry, _ in both]
        batch = LogBatch(self.topic, self.partition, last.offset + 1, entries, times, offsets, model)
        return Send("log", 0, batch, min(times, default=self.now))


class Entries:
    """`config` is the one in force. A message that meets one of `raising` is neither taken nor rejected."""

    def __init__(self, dataset: Dataset, config: Config, raising: Errors) -> None:
        self._dataset, self._model, self._raising = dataset, config.fingerprint(), raising
        self._prepare = Preparer(config, make_scorer(config))

    def of(self, stretch: Stretch, decode: Decode) -> StepResult:
        """It ends before such a message, unless that is the first."""
        results, outputs = self._prepared(self._decoded(stretch.messages, decode)), list[Output]()
        entries: list[tuple[LogEntry, Message]] = []
        size = 0
        for count, (message, result) in enumerate(zip(stretch.messages, results, strict=False), start=1):
            if isinstance(result, str):
                outputs.append(rejection(self._dataset, stretch.quoted(message), result))
            else:
                entries += [
                    (
                        LoggedJudgement(each, stretch.quoted(message)) if isinstance(each, Judge) else each,
                        message,
                    )
                    for each in result
                ]
                size += len(message.value or b"")
            if len(entries) >= BATCH_ENTRIES or size >= BATCH_BYTES or count == len(results):
                outputs.append(as_message(self._dataset, stretch.logged(entries, message, self._model)))
                entries, size = [], 0
        return StepResult(len(results), outputs)

    def _prepared(self, decoded: list[list[Change] | str]) -> list[list[Ready] | str]:
        prepare = partial(attempt, self._prepare.many, raising=self._raising)
        together = prepare([c for cs in decoded if not isinstance(cs, str) for c in cs])
        if isinstance(together, str):  # one by one, to find which
            return [cs if isinstance(cs, str) else prepare(cs) for cs in decoded]
        remaining = iter(together)
        return [
            changes if isinstance(changes, str) else [next(remaining) for _ in changes] for changes in decoded
        ]

    def _decoded(self, messages: Sequence[Message], decode: Decode) -> list[list[Change] | str]:
        """For each message its changes, or why it is rejected."""
        decoded: list[list[Change] | str] = []
        size = 0
        for message in messages:
            try:
                decoded.append(attempt(lambda m: decode(m.key, m.value, m.headers), message, self._raising))
            except self._raising:
                if decoded:
                    break
                raise
            size += len(message.value or b"")
            # A nested name is repeated for each key within it.
            for change in () if isinstance(decoded[-1], str) else decoded[-1]:
                size += sum(map(len, change.fields)) if isinstance(change, Upsert) else 0
            if size > STEP_BYTES:
                break
        return decoded


def job_for(dataset: Dataset, given: Config, config: Config) -> Job:
    """For each stretch it gives what `Entries.of` does, or None if that meets anything but bad input."""
    return Job(__name__, msgspec.json.encode((dataset, given, config)))


class _NoIds:
    """A task's stored ids are out of the second process's reach."""

    def find(self, *_: object, **__: object) -> NoReturn:
        raise LookupError

    put = remove = find


def _reading(settings: bytes) -> Callable[[bytes], StepResult | None]:
    dataset, given, config = msgspec.json.decode(settings, type=tuple[Dataset, Config, Config])
    entries = Entries(dataset, config, (Exception,))
    decoder_for = cache(lambda source: decoder(given, source, _NoIds()))

    def read(batch: bytes) -> StepResult | None:
        stretch = msgspec.msgpack.decode(batch, type=Stretch)
        with suppress(Exception):  # the task then meets it too, and deals with it
            return entries.of(stretch, decoder_for(stretch.source))
        return None

    return read


if __name__ == "__main__":
    assist(_reading)
