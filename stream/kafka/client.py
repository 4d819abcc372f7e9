"""Sends changes to the service, and asks it questions."""

import threading
import time
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import msgspec
from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from onefold.clustering import corrections
from onefold.clustering.audit import auditing, confidence
from onefold.clustering.audit.report import Audit
from onefold.clustering.config.schema import Config, Kafka, Service
from onefold.clustering.entities.ballot import Golden
from onefold.clustering.entities.golden import GoldenRecord
from onefold.clustering.errors import InputError, JudgementError
from onefold.clustering.queries.examine import Examination, Examined
from onefold.clustering.queries.review import Queue, ReviewItem, whole_queue
from onefold.clustering.records.changes import Change, Delete, Judge, Settle, Upsert, Verdict, split_name
from onefold.clustering.records.drift import Drift
from onefold.clustering.results import Decision, Entity, Event, Explanation, Findings, NotFound, SearchHit
from onefold.clustering.settings.load import Settings, read_config
from onefold.clustering.settings.stored import in_force
from onefold.clustering.steps import Fields
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables
from onefold.stream.events.native import MAX_MESSAGE_BYTES, encode_change, read_object
from onefold.stream.events.queries import TOO_LARGE, TOO_LATE, Answer, Position, Query, checked
from onefold.stream.kafka.agreement import Agreements
from onefold.stream.kafka.dataset import DEFAULT_BROKERS, DEFAULT_NAME, Dataset, NoAnswerError, ServiceError
from onefold.stream.kafka.reader import Reader
from onefold.stream.kafka.topics import Topics

LAUNCH_SECONDS = 60  # the longest wait for any sign of a first worker
_IN_FLIGHT = 10_000


