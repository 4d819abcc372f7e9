"""`onefold`, but a live rebuild dies with its last transaction sent and not committed."""

import os
import signal

from onefold.stream.cli.main import main
from onefold.stream.kafka.transactions import Transactions
from onefold.stream.rebuild import live


class Dying(Transactions):
    def commit(self):
        if self.is_last:
            self.flush()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().commit()

    def __init__(self, dataset, owner, *more):
        super().__init__(dataset, owner, *more)
        self.is_last = owner == live.REBUILD


live.Transactions = Dying
main()
