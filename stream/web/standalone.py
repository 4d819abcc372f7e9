"""Serves an embedded store over HTTP, with no broker."""

import errno
import logging
from pathlib import Path

from aiohttp import web

from clustering.resolver import Resolver
from stream.broker.dataset import ServiceError
from stream.web.access import IN_USE, Address
from stream.web.desk import StoreDesk
from stream.web.metrics import Metrics
from stream.web.routes import add_console, add_probes

log = logging.getLogger("onefold")


def serve_store(state: Path, address: Address) -> None:
    """Run until SIGTERM or SIGINT."""
    with Resolver(state=state) as resolver:
        app, metrics = web.Application(), Metrics()

        def show() -> None:
            metrics.count(resolver.tally)
            metrics.hold("store", resolver.ledger, resolver.matcher.index, resolver.repairer.directory)

        show()
        add_probes(app, metrics, list)
        add_console(app, address, StoreDesk(resolver, show))
        log.info("serving the store in %s at http://%s/", state, address)
        try:
            web.run_app(app, host=address.host, port=address.port, print=None, access_log=None)
        except OSError as error:
            raise ServiceError(IN_USE) if error.errno == errno.EADDRINUSE else error from None
