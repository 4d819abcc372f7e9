"""The match stage: one shard's part of the edges of every new vertex."""

import time
from collections.abc import Sequence
from functools import partial

import msgspec
from msgspec.structs import replace

from clustering.inquiry.search import scores_in
from clustering.matching.matcher import Matcher
from clustering.matching.scorers import make_scorer
from clustering.steps import Found, Profile, Step, Tally
from clustering.storage.store import Store, Write
from stream.broker.reader import Message
from stream.pipeline.faults import answered
from stream.pipeline.messages import Matched, Work
from stream.pipeline.plan import Task
from stream.pipeline.stage import Inflow, Output, Site, Stage

_decode = msgspec.msgpack.Decoder(Work).decode


class Matching(Stage):
    def __init__(self, site: Site, task: Task, store: Store) -> None:
        self._site, self._task, config = site, task, site.config
        self._tally = Tally()
        self._scorer = make_scorer(config)
        self._matcher = Matcher(
            config, self._scorer, store, self._tally, task.partition, config.service.shards
        )

    def replay(self, writes: Sequence[Write]) -> None:
        self._matcher.reindex(writes)

    def step(self, messages: Sequence[Message], now: float) -> tuple[int, list[Output]]:
        began = time.perf_counter()
        inflow, route = Inflow(messages, _decode), self._site.dataset.topic("route")
        outputs = [
            Output(route, None, msgspec.msgpack.encode(self._answer(work)), 0, message.time)
            for message, work in inflow
        ]
        self._tally.match_seconds += time.perf_counter() - began
        return inflow.taken, outputs

    def _answer(self, work: Work) -> Matched:
        cpu, compared = time.thread_time(), self._tally.comparisons
        self._matcher.prefetch(step.keys for step in work.steps)
        faults: dict[int, str] = {}
        results = ((step.number, self._match(step, faults)) for step in work.steps)
        found = {number: result for number, result in results if result.edges or result.revised}
        searched: dict[int, dict[int, int]] = {}
        for at, asked in work.searches.items():
            answered(partial(self._search, at, asked, searched))
        spent = (self._tally.comparisons - compared, time.thread_time() - cpu)
        return Matched(work.serial, self._task.partition, found, searched, *spent, faults)

    def _search(self, at: int, asked: Profile, searched: dict[int, dict[int, int]]) -> None:
        searched[at] = scores_in(self._matcher, self._scorer, asked)

    def _match(self, step: Step, faults: dict[int, str]) -> Found:
        def as_blank(cause: str) -> Found:
            faults[step.number] = cause
            blank = step.profile and replace(
                step.profile, values=("",) * len(step.profile.values), vector=b""
            )
            return self._matcher.match(replace(step, profile=blank, keys=[]))

        culprit = (self._task.name, step.number)
        return self._site.faults.attempt(culprit, lambda: self._matcher.match(step), as_blank)

    def committed(self, now: float) -> None:
        self._site.metrics.count(self._tally)
        self._site.metrics.hold(self._task.name, index=self._matcher.index)
