"""Runs one task, on its own thread, exactly once.

starting --fence--> restoring --> running --stop--> stopped
   ^                    |            |
   +-- any doubt, or a damaged store-+      anything else is fatal to the worker
"""

import logging
import threading
import time
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import ExitStack, closing

from confluent_kafka import KafkaError, KafkaException
from kafka.errors import KafkaError as AdminError

from onefold.clustering.errors import StoreBusyError, StoreDamagedError
from onefold.clustering.storage.store import Store, Write
from onefold.stream.kafka.agreement import current
from onefold.stream.kafka.dataset import INTERNAL, ServiceError
from onefold.stream.kafka.reader import LostError, Message, Reader
from onefold.stream.kafka.transactions import LONGEST_SECONDS, REBUILD, TIMEOUT_SECONDS, Transactions
from onefold.stream.runtime.committed import Committed
from onefold.stream.runtime.eraser import Eraser
from onefold.stream.runtime.identities import is_made_anew
from onefold.stream.runtime.processor import Context, Processor, SpoiltStepError, StepResult
from onefold.stream.runtime.restore import discard, restore
from onefold.stream.runtime.tasks import Task
from onefold.stream.runtime.throttle import WINDOW, Throttle
from onefold.stream.runtime.transport import Assembler, LargeRows, cut_outputs

POLL_SECONDS, HELD_SECONDS = 0.2, 0.05
TRIM_SECONDS = 10
INPUT_MESSAGES, INBOX_MESSAGES = 2_000, 256  # read ahead, of an input topic and of a stage's inbox
GATHER_SECONDS = 0.03  # between two batches of changes, since small ones cost more for each
ANNOUNCE_SECONDS = 0.5
RENEW_SECONDS = 20  # a broker forgets the offsets of a group with no members, in as little as a minute
LARGE_BYTES = 8 << 20  # a commit of this size may have failed for lack of time
PATIENCE_SECONDS = 300  # of failing, with no commit or quiet spell between

ADVICE = "To go on without them, and keep all records, ids and judgements, run `onefold resume`"

_HOPELESS = (
    KafkaError.MSG_SIZE_TOO_LARGE,
    KafkaError.RECORD_LIST_TOO_LARGE,
    KafkaError.INVALID_RECORD,
    KafkaError.INVALID_TRANSACTION_TIMEOUT,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
)

log = logging.getLogger("onefold")


class _StoppedError(Exception):
    pass


