"""Serves an embedded store over HTTP, with no broker."""

import errno
import logging
import time
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from aiohttp import web

from onefold.clustering.resolver import Resolver
from onefold.stream.kafka.dataset import ServiceError
from onefold.stream.monitoring.metrics import Metrics
from onefold.stream.web.access import IN_USE, Address
from onefold.stream.web.backends import StoreBackend
from onefold.stream.web.routes import add_console, add_probes

log = logging.getLogger("onefold")


def serve_store(state: Path, address: Address) -> None:
    """Run until SIGTERM or SIGINT."""
    with Resolver(state=state, now=partial(datetime.now, UTC)) as resolver:
        app, metrics = web.Application(), Metrics()
        metrics.meter_for("store", resolver.engine.store).tallies.append(resolver.tally)

        def show() -> None:
            metrics.collect("store", time.time())
            metrics.show_drift(resolver.drift())

        show()
        add_probes(app, lambda: metrics, list)
        add_console(app, address, StoreBackend(resolver, show))

        def announce(_: str) -> None:
            log.info("serving the store in %s at http://%s/", state, address)

        try:
            web.run_app(app, host=address.host, port=address.port, print=announce, access_log=None)
        except OSError as error:
            raise ServiceError(IN_USE) if error.errno == errno.EADDRINUSE else error from None
