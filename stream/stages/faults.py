"""Keeps a fault of ours, which one message brings out, from stopping the messages behind it."""

import logging
import traceback
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple, NoReturn, TypeVar

from confluent_kafka import KafkaException
from kafka.errors import KafkaError

from onefold.clustering.errors import StoreError
from onefold.stream.kafka.dataset import ServiceError
from onefold.stream.runtime.processor import SpoiltStepError

T = TypeVar("T")

# These say that something is wrong with the machine or the broker, and not with the message.
OUTAGES = (StoreError, ServiceError, KafkaException, KafkaError, OSError, MemoryError)

log = logging.getLogger("onefold")


class InShard(NamedTuple):
    """A numbered change, or the settle after it, as one shard met it."""

    work: str  # "match", "repair" or "settle"; "match all" or "repair all" for a batch that begins with it
    shard: int
    number: int


def described(error: Exception) -> str:
    """Logs where it was raised. Its text is left out, since that may quote a value."""
    log.error("a fault: %s in\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return f"a fault in Onefold ({type(error).__name__})"


class Faults:
    """The changes that have spoilt a step in this process."""

    def __init__(self) -> None:
        self._known: dict[Hashable, str] = {}

    def attempt(self, culprit: Hashable, work: Callable[[], T], instead: Callable[[str], T]) -> T:
        """If `work` raises, then when the step is taken again, `instead` is called with the cause."""
        if cause := self.cause_of(culprit):
            return instead(cause)
        try:
            return work()
        except Exception as error:
            self.blame(culprit, error)

    def cause_of(self, culprit: Hashable) -> str | None:
        return self._known.get(culprit)

    def blame(self, culprit: Hashable, error: Exception) -> NoReturn:
        if isinstance(error, OUTAGES):
            raise error
        self._known[culprit] = described(error)
        raise SpoiltStepError from None

    def blame_instead(self, messages: Mapping[int, Hashable]) -> None:
        """Charge the faults of these numbered changes to their messages, so that they get no number."""
        for culprit in list(self._known):
            if (
                isinstance(culprit, InShard)
                and culprit.work in ("match", "repair")
                and culprit.number in messages
            ):
                self._known[messages[culprit.number]] = self._known.pop(culprit)


def answered(look: Callable[[], T]) -> T | dict[str, str]:
    """A query changes nothing, so it can be given its error at once."""
    try:
        return look()
    except OUTAGES:
        raise
    except Exception as error:
        return {"error": f"the query met {described(error)}"}
