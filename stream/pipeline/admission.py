"""Applies a log batch's changes one by one, and rejects those that cannot be applied."""

from collections.abc import Callable
from typing import TypeVar

from clustering.errors import InputError
from clustering.records.changes import Settle
from clustering.records.prepare import Ready
from clustering.steps import Prepared
from stream.pipeline.messages import Judged
from stream.pipeline.rejections import Original, rejection, restated
from stream.pipeline.stage import Output, Site

T = TypeVar("T")


def admit(
    site: Site,
    entry: Prepared | Settle | Judged,
    origin: Original,
    apply: Callable[[Ready], list[T]],
    rejections: list[Output],
) -> list[T]:
    """`apply` raises an `InputError` only before it has changed anything."""

    def reject(reason: str) -> list[T]:
        quoted = entry.message if isinstance(entry, Judged) else restated(origin, entry)
        rejections.append(rejection(site.dataset, quoted, reason))
        return []

    def work() -> list[T]:
        try:
            return apply(entry.judge if isinstance(entry, Judged) else entry)
        except InputError as error:
            return reject(str(error))

    culprit = (origin, entry.record if isinstance(entry, Prepared) else "")
    return site.faults.attempt(culprit, work, lambda cause: reject(f"the change met {cause}"))
