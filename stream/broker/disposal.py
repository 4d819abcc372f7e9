"""Closes confluent-kafka clients without hanging with them.

After a broker has restarted, librdkafka can wait for ever to destroy a client (its reports 4131 and 4674).
"""

import threading
from collections.abc import Callable

PATIENCE_SECONDS = 2


def dispose(close: Callable[[], object]) -> None:
    """A client that will not close is left behind, so that its task can give up its store and start again."""
    closing = threading.Thread(target=close, name="dispose", daemon=True)
    closing.start()
    closing.join(PATIENCE_SECONDS)
