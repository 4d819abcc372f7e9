"""`onefold`, but killed with SIGKILL right after one step of a commit. CRASH is "TASK STEP COUNT"."""

import os
import signal
import threading

from onefold.clustering.storage.store import Store
from onefold.stream.cli.main import main
from onefold.stream.kafka.transactions import Transactions
from onefold.stream.stages.inbox import StageProcessor
from onefold.stream.stages.intake import Intake

task, step, count = os.environ["CRASH"].split()
remaining, armed = int(count), {"MainThread"}
STEPS = {
    "step": (Intake if task.startswith("intake") else StageProcessor, "step"),
    "send": (Transactions, "send"),
    "state": (Transactions, "send_state"),
    "offset": (Transactions, "send_offset"),
    "commit": (Transactions, "commit"),
    "store": (Store, "commit"),
}
owner, method = STEPS[step]
original = getattr(owner, method)


def arming(step):
    """A task may commit as it starts, and a crash counts only once it has taken messages."""

    def armed_step(self, messages, now):
        if messages:
            armed.add(threading.current_thread().name)
        return step(self, messages, now)

    return armed_step


def then_die(self, *arguments):
    global remaining
    result = original(self, *arguments)
    if threading.current_thread().name == task and task in armed and (not arguments or arguments[0]):
        remaining -= 1
        if not remaining:
            if step in ("send", "state"):
                self._producer.flush()  # so that the broker holds messages that must be aborted
            os.kill(os.getpid(), signal.SIGKILL)
    return result


setattr(owner, method, then_die)
StageProcessor.step, Intake.step = arming(StageProcessor.step), arming(Intake.step)
main()
