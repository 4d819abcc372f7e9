"""The match stage: one shard's part of the edges of every new vertex."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from onefold.clustering.matching.matcher import Matcher
from onefold.clustering.matching.scorers import make_scorer
from onefold.clustering.steps import Found, Step, Tally
from onefold.clustering.storage.store import Store
from onefold.stream.stages.faults import InShard
from onefold.stream.stages.messages import MatchRequest, MatchResult
from onefold.stream.stages.stage import Emitted, Send, Setup, Stage


class Matching(Stage):
    takes = MatchRequest

    def __init__(self, setup: Setup, store: Store, shard: int) -> None:
        self._faults, self._shard, config = setup.faults, shard, setup.config
        self.tally = Tally()
        self._matcher = Matcher(config, make_scorer(config), store, self.tally, shard, config.service.shards)

    def start(self) -> None:
        self._matcher.holdings.count()  # makes the derived files now, and not for the first change

    def take(self, payload: MatchRequest, sent: float, now: float) -> Iterator[Emitted]:
        result = MatchResult(payload.serial, self._shard, [], {}, {})
        steps = payload.steps
        founds = self._faults.attempt(
            InShard("match all", self._shard, steps[0].number if steps else 0),
            partial(self._matcher.match, steps),
            lambda _: [self._match_one(step, result) for step in steps],
        )
        result.edges.extend([found.edges or b"" for found in founds])
        result.revised.update((s.number, f.revised) for s, f in zip(steps, founds, strict=True) if f.revised)
        yield Send("route", 0, result, sent, is_urgent=True)
        if payload.barrier:
            yield payload.barrier

    def _match_one(self, step: Step, result: MatchResult) -> Found:
        """After a fault in a batch, to find which step has it. That record is then held with no values."""

        def as_blank(cause: str) -> list[Found]:
            result.faults[step.number] = cause
            blank = step.profile and replace(step.profile, values=("",) * len(step.profile.values))
            return self._matcher.match([replace(step, profile=blank, packed=b"")])

        culprit = InShard("match", self._shard, step.number)
        return self._faults.attempt(culprit, partial(self._matcher.match, [step]), as_blank)[0]
