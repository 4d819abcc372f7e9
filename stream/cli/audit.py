"""`onefold audit`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from onefold.stream.cli.options import Brokers, ConfigFile, Name, Overrides, State, Timeout, stderr
from onefold.stream.cli.printing import Json
from onefold.stream.cli.safety import check_output
from onefold.stream.cli.sources import open_source
from onefold.stream.files.memberships import replacing
from onefold.stream.kafka.dataset import DEFAULT_NAME


def audit(
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", dir_okay=False, help="Write an HTML page, or with --json that."),
    ] = None,
    as_json: Json = False,
    state: State = None,
    brokers: Brokers = None,
    name: Name = DEFAULT_NAME,
    config: ConfigFile = None,
    overrides: Overrides = None,
    timeout: Timeout = 60,
) -> None:
    """Estimate how right the entities are, without labels, and show the suspect ones."""
    check_output(out, config)
    with open_source(state, brokers, name, config, overrides, timeout) as source, replacing(out) as file:
        with stderr.status("Auditing"):
            found = source.audit()
        file.write(
            f"{msgspec.json.encode(found).decode()}\n" if as_json else found.html() if out else f"{found}\n"
        )
    if out:
        typer.echo("\n".join([*found.headlines, f"Wrote {out}"]))
