"""The route stage: joins the match shards' answers to a batch, and shares it out among the repair shards."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from msgspec import Raw, msgpack

from onefold.clustering.matching.scorers import make_scorer
from onefold.clustering.steps import Step, Tally
from onefold.clustering.storage.store import Store
from onefold.stream.stages.asking import Asking
from onefold.stream.stages.groups import Groups
from onefold.stream.stages.messages import (
    Batch,
    BatchEntry,
    Changes,
    Lookup,
    MatchResult,
    PartialAnswer,
    RepairRequest,
)
from onefold.stream.stages.rejections import unmatched
from onefold.stream.stages.replies import Replies
from onefold.stream.stages.stage import Emitted, NotYet, Send, Setup, Stage

# Repair shards that exchange vertices wait for each other once for each request, so batches go together.
REQUEST_STEPS = 2_000

_NO_COPY = Raw(msgpack.encode(None))


class Routing(Stage):
    takes = Batch[Raw] | MatchResult | Lookup | PartialAnswer

    def __init__(self, setup: Setup, store: Store) -> None:
        self._setup, self._store = setup, store
        self.tally = Tally()
        self._shards = setup.config.service.repair_shards
        self._least_match = make_scorer(setup.config).affinities(0).least_match
        self._groups = Groups(store, self._shards)
        self._asking = Asking(store, self._groups, self._shards, Replies(setup))
        self._results: dict[tuple[int, int], MatchResult] = {}  # by serial and shard
        self._entries: list[BatchEntry[Raw]] = []  # matched, and not yet shared out
        self._steps = 0  # among them

    def take(
        self, payload: Batch[Raw] | MatchResult | Lookup | PartialAnswer, sent: float, now: float
    ) -> Iterator[Emitted]:
        match payload:
            case Batch(serial, shards):
                keys = [(serial, shard) for shard in range(shards)]
                if not all(key in self._results for key in keys):
                    yield NotYet()
                    return
                yield from self._fill_in(payload, list(map(self._results.pop, keys)))
                if self._steps >= REQUEST_STEPS or self._shards == 1:
                    yield from self._share_out(now)
            case MatchResult(serial, shard):  # it always comes after its batch, which has had it
                self._results.pop((serial, shard), None)
            case Lookup():
                yield from self._share_out(now)
                yield from self._asking.send(payload)
            case PartialAnswer():
                yield from self._share_out(now)
                yield from self._asking.hear(payload)

    def take_early(self, payload: MatchResult | Lookup | PartialAnswer, now: float) -> list[Emitted] | None:
        if isinstance(payload, MatchResult):
            self._results[payload.serial, payload.shard] = payload
            return None
        if isinstance(payload, Lookup) and payload.needs > self._store.count("routed"):
            return None
        return list(self.take(payload, now, now))

    def finish(self, now: float) -> Iterator[Emitted]:
        return self._share_out(now)

    def _fill_in(self, batch: Batch[Raw], results: list[MatchResult]) -> Iterator[Emitted]:
        """Gives its changes their edges. Yields word of any faults."""
        edges, end = list(map(b"".join, zip(*(result.edges for result in results), strict=True))), 0
        for entry in batch.entries:
            if isinstance(entry, Changes):
                count = len(entry.steps)
                entry.edges = edges[end : (end := end + count)] if results else [b""] * count
                self._steps += count
                if any(result.revised or result.faults for result in results):
                    yield from self._attend(entry, results)
            self._entries.append(entry)

    def _attend(self, changes: Changes[Raw], results: list[MatchResult]) -> Iterator[Emitted]:
        faults = {number: cause for result in results for number, cause in result.faults.items()}
        for at, step in enumerate(changes.steps):
            if revised := [group for result in results for group in result.revised.get(step.number, ())]:
                changes.revised[step.number] = revised
            if cause := faults.get(step.number):
                origin = changes.origin(bisect_right(changes.ends, at))
                yield unmatched(self._setup.dataset, origin, step.record, cause)

    def _share_out(self, now: float) -> Iterator[Emitted]:
        entries, self._entries, self._steps = self._entries, [], 0
        if not entries:
            return
        serial, batches = self._store.add("orders", 1), [e for e in entries if isinstance(e, Changes)]
        requests: list[RepairRequest[Raw]] = [RepairRequest(serial, {}, [], []) for _ in range(self._shards)]
        for (source, target), vertices in self._groups.connect(batches, self._least_match).items():
            requests[source].exports[target] = vertices
            requests[target].imports.append(source)
            self.tally.transferred += len(vertices)
        for entry in entries:
            shares: dict[int, Any] = dict.fromkeys(range(self._shards), entry)
            if isinstance(entry, Changes):
                self._store.counts.put("routed", entry.steps[-1].number)
                shares = self._parted(entry) if self._shards > 1 else shares
            elif isinstance(entry, Lookup):
                shares = self._asking.address(entry)
            for shard, share in shares.items():
                requests[shard].entries.append(share)
        oldest = min((min(changes.produced) for changes in batches), default=now)
        for shard, request in enumerate(requests):
            if request.exports or request.imports or request.entries:
                yield Send("repair", shard, request, oldest)

    def _parted(self, changes: Changes[Raw]) -> dict[int, Changes[Raw]]:
        """An increment goes to its group's shard. The others hear of it if it takes edges from a vertex."""
        parts: list[Changes[Raw]] = [Changes(changes.topic, changes.partition) for _ in range(self._shards)]
        for span, copy, produced, offset in zip(
            changes.spans(), changes.copies, changes.produced, changes.offsets, strict=True
        ):
            steps, edges = changes.steps[span], changes.edges[span]
            home = parts[self._groups.shard(steps[0].new or steps[0].old or 0)]
            home.add(steps, copy, produced, offset)
            home.edges += edges
            home.revised = changes.revised
            if len(steps) > 1 or steps[0].retired or steps[0].doublings:
                for part in parts:
                    if part is not home:
                        part.add(map(_as_ghost, steps), _NO_COPY, produced, offset)
                        part.edges += [
                            own if s.new == s.old else b"" for s, own in zip(steps, edges, strict=True)
                        ]
        return {shard: part for shard, part in enumerate(parts) if part.steps}


def _as_ghost(step: Step) -> Step:
    return Step(step.number, "", step.old if step.retired else None, None, doublings=step.doublings)
