"""Addresses the answers to queries."""

import msgspec

from onefold.stream.events.queries import TOO_LARGE, Answer, Query
from onefold.stream.kafka.pieces import MESSAGE_BYTES, WHOLE_BYTES
from onefold.stream.kafka.topics import Topics
from onefold.stream.kafka.transactions import Output
from onefold.stream.stages.stage import Setup


class Replies:
    def __init__(self, setup: Setup) -> None:
        self._problem_with = setup.problem_with_topic
        self._answers = setup.dataset.topic("answers")
        self._usable = {self._answers}

    def __call__(self, query: Query, body: Answer) -> Output:
        topic = query.reply_to or self._answers
        if topic not in self._usable and (problem := self._problem_with(topic)):
            topic, body = self._answers, {"error": f'the topic in "reply_to" {problem}'}
        self._usable.add(topic)
        value = msgspec.json.encode({"query_id": query.query_id, **body})
        if len(value) > WHOLE_BYTES:
            return self(query, TOO_LARGE)
        return Output(topic, query.query_id.encode(), value)


def problem_with_topic(topics: Topics, topic: str) -> str | None:
    """A message that its topic does not take would fail its transaction, again and again."""
    if not topics.partitions(topic):
        return "does not exist"
    limit = int(topics.settings([topic])[topic].get("max.message.bytes", MESSAGE_BYTES))
    return f"must take messages of {MESSAGE_BYTES} bytes" if limit < MESSAGE_BYTES else None
