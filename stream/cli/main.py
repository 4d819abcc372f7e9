"""The command line's entry point. A command imports Kafka's libraries, which are slow, only as it runs."""

import logging
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from onefold.clustering.errors import OnefoldError
from onefold.stream.cli import (
    audit,
    check,
    compile,
    evaluate,
    generate,
    init,
    judging,
    plan,
    rebuild,
    remote,
    report,
    run,
    serve,
    trust,
)

# Plain tracebacks: the decorated ones can print local variables, and so records' values.
app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for command in (
    run.run,
    init.init,
    serve.serve,
    remote.produce,
    remote.query,
    remote.export,
    audit.audit,
    trust.find,
    trust.explain,
    trust.review,
    judging.judge,
    judging.join,
    judging.take_out,
    judging.judgements,
    judging.decisions,
    judging.withdraw,
    evaluate.evaluate,
    check.check,
    rebuild.rebuild,
    rebuild.resume,
    report.report,
    plan.plan,
    generate.generate,
    compile.compile,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"onefold {version('onefold')}")
        raise typer.Exit


@app.callback()
def onefold(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Keeps duplicate records clustered, with stable ids, as they change."""


def main() -> None:
    logging.getLogger("kafka").setLevel(logging.CRITICAL)  # its errors reach us as exceptions
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app()
    except (OnefoldError, OSError) as error:
        typer.echo(f"onefold: {error}", err=True)
        sys.exit(1)