class Client:
    """A connection to one dataset. Threads may share it. `timeout` is how long a query waits, in seconds."""

    def __init__(
        self,
        brokers: str = DEFAULT_BROKERS,
        name: str = DEFAULT_NAME,
        timeout: float = 30,
        config: Settings | None = None,
    ) -> None:
        """Of `config`, only the `[kafka]` section is used."""
        self._dataset = Dataset(brokers, name, read_config(config or {}).kafka)
        self._timeout = timeout
        self._topics = Topics(self._dataset)
        self._lock = threading.Lock()
        self._awaited: dict[str, Answer | None] = {}
        with self._dataset.explaining():
            self._producer = KafkaProducer(
                **self._dataset.python_settings, allow_auto_create_topics=False, batch_size=256 << 10
            )

    def upsert(self, record: str, fields: Fields, version: int | None = None) -> Position:
        source, id = split_name(record)
        return self.send([Upsert(id, fields, source, version)])[0]

    def delete(self, record: str, version: int | None = None) -> Position:
        source, id = split_name(record)
        return self.send([Delete(id, source, version)])[0]

    def send(self, changes: Iterable[Change]) -> list[Position]:
        """Returns, once Kafka holds them all, the last position written in each partition."""
        topic, partitions = self._dataset.topic("changes"), self._change_partitions
        sent: deque[Any] = deque()
        last: dict[int, int] = {}

        def confirm(leaving: int) -> None:
            while len(sent) > leaving:
                written = sent.popleft().get()
                last[written.partition] = written.offset

        with self._dataset.explaining():
            for change in changes:
                key, value = encode_change(change)
                if len(value) > MAX_MESSAGE_BYTES:
                    raise InputError(f"a change is over the limit of {MAX_MESSAGE_BYTES} bytes")
                # A settle must follow the earlier changes of every partition.
                for partition in range(partitions) if isinstance(change, Settle) else [None]:
                    sent.append(self._producer.send(topic, value, key, partition=partition))
                confirm(_IN_FLIGHT)
            confirm(0)
        return [Position(topic, partition, offset) for partition, offset in sorted(last.items())]

    def last_positions(self) -> list[Position]:
        """Those of the last change in each partition that has any."""
        topic, positions = self._dataset.topic("changes"), []
        for partition in range(self._change_partitions):
            with self._dataset.explaining():
                first, end = self._topics.extent(topic, partition)
            # The last offsets may be transactions' markers, which are never applied.
            with Reader(self._dataset, topic, partition, max(first, end - 100), may_skip=True) as reader:
                offsets = [message.offset for messages in reader.until_end() for message in messages]
            positions += [Position(topic, partition, max(offsets, default=0))] if end else []
        return positions

    def wait(self, positions: Iterable[Position]) -> None:
        """Return once the service has applied the changes at these positions."""
        for position in positions:
            self.entity("-", after=position)

    def apply(self, changes: Iterable[Change]) -> list[Position]:
        """Send the changes, and return once the service has applied or rejected them."""
        positions = self.send(changes)
        self.wait(positions)
        return positions

    def settle(self) -> list[Position]:
        """Finish the repairs that a filter or the cap on work deferred."""
        return self.apply([Settle()])

    def entity_of(
        self, record: str, cursor: str | None = None, *, after: Position | None = None
    ) -> Entity | None:
        """The entity that a record is in."""
        found = self.record(record, after=after, cursor=cursor)
        return found if isinstance(found, Entity) else None

    def record(
        self, record: str, *, after: Position | None = None, cursor: str | None = None
    ) -> Entity | NotFound:
        """As `entity_of`, but `["found"]` can be asked of any result."""
        return _entity_in(self._query(record=record, after=after, cursor=cursor))

    def entity(
        self, id: str, cursor: str | None = None, *, after: Position | None = None
    ) -> Entity | NotFound:
        """The entity with this id, or the one that it was merged into."""
        return _entity_in(self._query(entity=id, after=after, cursor=cursor))

    def golden(self, id: str) -> Golden | None:
        details = self._query(entity=id, details=True)
        return msgspec.convert(details["golden"], Golden) if details["found"] else None

    def history(self, id: str) -> list[Event]:
        """An entity's recent merges, splits and moves, the latest first."""
        return list(map(Event.of, self._query(entity=id, details=True).get("history", ())))

    def explain(self, left: str, right: str, *, after: Position | None = None) -> Explanation:
        """Why two records are, or are not, one entity."""
        return Explanation.of(self._query(explain=(left, right), after=after))

    def search(self, fields: Fields, limit: int = 10, *, after: Position | None = None) -> list[SearchHit]:
        """The entities that are most like a record, which may be partial and is not inserted."""
        return list(map(SearchHit.of, self._query(fields=fields, limit=limit, after=after)["matches"]))

    def find(
        self, text: str, limit: int = 10, cursor: str | None = None, *, after: Position | None = None
    ) -> Findings:
        """The entities that have a text: a name, part of an email, a phone, a record or an id."""
        return Findings.of(self._query(text=text, limit=limit, cursor=cursor, after=after))

    @property
    def record_count(self) -> int:
        return int(self._query(status=True)["records"])

    @property
    def entity_count(self) -> int:
        return int(self._query(status=True)["entities"])

    def review(self, limit: int = 100) -> list[ReviewItem]:
        """The pairs that are most worth judging."""

        def ask(cursor: str | None) -> Queue:
            return msgspec.convert(self._query(review=True, limit=limit, cursor=cursor), Queue)

        return whole_queue(ask, limit)

    def judge(self, left: str, right: str, verdict: Verdict, *, by: str | None = None) -> Position:
        """Overrule matching for two records. It returns once that is applied, or raises if it is rejected."""
        return self.decide(Judge((left, right), verdict, by=by))

    def join(self, one: str, other: str, *, by: str | None = None) -> Position:
        """Judge all the records of two entities the same. Each is given by its id, or by a record."""
        return self.decide(corrections.joining(self.entity, self.entity_of, (one, other), by))

    def take_out(self, record: str, *, by: str | None = None) -> Position:
        """Judge a record different from all the others of its entity."""
        return self.decide(corrections.taking_out(self.entity_of, record, by))

    def withdraw(self, decision: Decision) -> Position:
        """Clear one of `decisions()`, and no other."""
        return self.decide(Judge(tuple(decision.records), "clear", replaces=decision.id))

    def decide(self, judge: Judge) -> Position:  # not public
        (position,) = self.send([judge])
        try:
            ruling = self._query(ruling=msgspec.structs.asdict(judge), after=position)
        except NoAnswerError as error:
            raise ServiceError(f"the judgement is sent, and will be applied in its turn; {error}") from None
        if ruling["refusal"]:
            raise JudgementError(ruling["refusal"], [each["id"] for each in ruling["conflicts"]])
        return position

    def decisions(self) -> Iterator[Decision]:
        """Each verdict, join and taking out, the newest first."""
        return map(Decision.of, self._listed("decisions"))

    def judgements(self) -> Iterator[Judge]:
        return (Judge(tuple(found["records"]), found["verdict"]) for found in self._listed("judgements"))

    def _listed(self, kind: str) -> Iterator[Answer]:
        page: Answer = {}
        while not page or page["cursor"]:
            page = self._query(**{kind: True}, cursor=page.get("cursor"))
            yield from page[kind]

    def confidences(self) -> Iterator[tuple[str, str, float]]:
        """Every record with its entity, and the chance that it belongs there."""
        return confidence.confidences(self)

    def pairs(self) -> Iterator[confidence.ScoredPair]:
        """Every pair that has an edge."""
        return confidence.pairs(self)

    def audit(self) -> Audit:
        """The quality of the entities, as far as it shows without labels. It reads every record."""
        return auditing.audit(self)

    def drift(self) -> list[Drift]:
        """The sources, columns and fields that are no longer as matching expects."""
        return msgspec.convert(self._query(status=True)["drift"], list[Drift])

    def examine(self, records: Sequence[str], with_values: bool = False) -> list[Examined]:  # not public
        try:
            return msgspec.convert(
                self._query(examine=list(records), details=with_values), Examination
            ).examined
        except ServiceError as error:
            if str(error) != TOO_LARGE["error"] or not (half := len(records) // 2):
                raise
        return self.examine(records[:half], with_values) + self.examine(records[half:], with_values)

    @property
    def config(self) -> Config:
        """The one in force, with any model that has been learned since it was given."""
        self._partitions(self._dataset.topic("config"))
        agreements = Agreements.of(self._dataset)
        if (given := agreements.find("current")) is None:
            raise ServiceError(
                f"the dataset {self._dataset.name} has no configuration; start `onefold serve`"
            )
        learned = agreements.find("learned", given.generation)
        return in_force(given.settings(Kafka()), learned.settings(Kafka()) if learned else None)

    def _query(self, **asked: Any) -> Answer:
        answer = self.ask(Query(uuid.uuid4().hex, **asked))
        del answer["query_id"]
        return answer

    def ask(self, query: Query, timeout: float | None = None) -> Answer:
        deadline = time.monotonic() + (timeout or self._timeout)
        # The service holds a query only for so long, which may be less than this client will wait.
        answer = self._ask(query, deadline)
        while answer.get("error") == TOO_LATE["error"] and time.monotonic() < deadline:
            time.sleep(0.1)
            answer = self._ask(query, deadline)
        if "error" in checked(answer):
            raise (NoAnswerError if answer["error"] == TOO_LATE["error"] else ServiceError)(answer["error"])
        return answer

    def _ask(self, query: Query, deadline: float) -> Answer:
        self._awaited[query.query_id] = None
        try:
            with self._dataset.explaining():
                with self._lock:
                    answers = self._answers
                self._producer.send(self._dataset.topic("queries"), msgspec.json.encode(query)).get(
                    self._timeout
                )
                while (answer := self._awaited[query.query_id]) is None:
                    if time.monotonic() > deadline:
                        raise NoAnswerError(
                            f"no answer came within {self._timeout:g} s: is `onefold serve` running for the "
                            f"dataset {self._dataset.name}, and has it caught up?"
                        )
                    with self._lock:
                        if self._awaited[query.query_id] is None:
                            self._collect(answers)
        finally:
            with self._lock:
                del self._awaited[query.query_id]
        return answer

    def memberships(self) -> Iterator[tuple[str, str]]:
        """Every record with its entity, in the order of names, as the memberships topic has them now."""
        return ((record, message["entity"]) for record, message in self._latest("memberships"))

    def goldens(self) -> Iterator[GoldenRecord]:
        """Every entity with its size and golden record, in the order of ids."""
        for id, message in self._latest("entities"):
            if "golden" in message:
                yield GoldenRecord(id, message["size"], msgspec.convert(message["golden"], Golden))

    def _latest(self, role: str) -> Iterator[tuple[str, Answer]]:
        topic = self._dataset.topic(role)
        with Store() as scratch:
            latest = scratch.table(Tables.SCRATCH, bytes, bytes)
            for partition in range(self._partitions(topic)):
                with Reader(self._dataset, topic, partition, None) as reader:
                    for messages in reader.until_end():
                        for _, key, value, *_ in messages:
                            if value is None:
                                latest.remove(key or b"")
                            else:
                                latest.put(key or b"", value)
                        scratch.commit()
            for key, value in latest.scan():
                with suppress(InputError):  # a stray message
                    if "entity" in (message := read_object(value)):
                        yield key.decode(errors="replace"), message

    def _partitions(self, topic: str) -> int:
        """The first worker makes the config topic at once, and the rest when it has compiled and learned."""
        began = time.monotonic()
        with self._dataset.explaining():
            while not (count := self._topics.partitions(topic)):
                limit, advice = self._timeout, "no worker is ready yet"
                if not self._topics.partitions(self._dataset.topic("config")):
                    limit, advice = min(limit, LAUNCH_SECONDS), "start `onefold serve` first, or check --name"
                if time.monotonic() - began > limit:
                    raise ServiceError(f"there is no topic {topic}: {advice}")
                time.sleep(0.2)
        return count

    @cached_property
    def _change_partitions(self) -> int:
        self._topics.ensure(Service(), ("changes",))
        return self._partitions(self._dataset.topic("changes"))

    @cached_property
    def _answers(self) -> Any:
        """A consumer that stands at the end of the answers before the first query is sent."""
        topic = self._dataset.topic("answers")
        partitions = [TopicPartition(topic, number) for number in range(self._partitions(topic))]
        consumer = KafkaConsumer(
            **self._dataset.python_settings,
            isolation_level="read_committed",
            enable_auto_commit=False,
            allow_auto_create_topics=False,
            auto_offset_reset="earliest",
        )
        consumer.assign(partitions)
        for partition, end in consumer.end_offsets(partitions).items():
            consumer.seek(partition, end)
        return consumer

    def _collect(self, answers: Any) -> None:
        for messages in answers.poll(timeout_ms=50).values():
            for message in messages:
                if (query_id := (message.key or b"").decode(errors="replace")) in self._awaited:
                    self._awaited[query_id] = msgspec.json.decode(message.value)

    def close(self) -> None:
        if "_answers" in self.__dict__:
            self._answers.close()
        self._producer.close()
        self._topics.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _entity_in(answer: Answer) -> Entity | NotFound:
    return Entity.of(answer) if answer["found"] else NotFound(found=False)
