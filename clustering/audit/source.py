"""What an audit reads."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Protocol

from onefold.clustering.config.schema import Config
from onefold.clustering.queries.examine import MAX_RECORDS, Examined
from onefold.clustering.queries.review import ReviewItem
from onefold.clustering.records.drift import Drift
from onefold.clustering.results import Entity, Explanation, NotFound


class Examining(Protocol):
    def examine(self, records: Sequence[str], with_values: bool = False) -> list[Examined]: ...


class Source(Examining, Protocol):
    """A `Resolver` or a `Client`."""

    @property
    def config(self) -> Config: ...

    def memberships(self) -> Iterator[tuple[str, str]]: ...

    def entity(self, id: str) -> Entity | NotFound | None: ...

    def explain(self, left: str, right: str) -> Explanation: ...

    def review(self, limit: int) -> list[ReviewItem]: ...

    def drift(self) -> list[Drift]: ...


def examined(source: Examining, records: Iterable[str], with_values: bool = False) -> Iterator[Examined]:
    remaining = iter(records)
    while page := list(islice(remaining, MAX_RECORDS)):
        yield from source.examine(page, with_values)


def all_examined(source: Source, with_values: bool = False) -> Iterator[Examined]:
    return examined(source, (record for record, _ in source.memberships()), with_values)
