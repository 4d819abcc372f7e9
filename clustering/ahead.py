"""In a long load, a second process normalises one batch while the engine resolves another."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing

import msgspec
from msgspec.structs import replace

from onefold.clustering.assistant import Assistant, Job, assist
from onefold.clustering.config.schema import Config, Kafka
from onefold.clustering.matching.prepare import Checked, Preparer, Ready
from onefold.clustering.matching.scorers import make_scorer

WORTH_A_PROCESS = 3  # batches

_decode_checked = msgspec.msgpack.Decoder(list[Checked]).decode
_decode_ready = msgspec.msgpack.Decoder(list[Ready]).decode


def completed(
    config: Config, prepare: Preparer, batches: Iterable[list[Checked]]
) -> Generator[list[Ready], None, None]:
    """`map(prepare.complete, batches)`, which reads one batch ahead. Close it when you are done."""
    remaining, job = iter(batches), Job(__name__, msgspec.json.encode(replace(config, kafka=Kafka())))
    with closing(Assistant(job)) as assistant:
        ready, count = prepare.complete(next(remaining, [])), 1
        while ready:
            try:
                following, count = next(remaining, []), count + 1
            except Exception:
                yield ready
                raise
            if following and count == WORTH_A_PROCESS:
                assistant.start()
            is_given = bool(following) and assistant.give(following)
            yield ready
            taken = is_given and assistant.take()
            ready = _decode_ready(taken) if taken else prepare.complete(following)


def _completing(settings: bytes) -> Callable[[bytes], list[Ready]]:
    config = msgspec.json.decode(settings, type=Config)
    prepare = Preparer(config, make_scorer(config))
    return lambda batch: prepare.complete(_decode_checked(batch))


if __name__ == "__main__":
    assist(_completing)
