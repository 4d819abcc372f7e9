"""Carries payloads of any size between stages, and rows of any size to a changelog, in ordinary messages."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from onefold.clustering.storage.store import Store, Write
from onefold.clustering.storage.tables import Tables
from onefold.stream.kafka import pieces
from onefold.stream.kafka.reader import Message
from onefold.stream.kafka.transactions import Output

_PIECE_KEY = re.compile(rb"([\w.-]+) (\d{1,6}) of (\d{1,6})")


def cut_outputs(outputs: Iterable[Output], inboxes: Collection[str], sender: str) -> Iterator[Output]:
    """A piece's key names its sender, since the pieces of several may interleave."""
    for output in outputs:
        if output.value and len(output.value) > pieces.WHOLE_BYTES and output.topic in inboxes:
            parts = pieces.parts_of(output.value)
            for number, part in enumerate(parts, start=1):
                yield output._replace(key=f"{sender} {number} of {len(parts)}".encode(), value=part)
        else:
            yield output


class Assembler:
    """A payload arrives with its last piece. The earlier ones are stored if a step ends before that."""

    def __init__(self, store: Store) -> None:
        self._early = store.table(Tables.EARLY_PIECES, bytes, bytes)

    def wholes(self, messages: Sequence[Message]) -> list[Message]:
        """It changes nothing."""
        wholes, seen = [], dict[bytes, bytes]()
        for message in messages:
            if (earlier := _earlier_keys(message)) is None:
                seen[message.key or b""] = message.value or b""
            elif earlier:
                parts = [seen.get(key) or self._early.find(key) or b"" for key in earlier]
                wholes.append(message._replace(value=b"".join([*parts, message.value or b""])))
            else:
                wholes.append(message)
        return wholes

    def pass_over(self, messages: Sequence[Message]) -> None:
        """These will not be read again."""
        for message in messages:
            if (earlier := _earlier_keys(message)) is None:
                self._early.put(message.key or b"", message.value or b"")
            for key in earlier or ():
                self._early.remove(key)


def _earlier_keys(message: Message) -> list[bytes] | None:
    """Those of the pieces that a message completes; None if it is such a piece itself."""
    if not (found := _PIECE_KEY.fullmatch(message.key or b"")):
        return []
    sender, number, count = found[1], int(found[2]), int(found[3])
    return [b"%s %d of %d" % (sender, n, count) for n in range(1, count)] if number == count else None


class LargeRows:
    """The store keeps a large row's pieces too, so that it knows which ones a later write makes void."""

    def __init__(self, store: Store) -> None:
        self._counts = Counter(pieces.owner_of(key) for key, _ in store.rows(pieces.PIECE))

    def cut(self, writes: list[Write]) -> tuple[list[Write], list[Write]]:
        """What to write to the changelog, and what to the store."""
        logged: list[Write] = []
        local = list(writes)
        for key, value in writes:
            if key in self._counts or (value and len(value) > pieces.WHOLE_BYTES):
                *own, head = pieces.cut(key, value)
                void = [(pieces.piece_key(key, n), None) for n in range(len(own), self._counts.pop(key, 0))]
                self._counts.update([key] * len(own))
                logged += [*own, head, *void]
                local += [*own, *void]
            else:
                logged.append((key, value))
        return logged, local


def joined_rows(messages: Iterable[Message], store: Store) -> list[Write]:
    """The writes that some messages of a changelog make to a store that has the earlier ones."""
    writes = {message.key or b"": message.value for message in messages}
    for key, value in list(writes.items()):
        if value and pieces.is_head(value) and not key.startswith(pieces.PIECE):
            writes[key] = pieces.joined(key, value, lambda piece: writes.get(piece) or store.row(piece))
            if writes[key] is None:
                del writes[key]
    return list(writes.items())
