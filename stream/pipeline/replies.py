"""Addresses the answers to queries."""

import msgspec

from stream.formats.native import MAX_MESSAGE_BYTES
from stream.formats.queries import Answer, Query
from stream.pipeline.stage import Output, Site


class Replies:
    def __init__(self, site: Site) -> None:
        self._topics = site.topics
        self._answers = site.dataset.topic("answers")
        self._known = {self._answers}

    def __call__(self, query: Query, body: Answer) -> Output:
        topic = query.reply_to or self._answers
        # A message to a topic that is not there would fail its transaction, again and again.
        if topic in self._known or self._topics.partitions(topic):
            self._known.add(topic)
        else:
            topic, body = self._answers, {"error": 'the topic in "reply_to" does not exist'}
        value = msgspec.json.encode({"query_id": query.query_id, **body})
        if len(value) > MAX_MESSAGE_BYTES:
            return self(query, {"error": 'the answer is too large for a message; give a lower "limit"'})
        return Output(topic, query.query_id.encode(), value)
