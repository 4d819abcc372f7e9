"""Shows how far a long job has got."""

import logging
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_LOGGED_EVERY = 100_000

log = logging.getLogger("onefold")


def progress(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    """As a bar on a terminal, and else in the log."""
    if sys.stderr and sys.stderr.isatty():
        from rich.console import Console  # slow to import
        from rich.progress import track

        yield from track(items, description, total, console=Console(stderr=True), transient=True)
        return
    for count, item in enumerate(items, start=1):
        yield item
        if count % _LOGGED_EVERY == 0:
            log.info("%s: %d of %d", description, count, total)
