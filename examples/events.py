"""Keeps the memberships from a dataset's events alone, and says what it has read."""

import json
import os
from collections import Counter

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

brokers, name = os.environ.get("ONEFOLD_BROKERS", "127.0.0.1:9092"), os.environ.get("ONEFOLD_NAME", "onefold")
settings = {"group.id": "example", "isolation.level": "read_committed", "enable.partition.eof": True}
consumer = Consumer({"bootstrap.servers": brokers, **settings})
consumer.assign([TopicPartition(f"{name}.events", 0, OFFSET_BEGINNING)])

memberships, kinds = {}, Counter()
while (message := consumer.poll(30)) is not None and not message.error():
    event = json.loads(message.value())
    kinds[event["kind"]] += 1
    memberships |= dict.fromkeys(event["records"], event["after"])
consumer.close()

entities = [entity for entity in memberships.values() if entity]
print(f"{len(entities):,} records in {len(set(entities)):,} entities, from {dict(sorted(kinds.items()))}")
