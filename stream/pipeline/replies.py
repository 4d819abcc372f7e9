"""Addresses the answers to queries."""

import msgspec

from stream.broker.pieces import MESSAGE_BYTES, WHOLE_BYTES
from stream.formats.queries import Answer, Query
from stream.pipeline.stage import Output, Site


class Replies:
    def __init__(self, site: Site) -> None:
        self._topics = site.topics
        self._answers = site.dataset.topic("answers")
        self._known = {self._answers}

    def __call__(self, query: Query, body: Answer) -> Output:
        topic = query.reply_to or self._answers
        if problem := self._problem_with(topic):
            topic, body = self._answers, {"error": f'the topic in "reply_to" {problem}'}
        value = msgspec.json.encode({"query_id": query.query_id, **body})
        if len(value) > WHOLE_BYTES:
            return self(query, {"error": 'the answer is too large for a message; give a lower "limit"'})
        return Output(topic, query.query_id.encode(), value)

    def _problem_with(self, topic: str) -> str | None:
        """A message that its topic does not take would fail its transaction, again and again."""
        if topic not in self._known:
            if not self._topics.partitions(topic):
                return "does not exist"
            if (
                int(self._topics.settings([topic])[topic].get("max.message.bytes", MESSAGE_BYTES))
                < MESSAGE_BYTES
            ):
                return f"must take messages of {MESSAGE_BYTES} bytes"
            self._known.add(topic)
        return None
