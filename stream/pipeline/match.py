"""The match stage: one shard's part of the edges of every new vertex."""

import time
from collections.abc import Sequence

import msgspec

from clustering.inquiry.search import scores_in
from clustering.matching.matcher import Matcher
from clustering.matching.scorers import make_scorer
from clustering.steps import Tally
from clustering.storage.store import Store, Write
from stream.broker.reader import Message
from stream.pipeline.messages import Matched, Work
from stream.pipeline.plan import Task
from stream.pipeline.stage import Output, Site, Stage, for_one_step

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
        outputs = []
        for _, message in for_one_step(messages):
            cpu, compared = time.thread_time(), self._tally.comparisons
            work = _decode(message.value or b"")
            self._matcher.prefetch(step.keys for step in work.steps)
            results = ((step.number, self._matcher.match(step)) for step in work.steps)
            found = {number: result for number, result in results if result.edges or result.revised}
            searched = {
                at: scores_in(self._matcher, self._scorer, asked) for at, asked in work.searches.items()
            }
            spent = (self._tally.comparisons - compared, time.thread_time() - cpu)
            matched = msgspec.msgpack.encode(
                Matched(work.serial, self._task.partition, found, searched, *spent)
            )
            outputs.append(Output(self._site.dataset.topic("route"), None, matched, 0, message.time))
        self._tally.match_seconds += time.perf_counter() - began
        return len(outputs), outputs

    def committed(self, now: float) -> None:
        self._site.metrics.count(self._tally)
        self._site.metrics.hold(self._task.name, index=self._matcher.index)