class Runner(threading.Thread):
    def __init__(self, context: Context, task: Task, *, for_rebuild: bool = False) -> None:
        super().__init__(name=task.name, daemon=True)
        self.task = task
        self.path = task.store(context.dataset, context.state)
        self.lock = threading.Lock()  # held while the store has uncommitted changes
        self.processor: Processor | None = None  # set while its store may be read, under the lock
        self.ready = False
        self._context = context
        self._committed = context.committed if task.stage == "resolve" else Committed()
        self._has_hurried = False  # the last commit was only for urgent messages
        self._for_rebuild = for_rebuild
        self._stopping = threading.Event()
        self._woken = threading.Event()
        self._failing_since: float | None = None
        self._announced = (-1, 0.0)  # the offset that the group was last told, and when
        self._rejected = 0  # messages, in the last commit
        self._timeout = TIMEOUT_SECONDS
        self._slack = WINDOW // 4 if task.is_internal else 0  # offsets with no message, to leave uncommitted
        self._read_at = 0.0  # when it last had changes
        self._oldest = time.time()  # when the next message to process was produced, or near it

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def reassigned(self) -> None:
        """The group has confirmed that the task is this worker's."""
        self._woken.set()

    def run(self) -> None:
        try:
            while not self._stopping.is_set():
                self._woken.clear()
                try:
                    self._own()
                except SpoiltStepError:
                    self._context.observer.restarted()
                except LostError as error:
                    raise ServiceError(f"{error}. {ADVICE}" if self.task.takes_changes else error) from None
                except (KafkaException, AdminError, StoreBusyError, StoreDamagedError) as error:
                    pause = self._pause_after(error)
                    log.warning("%s: %s; starting again within %g s", self.name, _describe(error), pause)
                    self._context.observer.restarted()
                    if isinstance(error, StoreDamagedError):
                        discard(self.path)
                    self._woken.wait(pause)
        except _StoppedError:
            pass
        except BaseException as error:
            self._context.fail(error)

    def _pause_after(self, error: Exception) -> float:
        """Nothing is ever sent again after a doubt: the changelog says what happened."""
        self._failing_since = self._failing_since or time.monotonic()
        failing_for = time.monotonic() - self._failing_since
        cause = error.args[0] if isinstance(error, KafkaException) else None
        if failing_for > PATIENCE_SECONDS or (cause and cause.code() in _HOPELESS):
            raise ServiceError(f"{self.name} cannot go on: {_describe(error)}")
        if cause and cause.fatal():
            # Fenced. Starting at once would fence the rightful owner in turn. If the group has not taken
            # the task away after a session and a half, it is still ours, and the other was stale.
            return 1.5 * self._context.config.service.session_seconds
        return round(min(0.5 + failing_for / 4, 5), 1)

    def _check(self) -> None:
        if self._stopping.is_set():
            raise _StoppedError

    def _own(self) -> None:
        context, task = self._context, self.task
        with ExitStack() as held:
            # The store comes first: a predecessor that still holds it is not fenced for nothing.
            store = self._store = held.enter_context(Store(self.path))
            held.callback(self._retire)
            self._transactions = held.enter_context(
                closing(Transactions(context.dataset, task.owner, self._timeout))
            )
            self._timeout = TIMEOUT_SECONDS
            self._transactions.fence(self._check)
            if not self._for_rebuild:
                self._shut_out_rebuild()
            self._checkpoint = restore(context, task, store, self._check)
            processor = context.make_processor(task, store)
            self._inbox = held.enter_context(self._open_inbox())
            self._assembler, self._large_rows = Assembler(store), LargeRows(store)
            self._throttle = held.enter_context(closing(Throttle(context.dataset, task)))
            self._eraser = held.enter_context(
                closing(Eraser(context, task, store, self._transactions, time.time()))
            )
            processor.start()
            self.processor, self.ready = processor, processor.is_ready
            self._consume(processor)

    def _open_inbox(self) -> Reader:
        context, task, store = self._context, self.task, self._store
        may_skip = not task.is_internal and not task.takes_changes  # nobody still waits for an expired query
        self._inbox_identity = context.topics.identity(task.inbox)
        is_another = is_made_anew(store, "inbox name", task.inbox)  # a rebuild gave the source a new topic
        if is_made_anew(store, "inbox", self._inbox_identity):
            if not (may_skip or is_another):
                raise self._made_anew()
            store.counts.remove("input")
        # A user's topic is first read from wherever it begins; ours has lost data if that is not 0.
        offset = store.count("input") if task.is_internal else store.counts.find("input")
        return Reader(context.dataset, task.inbox, task.partition, offset, may_skip=may_skip)

    def _check_inbox(self) -> None:
        """A reader goes on in a new topic of the same name, from its offset in the old one."""
        if self._context.topics.identity(self.task.inbox) != self._inbox_identity:
            raise self._made_anew()

    def _made_anew(self) -> LostError:
        return LostError(
            f"the topic {self.task.inbox} was deleted and made anew: its unread messages are lost"
        )

    def _shut_out_rebuild(self) -> None:
        """A rebuild that is under way would miss what this task commits, so it must fail or have ended."""
        dataset = self._context.dataset
        with closing(Transactions(dataset, REBUILD)) as rival:
            try:
                rival.fence(self._check)
            except KafkaException as error:
                if error.args[0].code() != KafkaError._FENCED:  # by another task that did the same
                    raise
        agreed = current(dataset)
        if agreed is None or agreed.generation > dataset.generation:
            raise ServiceError(f"the dataset {dataset.name} has been rebuilt; start this worker again")

    def _retire(self) -> None:
        self._committed.show(None)
        with self.lock:
            self.processor, self.ready = None, False
        self._context.observer.forget_task(self.name)

    def _consume(self, processor: Processor) -> None:
        backlog: list[Message] = []
        between_trims = min(TRIM_SECONDS, self._context.config.service.compact_seconds)
        trim_at, needs_more = time.monotonic() + between_trims, False
        while True:
            self._check()
            began, held_back = time.thread_time(), self._is_paused() or not self._throttle.is_open()
            backlog += self._read(len(backlog), held_back, needs_more)
            held_back = held_back or self._is_paused()
            with self.lock:
                self.processor = None  # until the commit is known to be whole
                step = self._step(processor, backlog, held_back)
                self._commit(step, backlog)
                backlog, needs_more = backlog[step.taken :], step.needs_more
                self.processor, self.ready = processor, processor.is_ready
            self._committed.show(self._store if self.ready else None)
            now = time.time()
            self._context.observer.stepped(self.name, time.thread_time() - began, self._rejected, now)
            self._show_lag(now, self._inbox.at_end and not backlog and not held_back)
            if self.task.is_internal and time.monotonic() > trim_at:
                trim_at = time.monotonic() + between_trims
                self._eraser.tend(now)

    def _is_paused(self) -> bool:
        return not self.task.is_internal and self._context.is_paused()

    def _read(self, in_hand: int, held_back: bool, needs_more: bool) -> list[Message]:
        """A stage reads on while it has a backlog, since a later message may be urgent."""
        pause = HELD_SECONDS if held_back else POLL_SECONDS if needs_more or not in_hand else 0
        if self.task.is_internal and (in_hand < INBOX_MESSAGES or needs_more):
            return self._inbox.read(INBOX_MESSAGES, pause)
        if in_hand or held_back:
            self._stopping.wait(pause)
            return []
        return self._read_input()

    def _read_input(self) -> list[Message]:
        if self.task.takes_changes:
            self._stopping.wait(self._read_at + GATHER_SECONDS - time.monotonic())
        if messages := self._inbox.read(INPUT_MESSAGES, POLL_SECONDS):
            self._read_at = time.monotonic()
        return messages

    def _show_lag(self, now: float, has_read_all: bool) -> None:
        """A task that has read all that it may is still behind, if a producer's transaction is open."""
        done = self._inbox.position if has_read_all else self._store.count("input") + 1  # past a marker
        behind = max(0, self._inbox.end() - done)
        if has_read_all:
            self._failing_since = None
            self._oldest = self._oldest if behind else now
        self._context.observer.lag(self.name, behind, now - self._oldest if behind else 0)

    def _commit(self, step: StepResult, messages: Sequence[Message]) -> None:
        """The order of a commit. A crash at any point leaves either all of the step or none of it."""
        task, store, transactions = self.task, self._store, self._transactions
        self._rejected, (taken, outputs, _) = 0, step
        offset = messages[taken - 1].offset + 1 if taken else store.count("input")
        told, told_at = self._announced
        waited = time.monotonic() - told_at
        # Markers and aborted messages would look like a backlog for ever, or once they expire, like a loss.
        if not messages and (waited > RENEW_SECONDS or self._inbox.position > offset + self._slack):
            offset = max(offset, self._inbox.position)
        # Only lag tools and throttles read the group's offset, and sending it would double a commit's time.
        is_far_on = self.task.is_internal and offset > told + WINDOW // 2
        due = offset > 0 and (is_far_on or waited > (ANNOUNCE_SECONDS if offset != told else RENEW_SECONDS))
        if outputs or due or offset != store.count("input"):
            store.counts.put("input", offset)
        if not store.has_pending or (self._is_paused() and not taken):
            return

        logged: list[Write] = []
        try:
            transactions.send(outputs)  # they travel while the rows are encoded
            logged, local = self._large_rows.cut(store.pending(local=False))
            transactions.send_state(task.changelog, task.partition, logged)
            if due:
                transactions.send_offset(task.inbox, task.partition, offset, self._inbox.group)
            if taken and task.takes_changes:
                self._check_inbox()  # while the messages are on their way
            transactions.flush()
            with self._committed.committing():
                self._checkpoint.move(transactions.commit(), time.time())
                store.commit(local)
        except KafkaException:
            values = [value for _, value in logged] + [output.value for output in outputs]
            if sum(len(value or b"") for value in values) > LARGE_BYTES:
                self._timeout = min(4 * transactions.timeout, LONGEST_SECONDS)
            raise

        self._announced = (offset, time.monotonic()) if due else self._announced
        self._throttle.spend(outputs)
        rejected = self._context.dataset.topic("rejected")
        self._rejected = [output.topic for output in outputs].count(rejected)
        self._failing_since = None
        if taken:
            self._oldest = messages[min(taken, len(messages) - 1)].time

    def _step(self, processor: Processor, messages: Sequence[Message], held_back: bool) -> StepResult:
        """Between the processor's payloads and Kafka's messages."""
        task, now = self.task, time.time()
        wholes = self._assembler.wholes(messages) if task.is_internal else messages
        urgent = processor.hurry(wholes, now)
        # What is urgent does not wait for a whole step, but neither may it keep the steps from coming.
        self._has_hurried = bool(urgent) and not self._has_hurried
        is_paused = held_back or self._has_hurried
        taken, outputs, needs_more = processor.step([] if is_paused else wholes, now)
        if taken == len(wholes):
            taken = len(messages)
        elif taken:
            taken = bisect_right(messages, wholes[taken - 1].offset, key=lambda message: message.offset)
        if task.is_internal:
            self._assembler.pass_over(messages[:taken])
        inboxes = set(map(self._context.dataset.topic, INTERNAL))
        return StepResult(taken, list(cut_outputs(urgent + outputs, inboxes, task.name)), needs_more)


def _describe(error: Exception) -> str:
    return str(error.args[0].str() if isinstance(error, KafkaException) else error)
