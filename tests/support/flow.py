"""Changes that keep coming while something else is done."""

import threading
import time


class Flow(threading.Thread):
    def __init__(self, client, changes, rate):
        super().__init__(daemon=True)
        self._client, self._changes, self._rate = client, changes, rate
        self._ending = threading.Event()
        self.sent = []

    def run(self):
        began = time.monotonic()
        while not self._ending.wait(0.1):
            due = int((time.monotonic() - began) * self._rate) - len(self.sent)
            some = [change for _, change in zip(range(due), self._changes, strict=False)]
            self._client.send(some)
            self.sent += some

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._ending.set()
        self.join()
